import pytest

from adapters.addressing import is_for_bot


@pytest.mark.parametrize("text", ["by month instead", "yes", "2023", "¿y por región?", "thanks, and by month?", "stop"])
def test_whoever_has_asked_may_follow_up_in_any_words(text):
    assert is_for_bot(text, has_asked=True, names_someone=False)


@pytest.mark.parametrize(
    "text", ["Thanks!", "ok, thank you so much :pray:", ":+1:", "👍", "hahaha", "that's great", ""]
)
def test_a_pleasantry_is_not_a_question(text):
    assert not is_for_bot(text, has_asked=True, names_someone=False)


@pytest.mark.parametrize("text", ["What about South?", "can you plot that by month", "and in 1930?", "stop", "tables"])
def test_a_colleague_joins_in_by_asking(text):
    assert is_for_bot(text, has_asked=False, names_someone=False)


@pytest.mark.parametrize(
    "text", ["lunch?", "what do you think?", "did you see this?", "I expected more", "what a year"]
)
def test_a_colleagues_remark_is_left_alone(text):
    assert not is_for_bot(text, has_asked=False, names_someone=False)


def test_a_post_that_names_someone_is_for_them():
    assert not is_for_bot("@Ana which region is that?", has_asked=True, names_someone=True)
