import io
import itertools
import random
import re
from collections import Counter

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from fpdf import FPDF

from bot.notices.kinds import Level, NoticeKind
from bot.tables.sheet import Pictures, Prose, Unreadable
from bot.tables.transcripts import transcript_of
from tests.documents import entries, money, picture, scan, statement

ENTRIES = entries(50)
PARAGRAPH = "Revenue always means completed orders, net of refunds, and our financial year starts on 1 April. "
TABLE = "| item | units |\n|---|--:|\n| Tea | 1 |\n| Cocoa | 20 |\n"


def page(write):
    pdf = FPDF()
    pdf.add_page()
    pdf.set_font("Times", size=10)
    write(pdf)
    return bytes(pdf.output())


@pytest.mark.parametrize(
    "style",
    [
        {},
        {"font": "Courier"},
        {"repeats_header": False},
        {"wraps": True, "dates_once": True},
        {"border": 1},
        {"border": "B"},
        {"border": "LR"},
    ],
    ids=str,
)
def test_a_statement_of_two_pages_gives_every_row_and_its_total(read, style):
    table = read(statement(ENTRIES, **style))
    assert len(table.sheets) == 1
    assert table.names == ["Date", "Description", "Paid out", "Paid in", "Balance"]
    assert table["Date"] == [day.isoformat() for day, _, _ in ENTRIES]
    assert [text.removesuffix(" Card ending 4471") for text in table["Description"]] == [row[1] for row in ENTRIES]
    assert table["Paid out"] == [-cents / 100 if cents < 0 else None for _, _, cents in ENTRIES]
    assert table["Paid in"] == [cents / 100 if cents > 0 else None for _, _, cents in ENTRIES]
    paid = money(sum(cents for _, _, cents in ENTRIES if cents < 0))
    assert f'Its rows add up to the printed total: {paid} in "Paid out"' in table.notices
    assert 'Each figure in "Balance" follows' in table.notices
    assert "of a PDF" in table.notices
    assert "Statement for March 2024. Amounts are in GBP." in [aside.text for aside in table.sheets[0].asides]


BOUGHT = [
    [f"Item {chr(65 + n)}", ["North", "South"][n % 2], n * 37 % 89 + 2, (n * 7919 % 9973 + 100) / 100]
    for n in range(13)
]
HEADER = ["Item", "Region", "Units", "Amount"]


def cells_of(row):
    return [f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row]


def purchases(*, per=8, border=0, banded=False, repeats=False, moved=0, gap=0, carried=False, stamp=False, skip=0):
    """A PDF with `per` rows on a page, and without its first `skip` columns."""
    pdf = FPDF()
    pdf.set_fill_color(230)

    def line(row, fill=False):
        pdf.set_x(10 + moved * (pdf.page - 1))
        for place, cell in enumerate(cells_of(row)[skip:], skip):
            pdf.cell(35, 6, cell, border=border, fill=fill, align="LR"[place > 1])
        pdf.ln(6 + gap)

    for start in range(0, len(BOUGHT), per):
        pdf.add_page()
        if stamp:
            pdf.set_font("Helvetica", size=60)
            with pdf.rotation(30, 60, 60):
                pdf.text(50, 60, "DRAFT")
        pdf.set_font("Helvetica", size=9)
        rows = [HEADER] * (repeats or not start)
        rows += [["Brought forward", "", "", sum(row[3] for row in BOUGHT[:start])]] * bool(carried and start)
        rows += BOUGHT[start : start + per]
        rows += [["Carried forward", "", "", sum(row[3] for row in BOUGHT[:per])]] * (carried and not start)
        for number, row in enumerate(rows):
            line(row, banded and not number % 2)
    return bytes(pdf.output())


def doubts(table):
    return {notice.kind for notice in table.sheets[0].notices if notice.kind.level == Level.DOUBT}


@pytest.mark.parametrize(
    "style",
    [
        {"per": 12, "border": 1},
        {"per": 7, "border": "LR", "banded": True},
        {"repeats": True, "moved": 18},
        {"gap": 12},
        {"repeats": True, "carried": True},
        {"border": 1, "stamp": True},
    ],
    ids=str,
)
def test_a_table_over_two_pages_keeps_each_row_once(read, style):
    table = read(purchases(**style))
    assert (table.names, table.rows, doubts(table)) == (HEADER, BOUGHT, set())


def printed(*pages, border=0):
    def write(pdf):
        for number, rows in enumerate(pages):
            if number:
                pdf.add_page()
            for row in rows:
                for cell in cells_of(row):
                    pdf.cell(35, 6, cell, border=border)
                pdf.ln(6)

    return page(write)


def test_a_footnotes_mark_in_one_pages_header_does_not_part_the_pages(read):
    marked = [f"{HEADER[0]}*", *HEADER[1:]]
    assert read(printed([HEADER, *BOUGHT[:8]], [marked, *BOUGHT[8:]], border=1)).rows == BOUGHT
    reworded = [*HEADER[:3], "Amount due"]
    assert doubts(read(printed([HEADER, *BOUGHT[:8]], [reworded, *BOUGHT[8:]]))) == {NoticeKind.TABLE_IN_PARTS}


def test_a_last_page_that_is_cut_otherwise_than_the_others_is_a_doubt(read):
    def write(pdf):
        total = ["Total", "Items", "13", sum(row[2] for row in BOUGHT), sum(row[3] for row in BOUGHT)]
        for row in [HEADER, *BOUGHT[:8], HEADER, *BOUGHT[8:], total]:
            if row is HEADER:
                pdf.add_page()
            for cell, width in zip(cells_of(row), [35, 20, 15, 35, 35] if row is total else [35] * 4, strict=True):
                pdf.cell(width, 6, cell, border=1)
            pdf.ln(6)

    assert doubts(read(page(write)))


def test_a_minus_and_a_currency_stay_with_an_amount_far_to_their_right(read):
    rows = [
        ["Rent", "$" + " " * 12 + "1,200.50"],
        ["Refund", "-$" + " " * 14 + "80.25"],
        ["Tea", "$" + " " * 18 + "4.10"],
    ]
    assert read(printed([["Item", "Amount"], *rows]))["Amount"] == [1200.5, -80.25, 4.1]


def test_a_row_with_no_figures_may_open_a_page(read):
    assert len(read(printed([HEADER, *BOUGHT[:6]], [["Item Z", "North"], *BOUGHT[6:]])).rows) == len(BOUGHT) + 1


def test_records_on_two_lines_and_a_list_beside_itself_are_doubts(read):
    lines = [line for item, _, units, amount in BOUGHT for line in ([item, units, amount], ["Less", "Discount", 1.5])]
    assert NoticeKind.RECORDS_SPREAD in doubts(read(printed([["Item", "Units", "Amount"], *lines], border=1)))
    halves = [
        [*left[::3], *right[::3]] for left, right in zip([HEADER, *BOUGHT[:6]], [HEADER, *BOUGHT[7:]], strict=True)
    ]
    assert doubts(read(printed(halves))) == {NoticeKind.NOT_ONE_TABLE}


@pytest.mark.parametrize("border", [0, 1])
def test_the_foot_of_a_page_is_no_row(read, border):
    rows = [[f"{day + 10}/03/2024", row[0], row[2]] for day, row in enumerate(BOUGHT)]
    table = read(printed([["Date", "Item", "Units"], *rows, [], [], ["31/03/2024", "Stock", 1]], border=border))
    assert table["Units"] == [row[2] for row in BOUGHT]


def test_a_header_that_comes_again_within_a_page_is_said(read):
    table = read(printed([HEADER, *BOUGHT[:8], [], ["Returns"], HEADER, *BOUGHT[8:]]))
    assert table.rows == BOUGHT
    assert "the header is repeated" in table.notices


def test_a_header_of_years_starts_another_table(read):
    one, other = [["Sales", 2022, 2023], ["a", 5, 6], ["b", 70, 8]], [["Cost", 2022, 2023], ["x", 15, 6], ["y", 7, 81]]
    assert [sheet.data["2023"].to_pylist() for sheet in read(printed(one, other)).sheets] == [[6, 8], [6, 81]]


def test_a_summary_that_runs_into_its_table_is_a_doubt(read):
    summary = [[], [], ["Summary"], ["Region", "Amount"], ["North", 310.25], ["South", 90.1], ["East", 33.0]]
    assert doubts(read(printed([HEADER, *BOUGHT, *summary]))) == {NoticeKind.ANOTHER_TABLE}


def test_a_row_that_is_left_outside_its_table_is_a_doubt(read):
    assert doubts(read(purchases(per=12, border=1, skip=1))) == {NoticeKind.STRAY_ROWS}
    pairs = [row[::2] for row in (HEADER, *BOUGHT)]
    assert doubts(read(printed(pairs[:-1], pairs[-1:], border=1))) == {NoticeKind.STRAY_ROWS}
    assert not doubts(read(printed([*pairs, [], [], [], ["Stock report", 1]], border=1)))


def test_a_row_of_words_does_not_part_its_table(read):
    def write(pdf):
        for row in HEADER, *BOUGHT[:6], ["Item Z", "North", "some", "free"], *BOUGHT[6:]:
            for cell in cells_of(row):
                pdf.cell(35, 8, cell)
            pdf.ln()

    assert read(page(write))["Amount"] == [*(row[3] for row in BOUGHT[:6]), None, *(row[3] for row in BOUGHT[6:])]


def test_figures_on_two_lines_of_a_cell_are_not_one_figure(read):
    table = read(word([HEADER, *map(cells_of, BOUGHT), ["Item Z", "North", "3\n400", "9.50"]]))
    assert table["Units"][-1] is None
    assert "3; 400" in table.notices


def test_a_footnote_mark_is_no_digit(read):
    def write(pdf):
        for number, row in enumerate([HEADER, *BOUGHT]):
            for place, cell in enumerate(cells_of(row)):
                pdf.set_x(10 + 35 * place)
                pdf.write(6, cell)
                pdf.char_vpos = "SUP"
                pdf.write(6, "1" * (number == 3 and place > 1))
                pdf.char_vpos = "LINE"
            pdf.ln()

    assert read(page(write)).rows == BOUGHT


def within(element, *names):
    for name in names:
        element.addprevious(wrapper := parse_xml(f"<w:{name} {nsdecls('w')}/>"))
        wrapper.append(element)
        element = wrapper


EDITS = {
    "a tracked insertion": lambda row, text: within(text.runs[0]._r, "ins"),
    "a formula": lambda row, text: within(text.runs[0]._r, "fldSimple"),
    "a control in a cell": lambda row, text: within(text.runs[0]._r, "sdtContent", "sdt"),
    "a repeating row": lambda row, text: within(row._tr, "sdtContent", "sdt"),
    "a footnote mark": lambda row, text: setattr(text.add_run("1").font, "superscript", True),
    "struck text": lambda row, text: setattr(text.add_run(" 120").font, "strike", True),
    "hidden text": lambda row, text: setattr(text.add_run("5").font, "hidden", True),
}


@pytest.mark.parametrize(("edit", "repeats"), [*zip(EDITS, [True, False] * 4, strict=False)])
def test_a_word_table_is_read_as_it_is_shown_and_across_a_page_break(read, edit, repeats):
    document = docx.Document()
    for rows in [HEADER, *BOUGHT[:6]], [*[HEADER] * repeats, *BOUGHT[6:]]:
        table = document.add_table(0, 4)
        for row in rows:
            for cell, text in zip(table.add_row().cells, cells_of(row), strict=True):
                cell.text = text
        EDITS[edit](table.rows[2], table.rows[2].cells[2].paragraphs[0])
        document.add_page_break()
        document.add_paragraph("Purchases (continued)" * repeats)
    document.save(saved := io.BytesIO())
    assert read(saved.getvalue()).rows == BOUGHT


def test_a_lost_row_shows_against_the_total_and_the_balance(read):
    notices = read(statement(ENTRIES, lost=31)).notices
    assert "but the printed total is" in notices
    assert "does not follow from the amounts" in notices
    assert "Its rows add up" not in notices


@pytest.mark.parametrize(("printed", "notice"), [("£21.00", "add up to the printed total"), ("£22.00", "total is 22")])
def test_a_total_in_the_text_checks_the_table(read, printed, notice):
    assert notice in read(transcript_of([f"Total due: {printed}\n\n{TABLE}"])).notices


def test_a_transcript_goes_on_across_pages_and_says_how_it_was_read(read):
    table = read(transcript_of([f"```markdown\n{TABLE}```", TABLE + "| **Total** | 43 |"]))
    assert table["units"] == [1, 20, 1, 20]
    assert "from a picture with a vision model" in table.notices
    assert '"units" adds up to 42, but the printed total is 43' in table.notices


def test_two_tables_on_a_page_are_read_apart(read):
    def write(pdf):
        for rows in (
            [("Team", "Staff"), ("Sales", "4"), ("Legal", "9")],
            [("City", "Rent", "Desks"), ("York", "900", "5"), ("Hull", "750", "8")],
        ):
            pdf.multi_cell(0, 5, PARAGRAPH * 2, new_x="LMARGIN")
            with pdf.table(rows, borders_layout="NONE", width=120):
                pass

    assert [sheet.data.to_pydict() for sheet in read(page(write)).sheets] == [
        {"City": ["York", "Hull"], "Rent": [900, 750], "Desks": [5, 8]},
        {"Team": ["Sales", "Legal"], "Staff": [4, 9]},
    ]


def word(*parts):
    document = docx.Document()
    for part in parts:
        if isinstance(part, str):
            document.add_paragraph(part)
            continue
        table = document.add_table(len(part), len(part[0]))
        for row, texts in zip(table.rows, part, strict=True):
            for cell, text in zip(row.cells, texts, strict=True):
                cell.text = text or ""
        for number, texts in enumerate(part):
            for place in (place for place, text in enumerate(texts) if text is None):
                table.cell(number - 1, place).merge(table.cell(number, place))
    document.save(saved := io.BytesIO())
    return saved.getvalue()


def test_a_word_table_is_read_with_its_text_and_a_merged_amount_counts_once(read):
    rows = [["shop", "item", "cost"], ["A", "Tea", "5"], [None, "Milk", None], ["B", "Jam", "7"], ["Total", "", "12"]]
    table = read(word("Costs in EUR", rows))
    assert table.rows == [["A", "Tea", 5], ["A", "Milk", None], ["B", "Jam", 7]]
    assert "from a Word document" in table.notices
    assert "add up to the printed total: 12" in table.notices
    assert table.sheets[0].asides[0].text == "Costs in EUR"


def article(pdf):
    with pdf.text_columns(ncols=2, text_align="J", balance=True) as columns:
        columns.write(PARAGRAPH * 30)


def numbered(pdf):
    for number in range(1, 8):
        pdf.cell(10, 6, f"{number}.")
        pdf.cell(0, 6, PARAGRAPH, new_x="LMARGIN", new_y="NEXT")


def stretched(pdf):
    pdf.set_font("Courier", size=10)
    pdf.multi_cell(110, 5, PARAGRAPH * 12, align="J")


def stretched_by_long_words(pdf):
    words = "the internationalisation of each region is counted within 30 days unless management has approved it"
    pdf.set_font("Courier", size=10)
    pdf.multi_cell(170, 5, PARAGRAPH + " ".join(random.Random(1).choices(words.split(), k=400)) + ".", align="J")


PROSE = {
    "lines": f"{PARAGRAPH}\n{PARAGRAPH}\nAlways leave out the test account, C0007.\n",
    "titled": f"Definitions\n\n{PARAGRAPH}\n\n{PARAGRAPH}\n",
    "markdown": f"# Orders\n\n{PARAGRAPH}\n\n{TABLE}\n## Rules\n\n- {PARAGRAPH}\n",
    "word": word("Orders", PARAGRAPH, [[PARAGRAPH]]),
    "pdf": page(lambda pdf: pdf.multi_cell(0, 5, PARAGRAPH * 20, border=1)),
    "columns": page(article),
    "list": page(numbered),
    "justified": page(stretched),
    "justified unevenly": page(stretched_by_long_words),
}


@pytest.mark.parametrize("kind", PROSE)
def test_prose_is_refused_as_prose(read, kind):
    with pytest.raises(Prose):
        read(PROSE[kind])


@pytest.mark.parametrize("cell", [f"Steps\n\n{f'* {PARAGRAPH}{chr(10)}' * 6}", f"{PARAGRAPH}\n{PARAGRAPH}\n{TABLE}"])
def test_a_document_in_a_quoted_cell_does_not_make_its_file_prose(read, cell):
    assert read(f'key,description,points\nT-1,"{cell}",3\nT-2,"{cell}",5\n')["points"] == [3, 5]


@pytest.mark.parametrize("header", ["comment", "What did you think of the food that we served?"])
def test_a_column_of_comments_is_a_table(read, header):
    assert read(f"{header}\nThe soup was cold when it came.\nWe liked all of it very much.\n").table.shape == (2, 1)


def test_markdown_that_is_a_table_under_a_title_stays_a_table(read):
    table = read(f"# Sales, by item\n\nIn boxes.\n\n{TABLE}")
    assert table.rows == [["Tea", 1], ["Cocoa", 20]]
    assert [aside.text for aside in table.sheets[0].asides] == ["Sales, by item", "In boxes."]


@pytest.mark.parametrize(
    ("data", "count"), [(picture("JPEG"), 1), (picture("WEBP"), 1), (scan(2), 2)], ids=["jpeg", "webp", "scan"]
)
def test_pictures_and_scans_become_pages_for_a_vision_model(read, data, count):
    with pytest.raises(Pictures) as raised:
        read(data)
    assert [png[:4] for png in raised.value.render()] == [b"\x89PNG"] * count


def test_a_locked_pdf_is_refused_with_the_cause(read):
    with pytest.raises(Unreadable, match="password-protected"):
        read(page(lambda pdf: pdf.set_encryption("owner", "user")))


@pytest.mark.parametrize("border", [0, 1])
@pytest.mark.parametrize(
    ("title", "is_told"),
    [
        *((f"Budget 2023 in EUR {rest}", False) for rest in ("- page 2 of 2", "(continued)", "2 April 2024", "2/2")),
        ("", False),
        ("J Smith", False),
        *((title, True) for title in ("Budget 2024 in EUR", "Actual 2023 in EUR", "Budget 2023 in USD")),
    ],
)
def test_a_header_that_comes_again_under_another_title_is_a_doubt(read, border, title, is_told):
    def write(pdf):
        for heading, rows in ("Budget 2023 in EUR, 31 March 2024 - page 1 of 2", BOUGHT[:6]), (title, BOUGHT[6:]):
            pdf.cell(100, 12, heading, new_x="LMARGIN", new_y="NEXT")
            for row in HEADER, *rows:
                for cell in row:
                    pdf.cell(35, 6, str(cell), border=border)
                pdf.ln()
            pdf.add_page()

    table = read(page(write))
    assert table.rows == BOUGHT
    assert ("The title changes on page 2" in table.notices) == is_told


def test_a_ruled_statements_line_of_reference_belongs_to_the_entry_above(read):
    def write(pdf):
        for row in (
            ["Date", "Details", "Out"],
            ["1 Mar 2024", "Card", "97.53"],
            ["", "Ref 4488 London", ""],
            ["", "Rent", "63.67"],
            ["2 Mar 2024", "Card", "12.10"],
        ):
            for cell in row:
                pdf.cell(35, 6, cell, border=1)
            pdf.ln()

    assert read(page(write)).rows == [
        ["2024-03-01", "Card Ref 4488 London", 97.53],
        ["2024-03-01", "Rent", 63.67],
        ["2024-03-02", "Card", 12.1],
    ]


def test_an_invoices_one_item_is_its_main_table_under_names_that_are_not_over_its_figures(read):
    def write(pdf):
        for number in range(6):
            pdf.cell(60, 6, f"Seller's line {'ABCDEF'[number]}", border=1)
            pdf.cell(60, 6, f"Buyer's line {'ABCDEF'[number]}", border=1, new_x="LMARGIN", new_y="NEXT")
        pdf.ln(20)
        for row, align in (HEADER, "L"), (BOUGHT[1], "R"):
            for place, cell in enumerate(cells_of(row)):
                pdf.cell(40, 6, cell, align=align if place else "L")
            pdf.ln(8)

    table = read(page(write))
    assert (table.names, table.rows) == (HEADER, BOUGHT[1:2])


def test_a_header_above_the_lines_of_its_table_is_a_doubt(read):
    def write(pdf):
        for row in HEADER, *BOUGHT:
            for cell in cells_of(row):
                pdf.cell(40, 6, cell, border=row != HEADER)
            pdf.ln(6)

    assert doubts(read(page(write))) == {NoticeKind.HEADER_APART}


def test_a_balance_follows_from_amounts_whose_sign_is_in_another_column(read):
    rows = [["Out", 10.5, 89.5], ["Out", 7.25, 82.25], ["Out", 2.0, 80.25], ["In", 30.0, 110.25], ["Out", 9.0, 101.25]]
    assert 'Each figure in "Balance" follows' in read(printed([["Way", "Amount", "Balance"], *rows])).notices


def ruled(pdf, rows, widths=(35, 35, 35, 35)):
    for row in rows:
        for cell, width in zip(cells_of(row), widths, strict=True):
            pdf.cell(width, 6, cell, border=1)
        pdf.ln()


def test_a_line_that_only_the_title_has_does_not_part_the_pages(read):
    def write(pdf):
        ruled(pdf, [["", "Purchases"]], (10, 130))
        ruled(pdf, [HEADER, *BOUGHT[:4]])
        pdf.add_page()
        ruled(pdf, BOUGHT[4:])

    table = read(page(write))
    assert (table.names, table.rows) == (HEADER, BOUGHT)


def test_the_larger_part_of_a_table_that_could_not_be_joined_has_a_doubt(read):
    def write(pdf):
        ruled(pdf, [[*HEADER, "Note"], *([*row, ""] for row in BOUGHT[:2])], (30,) * 5)
        pdf.add_page()
        ruled(pdf, BOUGHT[2:] * 3)

    for sheet in read(page(write)).sheets:
        assert NoticeKind.STRAY_ROWS in {notice.kind for notice in sheet.notices}


def test_shading_within_a_shaded_cell_makes_no_cells(read):
    def write(pdf):
        pdf.set_fill_color(230)
        for down, row in enumerate([HEADER, *BOUGHT[:5]]):
            for across, cell in enumerate(cells_of(row)):
                left, top = 10 + 35 * across, 10 + 12 * down
                pdf.rect(left, top, 35, 12, "F")
                pdf.rect(left + 3, top, 29, 6, "F")
                pdf.text(left + 4, top + 4, cell)

    table = read(page(write))
    assert (table.names, table.rows) == (HEADER, BOUGHT[:5])


def test_text_that_overflows_its_cell_stays_out_of_the_next(read):
    rows = [["A long name that runs on under two", "North", 4, 2.5], *BOUGHT[:3]]
    assert read(page(lambda pdf: ruled(pdf, [HEADER, *rows]))).rows == rows


def placed(pdf, rows, step=9, drop=0):
    """With no lines. The last cell of each row stands lower by `drop`."""
    for down, row in enumerate(rows):
        for across, cell in enumerate(cells_of(row)):
            pdf.text(10 + 35 * across, 20 + step * down + drop * (across == 3), cell)


def test_a_name_that_wraps_close_under_its_row_is_part_of_it(read):
    def write(pdf):
        placed(pdf, [HEADER, *BOUGHT[:5]])
        pdf.text(10, 20 + 9 * 2 + 3.6, "XL")

    assert [row[0] for row in read(page(write)).rows] == [row[0] + " XL" * (n == 1) for n, row in enumerate(BOUGHT[:5])]


def test_a_cell_that_stands_a_little_lower_is_on_its_rows_line(read):
    assert read(page(lambda pdf: placed(pdf, BOUGHT[:5], drop=1.2))).rows == BOUGHT[:5]


def test_coloured_cells_in_some_columns_are_no_table_of_their_own(read):
    def write(pdf):
        for down, across in itertools.product(range(1, 6), (2, 3)):
            pdf.rect(9 + 35 * across, 14 + 9 * down, 35, 9)
        placed(pdf, [HEADER, *BOUGHT[:5]])

    table = read(page(write))
    assert (table.names, table.rows) == (HEADER, BOUGHT[:5])


BORDERS = ["ALL", "NONE", "INTERNAL", "MINIMAL", "HORIZONTAL_LINES", "NO_HORIZONTAL_LINES", "SINGLE_TOP_LINE"]
GOODS = ["paper", "toner", "desk", "chair", "cable", "lamp", "service", "repair", "annual", "licence"]


def words_of(*texts):
    return Counter(word for text in texts for word in re.findall(r"[^\s|]+", text))


def aside_of(table):
    return table.sheets[0].set_aside["text"].to_pylist()


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("pages", [1, 2])
@pytest.mark.parametrize("bands", ["NONE", "ROWS", "EVEN_ROWS", "COLUMNS"])
@pytest.mark.parametrize("borders", BORDERS)
def test_any_lines_and_bands_give_every_row_and_lose_no_word(read, borders, bands, pages, seed):
    chance = random.Random(f"{borders} {bands} {pages} {seed}")
    repeats, padding = chance.choice([0, 1]), chance.choice([1, 2])
    per_page = int(110 / (4.5 + 2 * padding)) - 1
    count = chance.randint(3, per_page - 1) if pages == 1 else per_page + chance.randint(1, per_page - 3)
    names = ["Date", "Description", "Qty", "Amount"]
    rows = [
        [
            f"2025-03-{day + 1:02}",
            " ".join(chance.choices(GOODS, k=2)).capitalize(),
            chance.randint(1, 40),
            chance.randint(500, 400000) / 100,
        ]
        for day in range(count)
    ]
    pdf = FPDF(format=(210, 148))
    pdf.add_page()
    pdf.set_font("Helvetica", size=9)
    pdf.cell(0, 8, title := "Purchases of Acme Ltd", new_x="LMARGIN", new_y="NEXT")
    with pdf.table(
        [names, *map(cells_of, rows)],
        col_widths=(25, 70, 20, 30),
        text_align=("LEFT", "LEFT", "RIGHT", "RIGHT"),
        borders_layout=borders,
        cell_fill_color=230,
        cell_fill_mode=bands,
        padding=padding,
        line_height=4.5,
        repeat_headings=repeats,
    ):
        pass
    pdf.text(10, 142, note := "Prices include delivery.")
    assert pdf.page == pages
    table = read(bytes(pdf.output()))
    assert (len(table.sheets), table.names, table.rows, doubts(table)) == (1, names, rows, set())
    assert words_of(*aside_of(table)) == words_of(title, note)


def test_words_beside_a_tables_cells_and_words_that_are_not_upright_are_set_aside(read):
    def write(pdf):
        ruled(pdf, [HEADER, *BOUGHT[:4]])
        pdf.cell(70, 6, "Pay within 30 days")
        ruled(pdf, [["Total", sum(row[3] for row in BOUGHT[:4])]], (35, 35))
        with pdf.rotation(90, 190, 100):
            pdf.text(190, 100, "Form 77")
        pdf.set_font_size(60)
        with pdf.rotation(30, 60, 60):
            pdf.text(50, 60, "DRAFT")

    table = read(page(write))
    assert table.rows == BOUGHT[:4]
    assert {"Pay within 30 days", "Form 77", "DRAFT"} <= {*aside_of(table)}


def test_cells_that_wrap_around_their_rows_line_stay_in_it(read):
    def write(pdf):
        for down, (name, units) in enumerate([("Item", "Units"), ("Tea", "3"), ("Milk", "5"), ("Jam", "8")]):
            level = 20 + 13 * down
            pdf.text(10, level, name)
            pdf.text(45, level, units)
            for left, lift, word in [(80, 2.3, "Made"), (80, -2.3, "here"), (115, 2.3, "Sold"), (115, -2.3, "there")]:
                pdf.text(left, level - lift, word if down else word.upper())

    table = read(page(write))
    assert table.names == ["Item", "Units", "MADE HERE", "SOLD THERE"]
    assert table.rows[0] == ["Tea", 3, "Made here", "Sold there"]
    assert table["Units"] == [3, 5, 8]


def three_columns(rows, border):
    def write(pdf):
        for row in rows:
            for cell, side in zip(row, "LLR", strict=True):
                pdf.cell(35, 6, cell, border=border, align=side)
            pdf.ln()

    return page(write)


SPENT = [[f"2026-03-1{n}", row[0], f"{row[3]:.2f}"] for n, row in enumerate(BOUGHT[:6])]


@pytest.mark.parametrize("border", [0, 1])
def test_a_closing_row_gets_no_date_where_every_entry_has_its_own(read, border):
    table = read(three_columns([["Date", "Item", "Amount"], *SPENT, ["", "Each of four", "73.21"]], border))
    assert table["Date"][-1] is None
    assert doubts(table) == {NoticeKind.UNDER_TOTAL}


def test_a_bare_subtotal_is_not_joined_to_the_amount_above_it(read):
    subtotal = ["", "", f"{sum(row[3] for row in BOUGHT[:3]):.2f}"]
    table = read(three_columns([["Date", "Item", "Amount"], *SPENT[:3], subtotal, *SPENT[3:]], 0))
    assert table["Amount"] == [row[3] for row in BOUGHT[:6]]


def test_a_ruled_list_keeps_a_name_with_nothing_beside_it(read):
    rows = [["Guest", "Reply", "Seats"], ["Ann", "yes", "2"], ["Bo", "", ""], ["Cy", "yes", "5"], ["Di", "no", "0"]]
    assert read(three_columns(rows, 1))["Guest"] == ["Ann", "Bo", "Cy", "Di"]


@pytest.mark.parametrize("font", ["Times", "Courier"])
def test_justified_prose_in_a_narrow_column_is_no_table(read, font):
    words = f"{PARAGRAPH} internationalisation responsibilities 30 2026".lower().split()

    def write(pdf):
        pdf.set_font(font, size=10)
        pdf.multi_cell(55, 5, " ".join(random.Random(1).choices(words, k=300)), align="J")

    with pytest.raises(Prose):
        read(page(write))
