import gzip
import io
import zipfile
from contextvars import ContextVar
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bot.notices.kinds import NoticeKind
from bot.tables import sheet
from bot.tables.sheet import Unreadable
from tests.rig import notices_of

CSV = b"item,units\nTea,1\nCocoa,20\n"
ROWS = [["Tea", 1], ["Cocoa", 20]]


def zipped(**files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            # A ZipInfo has a fixed date. These bytes go into test ids, on which all workers must agree.
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def parquet(**columns):
    pq.write_table(pa.table(columns), packed := io.BytesIO())
    return packed.getvalue()


def opening(value):
    """Names a case by the first bytes of its file, or by its message."""
    return ascii(value[:24])


@pytest.mark.parametrize(
    "data",
    [
        b"sep=^\r\nitem^units\r\nTea^1\r\nCocoa^20\r\n",
        b"item,units\rTea,1\rCocoa,20",
        b'item, "units"\n"Tea", "1"\n"Cocoa", "20"\n',
        b"'item';'units'\n'Tea';'1'\n'Cocoa';'20'\n",
        b"```csv\nitem,units\nTea,1\nCocoa,20\n```\n",
        b"item units\nTea 1\nCocoa 20\n",
        b"item    units\nTea         1\nCocoa      20\n",
        b"| item | units |\n|---|--:|\n| Tea | 1 |\n| Cocoa | 20 |\n",
        b'[{"item": "Tea", "units": 1}, {"item": "Cocoa", "units": 20}]',
        b'{"item": "Tea", "units": 1}\n{"item": "Cocoa", "units": 20}\n',
        b'{"ok": true, "result": {"rows": [{"item": "Tea", "units": 1}, {"item": "Cocoa", "units": 20}]}}',
        b'{"item": {"0": "Tea", "1": "Cocoa"}, "units": {"0": 1, "1": 20}}',
        b'{"columns": ["item", "units"], "data": [["Tea", 1], ["Cocoa", 20]]}',
        b"<html><table><tr><th>item<th>units<tr><td>Tea<td>1<tr><td><b>Cocoa</b><td>20</table></html>",
        CSV.decode().encode("utf-16"),
        ("\ufeff" + CSV.decode()).encode("utf-16-be"),
        CSV.decode().encode("utf-32"),
        CSV.decode().encode("utf-8-sig"),
        gzip.compress(CSV, mtime=0),
        zipped(**{"a.csv": CSV, "__MACOSX/._a.csv": b"\0\5", "README.md": b"hello"}),
        parquet(item=pa.array(["Tea", "Cocoa"]).dictionary_encode(), units=[Decimal(1), Decimal(20)]),
    ],
    ids=opening,
)
def test_every_format_is_known_by_its_bytes(read, data):
    table = read(data)
    assert table.names == ["item", "units"]
    assert table.rows == ROWS


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", ["Café"]),
        ("cp1252", ["Müller", "£5 note", "São Paulo", "it’s"]),
        ("cp1252", ["£5"]),
        ("cp1252", ["12 €"]),
        ("cp1252", ["España", "Cádiz", "Malmö"]),
        ("cp1255", ["ירושלים", "תל אביב", "חיפה"]),
        ("cp1256", ["القاهرة", "دبي", "الرياض"]),
        ("cp1251", ["Москва", "Санкт-Петербург", "Новосибирск"]),
        ("cp1251", ["Москва"]),
        ("cp1253", ["Αθήνα", "Θεσσαλονίκη", "Πάτρα"]),
        ("cp932", ["東京", "大阪", "名古屋"]),
        ("cp932", ["コーヒー"]),
        ("cp1252", ["Þórður", "Guðrún"]),
        ("euc_jp", ["東京", "コーヒー", "お茶"]),
        ("gbk", ["北京", "上海", "广州"]),
        ("big5", ["台北", "高雄", "台中市"]),
        ("cp949", ["서울", "부산", "대구"]),
    ],
)
def test_a_legacy_encoding_is_found_although_its_first_sign_is_in_the_last_rows(read, encoding, words):
    text = "name,n\n" + "plain,1\n" * 70_000 + "".join(f"{word},2\n" for word in words)
    assert read(text.encode(encoding))["name"][-len(words) :] == words


def test_semicolons_in_prose_are_not_the_separator(read):
    assert read("code,label\n" + "H1,Total; Estimate; Homes\n" * 60).rows[0] == ["H1", "Total; Estimate; Homes"]


def test_single_quotes_may_be_padded(read):
    assert read("'name' ,  'land'\n'Al',  'Peru'\n'Jo',  'Chad'\n").rows == [["Al", "Peru"], ["Jo", "Chad"]]


def test_the_encoding_and_separator_can_be_stated(read):
    assert read("a:b\nþ:x\n".encode("cp850"), encoding="cp850", separator=":").rows == [["þ", "x"]]


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ("price\n1,5\n2,25\n", [1.5, 2.25]),
        ('price\n"1,234.5"\n', [1234.5]),
        ("who\nSmith, John\nDoe, Jane\n", ["Smith, John", "Doe, Jane"]),
        ("full name\nAnn Lee\nBo Wu\n", ["Ann Lee", "Bo Wu"]),
    ],
)
def test_a_single_column_is_not_split(read, text, cells):
    assert read(text).rows == [[cell] for cell in cells]


def test_a_quote_that_is_never_closed_swallows_no_rows(read):
    table = read("item,units\n" + "Tea,1\n" * 200 + '"Big tea,2\n' + "Tea,1\n" * 5)
    assert sum(table["units"]) == 207
    assert "quote in row 202 is never closed" in table.notices


def test_a_row_with_extra_cells_is_flagged(read):
    assert "more cells than usual in row 3" in read("a,b,n\nx,u,1\ny,z,q,2\nw,v,3\nk,l,4\n").notices


def test_nested_json_becomes_dotted_columns(read):
    table = read('[{"id": "007", "at": {"city": "Oslo"}, "tags": ["a"], "x": 1.234}, {"id": "8", "at": null}]')
    assert table.names == ["id", "at.city", "tags", "x"]
    assert table.rows == [["007", "Oslo", '["a"]', 1.234], ["8", None, None, None]]
    assert table.notices == ""


def test_parquet_is_taken_as_it_is(read):
    assert read(parquet(a=["1", "2", "Total"], n=[1, 2, 3])).rows == [["1", 1], ["2", 2], ["Total", 3]]


def test_a_zip_gives_a_table_for_each_file_and_names_what_it_skipped(read):
    table = read(zipped(**{"jan.csv": CSV, "x/feb.csv": CSV, "scan.bin": b"%PDF-1", "logo.png": b""}))
    assert [(part.name, part.data.num_rows) for part in table.sheets] == [("all", 4), ("jan", 2), ("feb", 2)]
    assert "I skipped scan.bin: it is damaged" in table.notices
    assert "I read no table from logo.png" in table.notices


def test_stacked_files_come_just_before_their_first_part_with_its_warnings(read):
    sheets = read(zipped(**{"main.csv": b"a,b\nx,1\n", "2023/s.csv": CSV, "2024/s.csv": CSV + b"Total,21\n"})).sheets
    assert [sheet.name for sheet in sheets] == ["main", "all", "2023/s", "2024/s"]
    assert sheets[1].parts == ("2023/s", "2024/s")
    assert notices_of(sheets[1])[1].startswith('In "2024/s": I set aside row 4 as a total')


def test_two_stray_quotes_that_swallow_rows_are_ignored(read):
    rows = ["7,Cable,10"] * 1000
    rows[500], rows[700] = '7,"Big TV,10', '7,Monitor 27",10'
    assert read("id,item,price\n" + "\n".join(rows))["price"] == [10] * 1000
    rows[600] = "7,Cable,ask"
    notices = read("id,item,price\n" + "\n".join(rows)).notices
    assert "In row 502, text in quotes runs over 200 more lines shaped like rows" in notices


def test_an_address_on_several_lines_is_no_stray_quote(read):
    assert read('id,address,n\n1,"Flat 2\n5 High St, Leeds, UK\nLS1",3\n2,Hull,4\n').notices == ""


def test_a_page_with_a_search_form_and_a_table_is_read(read):
    page = b"<html><form><input name=q></form><table><tr><th>item<th>units<tr><td>Tea<td>1<tr><td>Cocoa<td>20</table>"
    assert read(page).rows == ROWS
    assert read(page.replace(b"name=q", b"type=password")).rows == ROWS


@pytest.mark.parametrize(
    ("values", "kind", "cells"),
    [
        (
            [Decimal("123456789012345678"), Decimal("123456789012345679")],
            pa.decimal128(18),
            [123456789012345678, 123456789012345679],
        ),
        (
            [Decimal("12345678901234567890"), Decimal("12345678901234567891")],
            pa.decimal128(38),
            ["12345678901234567890", "12345678901234567891"],
        ),
        ([2**60 + 1, None], pa.int64(), [str(2**60 + 1), None]),
        ([2**64 - 1, None], pa.uint64(), [str(2**64 - 1), None]),
        ([Decimal("12345678901234567.89")], pa.decimal128(20, 2), ["12345678901234567.89"]),
        ([Decimal("0.1"), Decimal("19.99"), None], pa.decimal128(38, 18), [0.1, 19.99, None]),
        ([None], pa.decimal128(9, 2), [None]),
    ],
)
def test_parquet_numbers_reach_pandas_with_every_digit(read, values, kind, cells):
    table = read(parquet(n=pa.array(values, kind)))
    assert table["n"] == cells
    assert table.table.to_pandas()["n"].dropna().tolist() == [cell for cell in cells if cell]
    assert ("would lose some of its digits" in table.notices) == isinstance(cells[0], str)


def test_a_long_fraction_in_parquet_is_rounded_with_a_notice(read):
    table = read(parquet(n=pa.array([Decimal("0.333333333333333333")], pa.decimal128(38, 18))))
    assert table["n"] == [1 / 3]
    assert "rounded" in table.notices


@pytest.mark.parametrize("form", ["n,a\n{},1\n5.5,2\n", '[{{"n": {}, "a": 1}}, {{"n": 5.5, "a": 2}}]'])
def test_an_amount_too_long_for_a_float_stays_text_in_any_format(read, form):
    table = read(form.format("12345678901234567.89"))
    assert table["n"] == ["12345678901234567.89", "5.5"]
    assert "would lose some of its digits" in table.notices
    assert read(form.format("18745075687000.004"))["n"] == [18745075687000.004, 5.5]


def test_stacking_rounds_no_long_number(read):
    assert read(zipped(a1=parquet(n=[2**60 + 1]), a2=parquet(n=[0.5])))["n"] == [str(2**60 + 1), "0.5"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \r\n", "empty"),
        (b",,\n,,\n", "no table"),
        (b"<!DOCTYPE html><form><table><tr><td>User<td><input><tr><td>Password<td><input></table>", "sign-in page"),
        (b"\x89PNG\r\n", "a picture"),
        (bytes(range(256)) * 4, "not a kind of file"),
        (gzip.compress(CSV, mtime=0)[:-9], "damaged"),
        (zipped(a=CSV)[:40], "damaged"),
        (zipped(**{"xl/workbook.xml": b"<"}), "damaged"),
        (parquet(a=[1])[:-9], "damaged"),
        (b'[{"a": 1},\n{"a": ', "damaged at line 2"),
        (zipped(**{"word/document.xml": b""}), "damaged"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password-protected"),
        (b",".join(b"c%d" % n for n in range(200_000)) + b"\n" + b"1," * 200_000, "5,000 columns"),
    ],
    ids=opening,
)
def test_what_cannot_be_read_is_refused_with_the_cause(read, data, cause):
    with pytest.raises(Unreadable, match=cause):
        read(data)


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped(a=data)])
def test_an_archive_is_refused_past_the_limit(read, monkeypatch, pack):
    monkeypatch.setattr(sheet, "MAX_UNPACKED_MB", ContextVar("limit", default=0.001))
    with pytest.raises(Unreadable, match="unpacks to more than"):
        read(pack(CSV * 100))


@pytest.mark.parametrize("word", ["µg/m³", "£m", "“tea”", "Österreich Besançon"])
def test_a_word_or_two_of_cp1252_is_enough(read, word):
    assert read(f"text,n\n{word},1\n".encode("cp1252"))["text"] == [word]


@pytest.mark.parametrize(("encoding", "word", "as_read"), [("cp1250", "Łódź", "£ódŸ"), ("mac_roman", "Söhne", "Sšhne")])
def test_a_wrong_guess_shows_in_its_notice_and_can_be_overruled(read, encoding, word, as_read):
    data = f"text,n\n{word},1\n".encode(encoding)
    assert "I read the text as cp1252. If its accents look wrong, say" in read(data).notices
    assert read(data)["text"] == [as_read]
    assert read(data, encoding=encoding)["text"] == [word]


def test_a_stray_byte_late_in_utf8_is_shown(read):
    table = read("text,n\ncafé,1\n".encode() + b"plain,1\n" * 140_000 + b"th\xe9,2\n")
    assert table["text"][0] == "café"
    assert "Some of the text is not valid utf-8" in table.notices


def test_a_stray_byte_in_a_short_utf8_file_spoils_no_other_accent(read):
    table = read(("text,n\n" + "café,1\nMüller,5\n" * 6).encode() + b"it\x92s,2\n" + "São,3\n".encode())
    assert table["text"][-3:] == ["Müller", "it�s", "São"]
    assert "Some of the text is not valid utf-8" in table.notices


def test_only_a_page_may_declare_its_encoding(read):
    assert read("text,n\n<meta charset=koi8-r>,1\nCafé crème,5\n".encode("cp1252"))["text"][1] == "Café crème"
    rows = "<tr><td>town<td>n<tr><td>Łódź<td>1<tr><td>Kraków<td>5"
    assert read(f"<meta charset=windows-1250><table>{rows}</table>".encode("cp1250"))["town"] == ["Łódź", "Kraków"]


@pytest.mark.parametrize(
    ("text", "amount", "is_unsure"),
    [
        ('who,pay\nAl,"$120,000"\n', 120_000, False),
        ('who,pay\nAl,"120,000 CHF"\n', 120_000, False),
        ("who;pay\nAl;£120,000\n", 120_000, False),
        ("who;pay\nAl;120.000 €\n", 120_000, False),
        ("who,pay\nAl,$3.459\n", 3.459, True),
        ("who;pay\nAl;1,859 €\n", 1.859, True),
        ('who,pay\nAl,"KWD 120,500"\n', 120_500, True),
        ('who,pay\nAl,"120,000"\n', 120_000, True),
    ],
)
def test_a_currency_proves_a_mark_of_thousands(read, text, amount, is_unsure):
    table = read(text + text.partition("\n")[2].replace("Al", "Bo"))
    assert table["pay"] == [amount, amount]
    assert ("a number like" in table.notices) == is_unsure


def test_a_hash_may_be_the_separator(read):
    assert read("town#street#n\nAbla#Mayor, 6#1\nAdra#Mar, 3#2\n").rows == [
        ["Abla", "Mayor, 6", 1],
        ["Adra", "Mar, 3", 2],
    ]
    assert read("Order #1\nOrder #2\nOrder #3\n").table.num_columns == 1


def test_two_decimals_are_not_one_number(read):
    assert read("Run\n2.25,137.5\n3.75,778.5\n").rows == [[2.25, 137.5], [3.75, 778.5]]


def test_rows_that_were_saved_as_one_quoted_cell_are_split(read):
    assert read('"id,name,n"\n"1,""Tea, green"",3"\n"2,Milk,4"\n').rows == [[1, "Tea, green", 3], [2, "Milk", 4]]
    assert read('"tags"\n"a,b,c"\n"d,e,f"\n').rows == [["a,b,c"], ["d,e,f"]]


@pytest.mark.parametrize(
    ("row", "wanted"),
    [
        ("Bob,1,250,", ["Bob", 1250, None]),
        ("Bob,1,250,000.50,", ["Bob", 1250000.5, None]),
        ("Bob, Jr,125,", ["Bob, Jr", 125, None]),
        ("Bob,125,,", ["Bob", 125, None]),
    ],
)
def test_an_unquoted_comma_before_an_empty_last_cell_is_part_of_its_cell(read, row, wanted):
    assert read(f"Name,Amount,Note\nAnn,450,ok\n{row}\nCy,300,\nDi,220,late\nEd,95,\n").rows[1] == wanted


def test_a_last_separator_is_a_stray_one_where_the_row_fits_and_a_doubt_where_both_readings_do(read):
    text = "Item,Qty,Price\nTea,2,3.50\nUrn,1,250.00,\nMilk,7,1.10\nCups,4,{}\nJam,3,2.20\n"
    assert read(text.format("6.00")).rows[1] == ["Urn", 1, 250]
    assert read(text.format("6.00")).notices == ""
    assert "more cells than usual in row 3" in read(text.format("")).notices


@pytest.mark.parametrize(
    "added", ["Oil;4;8.5\nJam;9;2.25", "Oil;4;8,5\nJam;9;2,25", "a\tn\tm\nOil\t4\t8.5\nJam\t9\t2.25"]
)
def test_rows_that_were_added_with_another_separator_are_records(read, added):
    table = read(f"a,n,m\nTea,1,2.5\nCocoa,20,3.5\nMilk,7,1.1\nRice,3,1.9\n{added}\n")
    assert table["m"] == [2.5, 3.5, 1.1, 1.9, 8.5, 2.25]


def test_a_statement_full_of_pound_signs_is_not_japanese(read):
    rows = "".join(f'"Shop","£{n}.50","£{n}.25"\n' for n in range(200))
    assert read(f'"Payee","Out","Balance"\n{rows}'.encode("cp1252"))["Out"][:2] == [0.5, 1.5]


def test_the_long_rows_of_one_table_are_no_doubt_about_another(read):
    text = "day,users\n" + "".join(f"d{n},{n % 3}\n" for n in range(20)) + "\nweek,new,old\nw1,4,9\nw2,7,2\n"
    assert NoticeKind.LONG_ROWS not in {notice.kind for notice in read(text).sheets[0].notices}
