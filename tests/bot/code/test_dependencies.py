import pytest

from bot.code.dependencies import needed_cells
from bot.code.peeks import is_peek
from bot.messages import Cell


def cell(code, table="old"):
    return Cell(id="", code=code, tables={"df": table} if "df" in code else {}, today="2031-01-01")


@pytest.mark.parametrize(
    ("earlier", "last"),
    [
        ("totals = df.x.sum()", "totals / 2"),
        ("df = df.dropna()", "len(df)"),
        ("df['x'] = df.x.str.strip()", "df.query('x == \"a\"')"),
        ("df['key'] = df.a + df.b", "len(df.drop_duplicates())"),
        ("df.loc[df.x < 0, 'x'] = 0", "len(df)"),
        ("rows = df\nrows.dropna(inplace=True)", "len(df)"),
        ("for table in (df, other):\n    table.columns = table.columns.str.lower()", "len(df)"),
        ("from scipy import stats", "stats.mode(df.x)"),
        ("def total(): return df.x.sum()", "total()"),
        ("limit = 5", "df.query('x > @limit')"),
        ("n = 1", "n += 1"),
        ("df['revenue'] = df['revenue'].clip(lower=0)", "df.groupby('region').sum(numeric_only=True)"),
        ("def clean():\n    df['x'] = 0\nclean()", "df.sum()"),
        ("def clean(t):\n    t['x'] = 0\nclean(df)", "df.sum()"),
        ("def clean():\n    global df\n    df = df.dropna()\nclean()", "df.sum()"),
        ("frames = {'a': df}\nfor name, t in frames.items():\n    t['x'] = 0", "df.sum()"),
        ("frames = []\nframes.append(df)\nframes[0]['x'] = 0", "df.sum()"),
        ("[t.dropna(inplace=True) for t in [df]]", "df.sum()"),
        ("import random\nrandom.seed(4)", "df.sample()"),
        ("x = 1", "globals()['x']"),
        ("n = 1", "if len(df):\n    n = 2\nn"),
        ("names.append('a')", "len(df)"),
        ("pd.set_option('display.max_rows', 4)", "df"),
    ],
)
def test_a_cell_that_may_matter_stays(earlier, last):
    assert needed_cells([cell(earlier), cell(last)], [1]) == [0, 1]


@pytest.mark.parametrize(
    ("earlier", "last"),
    [
        ("print(df.price.mean())", "df.x.sum()"),
        ("result = df.price.mean()", "result = df.x.sum()\nresult"),
        ("north = df[df.a > 1]\nnorth['x'] = 0", "df.x.sum()"),
        ("total = df.x.add(df.y)", "df.x.sum()"),
        ("c = 5", "[c for c in df]"),
        ("def clean():\n    df['x'] = 0", "df.x.sum()"),
        ("top = df.copy()\ntop.sort_values('a', inplace=True)", "df.x.sum()"),
        ("fig, ax = plt.subplots()", "if len(df):\n    fig, ax = plt.subplots()\n    ax.bar(df.a, df.b)"),
        ("for name in df: print(name)", "for name in df: print(df[name].max())"),
    ],
)
def test_a_cell_that_the_answer_does_not_use_goes(earlier, last):
    assert needed_cells([cell(earlier), cell(last)], [1]) == [1]


def test_what_a_needed_cell_needs_stays_too():
    assert needed_cells([cell(code) for code in ("a = 0", "a = 1", "c = 5", "b = a + 1", "b")], [4]) == [1, 3, 4]


def test_what_was_done_to_a_table_that_an_upload_replaced_goes():
    old = ["df = df.dropna()", "df['x'] = df.x * 2", "df.dropna(inplace=True)"]
    assert needed_cells([*map(cell, old), cell("df.x.sum()", "new")], [3]) == [3]
    cells = [*map(cell, old), cell("before = df.x.sum()"), cell("df.x.sum() - before", "new")]
    assert needed_cells(cells, [4]) == [0, 1, 2, 3, 4]


def test_a_look_at_a_table_is_told_from_a_result():
    peeks = ["df.head()", "print(df.shape, df.columns.tolist())", "df['a'].unique()", "df.info()\ndf.a.dtype"]
    results = ["df.nlargest(3, 'a').head()", "totals.head()", "df.describe()", "df[df.a > 1].shape", "a = df.head()"]
    assert [code for code in peeks + results if is_peek(code, {"df"})] == peeks
