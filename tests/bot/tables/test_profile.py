from datetime import date

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.tables.measures import Duplicates, Profile
from bot.tables.profile import profile


def measure(**columns):
    return Profile.model_validate(profile(pa.table(columns), 5))


def test_each_kind_of_column_is_measured():
    units, day, city, empty, flag = measure(
        units=[3, None, -1.5],
        day=[date(2024, 3, 1), date(2023, 1, 2), None],
        city=["Oslo", "Rome", "Rome"],
        empty=[None, None, None],
        flag=[True, False, None],
    ).columns
    assert units.type == "number"
    assert units.missing == 1
    assert units.low == (-1.5)
    assert units.high == 3
    assert day.low == "2023-01-02"
    assert day.high == "2024-03-01"
    assert city.examples == ("Rome", "Oslo")
    assert city.distinct == 2
    assert empty.missing == 3
    assert empty.examples == ()
    assert flag.type == "boolean"


def test_a_table_with_no_rows_has_a_profile():
    assert measure(a=pa.array([], pa.int64()), b=pa.array([], pa.string())).rows == 0


def test_a_large_table_has_its_exact_range_and_claims_no_count_from_a_sample():
    size, city = measure(size=np.arange(500_000), city=pa.repeat("Oslo", 500_000)).columns
    assert size.high == 499_999
    assert city.examples == ("Oslo",)
    assert city.distinct is None


@pytest.mark.parametrize("name", ["id", "Order ID", "orderId", "Sno", "invoice_no", "#", "Unnamed: 0"])
def test_rows_that_differ_only_in_an_id_are_counted_apart(name):
    found = measure(**{name: [1, 2, 3, 4, 4]}, who=[*"ababb"], paid=[5.0, None, 5.0, 7.0, 7.0]).duplicates
    assert found == Duplicates(identical=1, apart_from_id=1, id_column=name)


@pytest.mark.parametrize(
    ("name", "values"), [("year", [2021, 2022, 2023]), ("paid", [7, 8, 9]), ("shop_id", [7, 7, 8])]
)
def test_a_year_an_amount_or_a_key_that_repeats_is_no_id(name, values):
    assert measure(**{name: values}, who=[*"abb"], units=[1, 2, 2]).duplicates == Duplicates()


@pytest.mark.parametrize("values", [[1001, 1002, 1003], ["A-7", "A-8", "A-9"]])
def test_a_first_column_that_counts_the_rows_is_an_id_by_any_name(values):
    assert measure(ticket=values, who=[*"abb"], units=[1, 2, 2]).duplicates.apart_from_id == 1


cells = st.tuples(st.none() | st.integers(0, 1), st.sampled_from([None, "", "a"]), st.sampled_from([None, 0.5, 2.0]))


@given(st.lists(cells, min_size=1, max_size=30))
def test_the_count_of_identical_rows_is_exact(rows):
    a, b, c = zip(*rows, strict=True)
    assert measure(a=a, b=b, c=c).duplicates.identical == len(rows) - len(set(rows))


def test_a_few_duplicates_among_many_rows_are_all_found():
    amounts = np.arange(300_000) / 4
    amounts[[150_000, 299_998, 299_999]] = amounts[:3]
    table = pa.table({"id": np.arange(300_000), "amount": amounts, "shop": pa.array(["ab"] * 299_999 + ["ba"])})
    found = profile(pa.Table.from_batches(table.to_batches(70_000)), 5)["duplicates"]
    assert Duplicates(**found) == Duplicates(apart_from_id=2, id_column="id")


def test_too_many_duplicates_to_compare_give_a_lower_bound():
    found = measure(a=np.arange(400_000) % 1000, b=np.zeros(400_000)).duplicates
    assert found.is_lower_bound
    assert 100_000 < found.identical <= 399_000
