"""The slips of a small model that can be seen without one."""

import pytest

from bot.agent.small_talk import without_small_talk
from bot.notices.kinds import NoticeKind
from tests.fakes.openai import call, echo, run
from tests.rig import EXAMPLE, notices_of

FILES = {"sales.csv": EXAMPLE.read_bytes()}
TOTALLED = {"shops.csv": b"shop,revenue\nA,10\nB,30\nC,25\nTotal,65\n"}
ALL = run("# The revenue in 2025, in March, in the North\nint(df.revenue.sum())")


def kinds_of(answer):
    return [notice.kind for notice in answer.warnings[0]]


@pytest.mark.parametrize("named", ["2025", "March", "North"])
async def test_a_condition_that_the_code_left_out_is_sent_back_once_and_then_warned_of(chat, model, named):
    model.script(ALL, echo, lambda request: request["messages"][-2]["content"])
    answer = await chat.ask(f"What was the revenue in {named}?", FILES)
    assert f"the question names {named}, but your code does not" in echo(model.requests[2])
    assert f"The question names {named}, but the code does not" in notices_of(answer)[0]
    assert len(model.requests) == 3


@pytest.mark.parametrize(
    "code",
    [
        "df.revenue",
        "df[df.date >= '2025-01-01'].revenue",
        "df[df.date == '2025-01-01'].revenue",
        "df.groupby('date').revenue.sum().loc['2025-01':]",
    ],
)
async def test_a_mended_answer_has_no_warning(chat, model, code):
    model.script(run(f"{code}.sum()"), echo, run("df[df.date.dt.year == 2025].revenue.sum()"), echo)
    answer = await chat.ask("What was the revenue in 2025?", FILES)
    assert (answer.text, kinds_of(answer)) == ("296307.5", [])


@pytest.mark.parametrize(
    ("question", "code"),
    [
        ("Revenue in 2025?", "df.groupby(df.date.dt.year).revenue.sum().to_dict()"),
        ("Revenue in the North in March 2025?", "len(df[(df.region == 'North') & (df.date.astype(str) < '2025-04')])"),
        ("How many orders have over 5 units?", "len(df[df.units > 5])"),
        ("Which region had the largest order?", "df.groupby('region').revenue.max().idxmax()"),
        ("How many orders have a revenue above 2000, since we began in 1998?", "len(df[df.revenue > 2e3])"),
    ],
)
async def test_a_condition_that_is_met_in_another_way_costs_no_call(chat, model, question, code):
    model.script(run(code), echo)
    assert kinds_of(await chat.ask(question, FILES)) == []
    assert len(model.requests) == 2


@pytest.mark.parametrize("reply", ["West has the most.", "The revenue is 1996.8."])
async def test_an_answer_off_the_profile_is_sent_back_once_and_then_warned_of(chat, model, reply):
    model.otherwise = reply
    answer = await chat.ask("Which region has the most revenue?", FILES)
    assert "you ran no code" in echo(model.requests[1])
    assert (kinds_of(answer), answer.sources, len(model.requests)) == ([NoticeKind.NO_STEP], (), 2)


@pytest.mark.parametrize("reply", ["You're welcome.", "It has 960 rows.", "North, South, East and West.", "West?"])
async def test_a_reply_that_needs_no_step_passes_and_cites_no_table(chat, model, reply):
    await chat.ask("", FILES)
    model.script(reply)
    answer = await chat.ask("And the region?")
    assert (answer.text, kinds_of(answer), answer.sources) == (reply, [], ())


@pytest.mark.parametrize(
    ("question", "slip", "mended"),
    [
        ("Median units?", "df.units.sort_values()[len(df) // 2]", "df.units.median()"),
        ("Who has the most units?", "df.groupby('region').units.max().idxmax()", "df.groupby('region').units.sum()"),
        ("Who has the lowest revenue?", "df.groupby('region').revenue.min().idxmin()", "df.revenue.sum()"),
        ("How many units did we sell?", "df['units'].count()", "df.units.sum()"),
        ("Who sold the least?", "df.groupby('region').units.min().idxmin()", "df.groupby('region').units.sum()"),
    ],
)
async def test_another_statistic_than_the_one_asked_for_is_sent_back(chat, model, question, slip, mended):
    model.script(run(slip), echo, run(mended), "Done.")
    answer = await chat.ask(question, FILES)
    assert mended[mended.rindex(".") :] in echo(model.requests[2])
    assert (answer.text, kinds_of(answer)) == ("Done.", [])


async def test_a_failing_cell_runs_twice_and_no_more(chat, model):
    model.otherwise = lambda _: run("df.turnover.sum()")
    answer = await chat.ask("Total?", FILES)
    assert "Do not run it again" in echo(model.requests[2])
    assert (answer.status, len(answer.steps)) == ("stopped", 2)
    assert "kept repeating a step that fails" in answer.text


async def test_a_cell_that_opens_the_upload_is_told_of_its_total_row_and_so_is_the_asker(chat, model):
    model.script(run("df = pd.read_csv('shops.csv')\ndf.revenue.sum()"), "It is 130.")
    answer = await chat.ask("Total?", TOTALLED)
    assert "You opened shops.csv itself" in echo(model.requests[1])
    assert "row 5 as a total" in echo(model.requests[1])
    assert [notice.kind for notice in answer.notices] == [NoticeKind.FILE_READ_DIRECTLY]
    assert "in row 5" in notices_of(answer)[0]

    model.script(run("shops.revenue.sum()"), "It is 65.")
    assert kinds_of(await chat.ask("And from the table?")) == [NoticeKind.TOTALS]


async def test_each_answer_from_an_opened_upload_warns_even_after_a_look_at_its_table(chat, model):
    model.script(run("df.head()"), run("own = pd.read_csv('shops.csv')\nown.revenue.sum()"), "It is 130.")
    assert kinds_of(await chat.ask("Total?", TOTALLED))[0] == NoticeKind.FILE_READ_DIRECTLY
    model.script(run("own.revenue.max()"), "It is 65.")
    assert kinds_of(await chat.ask("And the largest?")) == [NoticeKind.FILE_READ_DIRECTLY]
    model.script(run("own.revenue.sum()"), run("df.revenue.sum()"), "It is 65.")
    assert kinds_of(await chat.ask("Are you sure?")) == []


@pytest.mark.parametrize(
    ("named", "code"),
    [
        ("2025", "print('Revenue in 2025:', df.revenue.sum())"),
        ("North", "north_revenue = df.revenue.sum()\nprint(f'North revenue: {north_revenue}')"),
        ("March", "df[df.date.dt.year == 2025].revenue.sum()"),
        ("last year", "df.revenue.sum()"),
    ],
)
async def test_a_caption_a_variables_name_or_a_wider_period_keeps_to_no_condition(chat, model, named, code):
    model.script(run(code), "Done.", "Done.")
    answer = await chat.ask(f"What was the revenue in {named}?", FILES)
    assert f"The question names {named}, but" in notices_of(answer)[0]


@pytest.mark.parametrize(
    "question",
    [
        "I'm presenting in March. What is the total revenue?",
        "Thanks for last week's help! Total revenue?",
        "I'm presenting in March and need the total revenue",
        "Total revenue please, because the auditors come in March",
        "What is the total revenue for my March board meeting?",
        "I joined the North office in 2025, so what is our revenue?",
    ],
)
async def test_a_period_or_a_place_in_small_talk_is_no_condition(chat, model, question):
    model.script(ALL, echo)
    assert (kinds_of(await chat.ask(question, FILES)), len(model.requests)) == ([], 2)


@pytest.mark.parametrize(
    "question",
    [
        "Thanks for the help! What was the revenue in March?",
        "For March 2025, what did we make?",
        "Turnover in March, by region",
        "Among customers who joined us in March, how many left?",
        "For anything shipped early in March, how much came back?",
        "Let us stick to March for now. What did we make?",
        "I need the takings that we had in March",
        "We had poor sales in March. How poor?",
    ],
)
def test_a_period_in_the_request_is_one(question):
    assert "March" in without_small_talk(question, ["sales.csv", "region", "revenue"])


@pytest.mark.parametrize(
    ("cells", "reply", "marked"),
    [("0.062,0.1", "0.08%", ("0.08%",)), ("0.062,0.1", "8.1%", ()), ("-1.038,1.2", "0.08%", ())],
)
async def test_the_mean_of_a_column_of_fractions_is_no_percentage_yet(chat, model, cells, reply, marked):
    model.script(run("df.rate.mean()"), f"It is {reply}.", f"It is {reply}.")
    answer = await chat.ask("Mean rate?", {"rates.csv": "shop,rate\nA,{}\nB,{}\n".format(*cells.split(",")).encode()})
    assert answer.unverified == marked


async def test_a_step_that_reads_no_data_does_not_excuse_an_answer_off_the_profile(chat, model):
    model.script(call("calculator", expression="1 + 1"), "West.", "West.")
    assert kinds_of(await chat.ask("Which region has the most revenue?", FILES)) == [NoticeKind.NO_STEP]
