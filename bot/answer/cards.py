"""The card that follows an upload: its tables, what changed, and questions to start with."""

import asyncio
from collections.abc import Sequence
from itertools import groupby, islice

from bot.answer.issues import issue_notice, issue_offers
from bot.answer.offers import run_offers
from bot.messages import Answer, Offer
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.notices.wording import for_people
from bot.record import Value
from bot.runtime.loading import load
from bot.runtime.turn_state import Turn
from bot.tables.choices import PERCENT
from bot.tables.describing import describe, headline
from bot.tables.number_formats import as_shown
from bot.tables.table import Table
from bot.text import markdown
from bot.text.shortening import counted, first_few

_PREVIEW_ROWS, _PREVIEW_COLUMNS, _PREVIEW_WIDTH = 5, 6, 24
_PREVIEWED_FILES, _NAMED_TABLES, _TOLD_CHANGES = 3, 12, 5


async def describe_uploads(turn: Turn, opening: Sequence[Notice] = ()) -> Answer:
    said = markdown.escape(" ".join(map(for_people, opening)))
    if not turn.uploads:
        return Answer(text=said)
    stored = await turn.channel.tables.current()
    paragraphs = [said]
    for index, (_, of_file) in enumerate(groupby(turn.uploads, lambda table: table.origin.id)):
        first, *others = of_file
        rows = "" if turn.question.is_unasked or any(column.personal for column in first.columns) else _preview(first)
        paragraphs += [describe(first), rows] if index < _PREVIEWED_FILES else [f"{headline(first)}."]
        paragraphs.append(_other_tables(others))
        changes = filter(None, [issue_notice(first, stored), *(what_changed(one, stored) for one in (first, *others))])
        paragraphs += [markdown.escape(for_people(change)) for change in islice(changes, _TOLD_CHANGES)]
    paragraphs.append(_personal(turn.uploads))
    main = turn.scope["df"]
    questions = [] if main.is_large else await _questions_about(main, turn)
    offers = tuple(Offer(label=question, text=question) for question in questions)
    pins = await run_offers(turn.channel, turn.uploads)
    return Answer(
        text="\n\n".join(filter(None, paragraphs)),
        offers=(*await issue_offers(turn.channel, turn.uploads), *pins, *offers),
    )


async def _questions_about(table: Table, turn: Turn) -> list[str]:
    await load("bot.planner.suggestions")
    from bot.planner.definitions import read_definitions
    from bot.planner.schema import read_schema
    from bot.planner.suggestions import suggest

    # With no model, a question about a word that the team has defined would only be declined.
    definitions = [] if turn.settings.has_model else (await read_definitions(turn.channel))[0]
    return await asyncio.to_thread(suggest, await read_schema(turn.channel.tables, table), definitions=definitions)


def what_changed(table: Table, stored: Sequence[Table]) -> Notice | None:
    """The step from the version before. None for a table's first version."""
    earlier = [other for other in stored if other.name == table.name and other.version < table.version]
    if not earlier:
        return None
    old = max(earlier, key=lambda other: other.version)
    if old.data.arrow == table.data.arrow:
        return Notice(NoticeKind.SAME_VERSION, [str(table.version)], [table.name])
    before, now = ({column.name: column.type for column in one.columns} for one in (old, table))
    rows = f"rows went from {old.rows:,} to {table.rows:,}" if old.rows != table.rows else "the same number of rows"
    columns = {
        "new columns": [name for name in now if name not in before],
        "removed columns": [name for name in before if name not in now],
        "changed types": [
            f"{name} ({before[name]} to {kind})" for name, kind in now.items() if before.get(name, kind) != kind
        ],
    }
    changes = [f"{what}: {first_few(names, 8)}" for what, names in columns.items() if names] or ["the same columns"]
    return Notice(
        NoticeKind.NEW_VERSION,
        [str(table.version), "; ".join([rows, *changes]), f"{old.name}_v{old.version}"],
        [table.name],
    )


def _other_tables(tables: Sequence[Table]) -> str:
    named = [f"**{markdown.escape(table.sheet or table.name)}** ({counted(table.rows, 'row')})" for table in tables]
    return f"It also has {first_few(named, _NAMED_TABLES)}." if named else ""


def _preview(table: Table) -> str:
    places = [place for place, one in enumerate(table.columns) if not one.is_hidden][:_PREVIEW_COLUMNS]
    names = [table.columns[place].name for place in places]
    formats = {(row, place): code for row, codes in enumerate(table.head_formats) for place, code in enumerate(codes)}
    rows = [
        [_as_shown(values[place], formats.get((row, place), ""), table.columns[place].unit) for place in places]
        for row, values in enumerate(table.head[:_PREVIEW_ROWS])
    ]
    return markdown.table(names, rows, widest=_PREVIEW_WIDTH) if rows and names else ""


def _personal(tables: Sequence[Table]) -> str:
    columns = (one for table in tables for one in table.columns if one.personal and not one.is_hidden)
    if not (names := list(dict.fromkeys(markdown.code(column.name) for column in columns))):
        return ""
    return (
        f"I show no rows beside what looks personal: {first_few(names, 8)}. An answer can still show it, unless "
        "someone says `hide: COLUMN`."
    )


def _as_shown(value: Value, code: str, unit: str) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        # A workbook's format for percentages expects a fraction.
        return as_shown(value / 100 if unit == PERCENT and "%" in code else value, code)
    return "" if value is None else str(value)
