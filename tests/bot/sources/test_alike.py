"""An export's next issue is read as its earlier ones were."""

import pytest

from bot.notices.kinds import NoticeKind


async def last_of(chat, *issues, name="report week {}.csv"):
    for number, text in enumerate(issues, 1):
        await chat.ask("", {name.format(number): text.encode()}, thread=str(number))
    table = (await chat.channel.tables.all())[-1]
    return await chat.channel.tables.read(table, lambda data: data.to_pydict()), {one.kind for one in table.notices}


@pytest.mark.parametrize(
    ("earlier", "now", "value", "kind"),
    [
        (["28/01/2026", "01/02/2026"], "02/03/2026", "2026-03-02", NoticeKind.READ_AS_BEFORE),
        (["01/28/2026"], "02/03/2026", "2026-02-03", NoticeKind.READ_AS_BEFORE),
        (["28/01/2026"], "02/13/2026", "2026-02-13", NoticeKind.READ_UNLIKE_BEFORE),
        (["1.250.000"], "1.250", "1250", NoticeKind.READ_AS_BEFORE),
        (['"1,5"'], '"1,250"', "1.25", NoticeKind.READ_AS_BEFORE),
        (["1.250.000"], "12.5", "12.5", NoticeKind.READ_UNLIKE_BEFORE),
        (["007"], "123", "123", NoticeKind.TEXT_AS_BEFORE),
        (["02134", "10001"], "1002", "01002", NoticeKind.ZEROS_AS_BEFORE),
        (["5"], "soon", "soon", NoticeKind.TYPE_CHANGED),
        (["$5"], "€5", "5", NoticeKind.UNIT_CHANGED),
    ],
)
async def test_what_was_proved_holds_until_an_issue_proves_otherwise(planner, earlier, now, value, kind):
    data, kinds = await last_of(planner, *(f"who,x\nAl,{cell}\n" for cell in [*earlier, now]))
    assert (str(data["x"][0]), kinds - {NoticeKind.CURRENCY}) == (value, {kind})


async def test_another_export_proves_nothing(planner):
    await planner.ask("", {"other.csv": b"who,x\nAl,28/01/2026\n"})
    assert (await last_of(planner, "who,x\nAl,02/03/2026\n"))[1] == {NoticeKind.DATE_ORDER_GUESSED}


async def test_what_a_person_said_outlasts_a_new_column_but_not_the_evidence(planner):
    await planner.ask("decimal comma", {"report.csv": b"who,x\nAl,1.250\n"})
    assert (await last_of(planner, "who,x,new\nAl,2.500,a\n"))[0]["x"] == [2500]
    assert (await last_of(planner, "who,x,new\nAl,2.500,a\nBo,12.75,b\n"))[0]["x"] == [2.5, 12.75]


async def test_a_renamed_column_is_known_by_its_values_or_by_a_persons_word(planner):
    data, kinds = await last_of(planner, "id,who,amount\n1,a,10\n2,b,20\n", "ID,who,paid\n1,a,10\n2,b,20\n3,c,5\n")
    assert (list(data), kinds) == (["id", "who", "amount"], {NoticeKind.COLUMN_RENAMED})
    card = await planner.ask("", {"report week 3.csv": b"id,who,net\n7,x,1\n"})
    assert ("`net`" in card.text, card.offers[0].label) == (True, "net is amount")
    await planner.ask(card.offers[0].text)
    assert "**1**" in (await planner.ask("total amount", thread="new")).text
