"""What the model is given of the guides, the thread and the channel's other threads, and what can be cached."""

import json

import pytest
from prometheus_client import REGISTRY

from bot.channel.feedback import record_feedback
from bot.channel.storing import store_turn
from bot.channel.thread import PastTurn, all_turns
from bot.messages import Answer, Author, Question, Step, Usage
from bot.telemetry.metrics import count_turn
from tests.fakes.openai import call, echo, http_error, offered, run
from tests.rig import EXAMPLE, SALES

FILES = {"sales.csv": SALES}
Q4 = "Our Q4 is September to November. Use that from here on"
RULE = "Refunded purchases are excluded."


def handbook(size):
    sections = [f"## Topic {n}\n\n" + f"Widget {n} is counted by hand. " * 15 for n in range(size // 480)]
    sections[len(sections) * 2 // 3] = f"## Netting\n\n{RULE}"
    return {"handbook.md": "\n\n".join(sections).encode()}


async def remember(chat, texts):
    """Stores a thread in which each of these messages got a step and a long answer."""
    step = Step(kind="code", tool="python_repl", input="len(df)", arguments={"code": "len(df)"}, output="y" * 1400)
    for number, (author, text) in enumerate(texts, 1):
        asked = Question(id=str(number), place=chat.place(), author=Author(id=author), text=text, asked_at=number)
        past = PastTurn(number=number, question=asked, answer=Answer(text="z" * 900, steps=(step,)))
        await store_turn(chat.channel, past, [])


@pytest.mark.parametrize(("padding", "tokens", "limit"), [(0, None, 60_000), (90, None, 60_000), (9, 4096, 7000)])
async def test_an_instruction_from_turn_2_is_in_a_bounded_prompt_at_turn_200(open_chat, model, padding, tokens, limit):
    chat = await open_chat(openai_base_url=model.url, context_tokens=tokens)
    texts = [("U1", f"Show the revenue of shop {n}{' and so on' * padding}") for n in range(199)]
    texts[1], texts[120] = ("U2", Q4), ("U1", "Leave out the test shop. It is not real")
    texts[100] = ("U1", "Can you always count in euros?")
    await remember(chat, texts)
    model.script("Fine.")
    await chat.ask("And the last quarter?")
    assert f"Person 1: {Q4}" in model.prompt()
    assert "The asker: Leave out the test shop" in model.prompt()
    assert "always count in euros" in model.prompt()
    assert "shop 198" in model.prompt()
    assert len(model.prompt()) < limit
    assert ("left out for lack of room" in model.prompt()) == bool(padding)
    assert all(f"shop {n}" in model.prompt() for n in range(2, 100)) != bool(padding)


async def test_a_guide_of_55000_characters_goes_whole_in_the_system_message(chat, model):
    assert "I will read it" in (await chat.ask("", FILES | (guide := handbook(55_000)))).text
    model.script("Fine.")
    await chat.ask("Hello", thread="new")
    assert repr(guide["handbook.md"].decode().strip())[1:-1] in model.requests[0]["messages"][0]["content"]


async def test_of_a_longer_guide_the_model_gets_headings_and_passages_by_meaning_and_can_read_all(open_chat, model):
    chat = await open_chat(openai_base_url=model.url)
    await chat.ask("", FILES | handbook(300_000))
    model.script(run("guide('handbook.md').split('## Netting')[1][:34].strip()"), echo)
    # The scripted embeddings go by a word's first four letters, and the search by words by its first six.
    assert (await chat.ask("What about refutals, purcell?", thread="new")).text == RULE
    system, asked = (message["content"] for message in model.requests[0]["messages"])
    assert "too long to send" in system
    assert "## Netting" in system
    assert RULE in asked
    assert len(model.prompt(0)) < 40_000

    restarted = await open_chat(chat.name, openai_base_url=model.url)
    model.script(run("guide('handbook')[:10]"), echo)
    assert (await restarted.ask("And its start?", thread="new")).text == "## Topic 0"
    await restarted.ask("forget: guide handbook")
    model.script(run("guide('handbook')"), "It is gone.")
    assert "This channel has: none" in (await restarted.ask("Again?", thread="other")).steps[0].output


@pytest.mark.parametrize(
    "too_long",
    [
        http_error(400, "request (15000 tokens) exceeds the available context size (4096 tokens)"),
        {"content": "I lost the question.", "prompt_tokens": 4096},
    ],
    ids=["refused", "cut off in silence"],
)
async def test_a_context_counts_as_large_until_the_server_says_otherwise(chat, model, too_long):
    await chat.ask("", FILES | handbook(55_000))
    model.script(too_long, "Fine.", "Fine.")
    assert [(await chat.ask("Refunded?", thread=thread)).text for thread in "ab"] == ["Fine.", "Fine."]
    assert [len(model.prompt(index)) < 6000 for index in range(3)] == [False, True, True]
    assert RULE in model.prompt()


@pytest.mark.parametrize(
    "too_long",
    [
        http_error(400, "The decoder prompt (length 15000) is longer than the maximum model length of 4096."),
        http_error(422, "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096."),
        http_error(400, "Please reduce the length of the messages or completion."),
        http_error(413, "Request too large"),
    ],
)
async def test_a_prompt_is_made_smaller_in_whatever_words_the_server_refuses_it(chat, model, too_long):
    model.otherwise = lambda request: "Fine." if len(str(request)) < 15_000 else too_long(request)
    assert (await chat.ask("Refunded?", FILES | handbook(55_000))).text == "Fine."
    assert RULE in model.prompt()


@pytest.mark.parametrize("more_tables", [2, 14])
async def test_a_new_thread_sends_the_same_prefix_up_to_its_question(chat, model, more_tables):
    header = ",".join(f"measure {letter} of TOPIC" for letter in "abcdefghijklmnopqr")
    files = {
        f"t{n}.csv": f"{header.replace('TOPIC', f'topic{n}')}\n{'1,' * 17}2\n".encode() for n in range(more_tables)
    }
    for name, data in (files | handbook(8000) | {"sales.csv": EXAMPLE.read_bytes()}).items():
        await chat.ask("", {name: data}, thread=name)
    model.otherwise = "Fine."
    for number, question in enumerate(["Hello", "What is in topic0?", "Sum t1 for the Nort region"]):
        await chat.ask(question, thread=str(number), author=f"U{number}")
    first, second = (json.dumps(request | {"messages": request["messages"][:-1]}) for request in model.requests[1:])
    assert first == second
    assert model.requests[0]["messages"][0] == model.requests[1]["messages"][0]
    assert "measure r of topic0" in model.prompt(1)


async def test_openai_gets_a_breakpoint_after_the_system_message_and_a_key_for_the_channel(open_chat, model):
    chat = await open_chat(openai_base_url=model.url, api="responses")
    model.otherwise = "Fine."
    for thread in "ab":
        await chat.ask("Hello", thread=thread)
    assert model.requests[0]["input"][0]["content"][0]["prompt_cache_breakpoint"] == {"mode": "explicit"}
    assert len({request["prompt_cache_key"] for request in model.requests}) == 1


async def test_cached_tokens_are_counted(chat, model):
    model.script({"content": "Fine.", "cached_tokens": 64})
    answer = await chat.ask("Hello")
    assert answer.usage == Usage(input_tokens=100, output_tokens=10, cached_tokens=64)
    before = REGISTRY.get_sample_value("threadsheet_cached_tokens_total")
    count_turn("test", answer)
    assert REGISTRY.get_sample_value("threadsheet_cached_tokens_total") == before + 64


async def test_earlier_answers_are_found_with_dates_and_prove_no_number(chat, model):
    await chat.ask("", FILES)
    model.script(run("df.revenue.sum()"), "The zebra total is 65.")
    await chat.ask("What is the zebra total?", thread="first", at=86_400 * 365)
    assert "earlier_answers" not in offered(model.requests[0])
    model.script(call("earlier_answers", query="zebra"), "It was 65.", "It was 65.")
    answer = await chat.ask("What did we conclude?", thread="second")
    assert "1971-01-01 first\nAsked: 'What is the zebra total?'\nAnswer: 'The zebra total is 65.'" in echo(
        model.requests[3]
    )
    assert (answer.unverified, answer.sources) == (("65",), ())

    await chat.ask("forget: thread", thread="first")
    assert "zebra total" not in str(await all_turns(chat.channel))
    await chat.ask("forget: table sales")
    assert "It was 65" not in str(await all_turns(chat.channel))


async def test_a_private_removed_or_disliked_answer_is_not_found(chat, model):
    model.script("The gnu.", "The yak.", "The elk.", "The owl.")
    for thread in "private: Which beast?", "Which beast is removed?", "Which beast is disliked?", "Which beast?":
        await chat.ask(thread, thread=thread)
    await chat.ask("forget: thread", thread="Which beast is removed?")
    [disliked] = [past.question for past in await all_turns(chat.channel) if "disliked" in past.question.text]
    await record_feedback(chat.channel, disliked.place, disliked.id, "U2", is_good=False)
    model.script(call("earlier_answers", query="beast"), "Fine.")
    await chat.ask("What did we say?")
    assert [beast for beast in ("gnu", "yak", "elk", "owl") if f"The {beast}" in model.prompt()] == ["owl"]


async def test_a_correction_is_found_with_its_answer_and_a_retelling_is_not_found(chat, model):
    model.script("The elk.", "Then the owl.", call("earlier_answers", query="beast"), "We said gnu.")
    for thread, text in ("a", "Which beast?"), ("a", "No, leave out mammals"), ("b", "Which beast did we name?"):
        await chat.ask(text, thread=thread)
    model.script(call("earlier_answers", query="beast"), "Fine.")
    await chat.ask("And?")
    assert [beast for beast in ("elk", "owl", "gnu") if f" {beast}." in model.prompt()] == ["elk", "owl"]


async def test_what_cells_read_of_a_guide_goes_with_it(chat, model):
    await chat.ask("", FILES | handbook(2000), thread="upload")
    for cell in "text = guide('handbook')", "print(text)", "df.revenue.sum()":
        model.script(run(cell), "Done.")
        await chat.ask("Go on")
    await chat.ask("forget: guide handbook", thread="upload")
    model.script(run("print(globals().get('text'))"), "Done.")
    await chat.ask("Again")
    assert RULE not in model.prompt() + str(await all_turns(chat.channel))
    assert "df.revenue.sum()" in model.prompt()
