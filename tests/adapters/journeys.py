"""An upload, a question, a follow-up and a chart on each public table, for each platform to run."""

from dataclasses import dataclass

import pytest

from tests.fakes.openai import echo, run
from tests.rig import shared


@dataclass
class Journey:
    path: str
    questions: list[str]
    cells: list[str]
    answers: list[str]

    @property
    def file(self):
        path = shared(self.path)
        return path.name, path.read_bytes()

    def settings(self, brain, model):
        if brain == "planner":
            return {}
        model.script(run(self.cells[0], "Count them"), echo, run(self.cells[1]), echo, run(self.cells[2]), "Drawn.")
        return {"OPENAI_BASE_URL": model.url}


BOOKS = Journey(
    "books/customer_reviews_1.csv",
    ["How many rows have reviewer_rating 5?", "what about reviewer_rating 4?", "pie chart of reviewer_rating"],
    ["counts = df.reviewer_rating.value_counts()\nf'Rows: {counts[5]}'", "f'Rows: {counts[4]}'", "counts.plot.pie()"],
    ["776", "132"],
)
WORLD_CUP = Journey(
    "worldcup/world_cup_matches_v1.csv",
    ["What is the highest attendance?", "and in 1930?", "bar chart of matches by year"],
    [
        "best = df.groupby('year').attendance.max()\nf'{best.max():,}'",
        "f'{best[1930]:,}'",
        "df.groupby('year').size().plot.bar()",
    ],
    ["173,850", "79,867"],
)

every_journey = pytest.mark.parametrize("journey", [BOOKS, WORLD_CUP], ids=["books", "worldcup"])
both_brains = pytest.mark.parametrize("brain", ["model", "planner"])
