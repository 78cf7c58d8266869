"""Answers from a row that was set aside, such as a net profit, where a question asks for it by its label."""

import re

from bot.messages import Answer, OnPaper
from bot.planner.replying.grids import grid
from bot.planner.schema import read_schema
from bot.planner.words import Phrase, stems, words
from bot.runtime.turn_state import Turn
from bot.tables.doubts import scale_said
from bot.text import markdown

_ASKING = stems(words("what whats is was are were the our my show me tell give how much for of in s please"))


async def answer_from_set_aside(turn: Turn) -> Answer | None:
    table = turn.scope["df"]
    asked = _meant(turn.question.text)
    named = [one.name for one in table.columns if one.low is not None and {*_meant(one.name)} <= {*asked, "total"}]
    if not any(aside.kind == "total" for aside in table.asides) or table.is_large:
        return None
    rows = (await turn.channel.tables.set_aside(table)).to_pylist()
    picks = [(asked, list[str]())]
    picks += [(tuple(one for one in asked if one not in _meant(name)), [name]) for name in named]
    found = [
        (row["label"], columns)
        for wanted, columns in picks
        for row in rows
        # "Net Profit/Loss" is the net profit. A bare total is better added up from the rows.
        if row["kind"] == "total"
        and wanted not in ((), ("total",))
        and wanted in (_meant(row["label"] or ""), _meant(re.split(r"[/(]", row["label"] or "")[0]))
        and all(row.get(name) is not None for name in columns)
    ]
    if not found:
        return None
    label, columns = found[0]
    figures = repr(columns) if columns else "aside.columns[4:]"
    code = f"aside = set_aside(df)\naside.loc[aside['label'] == {label!r}, {figures}].dropna(axis=1, how='all')"
    step = await turn.take_step("python_repl", {"code": code}, label, turn.run_cell(code, by_rule=True))
    if not (step.ok and step.result and step.result.rows and step.result.columns):
        return None
    values, name = [value for row in step.result.rows for value in row], markdown.escape(label.strip(" :"))
    shown = (
        f"{name} is **{markdown.show(values[0])}**."
        if len(values) == 1
        else f"{name}:\n\n{grid(step.result, await read_schema(turn.channel.tables, table))}"
    )
    shown += "" if re.search(r"(?i)\b(?:per|je|par|por|eps)\b|%", label) else scale_said(table, step.result.columns)
    said = "I read this from the file's own row, which is left out of sums. No language model was used."
    return Answer(text=f"{shown}\n\n{said}", on_paper=OnPaper(aside=said), value=[*values] if values[1:] else values[0])


def _meant(text: str) -> Phrase:
    return tuple("total" if word == "sum" else word for word in stems(words(text)) if word not in _ASKING)
