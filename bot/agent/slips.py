"""Finds the slips in a reply that can be seen without a model: a condition left out, another statistic, or no step."""

import calendar
import re
from collections.abc import Iterator, Sequence

from bot.agent.small_talk import without_small_talk
from bot.code.dependencies import needed_cells
from bot.code.literals import captions_in, without_comments
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.retrieval.words import COMMON, name_words, words
from bot.runtime.turn_state import Turn
from bot.tables.measures import Column
from bot.tables.table import Table

_YEAR = re.compile(r"(?<![\w$€£.,-])(?:19|20)\d\d(?![\w%]|[.,]\d)")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_MONTH = re.compile(rf"(?<=\w )(?:{'|'.join(calendar.month_name[1:])})\b")
_PERIOD = re.compile(r"\b(?:in|for|during) ((?:\w+ )?((?:19|20)\d\d))\b(?! (?:and|or|on))", re.IGNORECASE)
_RELATIVE = re.compile(r"\b(?:last|previous|this(?! week)) (year|quarter|month|week)\b", re.IGNORECASE)
_BY_PERIOD = re.compile(r"today|now\b|year|quarter|month|week|period|\d{4}|tail|iloc", re.IGNORECASE)
_OPEN_START = re.compile(r""">=? ?[\w.(]*['"]?\d{4}|\d{4}[\d-]*['"]?:\]""")
_MOST = re.compile(r"\bthe (?:most|least|fewest|(?:high|low|larg|small|bigg)est(?= \w))\b ?(\w*)")
_HOW_MANY = re.compile(r"\bhow many (\w+s)\b(?! (?:are|were) (?:missing|blank|empty))")
_BY_ONE_ROW = re.compile(r"(?s)groupby[^\n]*\.m(?:ax|in)\(\).*(?:idxm|sort_values|nlargest|nsmallest)")
_SHORT_REPLY = 200


def slips_in(turn: Turn, reply: str, given: str, *, quotes_profile: bool) -> list[Notice]:
    """A notice for each slip of the steps or the reply. `given` is the notes and guides.

    `quotes_profile` says that only a table's profile has one of the reply's numbers.
    """
    if has_looked(turn):
        left_out = list(dict.fromkeys(_left_out(turn)))
        found = {NoticeKind.CONDITION_UNUSED: left_out, NoticeKind.OTHER_STATISTIC: list(_not_computed(turn))}
        by_one_row = [Notice(NoticeKind.RANKED_BY_ONE_ROW)] if _ranks_by_one_row(turn) else []
        return [*(Notice(kind, facts) for kind, facts in found.items() if facts), *by_one_row]
    return [Notice(NoticeKind.NO_STEP)] if _is_guessed(turn, reply, given, quotes_profile) else []


def has_looked(turn: Turn) -> bool:
    """Whether a step may have read the data."""
    return any(step.ok and not step.is_hearsay and step.kind != "calculation" for step in turn.steps)


def _left_out(turn: Turn) -> Iterator[str]:
    """The years, months and values that the question names, that narrow its table, and that no step keeps to."""
    done, cells = [step for step in turn.steps if step.ok], turn.cells
    own = {step.cell.id for step in done if step.cell}
    behind = [cells[index] for index in needed_cells(cells, [at for at, cell in enumerate(cells) if cell.id in own])]
    read = {table_id for cell in behind for table_id in cell.table_ids}
    tables = [table for table in turn.scope.values() if table.id in read]
    # A small model often names in a comment what its code then leaves out.
    written = [*(step.input for step in done), *(text for cell in behind for text in (cell.code, *cell.queries))]
    code = without_comments("\n".join(written))
    outputs = "\n".join(text for step in done for text in (step.output, *(chart.alt for chart in step.charts)))
    names = [text for table in tables for text in (table.origin.file_name, table.sheet or "")]
    columns = [column for table in tables for column in table.columns]
    question = without_small_talk(turn.question.text, [*names, *(column.name for column in columns)])
    # It also names them in a variable or a caption, as in print("Revenue in 2025:", total).
    captions = {one.strip() for cell in behind for one in captions_in(cell.code, turn.scope)}
    for caption in sorted(captions - {column.name for column in columns} - turn.scope.keys(), key=len, reverse=True):
        code, outputs = code.replace(caption, " "), outputs.replace(caption, " ")
    seen = "\n".join([code, _DAY.sub("", outputs), *names])
    years = list(dict.fromkeys(_YEAR.findall(question)))
    # With one of them in the code, the others may be the ends of a range, or be counted from it.
    if "today" not in code and not any(year in seen for year in years):
        yield from (year for year in years if any(_spans(column, year) for column in columns))
    unstarted = _OPEN_START.sub("", seen)
    for period, year in _PERIOD.findall(question):
        has_no_end = year in code and year not in unstarted and not re.search(f"<|{int(year) + 1}", code)
        last = next((step.input for step in reversed(done) if year in re.sub("#.*", "", step.input)), "")
        is_one_day = re.search(rf"""== ?[\w.(]*['"]{year}-\d\d-01['"]""", last) and any(map(_has_days, columns))
        if is_one_day or (has_no_end and any(_goes_past(column, year) for column in columns)):
            yield period
    dated = [column for column in columns if column.type.startswith("date") and not _is_one_month(column)]
    finer = re.sub(r"""(?i)\w+['"\]]*\.dt\.year|year\(\w+\)""", "", seen)
    if dated and "month" not in finer.lower() and not any(column.name in finer for column in dated):
        yield from (month for month in _MONTH.findall(question) if month[:3].lower() not in seen.lower())
    if not _BY_PERIOD.search(code) and not any(column.name in seen for column in dated):
        years_apart = any(str(column.low)[:4] != str(column.high)[:4] for column in dated)
        yield from (
            found[0]
            for found in _RELATIVE.finditer(question)
            if years_apart or (dated and found[1] in ("month", "week"))
        )
    for value, holders in _values(columns).items():
        is_unused = not _has(seen, value) and not any(column.name in seen for column in holders)
        if is_unused and (asked := re.search(rf"(?<!\w){re.escape(value)}(?!\w)", question, re.IGNORECASE)):
            yield asked[0]


def _not_computed(turn: Turn) -> Iterator[str]:
    """The statistics that the question asks for, where the code counts rows instead, or works one out by hand."""
    code, own = _all_and_own_code(turn)
    is_counted = re.search(r"\.count\(\)|\blen\(|\.shape\[0\]", own) and not re.search(r"sum|mean|max|min|[<>]", code)
    if is_counted and not _amounts(turn).isdisjoint(_HOW_MANY.findall(turn.question.text.casefold())):
        yield "sum"
    is_by_hand = re.search(r"// ?2", own) and not re.search(r"median\(|quantile|percentile", code)
    if is_by_hand and "median" in words(turn.question.text):
        yield "median"


def _ranks_by_one_row(turn: Turn) -> bool:
    """Whether the question asks which group has most of an amount, and the code takes each group's extreme for it."""
    code, own = _all_and_own_code(turn)
    if not _BY_ONE_ROW.search(own) or re.search(r"sum|count|size", code):
        return False
    amounts = {word for name in _amounts(turn) for word in name_words(name)}
    # "The most clicks" and "spent the most" ask for a total. "The most expensive" and "the largest order" do not.
    return any(not then or then in amounts for then in _MOST.findall(turn.question.text.casefold()))


def _amounts(turn: Turn) -> set[str]:
    """The names of the columns of numbers in the tables that the thread has read, in lower case."""
    return {column.name.casefold() for column in turn.columns_read if column.type in ("integer", "number")}


def _all_and_own_code(turn: Turn) -> tuple[str, str]:
    own = (step.input for step in turn.steps if step.ok and step.cell)
    return "\n".join(cell.code for cell in turn.cells), "\n".join(own)


def _has_days(column: Column) -> bool:
    """Whether it holds dates, and not only months that are written as their first days."""
    return column.type.startswith("date") and any(str(end)[8:10] != "01" for end in (column.low, column.high))


def _spans(column: Column, year: str) -> bool:
    """Whether the column holds dates or years, of this year and of others."""
    low, high = str(column.low)[:4], str(column.high)[:4]
    is_years = column.type == "integer" and all(_YEAR.fullmatch(str(end)) for end in (column.low, column.high))
    return (is_years or column.type.startswith("date")) and low <= year <= high and low != high


def _goes_past(column: Column, year: str) -> bool:
    return _spans(column, year) and str(column.high)[:4] > year


def _is_one_month(column: Column) -> bool:
    return str(column.low)[:7] == str(column.high)[:7]


def _values(columns: Sequence[Column]) -> dict[str, list[Column]]:
    """The commonest values of the columns that have several, but for those that could be any sentence's words."""
    vague = COMMON | {word for column in columns for word in name_words(column.name)}
    found: dict[str, list[Column]] = {}
    for column in columns:
        for value in column.examples if len(column.examples) > 1 else ():
            if len(value) > 2 and not value.isdigit() and not vague.issuperset(words(value)):
                found.setdefault(value, []).append(column)
    return found


def _is_guessed(turn: Turn, reply: str, given: str, quotes_profile: bool) -> bool:
    """Whether a reply with no step picks a value or a figure out of a profile, which only shows a sample."""
    tables: list[Table] = [
        table for name, table in turn.scope.items() if name in ("df", table.name) and table.rows > len(table.head)
    ]
    columns = [column for table in tables for column in table.columns]
    asked = set(words(turn.question.text)) - COMMON
    if not tables or reply.rstrip().endswith("?"):
        return False
    # A longer reply to a question that names no column describes the table, as a profile can.
    if len(reply) > _SHORT_REPLY and not any(asked.intersection(name_words(column.name)) for column in columns):
        return False
    earlier = (text for past in turn.thread.turns for text in (past.question.text, past.answer.text))
    steps = [*turn.thread.steps, *turn.steps]
    known = "\n".join([turn.question.text, given, *earlier, *(step.observation for step in steps)])
    picked = [holders for value, holders in _values(columns).items() if _has(reply, value) and not _has(known, value)]
    return quotes_profile or any(not any(_is_listed(column, reply) for column in holders) for holders in picked)


def _is_listed(column: Column, reply: str) -> bool:
    """Whether the reply has all of the column's values, which the profile does know."""
    return len(column.examples) == column.distinct and all(_has(reply, value) for value in column.examples)


def _has(text: str, value: str) -> bool:
    return bool(re.search(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])", text, re.IGNORECASE))
