"""Decides, when a file arrives, which export each of its tables is an issue of."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from itertools import count

from bot.blob import Blob
from bot.notices.kinds import NoticeKind
from bot.tables.file_names import (
    Evidence,
    correction_marks,
    may_have_short_year,
    read_name,
    says_it_corrects,
    sheet_family,
    without_copy_marks,
    without_numbers,
)
from bot.tables.measures import kind_of_type
from bot.tables.table import Fetched, Issue, Origin, Queried, Reading, Table

NEXT_MONTH, _YEAR, _DAYS, _LONG = timedelta(35), timedelta(weeks=52), 31, 10
_UNNAMED_SHEET = re.compile(r"(?i)((work)?sheet|table|page|tabelle|feuil(le)?|hoja|foglio|planilha|blad|лист)?\W*\d*")


def place_issues(origin: Origin, readings: Sequence[Reading], known: Sequence[Table]) -> list[Issue]:
    """Gives each table of an upload its issue. `known` are the channel's other tables."""
    dated, words = next(filter(span_of, readings), None), without_copy_marks(origin.file_name)
    own_family = issue_after(None, origin, dated or readings[0]).family if readings else ""
    issues = _named_like(without_numbers(own_family), words, known)
    uploads = [(one.issue, one.origin.file_name) for one in issues if one.issue and one.origin.kind == "upload"]
    # A name is read once, so that `store_2027` does not become a year when 2027 comes.
    read = (issue.family for issue, name in reversed(uploads) if without_copy_marks(name) == words)
    family = next(read, None) or own_family
    families, stem = [(issue.export, issue.family) for issue, _ in uploads], without_numbers(family)
    named = {export for export, own in families if own == family}
    # Once a person has joined `store_14` to `store_12`, the number is known to count the issues.
    numbered = Counter(export for export, own in set(() if named else families) if without_numbers(own) == stem)
    named = named or {one for one in numbered if numbered[one] > 1}
    newest = {
        one.export: one for one in sorted((one for one in issues if one.export in named), key=lambda one: one.order)
    }
    before: dict[int, Table] = {}

    def may_be_renamed(old: Table, reading: Reading) -> bool:
        """Whether this may be the old sheet renamed. `Refunds` is not `Sales`, unless each is its file's only one."""
        if (own := sheet_family(old.sheet)) == sheet_family(reading.sheet):
            return sum(continues(one, old) and sheet_family(one.sheet) == own for one in readings) == 1
        is_alone = len(readings) == 1 and len({one.sheet for one in issues if one.origin.id == old.origin.id}) == 1
        is_unnamed = any(_UNNAMED_SHEET.fullmatch(one.sheet or "") for one in (old, reading))
        return (is_alone or is_unnamed) and sum(continues(one, old) for one in readings) == 1

    # A sheet goes on from its namesake first.
    for is_by_name in True, False:
        for place, reading in enumerate(readings):
            alike = [
                old
                for old in newest.values()
                if continues(reading, old)
                and (old.sheet == reading.sheet if is_by_name else may_be_renamed(old, reading))
            ]
            if alike and place not in before:
                best = max(alike, key=lambda old: (_shared(names_of(old), names_of(reading)), old.origin.at))
                before[place] = newest.pop(best.export)
    taken, placed = {one.export for one in issues}, []
    for place, reading in enumerate(readings):
        first = first_export(family, reading.sheet if len(readings) > 1 else None)
        free = next(one for number in count() if (one := first + "+" * number) not in taken)
        placed.append(issue_after(before.get(place), origin, reading, free).model_copy(update={"family": family}))
        taken.add(placed[-1].export)
    return placed


def _named_like(stem: str, words: str, known: Sequence[Table]) -> list[Table]:
    """The issues of the few exports that a file may go on with, or whose id it could be given."""
    near = {
        issue.export
        for table in known
        if (issue := table.issue) and _is_near(stem, words, issue.family, issue.export, table.origin.file_name)
    }
    return [table for table in known if (issue := table.issue) and issue.export in near and not table.is_grid]


def _is_near(stem: str, words: str, family: str, export: str, file_name: str) -> bool:
    return (
        without_numbers(family) == stem
        or without_numbers(export.partition("/")[0]) == stem
        or without_copy_marks(file_name) == words
    )


def first_export(family: str, sheet: str | None) -> str:
    """A new export's id. It is made from the name, so that a pin finds it again after every issue has been removed."""
    return f"{family}/{sheet or ''}"


def fetched_issue(origin: Fetched, name: str, before: Table | None) -> Issue:
    """The issue of a fetch. Every fetch of a link's sheet, or of a query, is the next one."""
    export = before.export if before else origin.feed if isinstance(origin, Queried) else f"{origin.feed}/{name}"
    return Issue(export=export, period=before.issue.period if before and before.issue else "")


def issue_after(newest: Table | None, origin: Origin, reading: Reading, export: str = "") -> Issue:
    """The file's place in the export of `newest`, or as the first issue of `export`."""
    last = newest.issue.period if newest and newest.issue else ""
    dates = span_of(reading)
    expected = latest = origin.day
    if newest and last:
        expected = date.fromisoformat(last[:10]) + max(origin.day - newest.origin.day, timedelta(7))
        latest = max(latest, date.fromisoformat(last[:10]) + NEXT_MONTH)
    has_short_years = bool(newest and newest.issue and newest.issue.has_short_year)
    was_short = bool(newest and may_have_short_year(newest.origin.file_name, last))
    near, evidence = dates[1] if dates else expected, Evidence(origin.day, dates, has_short_years)
    name = read_name(origin.file_name, near, expected, max(latest, near + NEXT_MONTH * bool(dates)), evidence)
    # After `Nov-26`, `Dec-25` is far more often the December before than Christmas Day.
    is_ahead = was_short and not dates and name.period[:7] > last[:7]
    if is_ahead and may_have_short_year(origin.file_name, str(int(last[:4]) - 1)):
        name = read_name(origin.file_name, near, expected, latest, Evidence(origin.day, has_short_years=True))
    if dates and name.is_dated:
        day = date.fromisoformat(name.period[:10])
        if not _tell_the_year(dates, day, span_of(newest) if newest and last else (), origin.day):
            other = read_name(origin.file_name, expected, expected, max(latest, origin.day + _YEAR / 4), evidence)
            is_of_another_year = other.is_dated and abs(date.fromisoformat(other.period[:10]) - day) >= _YEAR
            name = other if is_of_another_year else name
    # In January, people still type last year.
    if dates and name.is_dated and dates[0] - date.fromisoformat(name.period[:10]) > _YEAR - 2 * NEXT_MONTH:
        meant = _a_year_later(name.period)
        is_now = all(abs(date.fromisoformat(meant[:10]) - one) <= NEXT_MONTH for one in (dates[1], origin.day))
        name = name._replace(period=meant, since="") if is_now else name
    # A file with no date of its own comes after the last period, and so after any correction of that.
    after = last if last.endswith("+") else last and f"{last}+"
    export = newest.export if newest else export
    # Fetches go by their times, so an archive that joins a link takes its place among those. Only later dates
    # put an upload ahead of the live rows.
    if newest and newest.feed:
        is_archive = origin.kind == "upload" and not () < span_of(newest)[1:] < dates[1:]
        is_behind = not name.period and (is_archive or _is_older(reading, newest, is_copy=False))
        if is_behind or "" < name.period[:10] < str(newest.origin.day):
            end = datetime.fromisoformat(name.period[:10] or str(dates[1] if dates else "1990-01-01"))
            first_at = min(end.replace(tzinfo=UTC).timestamp(), newest.order[1] - 1e-4)
            return Issue(export=export, family=name.family, period=last, first_at=first_at)
    period = name.period or after
    issue = Issue(export=export, **name._asdict() | {"period": period})
    if may_have_short_year(origin.file_name, name.period):
        # Two months hardly both have their year's number as a day.
        is_shown = has_short_years or (was_short and last[:7] != name.period[:7]) or name.period[8:10] == "01"
        issue = issue.model_copy(update={"has_short_year": is_shown})
    if newest and newest.issue and name.period and name.period < newest.issue.outlived:
        issue = issue.model_copy(update={"outlived": newest.issue.outlived})
    return (_year_on(issue, last) or issue) if newest and newest.issue and newest.issue.is_year_on else issue


def as_newest(issue: Issue, last: str, now: float) -> Issue:
    """Its place once a person has said that it is the newest. `last` is the latest period of the other issues."""
    if issue.period < last:
        undated, ahead = {"period": f"{last}+", "is_dated": False}, _year_on(issue, last)
        issue = ahead if ahead and ahead.period > last else issue.model_copy(update=undated)
    return issue.model_copy(update={"confirmed_at": now, "outlived": "", "first_at": 0})


def _year_on(issue: Issue, last: str) -> Issue | None:
    """The same period of the next year, if that is `last` or follows it within a quarter."""
    if not (issue.is_dated and last):
        return None
    period = _a_year_later(issue.period)
    is_next = 0 <= (date.fromisoformat(period[:10]) - date.fromisoformat(last[:10])).days <= 92
    return issue.model_copy(update={"period": period, "is_year_on": True}) if is_next else None


def _a_year_later(period: str) -> str:
    return f"{int(period[:4]) + 1}{period[4:]}".replace("-02-29", "-02-28")


def back_filled(issues: Sequence[Table]) -> list[Table]:
    """Those that came after the newest did, unless a person has said since that it is the newest."""
    since = max(issues[-1].origin.at, issues[-1].issue.confirmed_at if issues[-1].issue else 0)
    return [one for one in issues if one.origin.at > since]


def by_precedence(issues: Sequence[Table]) -> Sequence[Table]:
    """In the order in which their rows replace each other. A month's file follows its weeks' files that came first."""

    def place(table: Table) -> tuple[tuple[str, float, int, str, int], float]:
        if not (table.issue and (months := table.issue.months)):
            return table.order, 0
        start = date.fromisoformat(table.issue.period[:10])
        end = str((start + timedelta(31 * months)).replace(day=1))
        within = (one.order for one in issues if one.order[0] < end and one.origin.at <= table.origin.at)
        return max(table.order, *within), table.origin.at

    is_mixed = len({one.issue.months for one in issues if one.issue and one.issue.is_dated}) > 1
    return sorted(issues, key=place) if is_mixed else issues


def _tell_the_year(dates: Sequence[date], period: date, before: Sequence[date], arrival: date) -> bool:
    """Whether a file's dates say which year its `week 50` is in. Birthdays, due dates and unmoved ones do not."""
    first, last = dates
    if min(last - first, arrival - last) > _YEAR + NEXT_MONTH or first < arrival < last - _YEAR / 4:
        return False
    is_shown = max(first - timedelta(62), last - _YEAR / 2) <= period <= last + NEXT_MONTH
    return not before or before[1].year != last.year or (is_shown and dates != before)


def corrected_issues(issues: Sequence[Table]) -> list[Table]:
    """Those whose place a later file has taken, whose name is the same but for a mark such as `corrected`."""
    return [one for one, later in _with_later_ones(issues) if any(_corrects(other, one) for other in later)]


def among_corrections(issue: Issue, origin: Origin, reading: Reading, data: Blob, issues: Sequence[Table]) -> Issue:
    """Gives a file the place of its earlier copy, if that has been corrected since, or ties it to what it corrects."""
    corrected, marks = corrected_issues([one for one in issues if one.order[0] == issue.period]), correction_marks
    alike = (one for one in corrected if marks(one.origin.file_name) == marks(origin.file_name))
    if copy := next((one for one in alike if one.data.as_read == data.digest), None):
        return issue.model_copy(update={"first_at": copy.order[1], "corrects": named_period(copy)[-1]})
    if not marks(origin.file_name):
        return issue
    undated = (one for one in reversed(issues) if one.issue and not (one.issue.is_dated or one.feed))
    near = [one for one in undated if one.origin.id != origin.id and _may_share_days(reading, one)]
    meant = next((one for one in near if _span(one) == _span(reading)), near[0] if near else None)
    if meant and says_it_corrects(origin.file_name, meant.origin.file_name):
        return issue.model_copy(update={"corrects": named_period(meant)[-1]})
    return issue


def place_of_rows(sheets: Iterable[tuple[Reading, Blob, Sequence[Table]]]) -> dict[str, object]:
    """The fields that put an undated file before the issues with later rows. Each sheet comes with its export's."""
    places = []
    for reading, data, issues in (sheet for sheet in sheets if sheet[2]):
        copies, end = [one for one in issues if one.data.as_read == data.digest], span_of(reading)[1:]
        if end > span_of(issues[-1])[1:]:
            return {}
        if _is_older(reading, issues[-1], is_copy=bool(copies)):
            period, at = (copies or [one for one in issues if span_of(one)[1:] > end])[0].order[:2]
            places.append((period, at if copies else at - 1e-4))
    return dict(zip(("period", "first_at"), max(places, default=()), strict=False))


def _is_older(reading: Reading, newest: Table, *, is_copy: bool) -> bool:
    """Whether its dates show it to be older than the newest. A short list, as of open incidents, proves little."""
    own, later = span_of(reading), span_of(newest)
    if not (own and later and own[1] < later[1] and later[0] <= newest.origin.day):
        return False
    is_long = min(reading.rows, newest.rows) >= _LONG
    if is_copy:
        return own[0] < later[0] or (is_long and reading.rows < newest.rows)
    is_guessed = any(one.kind == NoticeKind.DATE_ORDER_GUESSED for one in (*reading.notices, *newest.notices))
    return is_long and own[1] <= later[0] and not is_guessed


def repeats_older(issues: Sequence[Table]) -> bool:
    """Whether the newest has the very rows of an issue before the last. Two periods may, if few or undated."""
    newest, digests = issues[-1], [one.data.as_read for one in issues[:-1]]
    if not (issue := newest.issue) or issue.confirmed_at:
        return False
    is_odd = not issue.is_dated or (bool(span_of(newest)) and newest.rows >= _LONG)
    return is_odd and newest.data.as_read in {*digests} - {*digests[-1:]}


def sent_again(issues: Sequence[Table]) -> Iterator[tuple[Table, Table]]:
    """Each issue with the next that has its name and period, and may correct it with no mark to say so.

    A file whose days start later and end later is the next stretch of time, whatever its name.
    """
    for one, later in _with_later_ones(issues):
        for other in later:
            has_moved_on = all(spans := (_span(one), _span(other))) and all(map(str.__lt__, *spans))
            if other.data.as_read != one.data.as_read and _may_replace(other, one) and not has_moved_on:
                yield one, other
                break


def other_parts(issues: Sequence[Table]) -> list[Table]:
    """The issues of the newest one's period that it only adds to, since it is far shorter or has other days."""
    period = named_period(newest := issues[-1])
    alike = (one for one in issues[:-1] if period and named_period(one) == period)
    return [one for one in alike if one.data.as_read != newest.data.as_read and not _may_replace(newest, one)]


def _with_later_ones(issues: Sequence[Table]) -> Iterator[tuple[Table, list[Table]]]:
    """Each issue that is named for a period, with the later ones of that period."""
    periods: dict[tuple[str, ...], list[Table]] = {}
    for one in issues:
        if period := named_period(one):
            periods.setdefault(period, []).append(one)
    return ((one, alike[at:]) for alike in periods.values() for at, one in enumerate(alike, 1))


def _corrects(later: Table, earlier: Table) -> bool:
    is_marked = correction_marks(later.origin.file_name) - correction_marks(earlier.origin.file_name)
    return bool(is_marked) and _may_replace(later, earlier)


def _may_replace(later: Table, earlier: Table) -> bool:
    """Whether the later file may replace the earlier. A far shorter one, or one with other days, only adds to it."""
    return may_restate(later, earlier) and 2 * later.rows > earlier.rows


def may_restate(one: Table, other: Table) -> bool:
    """Whether two files are named for one period, and their own dates do not keep them apart."""
    return () != named_period(one) == named_period(other) and _may_share_days(one, other)


def _may_share_days(one: Reading, other: Reading) -> bool:
    spans = [_span(one), _span(other)]
    return not all(spans) or max(span[0] for span in spans) <= min(span[1] for span in spans)


def named_period(table: Table) -> tuple[str, ...]:
    """A key that the issues of one period share. An undated upload's period has only it and its corrections."""
    if not (issue := table.issue) or (table.feed and not issue.is_dated):
        return ()
    return issue.export, issue.family, issue.period if issue.is_dated else issue.corrects or table.origin.id


def _span(reading: Reading) -> tuple[str, ...]:
    """The first and the last day of its first column of dates, if it has one."""
    dated = (one for one in reading.columns if one.type in ("date", "datetime") and one.high)
    return next(((str(one.low)[:10], str(one.high)[:10]) for one in dated), ())


def span_of(reading: Reading) -> tuple[date, ...]:
    """The first and last of its dates, if they end in a year that a file's name may have."""
    span = _span(reading)
    is_likely = span and all(one.count("-") == 2 for one in span) and "1990" < span[1] < "2050"
    return tuple(map(date.fromisoformat, span)) if is_likely else ()


def names_of(reading: Reading) -> list[str]:
    return [column.name for column in reading.columns]


def empty_columns(reading: Reading) -> list[str]:
    return [column.name for column in reading.columns if column.missing == reading.rows > 0]


def agree(ones: Iterable[str], others: Iterable[str]) -> bool:
    """Whether two tables have mostly the same columns, in any case."""
    return _shared(ones, others) >= 0.5


def continues(reading: Reading, before: Reading) -> bool:
    """Whether it has mostly that issue's columns, under any names that the export has known them by."""
    known = {letters(name): one.name for one in before.settled for name in one.other_names}
    own = [known.get(letters(name), name) for name in names_of(reading)]
    return agree(own, names_of(before)) or _differ_by_periods(own, names_of(before))


def _differ_by_periods(ones: Sequence[str], others: Sequence[str]) -> bool:
    """Whether some columns are the same, and the rest are named alike but for a date, as a rota's days are."""
    if not _shared(ones, others):
        return False
    come, gone = ([name for name in own if name not in rest][:_DAYS] for own, rest in ((ones, others), (others, ones)))
    names = [read_name(f"{name}.csv".replace("/", "."), date(2020, 1, 1)) for name in (*come, *gone)]
    families = ({name.family for name in own} for own in (names[: len(come)], names[len(come) :]))
    return all(name.is_dated for name in names) and set.__eq__(*families)


def may_continue(reading: Reading, before: Reading) -> bool:
    """Whether it could be that issue's successor, with most of its columns renamed."""
    return has_same_shape(reading, before) or _shared(names_of(reading), names_of(before)) > 0


def has_same_shape(one: Reading, other: Reading) -> bool:
    """Whether its columns hold the same kinds of value, whatever their names and order. Any two may, by chance."""

    def kinds(reading: Reading) -> list[str]:
        types = {one.name: one.type for one in reading.settled}
        return sorted(kind_of_type(types.get(one.name) or one.type) for one in reading.columns)

    return len(one.columns) > 2 and kinds(one) == kinds(other)


def namesakes(issue: Issue, by_export: Mapping[str, list[Table]]) -> list[list[Table]]:
    """The issues of each export that began with a file named like this one's, or like the first of its own."""
    starts = first_export(issue.family, None), first_export(issue.export.partition("/")[0], None)
    return [by_export[export] for export in by_export if export.startswith(starts)]


def letters(name: str) -> str:
    """A key for a name, the same for `Order ID` and `order_id`. A sign such as % or € tells two names apart."""
    return "".join(char for char in name.casefold() if not (char.isspace() or char in "_-."))


def _shared(ones: Iterable[str], others: Iterable[str]) -> float:
    left, right = set(map(letters, ones)), set(map(letters, others))
    return 2 * len(left & right) / max(1, len(left) + len(right))
