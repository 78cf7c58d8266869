import pyarrow as pa
import pytest

from bot.tables.personal.identifiers import identifiers_in, keys_of
from bot.tables.personal.judging import personal_kinds


def found_in(text, *columns):
    return [text[one.start : one.end] for one in identifiers_in([text], columns)[0]]


def test_a_rows_label_is_no_part_of_a_number():
    keys = keys_of([pa.table({"phone": [447700900123]})])
    assert found_in("0 447700900123 90\n1  447700900123", keys) == ["447700900123"] * 2


@pytest.mark.parametrize(
    "value",
    [
        *("de89 3704 0044 0532 0130 00", "DE89-3704-0044-0532-0130-00", "AB123456C", "4111.1111.1111.1111"),
        *("4111  1111  1111  1111", "4111\xa01111\xa01111\xa01111", "0044 20 7946 0958", "06-12345678"),
        *("079 123 45 67", "(02) 9876 5432", "390.533.447-05", "12345678Z", "RSSMRA85T10A562S"),
    ],
)
def test_an_identifier_is_found_in_free_text_and_after_an_escaped_break(value):
    assert found_in(f"reached: {value}; next\\n{value}") == [value] * 2


@pytest.mark.parametrize("text", ["+33.333333333", "01.02.25 10.30", "0  1200  3400  5600", "2025-01-02 10 20"])
def test_a_figure_or_a_time_is_none(text):
    assert found_in(text) == []


@pytest.mark.parametrize(
    "header",
    """phonenumber PHONENO mobileno Telefonnummer Handynummer cardnumber accountnumber acct_no Account# passportno
    nationalid taxid ID_number TIN drivers_license msisdn Contact Mobile phone_home""".split(),  # noqa: SIM905
)
def test_a_header_is_known_however_its_words_are_joined(header):
    assert personal_kinds(pa.table({header: [447700900123, 447700900456]})) != [""]


@pytest.mark.parametrize(
    "header", ["Mobile revenue", "mobile_users", "Mobile", "NI", "Social Security", "Credit card sales"]
)
def test_amounts_under_a_like_header_are_not_personal(header):
    assert personal_kinds(pa.table({header: [12_345_678, 23_456_789, 9_876_543]})) == [""]
