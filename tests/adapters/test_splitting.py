import re

from hypothesis import given
from hypothesis import strategies as st

from adapters.splitting import split_markdown
from bot.text.markdown import fenced, table

markdown = st.lists(
    st.sampled_from(["```", "```py\n", "~~~", "\n", "\n\n", "| a | b |\n|-|-|\n", "word ", "End. ", "\\*", "`", "&"])
    | st.text(max_size=30),
    max_size=60,
).map("".join)


def test_a_text_that_fits_is_left_alone_and_a_blank_one_is_dropped():
    assert split_markdown("One.\n\n\nTwo.", 20) == ["One.\n\n\nTwo."]
    assert split_markdown(" \n ", 20) == []


def test_paragraphs_are_packed_and_kept_whole():
    assert split_markdown("One two.\n\nThree.\n\nFour five six.", 20) == ["One two.\n\nThree.", "Four five six."]


def test_a_long_paragraph_breaks_after_a_sentence():
    assert split_markdown("North sold the most tea. South came second.", 35) == [
        "North sold the most tea. ",
        "South came second.",
    ]


def test_inline_code_and_escapes_are_not_cut():
    assert split_markdown("The column is `unit price` here", 22) == ["The column is ", "`unit price` here"]
    assert split_markdown("\\*" * 4, 5) == ["\\*\\*", "\\*\\*"]


def test_code_that_fits_in_a_part_moves_there_whole():
    code = fenced("a = 1\n\nb = 2", "python")
    assert split_markdown(f"Here is the code:\n{code}", 30) == ["Here is the code:", code]


def test_longer_code_is_closed_and_opened_again():
    parts = split_markdown(fenced("if a:\n    b = 2\n    c = 3", "py"), 26)
    assert parts == ["```py\nif a:\n    b = 2\n```", "```py\n    c = 3\n```"]


def test_a_longer_table_repeats_its_header():
    rows = [[str(number)] for number in range(4)]
    assert split_markdown(table(["n"], rows), 27) == [table(["n"], rows[:2]), table(["n"], rows[2:])]


@given(markdown, st.integers(10, 120))
def test_any_text_fits_by_any_measure_and_loses_nothing(text, most):
    def size(part):
        return len(part.replace("&", "&amp;"))

    parts = split_markdown(text, most, size)
    assert all(part.strip() and size(part) <= most for part in parts)
    kept = iter("".join(parts))
    assert all(character in kept for character in re.sub(r"[\s`~]", "", text))
