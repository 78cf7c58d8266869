import gzip
import io
import zipfile
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bot.tables import sheet
from bot.tables.sheet import Unreadable

CSV = b"item,units\nTea,1\nCocoa,20\n"
ROWS = [["Tea", 1], ["Cocoa", 20]]


def zipped(**files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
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
    assert "more cells than usual in row 3" in read("a,b\nx,1\ny,z,2\nw,3\n").notices


def test_nested_json_becomes_dotted_columns(read):
    table = read('[{"id": "007", "at": {"city": "Oslo"}, "tags": ["a"], "x": 1.234}, {"id": "8", "at": null}]')
    assert table.names == ["id", "at.city", "tags", "x"]
    assert table.rows == [["007", "Oslo", '["a"]', 1.234], ["8", None, None, None]]
    assert table.notices == ""


def test_parquet_is_taken_as_it_is(read):
    assert read(parquet(a=["1", "2", "Total"], n=[1, 2, 3])).rows == [["1", 1], ["2", 2], ["Total", 3]]


def test_a_zip_gives_a_table_for_each_file_and_names_what_it_skipped(read):
    table = read(zipped(**{"jan.csv": CSV, "x/feb.csv": CSV, "scan.bin": b"%PDF-1"}))
    assert [(part.name, part.data.num_rows) for part in table.sheets] == [("jan", 2), ("feb", 2), ("all", 4)]
    assert "I skipped scan.bin: it is a PDF" in table.notices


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
        (zipped(**{"word/document.xml": b""}), "a Word document"),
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
    monkeypatch.setattr(sheet, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(Unreadable, match="unpacks to more than"):
        read(pack(CSV * 100))


@pytest.mark.parametrize("word", ["µg/m³", "£m", "“tea”", "Österreich Besançon"])
def test_a_word_or_two_of_cp1252_is_enough(read, word):
    assert read(f"text,n\n{word},1\n".encode("cp1252"))["text"] == [word]


@pytest.mark.parametrize(("encoding", "word", "as_read"), [("cp1250", "Łódź", "£ódŸ"), ("mac_roman", "Söhne", "Sšhne")])
def test_a_wrong_guess_shows_in_its_notice_and_can_be_overruled(read, encoding, word, as_read):
    data = f"text,n\n{word},1\n".encode(encoding)
    assert f'I read the text as cp1252, which gives "{as_read}". If that looks wrong, say' in read(data).notices
    assert read(data, encoding=encoding)["text"] == [word]


def test_a_stray_byte_late_in_utf8_is_shown(read):
    table = read("text,n\ncafé,1\n".encode() + b"plain,1\n" * 140_000 + b"th\xe9,2\n")
    assert table["text"][0] == "café"
    assert 'I read the text as utf-8, which gives "th\ufffd"' in table.notices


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
