import random
from datetime import date

import pyarrow as pa
import pytest
from stdnum import luhn

from bot.tables.personal.judging import personal_kinds

PEOPLE = ["Ada Quill", "Bo van der Reed", "Chloé Marsh-Okafor", "Dev Patel", "Eun-ji O'Neil"]
BRAZILIAN = ["390.533.447-05", "111.444.777-35", "529.982.247-25", "123.456.789-09", "935.411.347-80"]
CARDS = [f"4{n:014}" + luhn.calc_check_digit(f"4{n:014}") for n in range(7000, 7010)]


def kind(name, values, **others):
    return personal_kinds(pa.table({name: values, **others}))[0]


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("who", ["ada@example.com", "bo@example.org"], "email addresses"),
        ("E-Mail", ["ada@corp.local", None, "none"], "email addresses"),
        ("x", ["+44 20 7946 0958", "+1 415 555 2671"], "phone numbers"),
        ("Mobile", ["07700 900123", "07700 900456"], "phone numbers"),
        ("Telefon", [4930901820, 4930901821], "phone numbers"),
        ("DateOfBirth", [date(1985, 3, 4)], "birth dates"),
        ("ref", ["AB 12 34 56 C", "CE123456D"], "identity numbers"),
        ("ref", ["536-90-4399", "321-54-9876"], "identity numbers"),
        (
            "ref",
            BRAZILIAN,
            "identity numbers",
        ),
        ("SSN", [536904399], "identity numbers"),
        ("pay to", ["GB82 WEST 1234 5698 7654 32", "DE89370400440532013000"], "card or bank numbers"),
        ("n", CARDS, "card or bank numbers"),
        ("Home address", ["12 Mill Lane, Leeds", "4 High St"], "street addresses"),
        ("from", ["192.0.2.1", "2001:db8::1"], "IP addresses"),
        ("first_name", ["Ada", "Bo"], "people's names"),
        ("姓名", ["张伟", "王芳"], "people's names"),
        ("Line manager", PEOPLE, "people's names"),
        ("PLAYER", PEOPLE, "people's names"),
    ],
)
def test_personal_columns_are_known_by_name_or_by_value(name, values, expected):
    assert kind(name, values) == expected


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("email", [True, False]),
        ("Email opened", ["yes", "no"]),
        ("Phone", ["iPhone 15", "Pixel 9"]),
        ("mobile", [1234567.5, 7654321.25]),
        ("birth rate", [1.5, 1.7]),
        ("born", [1985, 1990]),
        ("Customer", ["Acme Ltd", "Globex Corp", "Initech Inc"]),
        ("customer", ["C-1001", "C-1002"]),
        ("name", ["Toy Story", "Blade Runner"]),
        ("product name", ["Green Tea", "Black Coffee"]),
        ("Web address", ["https://example.com/a 1", "https://example.com/b 2"]),
        ("notes", ["write to ada@example.com", "done", "late", "paid", "call"]),
        ("empty", pa.nulls(3)),
    ],
)
def test_other_columns_are_not(name, values):
    assert kind(name, values) == ""


def test_a_bare_name_is_a_persons_in_a_table_of_people():
    assert kind("Name", PEOPLE, salary=[1, 2, 3, 4, 5]) == "people's names"
    assert kind("name", ["Ada", "Bo"], age=[30, 40]) == "people's names"
    assert kind("name", ["Apollo", "Zephyr"], department=["IT", "HR"]) == ""


@pytest.mark.parametrize("digits", range(7, 19))
def test_random_numbers_are_not_taken_for_anyones(digits):
    draw = random.Random(digits)
    assert kind("order", [draw.randrange(10 ** (digits - 1), 10**digits) for _ in range(30)]) == ""


def test_the_whole_column_is_judged_and_not_its_top():
    assert kind("who", [None] * 5000 + [f"p{n}@example.com" for n in range(40)]) == "email addresses"
    assert kind("who", ["ada@example.com", "bo@example.com"] + [f"item {n}" for n in range(5000)]) == ""
