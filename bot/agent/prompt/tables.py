"""The tables' profiles as the model sees them, within a budget."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from bot.agent.prompt.focus import Focus
from bot.agent.prompt.quoting import fitting, quoted
from bot.notices.kinds import Level
from bot.notices.notice import Notice, gravest_first
from bot.notices.wording import for_model
from bot.tables.choices import FRACTION
from bot.tables.measures import Column, Duplicates
from bot.tables.table import Saved, Table
from bot.text.shortening import counted

_OTHER_NAMES = 1200
"""In characters, as the figures below are unless they name what they count."""
_LEAST_FOR_A_TABLE = 700
_NOTICE, _CELL, _EXAMPLE = 240, 60, 40
_MAX_NOTICES = 8
_LIGHTER_IN_SQL = 5_000_000
_PREVIEW_COLUMNS = 20
_SAMPLE, _EXAMPLES, _ALL_VALUES = 240, 45, 160
"""For sample rows, for some of a column's values, and for all of them."""


@dataclass(frozen=True)
class Described:
    text: str
    facts: str
    """The text without the sample rows: the largest number in a sample says nothing of the table."""
    is_whole: bool = True
    """Every table and every column is in it."""

    def shows(self, column: str, value: str) -> bool:
        """Whether the value is among the examples of every column of this name."""
        lines = [line for line in self.facts.splitlines() if line.startswith(f"- {quoted(column)} ")]
        return bool(lines) and all(quoted(value) in line.partition(";")[2] for line in lines)


def describe_tables(focus: Focus, preview_rows: int, shown_whole: Collection[str], room: int) -> Described:
    """With no preview rows, nothing that is written in a cell is given.

    The tables whose ids are in `shown_whole` have their cells elsewhere in the prompt, and so need no sample.
    """
    tables = focus.tables()
    parts: list[Described] = []
    first_with: dict[tuple[str, ...], Table] = {}
    while tables and room - _OTHER_NAMES >= _LEAST_FOR_A_TABLE:
        table = tables.pop(0)
        share = max((room - _OTHER_NAMES) * 2 // 3, _LEAST_FOR_A_TABLE) if tables else room
        share = share if focus.is_current(table) else _LEAST_FOR_A_TABLE
        like = first_with.setdefault(tuple(column.name for column in table.columns), table)
        parts.append(_table(table, like, focus, share, preview_rows, is_shown=table.id in shown_whole))
        if table.origin.kind == "query":
            # Its values may have been typed into the SQL, which only a cell that reads it can tell.
            parts[-1] = replace(parts[-1], facts=_heading(table, focus))
        room -= len(parts[-1].text)
    if tables or focus.beyond:
        names = [f"{focus.variables[table.id][0]} ({counted(table.rows, 'row')})" for table in tables]
        names += [table.name for table in focus.beyond]
        others = f"Other tables: {_listed(names, _OTHER_NAMES)}"
        parts.append(Described(others, others, is_whole=False))
    text, facts = "\n\n".join(part.text for part in parts), "\n".join(part.facts for part in parts)
    return Described(text, facts, all(part.is_whole for part in parts))


def _table(table: Table, like: Table, focus: Focus, room: int, preview_rows: int, *, is_shown: bool) -> Described:
    """Describes one table. `like` is the first with the same columns, and only what differs from it is told again."""
    lines = [_heading(table, focus), *_advice_on_size(table, focus), *_duplicates(table.duplicates)]
    if preview_rows:
        lines += fitting(_notices(table)[:_MAX_NOTICES], room // 4)
    if table.id in focus.unused:
        lines.append("Its values are not shown until a cell reads it. Look at them before you filter.")
    room -= _size(lines)
    if like is not table and table.rows > preview_rows:
        unlike = [own for own, other in zip(table.columns, like.columns, strict=True) if _differs(own, other)]
        lines.append(f"Same column names as {focus.variables[like.id][0]}")
        lines += fitting((_column(column, has_values=preview_rows > 0) for column in unlike), room)
        return Described("\n".join(lines), "\n".join(lines))
    columns: Sequence[Column] = table.columns
    if is_shown and _size(bare := [_column(column, has_values=False) for column in columns]) <= room:
        return Described("\n".join([*lines, *bare]), "\n".join([*lines, *bare]))
    details = fitting((_column(column, has_values=preview_rows > 0) for column in columns), room * 4 // 5)
    if len(details) < len(columns) or len(columns) > _PREVIEW_COLUMNS:
        columns = focus.columns(table)
    if is_cut := len(details) < len(columns):
        details = fitting((_column(column, has_values=preview_rows > 0) for column in columns), room * 2 // 5)
        rest = _listed([quoted(column.name) for column in columns[len(details) :]], room * 2 // 5)
        details.append(f"Other columns (see {focus.variables[table.id][0]}.columns): {rest}")
    previewed = [column.name for column in columns[: min(len(details), _PREVIEW_COLUMNS)]]
    preview = _preview(table, previewed, preview_rows, room - _size(details))
    if len(preview) > table.rows and len(previewed) == len(columns):
        details = [_column(column, has_values=False) for column in columns]
    facts = [*lines, *details, *(preview if len(preview) > table.rows else [])]
    return Described("\n".join([*lines, *details, *preview]), "\n".join(facts), is_whole=not is_cut)


def _heading(table: Table, focus: Focus) -> str:
    first, *others = focus.variables[table.id]
    also = f" (also {', '.join(others)})" if others else ""
    earlier = "" if focus.is_current(table) else f"another version of {table.name}, "
    sheet = f" sheet {quoted(table.sheet, 80)}" if table.sheet else ""
    size = f"{counted(table.rows, 'row')}, {counted(len(table.columns), 'column')}"
    day = "" if table.origin.day == focus.today else f" of {table.origin.day}"
    if isinstance(origin := table.origin, Saved) and table.is_collection and origin.parents:
        like = quoted(origin.parents[-1].file_name, 80)
        return f"Table {first}{also}: {size}; {earlier}collects every file like {like}"
    return f"Table {first}{also}: {size}; {earlier}from {quoted(table.origin.file_name, 80)}{sheet}{day}"


def _notices(table: Table) -> list[str]:
    """Lines for the table's notices. Of those alike for several columns, two are given, with the others' names."""
    alike: dict[Notice, list[Notice]] = {}
    for notice in gravest_first([notice for notice in table.notices if notice.kind.is_for_model]):
        alike.setdefault(replace(notice, columns=(), count=0, values=()) if notice.columns else notice, []).append(
            notice
        )
    lines = []
    for same in alike.values():
        opening = "Doubt" if same[0].kind.level == Level.DOUBT else "Read so"
        lines += [f"{opening}: {quoted(for_model(notice), _NOTICE)}" for notice in same[:2]]
        others = [quoted(column) for notice in same[2:] for column in notice.columns]
        lines[-1] += f" Likewise {_listed(others, _NOTICE)}" if others else ""
    return lines


def _advice_on_size(table: Table, focus: Focus) -> Iterator[str]:
    example = f'sql("select count(*) from {focus.variables[table.id][0]}")'
    if table.is_large:
        yield f"It is too large for pandas, and is no DataFrame. Query it with DuckDB, which gives one: {example}"
    elif table.rows >= _LIGHTER_IN_SQL:
        yield f"DuckDB needs far less memory than pandas at this size, and gives a DataFrame: {example}"


def _duplicates(duplicates: Duplicates) -> Iterator[str]:
    least = "at least " if duplicates.is_lower_bound else ""
    if duplicates.identical:
        yield f"Duplicates: {least}{counted(duplicates.identical, 'row')} the same as an earlier one"
    if duplicates.apart_from_id:
        rows = counted(duplicates.apart_from_id, "row")
        yield f"Possible duplicates: {least}{rows} the same as an earlier one but for {quoted(duplicates.id_column)}"


def _column(column: Column, *, has_values: bool) -> str:
    facts = [f"{quoted(column.name)} {column.type}"]
    if column.is_hidden:
        facts.append("hidden: tokens, only to count, group or join by")
    elif column.has_tokens:
        facts.append("some values hidden as tokens")
    elif column.personal:
        facts.append("personal, so not shown here")
    if column.unit == FRACTION:
        facts.append("0.3 is 30%")
    if column.missing:
        facts.append(f"{column.missing} missing")
    if has_values and column.low is not None:
        # The ends of a range are numbers or ISO dates, which need no quotes.
        facts.append(" to ".join(quoted(end).strip("'") for end in (column.low, column.high)))
    if column.distinct:
        facts.append(f"{column.distinct} distinct")
    examples = [quoted(example, _EXAMPLE) for example in column.examples] if has_values else []
    if examples and _lists_every_value(column):
        facts.append(", ".join(examples))
    elif some := fitting(examples[:2], _EXAMPLES):
        facts.append(f"e.g. {', '.join(some)}")
    return "- " + "; ".join(facts)


def _lists_every_value(column: Column) -> bool:
    sizes = [len(str(example)) for example in column.examples]
    return len(sizes) == column.distinct and max(sizes, default=0) <= _EXAMPLE and sum(sizes) <= _ALL_VALUES


def _differs(column: Column, other: Column) -> bool:
    """Whether the column differs in a way that would trip up code for the other, or that tells the tables apart."""
    if column.type != other.type or (column.missing and not other.missing):
        return True
    if column.type.startswith("date"):
        return (column.low, column.high) != (other.low, other.high)
    return _lists_every_value(column) and not set(column.examples) <= set(other.examples)


def _preview(table: Table, names: Sequence[str], limit: int, room: int) -> list[str]:
    index = {column.name: index for index, column in enumerate(table.columns)}
    is_whole = list(names) == list(index)
    header = "" if is_whole else f" [{', '.join(quoted(name) for name in names)}]"
    rows = (f"[{', '.join(quoted(row[index[name]], _CELL) for name in names)}]" for row in table.head[:limit])
    shown = fitting(rows, room - len(header))
    if len(shown) < table.rows:
        shown = fitting(shown, _SAMPLE) or shown[:1]
    title = "All rows" if len(shown) == table.rows else "Rows, only a sample"
    return [f"{title}:{header}", *shown] if shown else []


def _listed(names: Sequence[str], room: int) -> str:
    shown = fitting(names, room)
    return ", ".join([*shown, *([f"and {len(names) - len(shown)} more"] if len(shown) < len(names) else [])])


def _size(lines: Iterable[str]) -> int:
    return sum(len(line) + 1 for line in lines)
