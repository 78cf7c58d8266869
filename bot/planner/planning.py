"""Picks the table that a question is about, and parses the question against it."""

import asyncio
import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from bot.errors import TooLarge
from bot.planner.grammar.follow_ups import has_opener, has_pointer
from bot.planner.grammar.parser import parse
from bot.planner.query import Declined, Query, either
from bot.planner.schema import Schema, read_schema
from bot.planner.words import name_words, stems
from bot.runtime.turn_state import Turn
from bot.tables.table import Table

_MOST_TABLES, _FOLLOW_UP_DEPTH = 8, 20
_KIND = r"(?:table|sheet|tab|file|data)"


@dataclass(frozen=True)
class Plan:
    query: Query
    schema: Schema
    variable: str
    others: tuple[str, ...]
    """The names of the channel's other tables."""


async def make_plan(turn: Turn) -> Plan:
    """A table that the question names, else the one in use, else the only other one that explains its words."""
    tables = list({table.id: table for table in (turn.scope["df"], *_current(turn))}.values())
    text = turn.question.text
    named = [table for table, naming in _namings(text, tables) if naming.search(text)]
    if len(named) > 1:
        raise Declined(f"I read one table at a time, and it names {either(table.name for table in named)}")
    first = named[0] if named else _in_use(turn, tables)
    try:
        return await _plan(turn, first, tables)
    except Declined:
        plans = []
        for table in [] if named or has_opener(text) else [t for t in tables if t is not first][:_MOST_TABLES]:
            with contextlib.suppress(Declined, TooLarge):
                plans.append(await _plan(turn, table, tables))
        if len(plans) > 1:
            names = [plan.schema.table.name for plan in plans]
            raise Declined(f"it could be about {either(names)}; add “in” and the table's name") from None
        if not plans:
            raise
        return plans[0]


async def _plan(turn: Turn, table: Table, tables: list[Table]) -> Plan:
    schema = await read_schema(turn.channel.tables, table)

    def read() -> Query:
        texts = *earlier_questions(turn), turn.question.text
        namings = [naming for _, naming in _namings(" ".join(texts), tables)]
        *earlier, question = (_unnamed(text, namings, schema) for text in texts)
        return parse(question, schema, turn.today, earlier)

    variable = next(name for name in ("df", *turn.scope) if turn.scope[name].id == table.id)
    return Plan(await asyncio.to_thread(read), schema, variable, tuple(t.name for t in tables if t is not table))


def _current(turn: Turn) -> list[Table]:
    """The current tables, newest first, less queries' results: only a model can tell what their rows stand for."""
    current = (table for name, table in turn.scope.items() if name == table.name and table.origin.kind != "query")
    return sorted(current, key=lambda table: -table.origin.at)


def _in_use(turn: Turn, tables: list[Table]) -> Table:
    """The table of the last answer if this is a follow-up, and else the first."""
    last = next((step.tables for step in reversed(turn.thread.steps) if step.tables), ())
    leans_back = not turn.uploads and _leans_back(turn.question.text)
    return next((table for table in tables if leans_back and table.id in last), tables[0])


def earlier_questions(turn: Turn) -> list[str]:
    """The thread's last questions, less the declined follow-ups, which changed nothing for the next to build on."""
    questions = []
    for past in turn.thread.turns[-_FOLLOW_UP_DEPTH:]:
        text, steps = past.question.text, past.answer.steps
        if past.is_command:
            questions += [step.reason for step in steps[-1:]]  # A pin's run gives the pinned question as its reason.
        elif text and (steps or not _leans_back(text)):
            questions.append(text)
    return questions


def _leans_back(text: str) -> bool:
    return has_opener(text) or has_pointer(text) or text.lower().startswith(("by ", "in "))


def _namings(text: str, tables: list[Table]) -> Iterator[tuple[Table, re.Pattern[str]]]:
    """Each table with the pattern of its name, if its letters are in the text: a channel may have hundreds."""
    said = _letters.__wrapped__(text)
    for table in tables:
        name, file, sheet = table.name, table.origin.file_name, table.sheet
        if _letters(name) in said or _letters(file) in said or (sheet and _letters(sheet) in said):
            yield table, _naming(table, is_alone=len(tables) == 1)


@lru_cache(maxsize=4096)
def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _naming(table: Table, *, is_alone: bool) -> re.Pattern[str]:
    """Matches "in q3.xlsx" and "the orders table". Among several tables, "in orders" is enough."""
    spellings = filter(None, (table.name, table.sheet))
    name = "|".join(r"[\W_]*".join(map(re.escape, re.findall(r"[^\W_]+", one))) or re.escape(one) for one in spellings)
    forms = [rf"{_KIND} (?:{name})", rf"(?:{name}) {_KIND}"]
    if is_alone or not table.position:
        forms.append(re.escape(table.origin.file_name))
    if not is_alone:
        forms.append(rf"(?:(?<=\bin )|(?<=\bfrom )|(?<=\babout ))(?P<bare>{name})")
    return re.compile(rf"(?<!\w)(?:the )?(?:{'|'.join(forms)})(?!\w)", re.IGNORECASE)


def _unnamed(question: str, namings: list[re.Pattern[str]], schema: Schema) -> str:
    """The question without a table's name, unless the name is also a value or a column here."""

    def dropped(found: re.Match[str]) -> str:
        bare = name_words(found.groupdict().get("bare") or "")
        return found[0] if bare and (stems(bare) in schema.contents.values or schema.spelling(bare)) else "the table"

    for naming in namings:
        question = naming.sub(dropped, question)
    return question
