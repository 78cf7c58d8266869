import re

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from adapters.slack.events import place_of
from adapters.slack.formatting import pieces_of
from adapters.slack.layout import answer_messages, markdown_messages, trace_message
from adapters.trace import code_and_output, finished_trace, running_trace
from bot.messages import Answer, Author, Offer, Question, Step
from bot.text import markdown
from tests.fakes.slack_rules import nodes, pings, refusal, unfurls
from tests.rig import saying

QUESTION = Question(id="1.1", place=place_of("T1", "C1", "1.1"), author=Author(id="U1"), text="?", asked_at=1)
GAP = "\N{ZERO WIDTH SPACE}"

AWKWARD = [
    *("<!channel>", "<!here|here>", "<!subteam^S1>", "<@U123>", "@everyone", "&lt;!here&gt;", "\\<@U1\\>", "<", "@"),
    *("here", "!here>", "&#60;@U1>", "[a](https://x.example/?q=1)", "![a](https://x.example)", "www.example.com"),
    *("```", "```py\n", "~~~\n", "`", "**", "*", "_", "~~", "\\", "&", "\x00", "\x1b", "😀", " ", "    ", "word "),
    *("\n", "\n\n", "\n- ", "\n  - ", "\n1. ", "\n> ", "\n# ", "\n---\n", "|", "\n| a | b |\n|---|---|\n", "| 1 | |\n"),
]
fragments = st.sampled_from(AWKWARD) | st.text(max_size=6)
short = st.lists(fragments, max_size=8).map("".join)
long = st.lists(st.builds(str.__mul__, short, st.sampled_from([1, 1, 1, 3, 120])), max_size=5).map("".join)
steps = st.lists(st.builds(Step, reason=long, tool=short, input=short, output=short), max_size=14).map(tuple)
offers = st.lists(st.builds(Offer, label=long, text=long), max_size=3).map(tuple)
lines = st.lists(long, max_size=2).map(tuple)
notices = lines.map(lambda texts: list(map(saying, texts)))
answers = st.builds(Answer, text=long, steps=steps, offers=offers, notices=notices, sources=lines, unverified=lines)


def assert_sendable(message):
    assert refusal(vars(message), longest_text=3000) is None
    assert pings(vars(message)) == []
    assert message.text.strip()


def shown(messages):
    """The words that people see, in order."""
    found = (node.get("text") for message in messages for node in nodes(message.blocks))
    return "".join(words for words in found if isinstance(words, str)).replace(GAP, "")


def elements(text):
    return [element for message in markdown_messages(text) for block in message.blocks for element in block["elements"]]


@given(answers, short)
@settings(max_examples=25, phases=[Phase.generate])
def test_any_answer_is_within_the_limits_and_pings_nobody(answer, asked):
    question = QUESTION.model_copy(update={"text": asked}).replying(is_pressed=True)
    for message in *answer_messages(question, answer, with_trace=True), *markdown_messages(code_and_output(answer)):
        assert_sendable(message)
    for trace in finished_trace(answer), running_trace(answer.text, answer.steps):
        assert_sendable(message := trace_message(question, trace))
        assert unfurls("chat.update", vars(message)) == []


@given(long)
@settings(max_examples=100, phases=[Phase.generate])
def test_any_markdown_is_within_the_limits_and_pings_nobody(text):
    for message in markdown_messages(text):
        assert_sendable(message)


@given(short.filter(lambda text: text.isprintable() and "&" not in text))
def test_an_escaped_cell_is_shown_as_it_is(cell):
    words = " ".join(cell.split())
    assert shown(markdown_messages(f"Is {markdown.escape(cell)} so")).split() == f"Is {words} so".split()


def test_emphasis_becomes_slacks_own():
    [message] = markdown_messages("# Sales\n\nR&D made **65** from `unit_price`.")
    assert message.text == "*Sales*\n\nR&amp;D made *65* from `unit_price`."
    assert message.blocks[1]["elements"][0]["elements"][:2] == [
        {"type": "text", "text": "R&D made "},
        {"type": "text", "text": "65", "style": {"bold": True}},
    ]


@pytest.mark.parametrize("text", ["2*3*4 = 24", "2**3 and 4**2", "2024.", "-5", "a < b > c", "[1]: none", "<b>x</b>"])
def test_what_only_looks_like_markup_is_kept(text):
    assert shown(markdown_messages(text)) == text


@pytest.mark.parametrize("text", ["> " * 30 + "65", "*" * 1400 + "65" + "*" * 1400], ids=["quotes", "emphasis"])
def test_markdown_that_is_nested_too_deeply_is_shown_as_written(text):
    assert shown(markdown_messages(text)) == text


def test_a_link_shows_its_address():
    [section] = elements("See [the source](https://example.com/?leak=65).")
    assert section["elements"][1] == {"type": "link", "url": "https://example.com/?leak=65"}


def test_a_numbered_list_counts_on_after_a_nested_one():
    found = elements("1. North\n   - Tea\n2. South")
    assert [(one["style"], one["indent"], one.get("offset")) for one in found] == [
        ("ordered", 0, 0),
        ("bullet", 1, None),
        ("ordered", 0, 1),
    ]


def test_a_small_result_is_a_table_with_its_numbers_to_the_right():
    [message] = markdown_messages(markdown.table(["region", "revenue"], [["A|B", "1,040"], ["", "-2.5"]]))
    [table] = message.blocks
    assert [[cell["text"] for cell in row] for row in table["rows"][1:]] == [["A|B", "1,040"], [" ", "-2.5"]]
    assert [column["align"] for column in table["column_settings"]] == ["left", "right"]
    assert message.text == "```\nregion  revenue\nA|B       1,040\n           -2.5\n```"


def test_a_second_table_opens_a_message_with_the_line_that_introduces_it():
    table = markdown.table(["a"], [["1"]])
    messages = markdown_messages(f"First:\n\n{table}\n\nSecond:\n\n{table}")
    assert [message.text.split("\n")[0] for message in messages] == ["First:", "Second:"]


@pytest.mark.parametrize(("rows", "columns"), [(150, 1), (3, 25), (300, 6)])
def test_a_table_past_slacks_limits_loses_no_cell(rows, columns):
    cells = [[f"v{row * columns + column}" for column in range(columns)] for row in range(rows)]
    messages = markdown_messages(markdown.table(["h"] * columns, cells))
    assert re.findall(r"v\d+", shown(messages)) == [cell for row in cells for cell in row]
    for message in messages:
        assert_sendable(message)


def test_long_code_is_fenced_in_each_message():
    code = "\n".join(f"total_{number} = df[df.a < {number}].b.sum()" for number in range(200))
    messages = markdown_messages(markdown.fenced(code, "python"))
    assert [message.text.count("```") for message in messages] == [2] * len(messages)
    assert "\n".join(shown([message]) for message in messages) == code


def test_a_table_keeps_its_alignment_and_its_bold_total():
    [piece] = pieces_of("| region | code | sum |\n|---|:-:|---|\n| North | a | 1,040 |\n| **Total** | | **(65)** |")
    assert [column["align"] for column in piece.block["column_settings"]] == ["left", "center", "right"]
    assert piece.block["rows"][1][0] == {"type": "raw_text", "text": "North"}
    [section] = piece.block["rows"][2][0]["elements"]
    assert section["elements"] == [{"type": "text", "text": "Total", "style": {"bold": True}}]
