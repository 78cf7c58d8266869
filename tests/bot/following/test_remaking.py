import time

import pytest

from bot.jobs import retention
from bot.notices.kinds import NoticeKind
from tests.fakes.openai import call, run
from tests.live import HOUR, Ticks

CLEAN = "clean = df[df.status == 'ok'][['who', 'n']]"


def orders(number, header="who,status,n"):
    return f"{header}\nAl,ok,{number}\nBo,test,1000\n".encode()


@pytest.fixture
def saved(chat, model):
    async def saved(code=CLEAN, **options):
        model.script(run(code), call("save_table", variable="clean", **options), "Saved.")
        await chat.ask("Clean it", {"orders w1.csv": orders(1)}, thread="saving")

    return saved


async def total(chat, model, thread):
    model.script(run("int(clean.n.sum())"), "Done.")
    answer = await chat.ask("Total?", thread=thread)
    return answer.steps[0].output, {notice.kind for notice in answer.warnings[0]}


async def test_it_is_made_again_when_it_is_used_after_a_new_issue(chat, model, saved):
    await saved()
    assert await total(chat, model, "a") == ("1", set())
    await chat.ask("pin: total", thread="a")
    await chat.ask("", {"orders w2.csv": orders(2)}, thread="upload")
    assert await total(chat, model, "a") == ("1", {NoticeKind.SOURCE_MOVED_ON})
    assert await total(chat, model, "saving") == ("1", {NoticeKind.SOURCE_MOVED_ON})
    assert await total(chat, model, "b") == ("2", {NoticeKind.MADE_AGAIN})
    asked = len(model.requests)
    assert "**3**" in (await chat.ask("run: total", {"orders w3.csv": orders(3)}, thread="c")).text
    assert len(model.requests) == asked


@pytest.mark.parametrize("issue", [orders(2, "who,state,n"), orders("002")])
async def test_no_older_rows_answer_in_silence_if_that_fails(chat, model, saved, issue):
    await saved()
    await total(chat, model, "a")
    await chat.ask("pin: total", thread="a")
    await chat.ask("", {"orders w2.csv": issue}, thread="upload")
    assert NoticeKind.NOT_MADE_AGAIN in (await total(chat, model, "b"))[1]
    answer = await chat.ask("run: total", thread="c")
    assert (answer.status, "could not make it again" in answer.text) == ("failed", True)


async def test_a_snapshot_stays_and_says_that_its_source_has_moved_on(chat, model, saved):
    await saved(fixed=True)
    await chat.ask("", {"orders w2.csv": orders(2)}, thread="upload")
    assert await total(chat, model, "b") == ("1", {NoticeKind.SOURCE_MOVED_ON})


async def test_a_repaired_layout_is_repaired_in_the_next_file(chat, model):
    def sheet(number):
        return {f"plan w{number}.csv": f"Plan\n\nwho,n\nAl,{number}\nTotal,{number}\n".encode()}

    code = "clean = pd.DataFrame({'n': [int(plan_w1_cells.B.iloc[-1])]})"
    model.script(call("sheet_cells", table="df"), run(code), call("save_table", variable="clean"), "Saved.")
    await chat.ask("Repair it", sheet(1), thread="saving")
    await chat.ask("", sheet(2), thread="upload")
    assert (await total(chat, model, "b"))[0] == "2"


async def test_old_hourly_versions_are_thinned_but_not_a_snapshots_and_a_follow_up_says_so(open_chat, model, google):
    chat = await open_chat(openai_base_url=model.url, link_hosts=google.host)
    google.files["o.csv"] = orders(0)
    await chat.ask(f"link: {google.url}/files/o.csv")
    model.script(
        run(CLEAN), call("save_table", variable="clean", fixed=True), "Saved.", run("int(df.n.min())"), "Done."
    )
    for text in "Keep it", "Least?", "pin: least", "schedule: least every hour":
        await chat.ask(text)
    ticks, threads = Ticks(chat), []
    ticks.now = (time.time() // (24 * HOUR) + 1) * 24 * HOUR
    for number in range(1, 7):
        google.files["o.csv"] = orders(number)
        [question] = await ticks.asked(HOUR)
        threads.append(question.place.thread)
        await chat.ask(question.text, thread=threads[-1], is_scheduled=True, at=question.asked_at)
    assert len(await chat.channel.tables.current()) <= 4
    model.script(run("int(o_v3.n.min())"), "Done.")
    assert (await chat.ask("And then?", thread=threads[1])).steps[0].output == "2"

    await retention.expire(chat.services, time.time() + 30 * 24 * HOUR)
    assert [table.version for table in await chat.channel.tables.all() if table.feed] == [1, 3, 6, 7]
    model.script(run("int(df.n.min())"), "Done.")
    answer = await chat.ask("Least?", thread=threads[0])
    assert (answer.steps[0].output, answer.warnings[0][0].kind) == ("6", NoticeKind.DATA_THINNED)

    for version in 7, 6:
        await chat.ask(f"forget: table o_v{version}")
    assert (await chat.channel.tables.current()).by_variable["o"].version == 3


def week(number):
    return {f"days w{number}.csv": f"day,n\n2026-12-01,100\n2026-12-{number * 7:02},{number}\n".encode()}


TYPED = "clean = df[df.day >= '2026-12-07']"


async def test_a_date_that_the_model_typed_is_worked_out_before_the_table_is_saved(chat, model):
    save = call("save_table", variable="clean")
    model.script(run(TYPED), save, run("clean = df[df.day == df.day.max()]"), save, "Saved.")
    answer = await chat.ask("Keep the latest day", {"days w1.csv": b"day,n\n2026-12-01,100\n2026-12-07,1\n"})
    assert [(step.ok, "2026-12-07." in step.output) for step in answer.steps[1::2]] == [(False, True), (True, False)]
    await total(chat, model, "a")
    await chat.ask("pin: total", thread="a")
    newer = {"days w2.csv": b"day,n\n2026-12-07,1\n2026-12-14,20\n"}
    assert "**20**" in (await chat.ask("run: total", newer, thread="b")).text


@pytest.mark.parametrize(
    ("question", "saves", "told"),
    [("Keep all since 2026-12-07", 1, set()), ("Keep all since the launch", 2, {NoticeKind.TYPED_VALUES_STAY})],
)
async def test_a_date_stays_if_a_person_typed_it_or_the_model_confirms_it(chat, model, question, saves, told):
    model.script(run(TYPED), *[call("save_table", variable="clean")] * saves, "Saved.")
    await chat.ask(question, week(1))
    await chat.ask("", week(2), thread="upload")
    assert await total(chat, model, "a") == ("2", {NoticeKind.MADE_AGAIN, *told})


async def test_a_table_that_counts_from_today_is_made_again_on_a_later_day(chat, model):
    model.script(run("clean = df.assign(n=today.toordinal())[:1]"), call("save_table", variable="clean"), "Saved.")
    await chat.ask("Stamp it", week(1), at=time.time() - 72 * HOUR)
    today = chat.services.settings.day_of(time.time())
    assert await total(chat, model, "a") == (str(today.toordinal()), {NoticeKind.MADE_AGAIN})
    assert (await total(chat, model, "b"))[1] == set()


@pytest.mark.parametrize("day", ["today", "pd.Timestamp.now()", "pd.to_datetime('today')"])
async def test_a_thread_that_goes_on_and_a_table_that_was_saved_later_get_the_new_day(chat, model, day):
    earlier = (time.time() // (24 * HOUR) - 3) * 24 * HOUR
    model.script(run(f"clean = df.assign(day={day})"), "Here.", call("save_table", variable="clean"), "Saved.")
    await chat.ask("Stamp it", week(1), at=earlier)
    await chat.ask("Keep it", at=earlier + 24 * HOUR)
    model.script(run("int(clean.n.sum())"), "Done.")
    answer = await chat.ask("Total?", thread="a", at=earlier + 24 * HOUR + 1)
    assert [one.kind for one in answer.warnings[0]] == [NoticeKind.MADE_AGAIN]
    assert (await total(chat, model, "a"))[1] == {NoticeKind.MADE_AGAIN}


async def test_the_thread_that_saved_it_gets_the_new_day_too(chat, model):
    model.script(run("clean = df.assign(n=today.toordinal())[:1]"), call("save_table", variable="clean"), "Saved.")
    await chat.ask("Stamp it", week(1), at=time.time() - 72 * HOUR)
    today = str(chat.services.settings.day_of(time.time()).toordinal())
    assert await total(chat, model, "t") == (today, {NoticeKind.MADE_AGAIN, NoticeKind.NOT_RECOMPUTED})
    assert await total(chat, model, "t") == (today, set())


@pytest.mark.parametrize(("since", "expected"), [("len(clean)", "2"), ("clean['n'] *= 10", "10")])
async def test_the_thread_that_saved_it_follows_its_own_upload_unless_it_changed_the_variable(
    chat, model, saved, since, expected
):
    await saved()
    assert await total(chat, model, "saving") == ("1", set())
    model.script(run(since), "Done.")
    await chat.ask("Go on", thread="saving")
    await chat.ask("", {"orders w2.csv": orders(2)}, thread="saving")
    found, told = await total(chat, model, "saving")
    assert (found, NoticeKind.NOT_RECOMPUTED in told) == (expected, True)


async def test_new_code_holds_although_the_old_ran_again_in_the_turn_that_saved_it(chat, model, saved):
    await saved()
    model.script(run("clean = df[['n']][:1] * 10"), call("save_table", variable="clean"), "Saved.")
    await chat.ask("Change clean", {"orders w2.csv": orders(2)}, thread="change")
    await chat.ask("", {"orders w3.csv": orders(3)}, thread="upload")
    assert (await total(chat, model, "b"))[0] == "30"
