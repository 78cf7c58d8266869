import io
import json
import re

import openpyxl
import pytest

from bot.channel.cut_off import cut_off
from bot.channel.thread import all_turns
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.pins.pin import pin_records
from bot.runtime import hiding
from bot.store.interface import Entry
from bot.tables.measures import Column
from tests.documents import entries, money, statement
from tests.fakes.openai import call, run
from tests.rig import SALES, notices_of

STAFF = {
    "staff.csv": b"name,email,team,salary\nAda Quill,ada@example.com,Ops,52000\n"
    b"Bo Reed,bo@example.com,Ops,61000\nCy Marsh,cy@example.com,Dev,48000\n"
}
HOURS = {"hours.csv": b"who,hours\nada@example.com,3\nada@example.com,4\nbo@example.com,5\nnobody,1\n"}
TOKEN = r"hid_[a-z]{16}"


async def value(chat, model, code, files=None, **fields):
    model.script(run(code), "Done.")
    return (await chat.ask("Look", files, **fields)).steps[0].output


async def test_no_card_or_prompt_shows_a_personal_column_though_code_can_read_it(chat, model):
    people = b"name,phone,born,team\nAda Quill,07700900123,1985-03-04,Ops\nBo Reed,07700900456,31/02/1990,Dev\n"
    card = await chat.ask("", {"people.csv": people + b"Bo Reed,07700900457,1970-01-02,Dev\n" * 4})
    assert await value(chat, model, "df.name[0]") == "Ada Quill"
    shown = card.model_dump_json() + model.prompt(0)
    assert re.findall("Quill|Reed|7700900|1985|1990|1970", shown) == []
    assert "Ops" in model.prompt(0)
    assert not [offer for offer in card.offers if re.search("name|phone|born", offer.text)]


BUDGET = "team,budget,heads\nOps,5,2\nDev,9,3\nHR,17,1\nLaw,3,8\n\n\n"
PAY = "name,team,pay\nAda Quill,Ops,52001\nBo Reed,Ops,52017\nCy Marsh,Dev,52093\n"


@pytest.mark.parametrize(
    ("text", "column", "secret"),
    [
        (BUDGET + PAY, "pay", "52017"),
        (BUDGET + PAY.replace("name", "full name"), None, "Reed"),
        (PAY + "Di Eck;Dev;52555\nEd Fry,Dev,52002\nFlo Gee,Ops,52090\n", "pay", "52555"),
        (PAY + "\nDi Eck\n", "name", "Di Eck"),
        ("job,boss,team\n" + "Clerk,Al Fox,Ops\nCook,Jo Hay,Dev\n" * 3 + "Chef, head,Di Eck,Ops\n", "boss", "Di Eck"),
        ("team,job,pay\nOps,Cook,52555,50\nDev,Clerk,52002,25\nOps,Chef,52090,10\n", "pay", "52555"),
        ("team,job,pay\nOps,Cook, head, first,52555\nDev,Clerk, junior, new,52002\n", "pay", "52555"),
        ("name,team,pay\nDi Eck,Top,9131\nAl Fox,Ops,4217\nJo Hay,Dev,3901\nEd Fry,Ops,1013\n", "name", "Di Eck"),
    ],
    ids=[
        "a second table",
        "a second table of people",
        "a row in one cell",
        "a name as the last row",
        "a row with a cell too many",
        "decimal commas in every row",
        "two cells too many in every row",
        "a name on a total",
    ],
)
async def test_a_value_that_the_layout_put_elsewhere_is_not_sent(chat, model, text, column, secret):
    await chat.ask("", {"staff.csv": text.encode()})
    if column:
        assert (await chat.ask(f"hide: {column}")).status == "answered"
    await value(chat, model, "print(df.to_csv(), set_aside(df).to_csv())", thread="new")
    assert "Ops" in model.prompt()
    assert secret not in model.prompt()


async def test_a_table_from_before_columns_were_judged_goes_by_their_names(chat, open_chat, model):
    await chat.ask("", {"sales.csv": b"surname,product,revenue\nQuill,Tea,1\n"})
    [table] = await chat.channel.tables.all()
    columns = (Column(name="surname", type="text", missing=0, examples=("Quill",)), *table.columns[1:])
    old = {
        "columns": tuple(one.model_copy(update={"personal": None}) for one in columns),
        "head": (("Quill", "Tea", 1),),
    }
    await chat.channel.store.commit(chat.channel.tables.additions(table.model_copy(update=old)))
    await chat.channel.store.commit([Entry("meta", "upgrades", None)])
    model.script("Hello.")
    await (await open_chat(chat.name, openai_base_url=model.url)).ask("Hello", thread="new")
    assert "Quill" not in model.prompt()
    assert "Tea" in model.prompt()


@pytest.mark.parametrize("order", ["staff hours hide", "staff hide hours", "old hide hours staff"])
async def test_counts_groups_and_joins_work_across_files_whenever_they_came(chat, model, order):
    old = {"staff.csv": b"email,team\nzed@example.com,Ops\n"}
    for step in order.split():
        await (
            chat.ask("hide: E-mail")
            if step == "hide"
            else chat.ask("", {"staff": STAFF, "hours": HOURS, "old": old}[step])
        )
    joined = "hours.merge(staff, left_on='who', right_on='email').groupby('team').hours.sum().to_dict()"
    assert await value(chat, model, joined, thread="new") == "{'Ops': 12}"
    assert re.fullmatch(rf"\['({TOKEN})', '\1', '{TOKEN}', 'nobody'\]", await value(chat, model, "list(hours.who)"))


async def test_the_reply_says_where_else_the_values_were_and_nothing_earlier_is_read(planner):
    await planner.ask("", STAFF | HOURS)
    answer = await planner.ask("hide: the email column and salary")
    assert "I hid `email`, `salary`" in answer.text
    assert "`who` in `hours`" in answer.text
    assert answer.changes == ("hid column email", "hid column salary")
    assert await cut_off(planner.channel.store, planner.channel.key) > 0
    assert (
        "Hidden in this channel: `email`, `salary`. These look personal, and are not hidden: `name`."
        in (await planner.ask("hide:")).text
    )


async def test_a_thread_that_lost_its_card_keeps_its_table_and_is_told_why_it_gets_no_average(planner):
    await planner.ask("", {"staff.csv": b"team,salary\nOps,52000\nOps,61000\nDev,48000\n"})
    await planner.ask("", {"sales.csv": SALES}, thread="other")
    assert "I removed 1 earlier answer" in (await planner.ask("hide: salary")).text
    answer = await planner.ask("average Salary")
    assert answer.status == "refused"
    assert notices_of(answer)[0].startswith('Hidden here: "salary".')
    assert (await planner.ask("number of rows by team")).notices == ()


async def test_an_unknown_name_changes_nothing_and_is_not_repeated(planner):
    await planner.ask("", STAFF)
    answer = await planner.ask("hide: email, Ada Quill")
    assert answer.status == "failed"
    assert "Quill" not in answer.text
    assert (await planner.channel.tables.hiding()).hidden == ()


async def test_another_channel_has_other_tokens_and_a_restart_the_same(open_chat, model):
    tokens = []
    for name in "one", "two", "one":
        chat = await open_chat(name, openai_base_url=model.url)
        await chat.ask("", STAFF)
        await chat.ask("hide: email")
        tokens.append(await value(chat, model, "df.email[0]"))
    assert tokens[0] != tokens[1]
    assert tokens[0] == tokens[2]


async def test_a_model_cannot_learn_a_token_by_saving_its_guesses(chat, model):
    await chat.ask("", STAFF)
    await chat.ask("hide: email")
    guesses = "guesses = pd.DataFrame({'email': ['ada@example.com'], 'other': ['bo@example.com']})"
    model.script(run(guesses), call("save_table", variable="guesses"), "Saved.")
    await chat.ask("Guess")
    await chat.ask("hide: team")
    assert "hid_" not in await value(chat, model, "guesses.values.tolist()", thread="new")


async def test_tables_that_code_made_earlier_lose_the_values_in_any_shape(chat, model):
    made = "pay = df.assign(who=df.name.str.upper() + ' (staff)', amount=df.salary)[['who', 'amount']]"
    wide = "wide = df.assign(n=1).pivot(index='team', columns='name', values='n')"
    saves = call("save_table", variable="pay"), call("save_table", variable="wide")
    model.script(run(f"{made}\n{wide}"), *saves, "Saved.")
    await chat.ask("Save", STAFF)
    await chat.ask("hide: name, salary")
    shown = await value(chat, model, "print(pay.to_csv(), wide.to_csv())", thread="new")
    assert len(re.findall(TOKEN, shown)) == 9
    assert re.findall("(?i)quill|52000", model.prompt()) == []


async def test_only_the_turns_that_quote_the_values_go_with_what_builds_on_them(chat, model):
    await chat.ask("", STAFF, thread="upload")
    codes = {
        "clean": ["ops = df[df.team == 'Ops']; len(ops)"],
        "quoting": ["len(df)", "print(df.iloc[0, 1].upper())", "len(df) + 1"],
        "cut": ["df.email.str[:3].tolist()"],
        "file": ["df.to_csv('all.csv')"],
        "original": ["len(open('staff.csv').read())"],
    }
    for thread, cells in codes.items():
        for code in cells:
            await value(chat, model, code, thread=thread)
    assert "I removed 5 earlier answers" in (await chat.ask("hide: email", thread="other")).text
    assert len(chat.services.sandboxes.idle) == 0
    left = sorted(turn.question.place.thread for turn in await all_turns(chat.channel) if turn.answer.text)
    assert left == ["clean", "quoting", "upload"]
    assert re.fullmatch(rf"\(2, '{TOKEN}'\)", await value(chat, model, "len(ops), ops.email[0]", thread="clean"))
    model.otherwise = "Hello."
    answers = [await chat.ask("And?", thread=one) for one in ("clean", "cut", "quoting", "cut")]
    told = [Notice(NoticeKind.ANSWERS_LOST) in answer.notices for answer in answers]
    assert told == [False, True, True, False]


async def test_a_sandbox_on_another_worker_is_not_used_again(open_chat, model):
    one, other = [await open_chat("team", openai_base_url=model.url) for _ in range(2)]
    await value(one, model, "rows = df.copy()", STAFF)
    await other.ask("hide: email", thread="other")
    assert re.fullmatch(TOKEN, await value(one, model, "rows.email[0]"))


async def test_the_original_is_refused_for_every_sheet_of_its_file(open_chat, model):
    chat = await open_chat(openai_base_url=model.url, shell=True)
    book = openpyxl.Workbook()
    for sheet, rows in (
        (book.active, [["item", "cost"], ["Rent", 5], ["Heat", 2], ["Total", 7]]),
        (book.create_sheet("hr"), [["email", "n"], ["ada@example.com", 1]]),
    ):
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    await chat.ask("", {"book.xlsx": saved.getvalue(), "sales.csv": SALES})
    await chat.ask("hide: email")
    edit = run("import openpyxl; openpyxl.load_workbook('book.xlsx').save('new.xlsx')")
    uses = edit, call("shell", command="cat book.xlsx"), call("sheet_cells", table="book_sheet")
    model.script(*uses, call("shell", command="ls"), "Done.")
    answer = await chat.ask("Edit it")
    assert [step.ok for step in answer.steps] == [False, False, False, True]
    assert all("book.xlsx has hidden values" in step.output for step in answer.steps[:3])
    assert answer.steps[3].output == "sales.csv"
    assert answer.files == ()


async def test_a_file_is_read_again_unless_that_would_rename_the_hidden_column(planner):
    await planner.ask("", STAFF)
    await planner.ask("hide: salary")
    assert (await planner.ask("there is no header")).status == "refused"
    assert (await planner.ask("dates are day first")).status == "answered"
    assert [table.columns[3].is_hidden for table in await planner.channel.tables.all()] == [True, True]


async def test_only_the_uploader_or_an_admin_unhides(chat, model):
    await chat.ask("", STAFF, author="owner")
    before = await chat.channel.files.digests()
    await chat.ask("hide: salary", author="other")
    assert (await chat.ask("unhide: salary", author="other")).status == "refused"
    assert (await chat.ask("unhide: salary", author="owner")).status == "answered"
    assert set(await chat.channel.files.digests()) == set(before)
    assert await value(chat, model, "int(df.salary.sum()), len(open('staff.csv').read()) > 0") == "(161000, True)"

    await chat.ask("hide: salary")
    await chat.ask("", {"mine.csv": b"salary,n\n1,2\n"}, author="other")
    assert (await chat.ask("unhide: salary", author="other")).status == "refused"
    assert (await chat.ask("unhide: salary", author="other", is_admin=True)).status == "answered"


async def test_a_pin_that_is_made_while_its_value_is_being_hidden_is_set_aside(chat, model, monkeypatch):
    await value(chat, model, "int(df[df.name == 'Ada Quill'].salary.sum())", STAFF)
    usual = hiding._turns_that_go

    async def pinning_first(*arguments):
        if not await pin_records(chat.channel).all():
            await chat.ask("pin: her pay")
        return await usual(*arguments)

    monkeypatch.setattr(hiding, "_turns_that_go", pinning_first)
    assert "set aside 1 pin" in (await chat.ask("hide: name", thread="other")).text


async def test_pins_and_notes_that_quote_a_value_are_out_of_use_until_it_is_unhidden(chat, model):
    await value(chat, model, "int(df[df.name == 'Ada Quill'].salary.sum())", STAFF)
    for text in (
        "pin: her pay",
        "schedule: her pay every Monday 09:00",
        "alert: her pay above 60000",
        "teach: Bo Reed has left",
        "teach: pay is gross",
    ):
        assert (await chat.ask(text)).status == "answered"
    assert (
        "set aside 1 pin that quoted a value, with any schedule or alert. Lines of the notes"
        in (await chat.ask("hide: name")).text
    )
    assert "no pins" in (await chat.ask("pins")).text
    assert re.findall("Reed|gross", (await chat.ask("notes")).text) == ["gross"]
    await chat.ask("unhide: name")
    assert re.search("Scheduled.*alert above 60,000", (await chat.ask("pins")).text)
    assert "Bo Reed" in (await chat.ask("notes")).text
    assert "52,000" in (await chat.ask("run: her pay")).text
    await chat.ask("hide: name")
    await chat.ask("forget: pin her pay")
    assert "pin" not in (await chat.ask("unhide: name")).text


async def test_a_file_that_hides_what_its_thread_has_quoted_is_answered_without_that_history(
    open_chat, model, monkeypatch
):
    monkeypatch.setattr("bot.runtime.fencing.WATCH_SECONDS", 60)
    await value(await open_chat("team", openai_base_url=model.url), model, "list(df.who)", HOURS)
    chat = await open_chat("team", openai_base_url=model.url, hide_personal=True)
    assert await value(chat, model, "len(staff.merge(hours, left_on='email', right_on='who'))", STAFF) == "3"
    assert "example.com" not in model.prompt(2) + model.prompt(3)


async def test_the_model_can_propose_to_hide_a_column_that_exists(chat, model):
    model.script("Hello.", call("propose", command="hide: emial"), call("propose", command="hide: email"), "Press.")
    await chat.ask("Hello", {"sales.csv": SALES})
    assert not re.search("hidden|personal|withheld|private", json.dumps(model.requests[0]))
    assert [offer.text for offer in (await chat.ask("Mask the addresses", STAFF)).offers] == ["hide: email"]
    assert "hide: COLUMN" in json.dumps(model.requests[1])


async def test_a_personal_value_is_hinted_only_where_the_question_names_all_of_it(chat, model):
    model.script("No.", "No.")
    homes = {"homes.csv": b"name,address,age\nAda Quill,4 Mill Leeds,30\nBo Reed,9 High York,40\n"}
    await chat.ask("Who lives in Leeds, and is Quill there?", homes)
    assert not re.search("Ada|Mill", model.prompt())
    await chat.ask("How old is ada qiull?", thread="other")
    assert "'Ada Quill'" in model.prompt()


async def test_the_setting_hides_personal_columns_from_the_start_and_says_which(open_chat, model):
    chat = await open_chat(openai_base_url=model.url, hide_personal=True)
    model.script(run("print(df)"), "Done.")
    answer = await chat.ask("Look", STAFF)
    assert re.findall("Quill|example", answer.model_dump_json() + model.prompt()) == []
    assert "52000" in answer.steps[0].output
    assert [one.columns for one in answer.warnings[0] if one.kind == NoticeKind.HIDDEN] == [("name", "email")]
    await chat.ask("unhide: name")
    await chat.ask("", STAFF)
    assert re.fullmatch(rf"\('Ada Quill', '{TOKEN}'\)", await value(chat, model, "df.name[0], df.email[0]"))


async def test_a_notice_keeps_its_warning_and_loses_the_hidden_figure(chat, model):
    card = await chat.ask("", {"bank.pdf": statement(entries(12), lost=5)})
    assert re.search(r'"Balance" does not follow from the amounts where it is [\d,]+', " ".join(notices_of(card)))
    await chat.ask("hide: balance")
    model.script(run("len(df)"), "Twelve.")
    assert "amounts where it is (withheld)." in " ".join(notices_of(await chat.ask("How many?", thread="new")))
    assert "amounts where it is (withheld)." in model.prompt()


async def test_masked_data_that_is_damaged_is_masked_again(chat, model):
    await chat.ask("", STAFF)
    await chat.ask("hide: email")
    [table] = await chat.channel.tables.all()
    await chat.channel.files.delete(table.data.arrow, table.data.unhidden)
    assert re.fullmatch(TOKEN, await value(chat, model, "df.email[0]"))


async def test_forgetting_a_table_takes_its_unhidden_data_too(planner):
    await planner.ask("", STAFF)
    await planner.ask("hide: salary")
    await planner.ask("forget: staff")
    assert await planner.channel.files.digests() == []
    assert await planner.channel.store.collections(planner.channel.prefix) == [f"{planner.channel.prefix}hiding"]


@pytest.mark.parametrize(
    ("name", "data", "column", "total"),
    [
        (
            "pay.csv",
            b"Pay in pounds\n\nteam,salary\nOps,100012\nDev,90012\nLaw,77012\nTotal,267036\n",
            "salary",
            "267036",
        ),
        ("bank.pdf", statement(entries(40)), "Paid out", money(sum(row[2] for row in entries(40) if row[2] < 0))),
    ],
)
async def test_a_hidden_column_s_printed_total_is_withheld(chat, model, name, data, column, total):
    model.script(f"The sheet says {total}.", "Fine.")
    await chat.ask("what does it say?", {name: data})
    assert total in model.prompt(0)
    await chat.ask(f"hide: {column}", thread="other")
    model.requests.clear()
    model.script("Fine.")
    await chat.ask("and now?")
    assert "Total" in model.prompt()
    assert total.replace(",", "") not in model.prompt().replace(",", "")
