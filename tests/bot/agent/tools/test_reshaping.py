import io

import openpyxl
import pytest

from tests.fakes.openai import STYLES, act, call, echo, offered, relay, run, say
from tests.rig import SALES, notices_of

CROSS_TAB = {"plan.csv": b"region,Q1,Q2\nNorth,10,30\nSouth,25,7\n"}
MELT = "tidy = df.melt('region', var_name='quarter', value_name='sales')"
UNNEST = """\
rows = costs_cells.iloc[2:].assign(team=lambda t: t.A.where(t.B.isna()).ffill())
rows = rows[rows.B.notna() & ~rows.A.str.contains("otal")]
items = pd.DataFrame({"team": rows.team, "item": rows.A, "cost": rows.B.astype(int)})"""


def nested_groups():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    sales = [["Sales"], ["Travel", 120], ["Ads", 300], ["Subtotal", 420]]
    support = [["Support"], ["Phones", 45], ["Desks", 60], ["Subtotal", 105]]
    for row in ["Costs by team"], ["Item", "Cost"], *sales, *support, ["Total", 525]:
        book.active.append(row)
    book.save(saved)
    return {"costs.xlsx": saved.getvalue()}


async def save(chat, model, code, variable="tidy", files=CROSS_TAB, **options):
    model.script(run(code), call("save_table", variable=variable), "Done.")
    return await chat.ask("Tidy it and save it", files, **options)


@pytest.mark.parametrize("style", STYLES)
async def test_nested_groups_are_reshaped_from_their_cells_and_saved_for_later_threads(open_chat, model, style):
    chat = await open_chat(openai_base_url=model.url, style=style)
    model.script(
        act(style, "sheet_cells", table="df"),
        act(style, "python_repl", code=UNNEST),
        act(style, "save_table", variable="items"),
        say(style, "The 4 items add up to 525."),
    )
    answer = await chat.ask("Make one row for each item, and save it", nested_groups())
    assert all(cell in answer.steps[0].output for cell in ("Costs by team", "Subtotal", "420"))
    assert "Support  Phones    45" in answer.steps[2].output
    assert any(notice.startswith("In items, cost adds up to 525, the same as") for notice in notices_of(answer))
    assert answer.files == ()
    assert answer.unverified == ()
    assert answer.changes[-1] == "added table items@1"

    model.script(act(style, "python_repl", code="items.groupby('team').cost.sum().to_dict()"), relay(style))
    later = await chat.ask("Costs by team?", thread="later")
    assert later.text == "{'Sales': 420, 'Support': 105}"
    assert later.sources[0].startswith("items, derived from costs.xlsx")


async def test_a_cross_tab_is_checked_and_stays_df_in_every_thread(chat, model):
    answer = await save(chat, model, MELT)
    assert "In tidy, sales adds up to 72, the same as columns Q1 to Q2 in plan." in notices_of(answer)
    for thread in "t", "later":
        model.script(run("df.shape, tidy.shape"), echo)
        assert (await chat.ask("Shapes?", thread=thread)).text == "((2, 3), (4, 3))"


async def test_a_lost_row_is_told_to_model_and_user_and_saving_again_makes_a_version(chat, model):
    answer = await save(chat, model, f"{MELT}.iloc[1:]")
    assert "In tidy, sales adds up to 62, which matches no total in plan." in notices_of(answer)
    assert "matches no total" in model.prompt()
    again = await save(chat, model, MELT, files=None)
    assert again.changes == ("added table tidy@2",)
    assert notices_of(again)[1].startswith("In tidy, version 2, sales adds up to 72, the same as")


async def test_a_join_names_both_its_sources_and_shows_doubled_rows(chat, model):
    answer = await save(chat, model, "tidy = plan.merge(sales)", files=CROSS_TAB | {"sales.csv": SALES})
    assert "In tidy, Q1 adds up to 45. In its source, plan, the total is 35." in notices_of(answer)
    assert "In tidy, revenue adds up to 65, the same as revenue in sales." in notices_of(answer)
    (table,) = [table for table in await chat.channel.tables.all() if table.name == "tidy"]
    assert sorted(parent.file_name for parent in table.origin.parents) == ["plan.csv", "sales.csv"]


@pytest.mark.parametrize(
    ("code", "first_row"),
    [
        ("df.groupby('region').Q1.sum()", {"region": "North", "Q1": 10}),
        ("df.groupby('region').agg({'Q1': ['min', 'max']})", {"region": "North", "Q1 min": 10, "Q1 max": 10}),
        ("df.set_index(pd.period_range('2024-01', periods=2, freq='M', name='m')).Q1", {"m": "2024-01", "Q1": 10}),
        ("pd.DataFrame({'zip': ['02134'], 2024: pd.cut([1], [0, 5])})", {"zip": "02134", "2024": "(0, 5]"}),
    ],
)
async def test_what_pandas_makes_is_saved_flat_with_nothing_lost(chat, model, code, first_row):
    model.script(run(f"tidy = {code}"), call("save_table", variable="tidy", fixed=True), "Done.")
    await chat.ask("Tidy it and save it", CROSS_TAB)
    (table,) = [table for table in await chat.channel.tables.all() if table.name == "tidy"]
    assert dict(zip((column.name for column in table.columns), table.head[0], strict=True)) == first_row


@pytest.mark.parametrize("variable", ["df", "plan", "Plan", "plan_v1", "absent", "df.head()", "number"])
async def test_the_original_is_never_replaced_and_only_a_frame_is_saved(chat, model, variable):
    answer = await save(chat, model, "df = plan = Plan = plan_v1 = df.head(1); number = 5", variable)
    assert answer.status == "answered"
    assert answer.steps[-1].ok is False
    assert [table.key for table in await chat.channel.tables.all()] == ["plan@1"]


async def test_a_thread_that_saved_a_table_is_rebuilt_without_saving_it_again(open_chat, chat, model):
    await save(chat, model, MELT)
    restarted = await open_chat(chat.name, openai_base_url=model.url)
    model.script(run("tidy.sales.sum()"), echo)
    answer = await restarted.ask("Total?")
    assert answer.text == "72"
    assert answer.notices == ()
    assert answer.files == ()
    assert len(await chat.channel.tables.all()) == 2


async def test_raw_cells_are_offered_only_where_a_rule_may_have_changed_something(chat, model):
    model.script("Hello.", call("sheet_cells", table="nonesuch"), echo)
    await chat.ask("Hi", CROSS_TAB)
    assert "sheet_cells" not in offered(model.requests[0])
    assert "costs" in (await chat.ask("Hi", nested_groups())).steps[0].output


async def test_a_frame_that_cannot_be_a_table_is_not_saved_and_the_thread_goes_on(chat, model):
    answer = await save(chat, model, "tidy = pd.DataFrame(np.zeros((1, 5001)))")
    assert answer.steps[-1].ok is False
    assert "5,000 columns" in answer.steps[-1].output
    assert answer.files == ()
    model.script(run("type(tidy).__name__"), echo)
    assert (await chat.ask("Is it still there?")).text == "DataFrame"
