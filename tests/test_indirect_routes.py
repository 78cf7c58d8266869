"""Values that would get out, or stay, by way of something that was made from them."""

import json
import re
import time

from bot.channel.collections import collection_records
from bot.channel.persona import persona_of
from bot.channel.thread import all_turns
from bot.messages import Attachment, Author, Question
from bot.runtime.deletions import forget_posts
from bot.turn import take_turn
from tests.fakes.openai import call, run
from tests.rig import SALES, Recorder

FIRST, NEXT = b"id,team,pay\n1,a,1\n2,b,2\n", b"id,team,pay\n3,Zqxteam,7\n4,Zqxteam,8\n"


async def post(chat, post_id, text, files=None, *, thread="t", is_outsider=False):
    question = Question(
        id=post_id,
        place=chat.place(thread),
        author=Author(id="U2" if is_outsider else "U1", name="x", is_outsider=is_outsider),
        text=text,
        asked_at=time.time(),
        files=tuple(Attachment(id=f"F{post_id}", name=name) for name in files or {}),
    )
    return await take_turn(question, chat.services, Recorder(files))


async def replies_kept(chat):
    return {turn.answer.text for turn in await all_turns(chat.channel) if turn.question.text}


async def test_a_dropped_file_stays_out_of_the_prompt_in_what_follows_its_export(chat, model):
    await chat.ask("collect: df as history by id", {"pay w1.csv": FIRST})
    model.script(run("teams = history.groupby('team').pay.sum()"), call("save_table", variable="teams"), "Saved.")
    await chat.ask("save the sums")
    await chat.ask("", {"pay w2.csv": NEXT}, thread="drop", is_unasked=True)
    for thread, text, is_sent in ("a", "hello?", False), ("b", "what is in teams?", True), ("c", "hello?", False):
        model.requests.clear()
        model.script("Hello.")
        await chat.ask(text, thread=thread)
        assert ("Zqxteam" in json.dumps(model.requests)) == is_sent


async def test_a_saved_table_keeps_its_identifiers_home_under_any_name(chat, model):
    saving = run("calls = df.rename(columns={'phone': 'reach'})"), call("save_table", variable="calls", fixed=True)
    model.script(*saving, "Saved.", run("calls"), "There.")
    await chat.ask("save it", {"people.csv": b"phone,owes\n98765432,5\n98765433,6\n"})
    await chat.ask("", {"people.csv": b"phone,owes\n12345678,5\n12345679,6\n"}, thread="next")
    assert "98765432" in (await chat.ask("show calls", thread="other")).steps[0].output
    assert "9876543" not in json.dumps(model.requests)


async def test_a_deleted_post_takes_the_answers_that_repeat_it(chat, model):
    await post(chat, "1", "", {"sales.csv": SALES})
    model.script("Noted.", "You said Zqx12345.", "Hello.", call("earlier_answers", query="bid"), "It was Zqx12345.")
    await post(chat, "2", "our bid is Zqx12345, all right?", thread="a")
    await post(chat, "3", "what was it again?", thread="a")
    await post(chat, "4", "are you there?", thread="a")
    await post(chat, "5", "what did they say?", thread="b")
    model.script("They ask if our bid is Zqx, all right.")
    await post(chat, "6", "make something up", thread="c")
    await forget_posts(chat.services, chat.place("a"), ["2"])
    assert await replies_kept(chat) == {"Hello.", "They ask if our bid is Zqx, all right."}


async def test_a_forgotten_thread_takes_the_answers_that_looked_it_up_and_quote_it(chat, model):
    await post(chat, "1", "", {"sales.csv": SALES})
    looking = call("earlier_answers", query="bid")
    model.script("It is Zqx12345.", looking, "They said Zqx12345.", "As I said, Zqx12345.", looking, "Nothing.")
    await post(chat, "2", "what is our bid?", thread="a")
    await post(chat, "3", "what did they say?", thread="b")
    await post(chat, "4", "pardon?", thread="b")
    await post(chat, "5", "anything new?", thread="c")
    await post(chat, "6", "forget: thread", thread="a")
    assert await replies_kept(chat) == {"Nothing."}


async def test_deleting_an_edited_question_takes_the_table_that_it_saved(chat, model):
    await post(chat, "1", "", {"sales.csv": SALES})
    model.script(run("bids = pd.DataFrame({'bid': ['Zqx']})"), call("save_table", variable="bids"), "Saved.")
    await post(chat, "2+1.000", "save Zqx as a table", thread="a")
    assert len(await chat.channel.tables.all()) == 2
    await forget_posts(chat.services, chat.place("a"), ["2"])
    assert [table.name for table in await chat.channel.tables.all()] == ["sales"]


async def test_a_persona_goes_with_the_post_that_set_it(chat):
    await post(chat, "1", "persona: Be long")
    await post(chat, "2", "persona: Be brief")
    for deleted, stays in ("1", True), ("2", False):
        await forget_posts(chat.services, chat.place(), [deleted])
        assert bool(await persona_of(chat.channel)) == stays


async def test_an_outsider_is_told_why_an_export_with_a_held_issue_is_not_collected(open_chat, google):
    chat, google.files["held.csv"] = await open_chat(link_hosts=google.host), NEXT
    await post(chat, "1", f"link: {google.url}/files/held.csv")
    await post(chat, "2", "", {"pay.csv": FIRST})
    await post(chat, "3", "add: held to pay")
    answer = await post(chat, "4", "collect: pay as history by id", thread="a", is_outsider=True)
    assert (answer.status, "only for members" in answer.text) == ("refused", True)
    assert await collection_records(chat.channel).all() == {}


async def pin_debts(chat, model, data):
    model.script(run("df.groupby('passport').owed.sum()"), "There.")
    await post(chat, "1", "by passport?", {"debts.csv": data})
    await post(chat, "2", "pin: debts")


OWING = b"passport,owed\n" + b"".join(b"P77%d2345,%d\n" % (n, n) for n in range(10, 70))
OWING_MORE = OWING.replace(b"P77402345,", b"P8812245,")


async def test_a_row_that_a_run_names_as_gone_stays_home_and_goes_with_its_table(chat, model):
    await pin_debts(chat, model, OWING_MORE)
    assert "P8812245" in (await post(chat, "3", "run: debts", {"debts.csv": OWING}, thread="b")).text
    model.script(lambda request: re.search(r"No longer there: (\w+)", str(request))[1] + " paid.")
    assert "P8812245 paid" in (await post(chat, "4", "why?", thread="b")).text
    assert "P8812245" not in json.dumps(model.requests)
    await forget_posts(chat.services, chat.place(), ["1"])
    assert not any("P8812245" in turn.model_dump_json() for turn in await all_turns(chat.channel))


async def test_a_run_that_names_a_held_tables_row_as_gone_is_for_members(open_chat, model, google):
    chat = await open_chat(openai_base_url=model.url, link_hosts=google.host)
    google.files["held.csv"] = OWING_MORE
    await pin_debts(chat, model, OWING)
    await post(chat, "3", f"link: {google.url}/files/held.csv", thread="a")
    await post(chat, "4", "run: debts on held", thread="a")
    assert "P8812245" in (await post(chat, "5", "run: debts", {"other.csv": OWING}, thread="b")).text
    assert (await post(chat, "6", "report", thread="b", is_outsider=True)).status == "refused"
    await post(chat, "7", "run: debts", thread="c")
    assert (await post(chat, "8", "export", thread="c", is_outsider=True)).status == "answered"
