import contextlib
import csv
import io
from datetime import date

from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.messy_files import doubts, faults, labels_in, score
from bot.tables.reader import read_file
from bot.tables.sheet import Unreadable
from tests.rig import shared

WORDS = st.lists(
    st.sampled_from(["tea", "Café", "Müller", "a, b", "x;y", 'say "hi"', "two\nlines", "o'k", "p|q"]),
    min_size=1,
    max_size=2,
)
KINDS = {
    "text": WORDS.map(" ".join),
    "code": st.integers(0, 9999).map("{:05}".format),
    "count": st.integers(-999, 999),
    "amount": st.integers(-(10**9), 10**9).map(lambda cents: cents / 100),
    "day": st.dates(date(1990, 1, 1), date(2040, 1, 1)),
}


@st.composite
def saved_tables(draw):
    kinds = ["text", *draw(st.lists(st.sampled_from(list(KINDS)), max_size=3)), "amount"]
    rows = draw(st.lists(st.tuples(*(KINDS[kind] for kind in kinds)), min_size=2, max_size=8))
    marks = str.maketrans(",.", draw(st.sampled_from([",.", ".,", " ,", "'."])))
    amount = draw(st.sampled_from(["{:.2f}", "{:,.2f}", "€{:,.2f}"]))
    day = draw(st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"]))
    spell = {float: lambda value: amount.format(value).translate(marks), date: lambda value: value.strftime(day)}
    names = [f"{kind} {letter}" for kind, letter in zip(kinds, "abcde", strict=False)]
    writer = csv.writer(
        text := io.StringIO(),
        delimiter=draw(st.sampled_from(",;\t|")),
        lineterminator=draw(st.sampled_from(["\n", "\r\n"])),
        quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    )
    writer.writerows(draw(st.sampled_from([[], [["Report"], []]])))
    writer.writerows([names, *([spell.get(type(cell), str)(cell) for cell in row] for row in rows)])
    writer.writerows(draw(st.sampled_from([[], [[], ["Source: made up"]]])))
    data = text.getvalue().encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))
    return data, day.startswith("%d"), names, rows


@settings(max_examples=150)
@given(saved_tables())
def test_a_random_table_in_a_random_dialect_is_read_back_or_its_ambiguity_is_named(read, saved):
    data, day_first, names, rows = saved
    table = read(data)
    if "could be day first" in table.notices:
        table = read(data, day_first=day_first)
    assert table.names == names
    assert table.rows == [[cell.isoformat() if isinstance(cell, date) else cell for cell in row] for row in rows]


PIECES = [*",;\t|\"'\\ \n\r#[{<.-(%", "\n", ",", "1", "0", "2024", "a", "é", "Total", "NA", "01/02/2024", "e", "\ufeff"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.sampled_from(["utf-8", "latin-1"]))
def test_any_text_gives_sound_tables_or_a_refusal(text, encoding):
    with contextlib.suppress(Unreadable):
        for sheet in read_file(text.encode(encoding, "replace")):
            sheet.data.validate(full=True)
            assert len(set(sheet.data.column_names)) == sheet.data.num_columns > 0


def test_the_exports_of_real_tools_are_read_right():
    # Its label counts a closing balance as a row.
    wrong = {file: faults for file, faults in score(shared("exports")).items() if faults}
    assert wrong == {"balance-mid-file.csv": ["(5, 4) rows and columns, not (6, 4)"]}


def test_the_public_awkward_files_are_read_right_but_for_one_in_mac_roman():
    # The label of the first has no column for its currencies.
    wrong = [file for file, faults in score(shared("messy")).items() if faults]
    assert wrong == ["currency-formats.xlsx", "music-library.csv"]


def test_awkward_layouts_are_read_right_or_with_a_doubt():
    folder = shared("layouts")
    readings = {one["file"]: (bool(faults(folder, one)), bool(doubts(folder, one))) for one in labels_in(folder)}
    assert {file: own for file, own in readings.items() if any(own)} == {"statement-heading.pdf": (True, True)}
