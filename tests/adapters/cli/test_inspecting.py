import json

from tests.rig import threadsheet


async def test_inspect_gives_types_and_json_values(tmp_path):
    (tmp_path / "Q3 Sales.csv").write_text("day,amount\n2024-01-31,1.5\n2024-02-01,\n2024-02-02,3\n")
    status, out, _ = await threadsheet("inspect", "Q3 Sales.csv", "--rows", "2", "--json", cwd=tmp_path)
    [table] = json.loads(out)["tables"]
    assert status == 0
    assert table["name"] == "q3_sales"
    assert table["rows"] == 3
    assert table["sheet"] is None
    assert [(column["type"], column["missing"]) for column in table["columns"]] == [("date", 0), ("number", 1)]
    assert table["head"] == [["2024-01-31", 1.5], ["2024-02-01", None]]


async def test_accents_survive_the_c_locale(tmp_path):
    (tmp_path / "café.csv").write_text("région,coût\nIsère,5\nNord,7\n")
    ascii_only = {"cwd": tmp_path, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    [table] = json.loads((await threadsheet("inspect", "café.csv", "--json", **ascii_only))[1])["tables"]
    assert table["name"] == "café"
    assert table["head"][0] == ["Isère", 5]
    assert "Is?re" in (await threadsheet("inspect", "café.csv", **ascii_only))[1]
    answer = json.loads((await threadsheet("ask", "café.csv", "-q", "total coût", "--json", **ascii_only))[1])
    assert "**12**" in answer["answer"]
    assert answer["sources"][0].startswith("café.csv")
