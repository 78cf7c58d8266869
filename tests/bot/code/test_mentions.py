import pyarrow as pa
import pytest

from bot.code.mentions import mentions_in
from bot.pins.filters import filters_in, vanished

COLUMNS = {"region", "revenue", "unit price", "count", "year", "size", "name", "North"}


@pytest.mark.parametrize(
    ("code", "columns"),
    [
        ("df.groupby('region').revenue.sum()", {"region", "revenue"}),
        ("df.query('`unit price` > 3 and region == \"North\"')", {"unit price", "region"}),
        ("df.agg(total=('revenue', 'sum'))", {"revenue"}),
        ("df.rename(columns={'region': 'area'})", {"region"}),
        ("print(f'{df.revenue.max()} revenue by region')", {"revenue"}),
        ("df.day.dt.year.count(), df.size, today.year", set()),
        ("df.x.rename('count').plot(xlabel='region'); plt.title('revenue'); print('name')", set()),
        ("df['revenue'] = df['unit price'] * 2", {"unit price"}),
        ("other['region'], other.revenue, df['year']  # name", {"year"}),
    ],
)
def test_the_columns_that_code_needs(code, columns):
    assert mentions_in(code).columns_of({"df"}, {"df", "other"}) & COLUMNS == columns


def test_texts_numbers_and_years_that_are_filtered_on_are_missed():
    code = """df[(df.a.str.lower() == 'north') & df.a.str.contains('Sou') & (df.a != 'Never')]
df[df.n.isin([7, 8.0]) & (df['day'].dt.year == 2031)].query('n != 9')"""
    old = pa.table({"a": ["North", "South", "x"], "n": [7, 8, 9], "day": pa.array(["2031-01-01"] * 3).cast("date32")})
    new = pa.table({"a": ["NORTH"], "n": [8.0], "day": pa.array(["2032-01-01"]).cast("date32")})
    filters = filters_in([old], mentions_in(code))
    assert vanished([old], filters) == []
    assert [(one.column, one.value) for one in vanished([new], filters)] == [
        ("a", "Sou"),
        ("n", 7),
        ("n", 9),
        ("day", 2031),
    ]
