import json

import pyarrow as pa
import pytest
from langchain_core.messages import AIMessage

from bot.models.stand_ins import StandIns
from bot.tables.personal.identifiers import keys_of
from tests.fakes.openai import STYLES, act, echo, relay

COLUMN = ["555 0142 77", "P1234567", "bob@intranet", "8123 4567 (home) / 8765 4321", "00712345"]


async def columns():
    return [keys_of([pa.table({"id": COLUMN}), pa.table({"id": [912345678.0, None]})])]


@pytest.mark.parametrize(
    ("text", "secrets"),
    [
        ("0  Ann.Lee+x@Example.co.uk  12", ["Ann", "Example"]),
        (json.dumps("a\njörg@example.de"), ["rg@", "00f6"]),
        ("'mary.o'brien@example.com'", ["mary", "brien"]),
        ("cut: annabel@exam…", ["annabel"]),
        ("请写信给ann@example.com或致电555014277", ["ann@", "555"]),
        ("bob@intranet", ["bob"]),
        ("7,555-0142-77,p1234567,912345678.0,712345", ["0142", "1234567", "912345678", "712345"]),
        ("8765 4321 and 912,345,678", ["8765", "345"]),
        ("paid by 4111 1111 1111 1111 from GB29 NWBK 6016 1331 9268 19", ["4111", "NWBK", "9268"]),
        ("ring +44 20 7946 0958, 020 7946 0111 or (415) 867-5309", ["0958", "0111", "5309"]),
        ("ssn 536-90-4399, ni AB 12 34 56 C", ["4399", "34 56"]),
    ],
)
async def test_an_identifier_leaves_as_a_stand_in_and_comes_back_whole(text, secrets):
    stand_ins = StandIns(columns=columns)
    [sent] = await stand_ins.conceal([text])
    assert [secret for secret in secrets if secret in sent] == []
    assert stand_ins.restore(AIMessage(sent)).text == text


async def test_figures_dates_and_code_are_left_alone():
    text = (
        "2025-03-01 10:30:00 01/02/2025 1,234,567.89 0.4111111111111111 7123.45 +1234567.5 a@b 'Total'@3 <@U12345678>"
    )
    assert await StandIns(columns=columns).conceal([text]) == [text]


async def test_what_the_asker_typed_goes_as_it_is_however_the_table_spells_it():
    stand_ins = StandIns(typed="is ANN@example.com on 555014277?", columns=columns)
    [sent] = await stand_ins.conceal(["ann@example.com 555 0142 77 bob@example.com"])
    assert sent.startswith("ann@example.com 555 0142 77 email_")


@pytest.mark.parametrize("style", STYLES)
async def test_a_stand_in_in_code_is_the_real_value_in_every_style(open_chat, model, style):
    def filters(request):
        value = echo(request).removeprefix("Observation: ").strip()
        return act(style, "python_repl", code=f"print({value}, int(df[df.email == {value}].owes.sum()))")

    chat = await open_chat(openai_base_url=model.url, style=style)
    model.script(act(style, "python_repl", code="print(repr(df.email[df.owes.idxmax()]))"), filters, relay(style))
    answer = await chat.ask("who owes most?", {"debts.csv": b"email,owes\no'zqx@example.com,70\nzqxb@example.com,5\n"})
    assert answer.text == "o'zqx@example.com 70"
    assert "zqx" not in json.dumps(model.requests)


async def test_an_operator_can_send_the_real_values(open_chat, model):
    chat = await open_chat(openai_base_url=model.url, stand_ins=False)
    model.script(act("tools", "search_data", query="ann"), echo)
    await chat.ask("who?", {"debts.csv": b"email,owes\nann@example.com,70\nbob@example.com,5\n"})
    assert "ann@example.com" in model.prompt()
    assert "bob@example.com" in model.embedded
