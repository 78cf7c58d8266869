import itertools
from datetime import date

import pytest

from bot.pins.matching import DoesNotFit, choose_tables
from bot.pins.pin import Input, Pin
from bot.tables.measures import Column
from bot.tables.names import variable_name
from bot.tables.table import Data, Table, Upload
from tests.rig import notices_of

DAY = date(2031, 1, 1)
_numbers = itertools.count(1)


def upload(file_name, columns="item cost", kind="integer", data=None):
    number = next(_numbers)
    origin = Upload(id=str(number), file_name=file_name, author="", at=number, day=DAY)
    files = Data(arrow=data or str(number), original="")
    typed = [Column(name=name, type=kind, missing=0) for name in columns.split()]
    name = variable_name(file_name)
    return Table(id=str(number), name=name, columns=typed, rows=1, head=(), origin=origin, data=files)


def pin_on(*tables, needs=("cost",)):
    inputs = [
        Input(
            **table.model_dump(include={"name", "sheet", "position", "rows"}),
            file_name=table.origin.file_name,
            upload=place,
            columns={column.name: column.type for column in table.columns},
            needs=dict.fromkeys(needs, "integer"),
        )
        for place, table in enumerate(tables)
    ]
    return Pin(name="p", question="", author="", pinned_on=DAY, cells=(), inputs=inputs)


def test_whole_numbers_and_fractions_are_one_type():
    old, new = upload("a.csv"), upload("b.csv", "cost", "number")
    assert choose_tables(pin_on(old), [old, new]).tables == (new,)


def test_code_that_names_no_column_does_not_run_on_just_any_table():
    old, other = upload("a.csv"), upload("staff.csv", "name age")
    choice = choose_tables(pin_on(old, needs=()), [old, other])
    assert choice.tables == (old,)
    assert "passed over the newer staff.csv" in notices_of(choice)[0]


def test_a_comparison_of_two_months_moves_on_and_a_corrected_month_keeps_its_place():
    january, february = upload("Costs Jan 2031.csv"), upload("Costs Feb 2031.csv")
    pin, march, corrected = pin_on(january, february), upload("Costs March 2031.csv"), upload("Costs Jan 2031.csv")
    assert choose_tables(pin, [january, february, march]).tables == (february, march)
    assert choose_tables(pin, [january, february, corrected]).tables == (corrected, february)


def test_a_file_that_is_uploaded_twice_is_not_compared_with_itself():
    tables = [upload("a.csv"), upload("a.csv"), upload("a.csv", data="same"), upload("a.csv", data="same")]
    assert choose_tables(pin_on(*tables[:2]), tables).tables == (tables[1], tables[3])
    with pytest.raises(DoesNotFit, match="compares 2 tables"):
        choose_tables(pin_on(*tables[:2]), tables[2:])


def test_tables_with_the_same_columns_are_told_apart_by_name_and_never_by_a_guess():
    stored = [upload("budget.csv"), upload("actual.csv")]
    pin, named, unnamed = pin_on(*stored), upload("budget_2032.csv"), upload("export.csv")
    assert choose_tables(pin, [*stored, named], [named]).tables == (named, stored[1])
    with pytest.raises(DoesNotFit, match="can't tell whether"):
        choose_tables(pin, [*stored, unnamed], [unnamed])


def test_of_two_attached_files_the_one_that_is_meant_must_fit():
    old, meant, other = upload("costs.csv"), upload("costs 2.csv"), upload("prices.csv", "cost a b c")
    choice = choose_tables(pin_on(old), [old, meant, other], [meant, other])
    assert choice.tables == (meant,)
    assert notices_of(choice) == ("I didn't use prices.csv.",)
    broken = upload("costs.csv", "item price")
    with pytest.raises(DoesNotFit, match="`cost` is missing"):
        choose_tables(pin_on(old), [old, broken, other], [broken, other])
