import pytest

from adapters.addressing import is_for_bot
from tests.rig import question_of


@pytest.mark.parametrize("text", ["by month instead", "yes", "2023", "¿y por región?", "thanks, and by month?", "stop"])
def test_whoever_has_asked_may_follow_up_in_any_words(text):
    assert is_for_bot(question_of(text), has_asked=True)


@pytest.mark.parametrize(
    "text", ["Thanks!", "ok, thank you so much :pray:", ":+1:", "👍", "hahaha", "that's great", "Danke!", ""]
)
def test_a_pleasantry_is_not_a_question(text):
    assert not is_for_bot(question_of(text), has_asked=True)


@pytest.mark.parametrize("text", ["What about South?", "can you plot that by month", "and in 1930?", "stop", "tables"])
def test_a_colleague_joins_in_by_asking(text):
    assert is_for_bot(question_of(text), has_asked=False)


@pytest.mark.parametrize(
    "text",
    ["why?", "by month?", "and South?", "Is North ahead?", "only 2024", "¿y por mes?", "Warum?", "按月份呢\uff1f"],
)
def test_a_colleagues_question_may_be_short_or_in_another_language(text):
    assert is_for_bot(question_of(text), has_asked=False)


@pytest.mark.parametrize("text", ["are we meeting at 3?", "lunch at noon?", "by the way, nice chart", "sehr schön"])
def test_not_every_question_mark_or_opening_word_is_for_the_bot(text):
    assert not is_for_bot(question_of(text), has_asked=False)


@pytest.mark.parametrize(
    "text", ["lunch?", "what do you think?", "did you see this?", "I expected more", "what a year"]
)
def test_a_colleagues_remark_is_left_alone(text):
    assert not is_for_bot(question_of(text), has_asked=False)
