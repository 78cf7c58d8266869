"""A hidden column stays hidden through an export's issues, its collections and its saved tables."""

import time

import pytest

from bot.jobs import retention
from tests.bot.following.test_changing_files import STAFF, result, save, shows
from tests.bot.following.test_collections import DAY, rows_of
from tests.bot.following.test_untidy_issues import pin, upload, watch
from tests.fakes.openai import call, run
from tests.rig import notices_of

NEXT, RENAMED = "id,team,salary\nE5,ops,43219\n", "id,team,pay\nE5,ops,43219\n"


async def printed(chat, model, code):
    model.script(run(code), "Done.")
    return (await chat.ask("Look", thread=str(time.time()))).steps[0].output


@pytest.mark.parametrize("name", ["salary", "pay"])
@pytest.mark.parametrize(
    "code",
    [
        "clean = df.rename(columns={'salary': 'pay'})",
        "clean = df.assign(pay=df.salary * 10, n=df.team.str.len())[['id', 'pay', 'n']]",
        "tenfold = df['salary'] * 10\nclean = df[['id']].copy()\nclean['pay'] = tenfold.round()",
        "clean = sql('select id, round(salary * 10, 2) as pay from df')",
    ],
)
async def test_a_saved_table_hides_what_it_made_of_a_column_in_every_version(chat, model, code, name):
    await upload(chat, {"s w1": STAFF})
    await save(chat, model, code)
    await chat.ask(f"hide: {name}")
    for week in "s w2", "s w3":
        await upload(chat, {week: NEXT})
        shown = await printed(chat, model, "print(clean.to_csv())")
        assert ("43219" in shown, "81234" in shown, shown.count("hid_")) == (False, False, shown.count(",E"))


@pytest.mark.parametrize(
    ("code", "fixed"),
    [
        ("clean = df.assign(pay=df.salary * 10)", True),
        ("clean = df.assign(pay=np.where(df.salary.isna(), 0, df.salary * 10))", False),
        ("def tenfold(row):\n    return row.salary * 10\nclean = df.assign(pay=df.apply(tenfold, axis=1))", False),
        ("pay = []\nfor one in df.salary:\n    pay.append(one * 10)\nclean = df.assign(pay=pay)", False),
        ("clean = df.copy()\nfor name in ['salary']:\n    clean[f'{name}10'] = clean[name] * 10", False),
        ("clean = df.join((df.select_dtypes('number') * 10).add_prefix('ten '))", True),
    ],
)
async def test_what_was_worked_out_from_a_column_is_hidden_however_the_code_did_it(chat, model, code, fixed):
    await upload(chat, {"s w1": STAFF})
    code += "\nclean['colleagues'] = df.groupby('team').salary.transform('count') + 7000"
    model.script(run(code), call("save_table", variable="clean", fixed=fixed), "Saved.")
    await chat.ask("Keep it")
    assert await shows(chat, "812340")
    await chat.ask("hide: salary")
    assert [await shows(chat, value) for value in ("81234", "E1", "700")] == [False, True, True]


@pytest.mark.parametrize("name", ["salary", "pay"])
@pytest.mark.parametrize("removed", ["", "s_w1"])
async def test_a_rename_that_nothing_proved_is_hidden_by_either_name(planner, name, removed):
    await upload(planner, {"s w1": STAFF, "s w2": RENAMED})
    await planner.ask(f"forget: table {removed}" if removed else "tables")
    await planner.ask(f"hide: {name}")
    assert [await shows(planner, value) for value in ("43219", "81234", "E5", "ops")] == [False, False, True, True]
    await planner.ask(f"unhide: {name}")
    assert await shows(planner, "43219")


@pytest.mark.parametrize("text", [RENAMED, "Staff,Dept,Pay\nE5,ops,43219\n"])
@pytest.mark.parametrize("way", ["expiry", "removal"])
@pytest.mark.parametrize("is_hidden_first", [False, True])
async def test_a_rename_is_hidden_after_the_earlier_issues_have_gone(open_chat, way, text, is_hidden_first):
    chat = await open_chat(retention_days=30)
    await upload(chat, {"other": "salary,n\n1,2\n"})
    await chat.ask("hide: salary" if is_hidden_first else "tables")
    await upload(chat, {"s w1": STAFF}, at=time.time() - 40 * DAY)
    await chat.ask("tables" if is_hidden_first else "hide: salary")
    await (retention.expire(chat.services, time.time()) if way == "expiry" else chat.ask("forget: table s_w1"))
    await upload(chat, {"s w2": text})
    assert [await shows(chat, value) for value in ("E1", "43219", "E5")] == [False, False, True]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("pay,id,team\n43219 a year,E5,ops\n", 4),
        ("id,team,salary,pay\nE5,ops,,43219\n", 4),
        ("id,team,age,pay\nE5,ops,57,43219 a year\n", 4),
        ("id,pay\nE5,43219 a year\n", 2),
    ],
)
async def test_a_column_is_hidden_wherever_it_moves_and_whatever_it_leaves_behind(planner, text, rows):
    await upload(planner, {"s w1": STAFF})
    await planner.ask("hide: salary")
    await planner.ask("collect: s_w1 as history by id")
    await upload(planner, {"s w2": text, "s w3": text.replace("E5", "E6")})
    assert len(await rows_of(planner)) == rows
    assert (await shows(planner, "43219"), await shows(planner, "E6")) == (False, True)


async def test_a_column_that_comes_beside_the_hidden_one_is_shown(planner):
    await upload(planner, {"s w1": STAFF})
    await planner.ask("hide: salary")
    await upload(planner, {"s w2": "id,team,salary,age\nE5,ops,43219,57\n", "s w3": "id,team,age\nE6,ops,5891\n"})
    assert (await shows(planner, "43219"), await shows(planner, "5891")) == (False, True)


async def test_a_guess_holds_for_its_export_only_and_ends_with_unhide(chat, model):
    await upload(chat, {"orders": "state,n\nsettled,769\nrefunded,788\n"})
    await pin(chat, model, "int(orders[orders.state != 'refunded'].n.sum())")
    after = await watch(chat, "above 1000")
    await upload(chat, {"s w1": "id,team,name\nE1,ops,Ada Quill\n"})
    await chat.ask("hide: name")
    [card] = await upload(chat, {"s w2": "id,team,state\nE2,ops,refunded\nE3,ops,Bo Reed\n"})
    assert ('I hid "state"' in " ".join(notices_of(card)), await shows(chat, "Reed")) == (True, False)
    assert (await result(chat), await after()) == ("769", [])
    assert (await chat.ask("unhide: state")).status == "answered"
    [card] = await upload(chat, {"s w3": "id,team,state\nE4,ops,Cy Marsh\n"})
    answer = await chat.ask("collect: s_w1 as history by id", thread="collecting")
    model.script(run("s_w2.state.tolist()"), "Done.")
    asked = await chat.ask("Which states?", thread="asking")
    assert "I hid" not in " ".join(line for one in (card, answer, asked) for line in notices_of(one))
    assert [await shows(chat, value) for value in ("Reed", "Marsh", "Quill")] == [True, True, False]


@pytest.mark.parametrize(
    ("code", "figure"),
    [
        ("int(df[df.state != 'refunded'].n.sum())", None),
        ("int(df[~df.state.str.startswith('ref')].n.sum())", None),
        ("int(df.sort_values('state').n.iloc[0])", None),
        ("int(sql(\"select sum(n) from df where state not like 'ref%'\").iloc[0, 0])", None),
        ("int(df.groupby('state').n.sum()['settled'])", None),
        ("int(df.groupby('state').n.sum().max())", "788"),
        ("df.state.nunique()", "2"),
    ],
)
async def test_a_pin_gives_no_figure_that_rests_on_the_values_of_a_column_hidden_since(chat, model, code, figure):
    await upload(chat, {"other": "name,x\nAda Quill,1\n", "s w2": "id,state,n\nA,settled,769\nB,refunded,788\n"})
    await pin(chat, model, code)
    before = await result(chat)
    await chat.ask("hide: name")
    await upload(chat, {"s w1": "id,name,n\nC,Bo Reed,1\n"})
    found = await result(chat)
    assert found == figure if figure else "which is hidden" in found
    assert (await chat.ask("unhide: state")).status == "answered"
    assert await result(chat) == before


@pytest.mark.parametrize("damaged", ['"zed@example.com,late,7"', "Zed,Marsh,late,7"])
@pytest.mark.parametrize("is_hidden_first", [False, True])
async def test_a_damaged_row_brings_back_no_twin_of_a_hidden_key_and_shows_no_value(planner, damaged, is_hidden_first):
    rows = "".join(f"p{number}@example.com,ok,0\n" for number in range(30))
    await upload(planner, {"s w1": "who,note,n\ntan@example.com,ok,1\nbo@example.com,ok,20\n"})
    await planner.ask("collect: s_w1 as history by who")
    await planner.ask("hide: who" if is_hidden_first else "tables")
    await upload(planner, {"s w2": f"who,note,n\nTan@example.com,ok,300\n{rows}{damaged}\n"})
    await planner.ask("hide: who")
    await upload(planner, {"s w3": "who,note,n\nBO@example.com,ok,4000\n"})
    history = await rows_of(planner)
    assert (len(history), sum(map(float, history.n[history.note == "ok"]))) == (33, 4300)
    assert [await shows(planner, value) for value in ("example.com", "Marsh")] == [False, False]


async def test_a_links_later_fetches_bring_nothing_to_light_that_an_earlier_one_hid(open_chat, model, google):
    chat = await open_chat(openai_base_url=model.url, link_hosts=google.host)
    await upload(chat, {"hours": "who,n\np0@example.com,1\np4@example.com,2\nnobody,3\n"})
    for number in range(5):
        google.files["s.csv"] = f"id,email\nE{number},p{number}@example.com\n".encode()
        await chat.ask(f"link: {google.url}/files/s.csv", thread=str(number))
        if not number:
            await chat.ask("hide: email")
    assert (await shows(chat, "example.com"), await shows(chat, "nobody")) == (False, True)
    await chat.ask("unhide: email")
    assert await shows(chat, "p0@example.com")


async def test_a_new_name_stays_hidden_although_another_table_s_was_unhidden(planner):
    await upload(planner, {"other": "pay,n\n1,2\n", "s w1": STAFF})
    for text in "hide: pay", "unhide: pay", "hide: salary":
        await planner.ask(text)
    await upload(planner, {"s w2": RENAMED})
    assert (await planner.ask("unhide: pay", author="U2")).status == "refused"
    assert not await shows(planner, "43219")


async def test_a_file_that_is_added_to_another_export_keeps_its_new_name_hidden(planner):
    await upload(planner, {"other": "id,team,pay\nE9,ops,1\n", "s w1": STAFF})
    await planner.ask("hide: salary")
    await upload(planner, {"s w2": RENAMED})
    for text in "add: s_w2 to other", "hide: team":
        assert (await planner.ask(text)).status == "answered"
        assert not await shows(planner, "43219")


@pytest.mark.parametrize("name", ["salary", "pay", "wage"])
async def test_a_column_that_is_renamed_twice_is_hidden_by_any_name(planner, name):
    await upload(planner, {"s w1": STAFF, "s w2": RENAMED, "s w3": "id,team,wage\nE6,ops,55555\n"})
    await planner.ask(f"hide: {name}")
    assert [await shows(planner, value) for value in ("81234", "43219", "55555")] == [False] * 3


PEOPLE = "name,team,salary\nAlice Moreau,ops,81234\nBogdan Petrov,dev,72345\n"


@pytest.mark.parametrize("hidden", [["name and salary"], ["salary", "name"], ["name", "salary"]])
async def test_a_pivot_has_no_hidden_value_as_the_header_of_a_hidden_column(chat, model, hidden):
    await upload(chat, {"s w1": PEOPLE})
    await save(chat, model, "clean = df.pivot_table(index='team', columns='name', values='salary')")
    replies = [await chat.ask(f"hide: {one}") for one in hidden]
    asked = len(model.requests)
    shown = await printed(chat, model, "print(clean.to_csv())")
    assert shown.count("hid_") == 4
    assert "Moreau" not in replies[-1].text + repr(model.requests[asked:])


async def test_a_table_that_hiding_has_stopped_names_the_ways_out(chat, model):
    await upload(chat, {"s w1": PEOPLE})
    await save(chat, model, "clean = df.assign(name=df['name'].str.strip())")
    model.script(run("int(clean.salary.sum())"), "Done.")
    for text in "Total?", "pin: p", "hide: name":
        await chat.ask(text)
    await upload(chat, {"s w2": PEOPLE.replace("81234", "81235")})
    assert "Ask for the table again and save it, or say “unhide: name”." in await result(chat)
    await chat.ask("unhide: name")
    assert await result(chat) == "153580"
