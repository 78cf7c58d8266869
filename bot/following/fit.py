"""Whether code that was written for one table holds for the next. Pins and saved tables both go by this."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from bot.channel.channel import Channel
from bot.code.ageing import picks_rows_by_number
from bot.code.mentions import mentions_in
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.tables.file_names import stem_of, without_copy_marks
from bot.tables.issues import letters, names_of
from bot.tables.measures import ColumnType, kind_of_type
from bot.tables.settled import settled_in
from bot.tables.table import Saved, Table
from bot.text import markdown

if TYPE_CHECKING:
    import pyarrow as pa

FEW_VALUES = 12
_NEAR, _MOST_COMPARED, _NAMED, _SHORTEST_MISSPELT, _BY_CHANCE = 0.88, 2000, 5, 4, 0.001
_IGNORES_CASE = re.compile(r"(?i)\b(?:lower|upper|casefold|title|capitalize)\s*\(|case\s*=\s*False|\bilike\b")
_IGNORES_SPACES = re.compile(r"(?i)\b(?:strip|trim)\s*\(")
_BY_POSITION = re.compile(
    r"\.(?:iloc|iat|values|to_numpy\(\))\[(?:[^][]|\[[^]]*\])*,"
    r"|\.columns\s*(?:=\s*(?:[\[(]\s*['\"][^'\"]*['\"]\s*[,\])]|\w+\s*$)|\[)"
    r"|\.set_axis\(|\.itertuples\(|\b(?:zip|list|enumerate)\(\w+\.columns\b|\bDataFrame\(\w+\.(?:values|to_numpy)"
)
_PICKS_COLUMNS = re.compile(r"\[\[['\"]|\.(?:groupby|agg|value_counts|pivot\w*|crosstab)\(|(?i:\bselect\s+[^*\s])")
_UNNAMED = re.compile(r"\.(columns|select_dtypes|melt)\b|numeric_only|[\w)]\.(describe|corr)\(\)")
_ACROSS = re.compile(r"\bmelt\(|\.stack\(|\.(?:sum|mean)\([^()]*axis\s*=\s*1|\.sum\([^()]*\)\.sum\(")
_CONVERTS = re.compile(r"(?i)to_numeric|to_datetime|(?<!_flat\.)astype|cast\(")
"""The cell that saves a table converts `_flat`, its result, and none of its sources."""


class Distinct(NamedTuple):
    total: int
    some: list[str]


def differences(expected: Mapping[str, ColumnType | None], table: Table) -> list[str]:
    """Each of these columns that is missing or has another type, in Markdown."""
    columns = {column.name: column for column in table.columns}
    faults = []
    for name, kind in expected.items():
        if not (column := columns.get(name)):
            near = [other for other in columns if letters(other) == letters(name)]
            hint = f" (there is {markdown.code(near[0])})" if near else ""
            faults.append(f"{markdown.code(name)} is missing{hint}")
        elif kind and kind_of_type(column.type) != kind_of_type(kind):
            now = "empty" if column.missing == table.rows else column.type
            faults.append(f"{markdown.code(name)} was {kind} and is now {now}")
    return faults


def picks_by_place(code: str) -> bool:
    """Whether it depends on the order of its tables' columns. That of columns which it has picked by name is fixed."""
    picked: set[str] = set()
    for line in re.split(r"[;\n]", code):
        place, names = _BY_POSITION.search(line), _PICKS_COLUMNS.search(line)
        target, _, value = line.partition(" = ") if " = " in line else line.partition("=")
        before = line[: place.start()] if place else line
        if place and not (names and names.start() < place.start()) and picked.isdisjoint(re.findall(r"\w+$", before)):
            return True
        if target.strip().isidentifier():
            is_picked = names or not picked.isdisjoint(re.findall(r"^\s*(\w+)", value))
            (picked.add if is_picked else picked.discard)(target.strip())
    return False


def reordering(variable: str, columns: Sequence[str], table: Table, code: str) -> str:
    """A line of code that puts the table's columns back in the order that `code` counts on, where that is needed."""
    is_due = list(columns) != names_of(table) and _can_be_reordered(columns, table) and picks_by_place(code)
    listed = ", ".join(map(repr, columns))
    return f"{variable} = {variable}[[*dict.fromkeys([{listed}, *{variable}.columns])]]\n" if is_due else ""


def _can_be_reordered(columns: Sequence[str], table: Table) -> bool:
    return sorted(columns) == sorted(names_of(table)) and not table.is_large


def displaced_columns(columns: Sequence[str], table: Table, code: str) -> list[Notice]:
    """Doubts if a column that the code picks by its place has moved, or it would misuse a new column of figures."""
    names = names_of(table)
    is_moved = any(name in names and names.index(name) != place for place, name in enumerate(columns))
    is_due = is_moved and not _can_be_reordered(columns, table) and picks_by_place(code)
    found = [Notice(NoticeKind.COLUMNS_MOVED, [label_of(table)])] if is_due else []
    new = [one.name for one in table.columns if one.name not in columns and kind_of_type(one.type) == "number"]
    series = {name: _series_of(name, columns) for name in new}
    named = mentions_in(code).columns_of((), ()) if new else set()
    if later := [name for name in new if series[name][1:] and {*series[name]} <= named]:
        found.append(Notice(NoticeKind.SERIES_GREW, [label_of(table)], columns=later))
    is_across = _ACROSS.search(code) and not re.search(r"value_vars|\[\[", code)
    if is_across and (others := [name for name in new if not series[name]]):
        found.append(Notice(NoticeKind.FIGURES_ADDED, [label_of(table)], columns=others))
    return found


def displaced_rows(rows: int, table: Table, code: str, variables: Collection[str]) -> list[Notice]:
    """A doubt if the code picks a file's rows by their place, and it no longer has that many. A query sorts its own."""
    is_due = rows != table.rows and table.origin.kind in ("upload", "link") and picks_rows_by_number(code, variables)
    return [Notice(NoticeKind.ROWS_MOVED, [label_of(table), f"{rows:,}"], count=table.rows)] if is_due else []


def _series_of(name: str, columns: Sequence[str]) -> list[str]:
    """The columns that it goes on from, as `Dec` does from `Oct` and `Nov`."""
    return [one for one in columns if stem_of(one) == stem_of(name) != without_copy_marks(one)]


def other_columns(columns: Mapping[str, ColumnType], table: Table, code: str) -> list[Notice]:
    """A notice if columns differ that the code reads without naming them."""
    if sorted(columns) != sorted(names_of(table)) and picks_by_place(code):
        return [Notice(NoticeKind.COLUMNS_MOVED, [label_of(table)])]
    if _UNNAMED.search(code) and (changed := differences(columns, table)):
        return [Notice(NoticeKind.COLUMNS_CHANGED, [label_of(table), "; ".join(changed[:_NAMED])])]
    return []


def blank_shares(table: Table) -> dict[str, float]:
    """For each column that has a value, the share of its cells that have none."""
    return {one.name: one.missing / table.rows for one in table.columns if one.missing < table.rows}


def is_oddly_empty(blank_share: float, rows: int) -> bool:
    """Whether chance does not explain so many blanks in a row, as it does a week with no refund."""
    return blank_share**rows < _BY_CHANCE


def label_of(table: Table) -> str:
    return table.label + (f" (sheet {table.sheet})" if table.sheet else "")


def misfits_after(old: Table, new: Table, code: str) -> list[str]:
    """The columns that the code names, and that the new table lacks. Code that converts types takes any."""
    named = mentions_in(code).columns_of((), ())
    filled = ({one.name for one in own.columns if one.missing < own.rows} for own in (old, new))
    typed = () if _CONVERTS.search(code) else set.intersection(*filled)
    used = (one for one in old.columns if one.name in named)
    return differences({one.name: one.type if one.name in typed else None for one in used}, new)


async def last_issue(channel: Channel, table: Table) -> Table | None:
    """A collection's last issue. Its earlier rows keep a value that the newest files have dropped."""
    ids = table.origin.issues[-1:] if isinstance(table.origin, Saved) else ()
    return (await channel.tables.current(ids)).by_id.get(ids[0]) if ids else None


async def changes_after(channel: Channel, old: Table, new: Table, code: str, *, has_old_rows: bool) -> list[Notice]:
    """The doubts that would stop a pin with this code if it had last run on `old`, and its warnings of values."""
    mentions = mentions_in(code)
    used, named = mentions.columns_of((), ()), mentions.tested - {""}
    changes = displaced_columns(names_of(old), new, code)
    if old.rows and not new.rows and new.origin.kind != "query" and not isinstance(new.origin, Saved):
        changes.append(Notice(NoticeKind.NO_ROWS))
    units = {one.name: one.unit for one in settled_in(old) if one.unit and one.name in used}
    scales = {one.name: one.scale for one in settled_in(old) if one.scale and one.name in used}
    for one in settled_in(new):
        if one.scale and (scale := scales.get(one.name, one.scale)) != one.scale:
            changes.append(Notice(NoticeKind.UNIT_CHANGED, [one.scale, scale], columns=[one.name]))
        if one.unit and (unit := units.get(one.name, one.unit)) != one.unit:
            changes.append(Notice(NoticeKind.UNIT_CHANGED, [one.unit, unit], columns=[one.name]))
    texts = [{one.name for one in own.columns if one.type == "text" and not one.is_hidden} for own in (old, new)]
    for name in sorted(texts[1] & used) if named else ():
        look = partial(distinct_values, named)
        now = await channel.tables.scan(new, look, [name])
        then = await channel.tables.scan(old, look, [name]) if has_old_rows and name in texts[0] else Distinct(0, [])
        is_known = {*then.some}.__contains__
        changes += value_changes(name, named, now.some, code, is_known, was_category=is_category(then.total, old))
        if any(is_known(value) and value not in now.some for value in named):
            changes.append(Notice(NoticeKind.VALUE_GONE, [label_of(new)], columns=[name]))
    if has_old_rows and (before := await last_issue(channel, old)) and (last := await last_issue(channel, new)):
        own = await changes_after(channel, before, last, code, has_old_rows=True)
        changes += [one for one in own if one.kind == NoticeKind.VALUE_REPLACED]
    return [replace(one, tables=[new.name], label=new.label) for one in changes]


def value_changes(
    column: str,
    named: Collection[str],
    values: Collection[str],
    code: str,
    is_known: Callable[[str], bool],
    *,
    was_category: bool,
) -> Iterator[Notice]:
    """Looks at a column's values, beside those that the code names. `is_known` says which it had before."""
    variants = variants_of(named, values, code)
    for value, name in variants.items():
        if not is_known(value):
            yield Notice(NoticeKind.VALUE_RESPELT, columns=[column], values=[name, value])
    gone = [name for name in named if is_known(name) and name not in values]
    gone = [name for name in gone if not any(_loose(value) == _loose(name) for value in values)]
    new = [value for value in values if not is_known(value) and value not in named]
    if gone and new and was_category and not variants:
        yield Notice(NoticeKind.VALUE_REPLACED, columns=[column], values=[gone[0], new[0]])


def variants_of(named: Collection[str], values: Collection[str], code: str) -> dict[str, str]:
    """The values that are other spellings of named ones, each with that one."""
    return {value: name for name in named for value in values if value not in named and _is_variant(value, name, code)}


def is_category(values: int, table: Table) -> bool:
    return values <= max(3, min(FEW_VALUES, table.rows - 1))


def unique_values(pieces: Iterable["pa.Table"]) -> "pa.Array":
    """The different values in a table of one column, without its blanks."""
    import pyarrow as pa

    return pa.chunked_array([piece.column(0).unique() for piece in pieces]).unique().drop_null()


def distinct_values(named: Collection[str], pieces: Iterable["pa.Table"]) -> Distinct:
    """The values in a table of one column. Of very many, only those that are a named one but for case and signs."""
    import pyarrow as pa
    import pyarrow.compute as pc

    def bare(texts: "pa.Array") -> "pa.Array":
        return pc.replace_substring_regex(pc.utf8_lower(texts), r"[^\pL\pN]", "")

    values = unique_values(pieces).cast(pa.large_string())
    alike = pc.is_in(bare(values), bare(pa.array(named, pa.large_string()))) if len(values) > _MOST_COMPARED else None
    return Distinct(len(values), (values if alike is None else values.filter(alike)).to_pylist())


def _is_variant(value: str, name: str, code: str) -> bool:
    """Whether people would take the value for the named one, and the code would not."""
    one, other = (text.casefold() for text in (value, name)) if _IGNORES_CASE.search(code) else (value, name)
    if one == other or (_IGNORES_SPACES.search(code) and one.strip() == other.strip()):
        return False
    one, other = _loose(value), _loose(name)
    has_same_ends = one[:1] + one[-1:] == other[:1] + other[-1:] and re.sub(r"\D", "", one) == re.sub(r"\D", "", other)
    if one == other or not has_same_ends or SequenceMatcher(None, one, other).ratio() < _NEAR:
        return bool(one) and one == other
    # A slip is within a word. "Plan B Monthly" has another word than "Plan A Monthly", however long the rest is.
    ours, theirs = _words(value), _words(name)
    blocks = (block for block in SequenceMatcher(None, ours, theirs).get_opcodes() if block[0] != "equal")
    changed = (("".join(ours[start:end]), "".join(theirs[first:last])) for _, start, end, first, last in blocks)
    return all(min(map(len, pair)) >= _SHORTEST_MISSPELT and pair[0][0] == pair[1][0] for pair in changed)


def _words(text: str) -> list[str]:
    return [word for one in re.split(r"[\s_./-]+|(?<=[a-z])(?=[A-Z])|(?=[A-Z][a-z])", text) if (word := _loose(one))]


def _loose(text: str) -> str:
    return "".join(char for char in unicodedata.normalize("NFKD", text).casefold() if char.isalnum())
