import re

from hypothesis import given
from hypothesis import strategies as st

from adapters.discord.buttons import ButtonId, answer_buttons, view_of
from adapters.discord.layout import Upload, answer_messages, echo_message, thread_name, trace_message, upload_batches
from adapters.trace import running_trace
from bot.messages import Answer, Author, Offer, Place, Question, Step
from bot.text import markdown
from tests.fakes.discord_rules import LIVE_MENTION, check_message, check_thread
from tests.rig import saying

AWKWARD = [
    *("@everyone", "@here", "@", "everyone", "<@1>", "<@!1>", "<@&2>", "<#3>", "&#64;here", "&lt;@1>", "\\@here"),
    *("```", "```py\n", "`", "~~~", "**", "_", "||", "\\", "\n", "\n\n", "\n- ", "\n> ", "\n# ", "\n    ", "\n1. "),
    *("https://example.com/@everyone", "[a](https://example.com)", "[", "](", "\n|a|b|\n|-|-|\n", "|", " "),
    *("😀" * 700, "*" * 900, "word " * 300, "x" * 2100),
]
texts = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=12), max_size=14).map("".join)
tables = st.lists(st.tuples(texts, texts), min_size=1, max_size=4).map(lambda rows: markdown.table(rows[0], rows[1:]))
steps = st.builds(Step, reason=texts, tool=texts, ok=st.booleans())
answers = st.builds(
    Answer,
    text=texts | tables | texts.map(markdown.fenced),
    steps=st.tuples(steps, st.integers(0, 20)).map(lambda pair: (pair[0],) * pair[1]),
    notices=st.lists(texts.map(saying), max_size=2),
    sources=st.lists(texts, max_size=2),
    unverified=st.lists(texts, max_size=2),
    offers=st.tuples(st.builds(Offer, label=texts, text=texts), st.integers(0, 30)).map(lambda p: (p[0],) * p[1]),
)


def question(text="", thread="1" * 19):
    place = Place(platform="discord", workspace="1", channel="2", thread=thread)
    return Question(id="3" * 19, place=place, author=Author(id="4"), text=text, asked_at=0)


def check(content, **more):
    check_message({"content": content, **more}, [])
    assert not LIVE_MENTION.search(content)


@given(answers)
def test_any_answer_fits_with_no_live_mention_and_no_open_fence(answer):
    components = view_of(answer_buttons(question(), answer)).to_components()
    for content in answer_messages(answer, with_trace=True, with_hint=True):
        check(content, components=components)
        assert content.count("```") % 2 == 0


@given(texts, steps)
def test_any_trace_echo_and_thread_name_fit(text, step):
    check(trace_message(running_trace(text, [step] * 15)))
    check(echo_message(text, text, [text]))
    check_thread({"name": thread_name(question(text))})


@given(st.lists(st.from_regex(r"[a-z0-9]{1,30}", fullmatch=True), min_size=1, max_size=8), st.integers(1, 100))
def test_no_word_is_lost_or_cut(words, times):
    messages = answer_messages(Answer(text=" ".join(words * times)), with_trace=True, with_hint=False)
    assert re.findall(r"\w+", " ".join(messages)) == words * times


@given(st.text(max_size=20), st.text(max_size=120))
def test_a_button_reads_back_as_it_was_written(thread, text):
    for _, button in answer_buttons(question(thread=thread), Answer(text="", offers=(Offer(label="a", text=text),))):
        assert ButtonId.read(button.custom_id) == button


def test_footnotes_are_small_print_under_the_answer():
    answer = Answer(text="It is 140.", unverified=("140",), notices=[saying("Skipped\n*2* rows.")], sources=("a.csv",))
    [message] = answer_messages(answer, with_trace=True, with_hint=False)
    first, unverified, *rest = message.split("\n")
    assert first == "It is 140."
    assert rest == ["-# Skipped \\*2\\* rows.", "-# Source: a.csv"]
    assert re.fullmatch("-# .*140.*", unverified)


def test_files_go_ten_at_a_time_and_a_large_one_alone():
    small, large = Upload("a", b"1"), Upload("b", bytes(11 * 2**20))
    assert list(map(len, upload_batches([small] * 11 + [large, small]))) == [10, 1, 1, 1]
