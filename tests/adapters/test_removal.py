"""What a removal takes with it, and what the model gets of a file that nobody asked about, on both platforms."""

import asyncio
import json
import os
import tempfile
import time

import pytest

from bot.channel.notes import read_notes
from bot.channel.thread import all_turns
from bot.jobs.sweeping import sweep_files
from bot.messages import Place
from bot.runtime.deletions import forget_upload
from tests.adapters.rooms import open_room
from tests.bot.jobs.board import until_idle
from tests.fakes.loopback import until
from tests.fakes.openai import call, echo, run
from tests.rig import SALES

WARD = b"Costs in thousands\n\nbed,diagnosis,cost\n1,Zqxitis of the knee,7391\n2,Zqxosis,12\n"


@pytest.fixture(params=["slack", "discord"])
async def room(request, open_chat, model):
    async with open_room(request.param, open_chat, openai_base_url=model.url, questions_per_minute=0) as room:
        yield room


async def names(room):
    return sorted(table.name for table in await room.channel.tables.all())


async def eventually(read, wanted):
    async with asyncio.timeout(60):
        while await read() != wanted:
            await asyncio.sleep(0.01)


async def stored_words(room):
    await until_idle(room.services.store)
    return " ".join(turn.model_dump_json() for turn in await all_turns(room.channel))


async def save(room, model, name, source, who="person"):
    model.script(run(f"{name} = {source}.head(2)"), call("save_table", variable=name), "Kept.")
    await room.said(await room.post("keep some", who=who), "Kept.")


async def test_the_provider_gets_a_stand_in_and_people_get_the_address(room, model):
    model.script(run("print(df.email[df.owes.idxmax()])"), lambda request: f"It is {echo(request).strip()}.")
    debts = {"debts.csv": b"email,owes\nzqxa@example.com,70\ntyped@example.com,5\n"}
    assert "zqxa@" in await room.said(await room.post("who owes more than typed@example.com?", debts), "It is")
    assert "zqx" not in json.dumps(model.requests)
    assert "typed@example.com" in model.prompt()


async def test_a_dropped_file_gives_the_model_no_value_until_a_step_reads_it(room, model):
    await room.said(await room.post("", {"sales.csv": SALES}), "3 rows")
    await room.said(await room.post("", {"ward.csv": WARD}, mention=False, who="colleague"), "2 rows")
    model.script(call("search_data", query="knee"), run("int(sales.revenue.sum())"), echo)
    await room.said(await room.post("total revenue, and is the knee in it?"), "65")
    sent = json.dumps([model.requests, model.embedded])
    assert "diagnosis" in sent
    assert [word for word in ("Zqx", "7391", "thousands") if word in sent] == []

    model.script(run("int(ward.cost.sum())"), echo)
    await room.said(await room.post("total cost?"), "7403")
    assert "thousands" not in model.prompt(-2)
    assert "thousands" in model.prompt(-1)


async def test_forget_asks_before_it_takes_someone_elses_table_and_names_all_that_went(room, model):
    await room.said(await room.post("", {"sales.csv": SALES, "ward.csv": WARD}), "3 rows")
    await save(room, model, "mine", "sales")
    await save(room, model, "theirs", "mine", who="colleague")
    await save(room, model, "apart", "ward", who="colleague")
    thread = await room.post("forget: table sales")
    assert "`theirs`" in await room.said(thread, "Nothing is removed yet")
    assert await names(room) == ["apart", "mine", "sales", "theirs", "ward"]
    await room.press(thread, "Remove them all")
    assert "`mine`, `theirs`" in await room.said(thread, "went too")
    assert await names(room) == ["apart", "ward"]


async def test_a_deleted_upload_takes_what_was_saved_from_it(room, model):
    await room.said(post := await room.post("", {"sales.csv": SALES}), "3 rows")
    await save(room, model, "copy", "sales", who="colleague")
    await room.delete(post)
    await eventually(room.channel.files.digests, [])
    await eventually(lambda: names(room), [])


async def test_a_deleted_post_takes_its_turn_its_pasted_table_and_its_note(room, model):
    model.script("It is Zqx7391.", "No.", "Yes.")
    await room.said(note := await room.post("teach: the bid is Zqx7391"), "Noted")
    await room.said(pasted := await room.post("```\nitem,cost\nZqxtea,1\nCake,2\n```"), "2 rows")
    await room.said(await room.post("", {"sales.csv": SALES}), "3 rows")
    await room.said(await room.post("our bid?"), "Zqx7391")
    await room.said(thread := await room.post("is tea dear?"), "No.")
    asked = await room.post("is Zqxperson leaving?", thread=thread)
    await room.said(thread, "Yes.")
    for post in note, pasted, asked:
        await room.delete(post)

    async def is_left():
        return "Zqx" in await stored_words(room)

    await eventually(is_left, False)
    assert (await read_notes(room.channel), await names(room)) == ([], ["sales"])
    model.script("Still no.")
    await room.post("and now?", thread=thread)
    await room.said(thread, "Still no.")
    assert "is tea dear?" in model.prompt()
    assert "Zqx" not in model.prompt()


async def test_an_edit_replaces_a_pasted_table(room, model):
    adding = run("print(f'The sum is {df.cost.sum()}.')"), echo
    model.script(*adding, *adding)
    post = await room.post("total?\n```\nitem,cost\nZqxtea,9000\nCake,20\n```")
    await room.said(post, "is 9020.")
    await room.edit(post, "total?\n```\nitem,cost\nTea,90\nCake,20\n```")
    await room.said(post, "is 110.")
    assert "9020" not in model.prompt()
    [table] = await room.channel.tables.all()
    assert table.head == (("Tea", 90), ("Cake", 20))

    await room.edit(post, "thanks")
    model.otherwise = "You are welcome."
    await eventually(lambda: names(room), [])


@pytest.mark.parametrize("removal", ["wipe", "deletion"])
async def test_a_message_that_waits_is_cancelled(room, model, removal):
    go_on = asyncio.Event()

    async def slowly(_):
        await go_on.wait()
        return "Done."

    model.script(slowly)
    thread = await room.post("think", {"sales.csv": SALES})
    await until(lambda: model.requests and room.texts(thread))
    waiting = await room.post("and this?", {"ward.csv": WARD}, thread=thread)
    await eventually(lambda: jobs_of(room, thread), 2)
    if removal == "wipe":
        await room.said(wipe := await room.post("forget: channel"), "cannot be undone")
        await room.post("forget: confirm", thread=wipe)
        await room.said(thread, "while this message waited")
    else:
        await room.delete(waiting)
        await eventually(lambda: deletions_of(room), 1)
    go_on.set()
    assert "and this?" not in await stored_words(room)
    assert await names(room) == ([] if removal == "wipe" else ["sales"])
    assert len(model.requests) == 1


async def test_an_answer_that_waits_out_a_rate_limit_is_discarded_by_a_removal_elsewhere(room, model, open_chat):
    await room.said(upload := await room.post("", {"ward.csv": WARD}), "2 rows")
    model.script(run("int(ward.cost.sum())"), echo)
    if room.key.startswith("slack"):
        room.fake.rate_limited = "7403"
        thread = await room.post("total cost?")
        await until(lambda: "7403" in str(room.fake.calls))
    else:
        room.fake.fail("POST .*7403", 429, 40, times=1)
        thread = await room.post("total cost?")
        await until(lambda: not room.fake.api.faults[-1].times)
    place = Place.of_channel(room.key)
    await forget_upload((await open_chat()).services, place.platform, place.workspace, upload)
    await asyncio.wait_for(room.said(thread, "I discarded this answer"), 20)
    await until_idle(room.services.store)
    assert "7403" not in str(room.texts(thread))


async def jobs_of(room, thread):
    return len(await room.services.store.items(f"inbox/{room.key}:{thread}"))


async def deletions_of(room):
    return len(await room.services.store.items("deleted"))


async def test_files_that_no_record_names_are_swept(planner, tmp_path, monkeypatch):
    await planner.ask("plot revenue by region", {"sales.csv": SALES})
    files, later = planner.channel.files, time.time() + 86_400
    held = set(await files.digests())
    stray, fresh = await files.put(b"of a killed worker"), await files.put(b"of a running turn")
    os.utime(await files.path(fresh), (later, later))
    monkeypatch.setattr(tempfile, "tempdir", str(temporary := tmp_path / "tmp"))
    (temporary / "threadsheet-sandboxes-killed").mkdir(parents=True)
    (temporary / "threadsheet-masked-old").write_text("cells")
    await sweep_files(planner.services, time.time())
    assert await files.has(stray)
    await sweep_files(planner.services, later)
    assert set(await files.digests()) == held | {fresh}
    assert list(temporary.iterdir()) == []
