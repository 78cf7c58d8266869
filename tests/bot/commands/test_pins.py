import io
from datetime import UTC, datetime

import openpyxl
import pytest

from bot.pins.pin import pin_records
from tests.fakes.openai import call, run
from tests.rig import PNG, SALES, notices_of

FILES = {"sales.csv": SALES}
NEXT_WEEK = {"sales week 2.csv": b"product;region;revenue\nTea;North;50\nTea;South;25\nTea;East;7\n"}
NO_REGION = {"bad.csv": b"area,product,revenue\nNorth,Tea,1\n"}
BY_REGION = "df.groupby('region').revenue.sum()"
CHARTED = f"totals = {BY_REGION}\ntotals.plot.bar(title='Revenue')\ntotals"


@pytest.fixture
def answer_with(chat, model):
    async def answer_with(*codes, question="Revenue by region?", files=None, **options):
        model.script(*(run(code, "North had 40") for code in codes), "That is all.")
        return await chat.ask(question, files, **options)

    return answer_with


@pytest.fixture
def pinned(chat, answer_with):
    async def pinned(*codes, files=FILES, **options):
        await answer_with(*codes, files=files, **options)
        answer = await chat.ask("pin: weekly", thread=options.get("thread", "t"))
        assert answer.status == "answered", answer.text
        return answer

    return pinned


def noon(day):
    return datetime.fromisoformat(day).replace(hour=12, tzinfo=UTC).timestamp()


def workbook(**sheets):
    book, written = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(written)
    return written.getvalue()


async def test_a_pin_runs_on_next_weeks_file_with_no_model(chat, model, pinned):
    assert (await pinned("df.head()", CHARTED)).changes == ("added pin weekly",)
    requests = len(model.requests)
    answer = await chat.ask("run: Weekly", NEXT_WEEK, thread="new", at=noon("2031-03-04"))
    assert answer.status == "answered"
    assert "week 2.csv, uploaded 2031-03-04" in answer.sources[0]
    assert "| East | 7 | new |\n| North | 50 | +10 (+25.0%) |\n| South | 25 |  |" in answer.text
    assert [(await chat.read(chart))[:4] for chart in answer.charts] == [PNG]
    assert len(model.requests) == requests
    assert [step.input for step in answer.steps] == [CHARTED]
    assert not any(old in answer.text + answer.steps[0].reason for old in ("That is all", "had 40"))


async def test_a_pin_of_the_planners_answer_runs_too(planner):
    await planner.ask("average revenue by product", FILES)
    await planner.ask("bar chart of revenue by region")
    await planner.ask("pin: weekly")
    answer = await planner.ask("run: weekly", {"b.csv": b"region;revenue\nNorth;50\nEast;7\n"}, thread="new")
    assert "| North | 50 | +10 (+25.0%) |" in answer.text
    assert "No longer there: South." in answer.text
    assert len(answer.charts) == 1
    await planner.ask("run: weekly", NEXT_WEEK, thread="last")
    assert "| Tea | 82 |" in (await planner.ask("and by product?", thread="last")).text


@pytest.mark.parametrize(
    ("data", "fault"),
    [
        (b"area,product,revenue\nNorth,Tea,1\n", "`region` is missing."),
        (b"Region,product,revenue\nNorth,Tea,1\n", "`region` is missing (there is `Region`)."),
        (b"region,product,revenue\nNorth,Tea,lots\nSouth,Tea,few\n", "`revenue` was integer and is now text."),
    ],
)
async def test_a_file_that_does_not_fit_fails_although_an_older_one_would(chat, pinned, data, fault):
    await pinned(BY_REGION)
    answer = await chat.ask("run: weekly", {"bad.csv": data}, thread="new")
    assert answer.status == "failed"
    assert answer.steps == ()
    assert answer.text == f"I couldn't run `weekly`. In `bad.csv`, {fault}"


async def test_a_file_posted_just_before_counts_as_attached(chat, pinned):
    await pinned(BY_REGION)
    await chat.ask("", NO_REGION, thread="new")
    assert "`region` is missing" in (await chat.ask("run: weekly", thread="new")).text


async def test_with_no_file_the_exports_newest_issue_is_used(chat, pinned):
    await pinned(BY_REGION)
    await chat.ask("", NEXT_WEEK, thread="a")
    await chat.ask("", NO_REGION, thread="b")
    answer = await chat.ask("run: weekly", thread="c")
    assert "| North | 50 |" in answer.text
    assert "The data has not changed since the last run" in (await chat.ask("run: weekly", thread="d")).text


async def test_a_follow_up_brings_the_cells_that_it_needs_and_shows_only_its_own(chat, answer_with, pinned):
    await answer_with("df.groupby('product').size().plot.bar()", files=FILES)
    await answer_with("labels = df['product'].str.upper()")
    await answer_with(f"{CHARTED}\ntotals.to_csv('totals.csv')", "missing_name")
    await pinned("round(100 * totals.max() / totals.sum())", files=None)
    answer = await chat.ask("run: weekly", {"b.csv": b"region,revenue\nNorth,1\nSouth,3\n"}, thread="new")
    assert "**75**, +13 (+21.0%)" in answer.text
    assert len(answer.steps) == 2
    assert answer.charts == ()
    assert answer.files == ()
    assert "South" not in answer.text


async def test_cleaning_that_changed_nothing_at_first_still_runs(chat, answer_with, pinned):
    await answer_with("rows = df\nrows.drop_duplicates(inplace=True)", files=FILES)
    await pinned("df.revenue.sum()", files=None)
    assert "**65**" in (await chat.ask("run: weekly", {"b.csv": SALES + b"South,Tea,25\n"})).text


async def test_a_column_that_an_earlier_cell_cleans_is_cleaned_although_the_result_does_not_name_it(
    chat, answer_with, pinned
):
    await answer_with('df["revenue"] = df["revenue"].clip(lower=0)', files=FILES)
    await pinned('df.groupby("region").sum(numeric_only=True)', files=None)
    answer = await chat.ask("run: weekly", {"b.csv": SALES + b"South,Tea,-20\n"})
    assert answer.steps[-1].result.rows == (("North", 40), ("South", 25))


async def test_a_run_reads_like_an_answer(chat, answer_with):
    rows = "day,region,revenue\n2031-01-06,North,9000.01\n2031-01-07,North,621.06\n2031-01-12,South,{}\n"
    code = """totals = df.groupby('region').revenue.sum(min_count=1)
print('Total:', df.revenue.sum())
print(totals)
print(f"Largest:\\n{df.nlargest(1, 'revenue').to_string(index=False)}")"""
    await answer_with(code, files={"a.csv": rows.format(10).encode()})
    await chat.ask("pin: weekly")
    answer = await chat.ask("run: weekly", {"a.csv": rows.format("").encode()})
    assert answer.text.split("\n\n")[:-1] == [
        "**weekly**",
        "Total: 9,621.07 · change -10.00 (-0.1%)",
        "| region | revenue | change |\n| --- | --- | --- |\n| North | 9,621.07 |  |\n| South |  | changed |",
        "Largest:",
        "| day | region | revenue |\n| --- | --- | --- |\n| 2031-01-06 | North | 9,000.01 |",
    ]
    assert answer.text.split("\n\n")[-1].startswith("The data covers 6 January 2031 to 12 January 2031. Changes are")


async def test_all_cells_are_kept_when_fewer_give_another_result(chat, answer_with, pinned):
    await answer_with("np.random.rand()", files=FILES)
    await pinned("df.revenue.sum() + np.random.rand()", files=None)
    assert len((await pin_records(chat.channel).get("weekly")).cells) == 2


async def test_code_that_gives_another_result_each_time_is_not_pinned(chat, answer_with):
    await answer_with("import time\nlen(df) + time.time_ns()", files=FILES)
    answer = await chat.ask("pin: weekly")
    assert answer.status == "failed"
    assert "different result" in answer.text
    assert "no pins" in (await chat.ask("pins")).text


async def test_a_vanished_value_and_a_sharp_change_in_rows_are_warned_of(chat, pinned):
    await pinned("df[df['product'].isin(['Coffee', 'Tea', 'Mate'])].query('region == \"North\"').revenue.sum()")
    answer = await chat.ask("run: weekly", {"b.csv": b"region,product,revenue\nNorth,Tea,4\n"}, thread="new")
    assert "**4**, -36 (-90.0%)" in answer.text
    assert notices_of(answer) == (
        "The code filters on what b.csv no longer has: “Coffee” in product.",
        "The row count changed sharply: b.csv has 1 row, after 3.",
    )


@pytest.mark.parametrize(
    ("code", "data", "warning"),
    [
        ("df.iloc[:, 2].max()", b"region,product,net\nN,a,1\nS,b,2\nE,c,3\n", "picks columns by their place"),
        ("df.sum(numeric_only=True)", SALES.replace(b"0\n", b"x\n"), "`revenue` was integer and is now text"),
    ],
)
async def test_a_change_in_columns_that_the_code_reads_without_naming_is_warned_of(chat, pinned, code, data, warning):
    await pinned(code)
    assert warning in " ".join(notices_of(await chat.ask("run: weekly", {"b.csv": data}, thread="new")))


async def test_a_table_that_only_shares_its_name_with_a_word_in_the_code_is_not_needed(chat, pinned):
    await chat.ask("", {"revenue.csv": b"region,revenue\nNorth,1\n", "totals.csv": b"n\n1\n"}, thread="other")
    await pinned(f"totals = {BY_REGION}", "totals.max() + len(original('sales'))")
    answer = await chat.ask("run: weekly", NEXT_WEEK, thread="new")
    assert "**53**" in answer.text
    assert len(answer.sources) == 1


async def test_code_that_fails_says_why_and_leaves_the_thread_as_it_was(chat, model, answer_with, pinned):
    await pinned(f"totals = {BY_REGION}\ntotals.loc['South']")
    answer = await chat.ask(
        "run: weekly", {"b.csv": b"region,product,revenue\nNorth,Tea,4\nNorth,Tea,1\nNorth,Tea,2\n"}
    )
    assert answer.status == "failed"
    assert "KeyError: 'South'" in answer.text
    assert "“South” in region" in notices_of(answer)[0]
    assert (await answer_with("totals.sum()")).steps[0].output == "65"


async def test_last_week_is_the_week_before_each_run(chat, pinned):
    files = {"days.csv": b"day,revenue\n2031-03-05,10\n2031-03-12,200\n"}
    code = "df[df.day.between(today - pd.Timedelta(days=7), today)].revenue.sum()"
    await pinned(code, question="Revenue last week?", files=files, at=noon("2031-03-10"))
    answer = await chat.ask("run: weekly", thread="new", at=noon("2031-03-17"))
    assert "**200**" in answer.text
    assert "but the results have" in answer.text


async def test_a_question_after_a_run_sees_the_runs_table_and_variables(chat, answer_with, pinned):
    await pinned("totals = sales.groupby('region').revenue.sum()\ntotals")
    await chat.ask("", NEXT_WEEK, thread="other")
    await answer_with("sales = sales.head(0)")
    assert "in place of its earlier ones" in notices_of(await chat.ask("run: weekly"))[0]
    answer = await answer_with("totals.sum(), sales.revenue.sum(), df.revenue.sum()")
    assert answer.steps[0].output == "(82, 65, 82)"
    assert answer.steps[0].notices == ()
    assert answer.sources[0].startswith("sales week 2.csv")


async def test_of_two_tables_only_the_one_with_a_new_file_changes(chat, pinned):
    files = {**FILES, "managers.csv": b"region,manager\nNorth,N\nSouth,S\nEast,E\n"}
    await pinned("sales.merge(managers, on='region').groupby('manager').revenue.sum()", files=files)
    answer = await chat.ask("run: weekly", NEXT_WEEK, thread="new")
    assert "| E | 7 | new |" in answer.text
    assert sorted(source.partition(",")[0] for source in answer.sources) == ["managers.csv", "sales week 2.csv"]
    assert "`region` is missing" in (await chat.ask("run: weekly", NO_REGION, thread="new")).text


async def test_a_comparison_of_versions_moves_on_by_one(chat, pinned):
    await chat.ask("", FILES, thread="old")
    await pinned("sales.revenue.sum() - sales_v1.revenue.sum()", files={"sales.csv": SALES + b"East,Tea,5\n"})
    answer = await chat.ask("run: weekly", NEXT_WEEK, thread="new")
    assert "**12**" in answer.text


async def test_the_sheets_of_a_new_workbook_are_matched_by_name(chat, pinned):
    def book(actual, plan):
        return {"Plan": [["item", "cost"], ["a", plan]], "Actual": [["item", "cost"], ["a", actual]]}

    await pinned("q1_actual.cost.sum() - q1_plan.cost.sum()", files={"q1.xlsx": workbook(**book(5, 3))})
    sheets = {"Notes": [["note"], ["hello"]], **dict(reversed(book(30, 10).items()))}
    assert "**20**" in (await chat.ask("run: weekly", {"spring.xlsx": workbook(**sheets)}, thread="new")).text
    del sheets["Plan"]
    answer = await chat.ask("run: weekly", {"summer.xlsx": workbook(**sheets)}, thread="new")
    assert answer.status == "failed"
    assert "sheet `Plan`" in answer.text


async def test_code_that_reads_a_sheets_bare_cells_gets_those_of_the_new_file(chat, model):
    def titled(rate):
        return {f"rate {rate}.csv": b"Rate %d,,\n,,\n" % rate + SALES}

    code = "rate = int(rate_5_cells.iloc[0, 0].split()[1])\nscaled = df[['revenue']] * rate\nscaled.revenue.sum()"
    model.script(call("sheet_cells", table="df"), run(code), call("save_table", variable="scaled"), "Saved.")
    await chat.ask("Revenue at the sheet's rate?", titled(5))
    await chat.ask("pin: weekly")
    assert "The data has not changed since the last run, on" in (await chat.ask("run: weekly", thread="a")).text
    answer = await chat.ask("run: weekly", titled(2), thread="b")
    assert "**130**" in answer.text
    assert len(answer.steps) == 1
    assert "laid out like the first" in notices_of(answer)[0]


async def test_a_saved_table_and_an_upload_do_not_stand_in_for_each_other(chat, model, pinned):
    await pinned("df.revenue.sum()")
    model.script(run("top = df.nlargest(1, 'revenue')"), call("save_table", variable="top", fixed=True), "Saved.")
    await chat.ask("Keep the best row")
    assert "**65**" in (await chat.ask("run: weekly", thread="a")).text
    await pinned("top.revenue.sum()", files=None, thread="later")
    await chat.ask("", NEXT_WEEK, thread="b")
    answer = await chat.ask("run: weekly", thread="c")
    assert "**30**" in answer.text
    assert "The code reads the saved table top, which new uploads do not change." in notices_of(answer)


async def test_the_button_pins_its_own_answer_after_later_turns(chat, answer_with):
    (button,) = (await answer_with(BY_REGION, files=FILES)).offers
    (later,) = (await answer_with("len(df)")).offers
    assert "`run: Revenue by region`" in (await chat.ask(button.text)).text
    assert "already pinned" in (await chat.ask(button.text, author="U2")).text
    assert "as **Revenue by region 2**" in (await chat.ask(later.text)).text
    assert "| North | 40 |" in (await chat.ask("run: revenue by region")).text


async def test_an_uploads_card_offers_the_pins_that_fit_and_they_run_on_that_upload(chat, pinned):
    await pinned(BY_REGION)
    assert not [offer for offer in (await chat.ask("", NO_REGION, thread="a")).offers if "weekly" in offer.text]
    (button,) = [offer for offer in (await chat.ask("", NEXT_WEEK, thread="b")).offers if offer.label == "Run weekly"]
    await chat.ask("", FILES, thread="c")
    answer = await chat.ask(button.text, thread="b")
    assert "| North | 50 |" in answer.text


async def test_only_its_author_or_an_admin_may_replace_a_pin(chat, pinned):
    await pinned(BY_REGION)
    assert (await chat.ask("pin: WEEKLY", author="U2")).status == "refused"
    assert (await chat.ask("pin: weekly", author="U2", is_admin=True)).changes == ("replaced pin weekly",)


async def test_a_pin_outlives_its_table_and_keeps_none_of_its_results(chat, pinned):
    await pinned(BY_REGION)
    await chat.ask("forget: table sales")
    assert "Attach one" in (await chat.ask("run: weekly")).text
    answer = await chat.ask("run: weekly", NEXT_WEEK)
    assert "| North | 50 |\n" in answer.text
    assert "no longer have an earlier run" in answer.text


async def test_a_pin_belongs_to_its_channel(open_chat, pinned):
    await pinned(BY_REGION)
    assert "no pins yet" in (await (await open_chat()).ask("run: weekly", FILES)).text


async def test_without_a_jail_only_the_planners_pins_run(chat, open_chat, pinned, fork_server, monkeypatch):
    async def is_jailed():
        return False

    await pinned(BY_REGION)
    planner = await open_chat(chat.name)
    await planner.ask("total revenue", thread="new")
    await planner.ask("pin: by rule", thread="new")
    monkeypatch.setattr(fork_server, "is_jailed", is_jailed)
    assert "THREADSHEET_SANDBOX=off" in (await planner.ask("run: weekly")).text
    assert "**65**" in (await planner.ask("run: by rule")).text


async def test_what_cannot_be_done_is_explained(chat, answer_with, pinned):
    assert "no answer here that ran code" in (await chat.ask("pin: weekly")).text
    await answer_with("6 * 7")
    assert "reads no table" in (await chat.ask("pin: weekly")).text
    await pinned(BY_REGION)
    assert "Give the pin a name" in (await chat.ask("pin:")).text
    for text in ("run: monthly", "run: weekly report"):
        assert "This channel has `weekly`" in (await chat.ask(text)).text
    assert "There is no table `other`" in (await chat.ask("run: weekly on other")).text
    await chat.ask("run:")
    assert "came from a pin already" in (await chat.ask("pin: again")).text


async def test_a_question_that_matches_a_pin_is_offered_it_by_name_and_author(planner):
    await planner.ask("total revenue by region", {"sales.csv": SALES})
    await planner.ask("pin: weekly numbers", author="Ana")
    for question in "What is the total revenue per region?", "how are the weekly numbers?":
        offer = (await planner.ask(question, thread=question)).offers[-1]
        assert (offer.label, offer.text) == ("Run weekly numbers (pinned by Ana)", "run: weekly numbers")
    for question in "total revenue by product", "average revenue by region":
        assert [offer.label for offer in (await planner.ask(question, thread=question)).offers] == ["Pin"]
