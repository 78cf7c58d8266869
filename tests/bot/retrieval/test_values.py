import subprocess
import sys

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.retrieval.value_index import MANY, ValueIndex, distinct_values

TEAMS = [
    "Netherlands",
    "Zaire",
    "Côte d'Ivoire",
    "West Germany",
    "Germany",
    "Iran",
    "U.S.A.",
    "Łódź",
    "The Who",
    "Most",
]
OTHERS = ["北京", "Москва", "Lionel Messi", "SKU-0042", "Atomic Habits: An Easy and Proven Way to Build Good Ones"]


def index_of(**columns):
    table = pa.table({name: pa.array(values, pa.large_string()) for name, values in columns.items()})
    return ValueIndex(distinct_values([table]))


INDEX = index_of(team=[*TEAMS, *OTHERS, "Goals", "7", "Iraq " * 40, None, ""])


@pytest.mark.parametrize(
    ("question", "values"),
    [
        ("How did the Nethrlands do?", ["Netherlands"]),
        ("netehrlands against ZAÏRE", ["Zaire", "Netherlands"]),
        ("cote divoire, Lodz and the USA", ["Côte d'Ivoire", "U.S.A.", "Łódź"]),
        ("Germany's wins", ["Germany", "West Germany"]),
        ("北京的销售额是多少？", ["北京"]),
        ("продажи в Москве", ["Москва"]),
        ("Did messi score?", ["Lionel Messi"]),
        ("stock of sku 0042", ["SKU-0042"]),
        ("reviews of atomic habbits", [OTHERS[-1]]),
        ("Who has the most in the top 7?", []),
        ("What about Iraq?", []),
    ],
)
def test_a_question_finds_the_values_that_it_names_and_no_others(question, values):
    assert [found.value for found in INDEX.search(question)] == values


def test_a_word_of_a_column_name_is_not_taken_for_a_misspelling():
    assert [found.value for found in INDEX.search("goal count")] == ["Goals"]
    assert INDEX.search("goal count", {"goal"}) == []


def test_a_long_title_is_found_by_its_start():
    title = "The Ballad of Songbirds and Snakes (A Hunger Games Novel) (The Hunger Games)"
    found = index_of(book=["Snakes in Suits", title]).search("Who wrote The Ballad of Songbirds and Snakes?")
    assert found[0].value == title


def test_one_name_is_found_among_very_many_codes():
    index = index_of(empty=[None] * (MANY + 2), who=[*(f"Customer {n}" for n in range(MANY + 1)), "Zaïre"])
    assert [(found.column, found.value) for found in index.search("and zaier?")] == [("who", "Zaïre")]


@given(st.lists(st.text(max_size=8), min_size=1, max_size=5), st.text(max_size=30))
def test_whatever_is_found_is_in_the_table(values, question):
    assert {found.value for found in index_of(a=values).search(f"{question} {values[0]}")} <= set(values)


async def test_the_prompt_has_the_spelling_and_the_column_and_the_table_is_read_once(chat, model, monkeypatch):
    rows = "".join(f"Team {n},Town {n}\n" for n in range(90))
    model.otherwise = "Fine."
    await chat.ask("Hello", {"games.csv": f"team,town\n{rows}Zaïre,Oslo\n".encode()})
    assert "Zaïre" not in model.prompt()
    chat.services.table_cache.clear()
    monkeypatch.setattr("bot.channel.tables._pieces", None)
    await chat.ask("And zaire?")
    assert "df['team']: 'Zaïre'" in model.prompt()


def test_the_index_does_not_import_pandas(tmp_path):
    table = pa.table({"team": pa.array([f"Team {n}" for n in range(MANY + 1)], pa.large_string())})
    with pa.ipc.new_file(tmp_path / "table", table.schema) as writer:
        writer.write_table(table)
    code = (
        "import sys; from bot.tables.stored import pieces_at; from bot.retrieval.value_index import *\n"
        "print(ValueIndex(distinct_values(pieces_at(['table']))).search('team 5')[0].value, 'pandas' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "Team 5 False\n"


def test_a_word_about_the_form_of_the_answer_names_nothing():
    assert index_of(genre=["True Crime", "Short Stories"]).search("Answer true or false, in a short line") == []


def test_an_exact_match_is_not_lost_among_longer_values():
    names = [f"{a}{b}{c} Park" for a in "bcdfghjk" for b in "aeiou" for c in "lmnprstvwxz"]
    assert index_of(place=[*names, "Park"]).search("Visits to Park?")[0].value == "Park"


def test_a_value_named_in_full_hides_those_that_share_a_word_with_it():
    index = index_of(school=["Academy of Arts", "Naval Academy"])
    assert [found.value for found in index.search("Who is at the Academy of Arts?")] == ["Academy of Arts"]


def test_where_names_have_capitals_only_they_find_the_values_that_hold_them():
    sites = [f"Wollaston @ {street} Street (DCR)" for street in ("Sachem", "Rice", "Milton", "Channing")]
    index = index_of(beach=[*sites, "Conway Swimming Pool", "Sutton Place"])
    found = index.search("Did Quincy's Wollaston meet swimming standards, to 3 decimal places?")
    assert {one.value for one in found} == set(sites)


async def test_a_table_whose_only_text_is_a_duration_can_be_asked_about(chat, model):
    model.script("Fine.")
    answer = await chat.ask("How many calls?", {"calls.csv": b"duration,calls\n0:01:30,4\n0:02:30,7\n"})
    assert answer.text == "Fine."
