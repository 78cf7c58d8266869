import pytest

from adapters.discord.markdown import to_discord
from bot.text import markdown

INVISIBLE = "\N{ZERO WIDTH SPACE}"


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("**65** in _all_, ~~not~~ __70__", "**65** in *all*, ~~not~~ **70**"),
        ("# Title\ntext", "### Title\n\ntext"),
        ("42.", "42."),
        ("-5.2", "-5.2"),
        ("3. c\n4. d\n   - e", "3. c\n4. d\n   - e"),
        ("> one\n> two", "> one\n> two"),
        ("[1]: note", "\\[1]: note"),
        ("unit_price < 5 & `a_b`", "unit_price \\< 5 & `a_b`"),
        ("||hidden|| <t:1:R> <:x:1>", "\\|\\|hidden\\|\\| \\<t:1:R> \\<:x:1>"),
        ("-# small", "\\-# small"),
        ("See https://example.com/a_b_.csv.", "See <https://example.com/a_b_.csv>."),
        ("[your bank](https://example.com/x)", "your bank (<https://example.com/x>)"),
        ("![chart](https://example.com/c.png)", "chart (<https://example.com/c.png>)"),
        ("@everyone `<@1>`", f"@{INVISIBLE}everyone `<{INVISIBLE}@1>`"),
        ("- run\n  ```python\n  x = 1\n  ```", "- run\n\n```python\nx = 1\n```"),
        ("```\nnever closed", "```\nnever closed\n```"),
        (markdown.fenced("a ``` b"), f"```\na `{INVISIBLE}`{INVISIBLE}` b\n```"),
        (markdown.escape("__a*b__ [c] >"), "\\_\\_a\\*b\\_\\_ \\[c] >"),
    ],
)
def test_markdown_is_rewritten_in_discords_dialect(given, shown):
    assert to_discord(given) == shown


def test_markdown_that_nests_without_end_is_shown_as_text():
    assert to_discord("> " * 30 + "deep") == "\\" + "> " * 30 + "deep"
    assert to_discord("*" * 3000 + "a" + "*" * 3000) == "\\*" * 3000 + "a" + "\\*" * 3000


def test_a_table_is_aligned_with_numbers_to_the_right_and_no_escapes():
    table = markdown.table(["city", "sales"], [["東京", "1,200.5"], ["a|b*", "-3"]])
    assert to_discord(table).split("\n") == [
        "```",
        "city    sales",
        "----  -------",
        "東京  1,200.5",
        "a|b*       -3",
        "```",
    ]


def test_a_table_that_would_wrap_becomes_a_list():
    review = "word " * 15 + "end"
    assert to_discord(markdown.table(["id", "review"], [["1", review], ["2", ""]])).split("\n") == [
        f"- **id** 1 · **review** {review}",
        "- **id** 2 · **review** –",
    ]


def test_a_long_table_repeats_its_header_and_keeps_every_row():
    rows = [[f"row {number:03} " + "x" * 30] for number in range(100)]
    blocks = [block.split("\n") for block in to_discord(markdown.table(["name"], rows)).split("\n\n")]
    assert [block[1] for block in blocks] == ["name"] * 3
    assert [[line] for block in blocks for line in block[3:-1]] == rows
