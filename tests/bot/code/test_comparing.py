import pytest

from bot.code.comparing import only_compares

ISSUES = {"a": 0, "b": 1, "df": 1, "a.csv": 0, "b.csv": 1}
LABELLED = "both = pd.concat([a.assign(week='old'), b.assign(week='new')])\n"
MERGED = "m = a.merge(b, on='k', how='outer', suffixes=('_a', '_b')).fillna(0)\n"


@pytest.mark.parametrize(
    "code",
    [
        "int(b.n.sum() - a.n.sum())",
        "x, y = a.n.sum(), b.n.sum()\nprint(f'{x} to {y}: {(y - x) / x:.1%}')",
        "print('from ' + str(len(a)) + ' to ' + str(len(b)))",
        "(b.n.sum() + df.tax.sum()) / (a.n.sum() + a.tax.sum())",
        "b[~b.k.isin(a.k)].n.sum()",
        "len(set(b.k) - set(a.k)) + len(set(a.k) - set(b.k))",
        "b.groupby('k').n.sum().sub(a.groupby('k').n.sum(), fill_value=0).abs().sum()",
        MERGED + "m['change'] = m.n_b - m.n_a\nm.sort_values('change').head()",
        MERGED + "m['change'] = m.n_b - m.n_a\nprint(m.change.sum(), m[m.n_a != m.n_b])",
        MERGED + "m.assign(change=lambda t: t.n_b - t.n_a).plot.bar()",
        "t = pd.DataFrame({'old': a.groupby('k').n.sum(), 'new': b.groupby('k').n.sum()})\nt.sum()",
        "pd.concat([a.n, b.n], axis=1, keys=['old', 'new']).describe()",
        "pd.concat([a, b], keys=['old', 'new']).groupby(level=0).n.sum()",
        LABELLED + "both.groupby(['k', 'week']).n.sum().unstack().plot(kind='bar')",
        LABELLED + "both.pivot_table(index='k', columns='week', values='n', aggfunc='sum')",
        "def total(t):\n    return t.n.sum() + t.tax.sum()\ntotal(b) - total(a)",
        "def change(x, y):\n    return y / x - 1\nchange(a.n.sum(), b.n.sum())",
        "for name, t in {'old': a, 'new': b}.items():\n    print(name, t.n.sum())",
        "pd.Series({'old': a.n.sum(), 'new': b.n.sum()}).pct_change()",
        "plt.bar(['old', 'new'], [a.n.sum(), b.n.sum()])",
        "sql('select k, b.n - a.n from a join b using (k)')",
        "sql(\"select 'old' as week, sum(n) from a union all select 'new', sum(n) from b\")",
    ],
)
def test_a_comparison_may_move_on(code):
    assert only_compares([(code, ISSUES)])


@pytest.mark.parametrize(
    "code",
    [
        "int(a.n.sum() + b.n.sum())",
        "x = a.n.sum()\nx += b.n.sum()",
        "print(b.n.sum() - a.n.sum(), (a.n.sum() + b.n.sum()) / 2)",
        "a.n.sum() - a.cost.sum() + b.n.sum() - b.cost.sum()",
        "a.n.sum() - 5 + b.n.sum()",
        "sum([a.n.sum(), b.n.sum()])",
        "sum(t.n.sum() for t in (a, b))",
        "max(a.n.max(), b.n.max())",
        "np.mean([len(a), len(b)])",
        "total = 0\nfor t in a, b:\n    total = total + t.n.sum()",
        "sums = []\nfor t in a, b:\n    sums.append(len(t))\nsum(sums)",
        "sums = {}\nsums['old'] = len(a)\nsums['new'] = len(b)\nsum(sums.values())",
        "a.n.add(b.n, fill_value=0)",
        "a.set_index('k').combine_first(b.set_index('k'))",
        "len(set(a.k) | set(b.k))",
        "parts = [a[a.n > 0], b.dropna()]\npd.concat(parts)",
        "pd.concat([pd.read_csv(name) for name in ('a.csv', 'b.csv')])",
        "pd.concat([a, b], keys=['old', 'new']).n.sum()",
        "pd.concat([a.n, b.n], axis=1).sum(axis=1)",
        "pd.concat([a.n, b.n], axis=1).sum().sum()",
        "pd.DataFrame({'n': [a.n.sum(), b.n.sum()]}).n.sum()",
        "pd.DataFrame([{'n': a.n.sum()}, {'n': b.n.sum()}]).n.sum()",
        "a.merge(b, how='outer')",
        LABELLED + "both.groupby('k').n.sum()",
        LABELLED + "both.groupby('week').n.sum().cumsum()",
        LABELLED + "len(both)",
        MERGED + "(m.n_a + m.n_b).sum()",
        "def both(x, y):\n    return x + y\nboth(len(a), len(b))",
        "original('a').n.sum() + original('b').n.sum()",
        "sql('select sum(n) from (select n from a union all select n from b)')",
        "sql('select (select sum(n) from a) + (select sum(n) from b)')",
        "sql('select sum(n) from a').iloc[0, 0] + sql('select sum(n) from b').iloc[0, 0]",
    ],
)
def test_whatever_may_add_or_stack_them_may_not(code):
    assert not only_compares([(code, ISSUES)])


def test_a_sum_is_found_across_cells():
    assert not only_compares([("x = len(df)", {"df": 0}), ("x + len(df)", {"df": 1})])
