from datetime import date

import pytest

from bot.code.dependencies import tables_behind
from bot.messages import Cell

TABLES = ("costs", "sales", "tidy")


@pytest.mark.parametrize(
    ("codes", "sources"),
    [
        (["print(costs.head()); tidy = sales.melt()"], ["sales"]),
        (["a = sales.dropna()", "b = costs.head()", "tidy = a.merge(b)"], ["costs", "sales"]),
        (["tidy = costs", "tidy = sales"], ["sales"]),
        (["tidy = sales.copy()", "tidy['cost'] = costs.cost"], ["costs", "sales"]),
        (["rows = []", "for row in sales.itertuples(): rows.append(row)", "tidy = pd.DataFrame(rows)"], ["sales"]),
        (["def build(): return original('costs')", "tidy = build()"], ["costs"]),
        (["def build(): return part", "part = costs", "part = sales", "tidy = build()"], ["sales"]),
        (["tidy = tidy.dropna()"], ["tidy"]),
        (["sales.head()", "tidy = pd.DataFrame({'a': [1]})"], []),
    ],
)
def test_a_variable_comes_from_the_tables_that_flow_into_it(codes, sources):
    cells = [
        Cell(id="", code=code, tables={name: name for name in TABLES if name in code}, today=date.min) for code in codes
    ]
    assert sorted(tables_behind(cells, variables=["tidy"])) == sources
