import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.agent.tools.labelling import read_labels
from tests.fakes.openai import call, offered, run
from tests.rig import SALES, notices_of

COMMENTS = [f"The parcel number {n} came {'late' if n % 3 else 'in good time'}" for n in range(90)]
SURVEY = {
    "survey.csv": ("id,comment\n" + "".join(f"{n},{text}\n" for n, text in enumerate([*COMMENTS * 2, ""]))).encode()
}
LABEL = call("label_rows", table="df", column="comment", labels=["Bad", "Good"], name="moods")


def play(model, *replies, label=lambda text: "bad" if "late" in text else "**Good**"):
    """The agent gives `replies`. Returns the texts that are sent for labelling."""
    sent, remaining = [], list(replies)

    def reply(request):
        if "You label the texts" not in request["messages"][0]["content"]:
            return remaining.pop(0)
        texts = [json.loads(line.partition(": ")[2]) for line in request["messages"][-1]["content"].splitlines()]
        sent.extend(texts)
        return "\n".join(f"{number}: {label(text)}" for number, text in enumerate(texts, 1))

    model.otherwise = reply
    return sent


async def test_each_text_is_labelled_once_and_counts_say_that_a_model_did_it(chat, model):
    sent = play(model, LABEL, "120 are bad.", run("(moods.comment_label == 'Good').sum()"), "60 are good.")
    answer = await chat.ask("How do people feel?", SURVEY)
    assert sorted(sent) == sorted(COMMENTS)
    assert answer.steps[0].output.endswith("Bad: 120\nGood: 60\nno label: 1")
    assert answer.unverified == ()
    assert "Labelling comment: 0 of 90 different texts" in chat.replies.progress
    assert answer.usage.input_tokens == 500
    later = await chat.ask("How many are good?", thread="another")
    assert later.steps[0].output == "60"
    assert "comment_label labelled by a language model" in later.sources[0]


async def test_a_table_that_is_saved_from_labels_says_so_too(chat, model):
    play(model, LABEL, run("bad = moods[moods.comment_label == 'Bad']"), call("save_table", variable="bad"), "Saved.")
    await chat.ask("Keep the bad ones.", SURVEY)
    [bad] = [table for table in await chat.channel.tables.all() if table.name == "bad"]
    assert "moods, in part labelled by a language model" in bad.source


async def test_a_text_with_no_known_label_is_asked_again_and_then_left_empty(chat, model):
    sent = play(model, LABEL, "Done.", label=lambda text: "Furious" if text == COMMENTS[1] else "Good")
    answer = await chat.ask("How do people feel?", SURVEY)
    assert sent.count(COMMENTS[1]) == 2
    assert answer.steps[0].output.endswith("Good: 178\nno label: 3")
    assert "1 different text got no label, and comment_label is empty there." in notices_of(answer)


async def test_too_many_texts_are_refused_before_any_is_sent(open_chat, model):
    sent = play(model, LABEL, "Too many.")
    answer = await (await open_chat(openai_base_url=model.url, max_labelled_texts=89)).ask("Moods?", SURVEY)
    assert "90 different texts, and the limit is 89 (THREADSHEET_MAX_LABELLED_TEXTS)" in answer.steps[0].output
    assert sent == []


@pytest.mark.parametrize(
    ("wrong", "reason"),
    [
        ({"table": "nothing"}, "There is no table"),
        ({"column": "id"}, "text columns: 'comment'"),
        ({"labels": ["a", "A"]}, "2 to 30 different labels"),
        ({"name": "survey"}, "never replaced"),
    ],
)
async def test_a_wrong_argument_is_explained(chat, model, wrong, reason):
    arguments = {"table": "df", "column": "comment", "labels": ["a", "b"], "name": "moods"} | wrong
    sent = play(model, call("label_rows", **arguments), "Sorry.")
    assert reason in (await chat.ask("Moods?", SURVEY)).steps[0].output
    assert sent == []


async def test_it_is_offered_only_where_there_is_free_text(chat, model):
    model.otherwise = "Hello."
    await chat.ask("Hi", {"sales.csv": SALES})
    await chat.ask("Hi", SURVEY)
    assert ["label_rows" in offered(request) for request in model.requests] == [False, True]


@given(
    st.lists(st.sampled_from(["Late", "Too dear", "5 stars"])), st.sampled_from(["{}: {}", "{}. **{}**", '"{}": "{}",'])
)
def test_labels_are_read_from_the_usual_ways_to_list_them(labels, form):
    reply = "Here they are:\n" + "\n".join(form.format(number, label.upper()) for number, label in enumerate(labels, 1))
    assert read_labels(reply, ["Late", "Too dear", "5 stars"]) == dict(enumerate(labels, 1))
