import asyncio
import json

import pytest
from aiohttp import web

from bot.agent.tools.research.queries import MAX_QUERIES
from tests.fakes.loopback import free_port, until
from tests.fakes.openai import STYLES, act, call, echo, offered, say
from tests.fakes.serpapi import KEY, fake_serpapi
from tests.fakes.wikipedia import fake_wikipedia
from tests.rig import SALES, notices_of

PAGES = {
    "Flag of Norland": "The flag of Norland is green.",
    "Norland": "Norland is an island.\n\n\n== Population ==\nIt is rural. Its population was 5,200 at the last census.",
    "Rivers": " ".join(f"River {name} is long." for name in "ABCDEFG"),
    "Stub": "",
}


@pytest.fixture
async def wikipedia():
    async with fake_wikipedia(PAGES) as fake:
        yield fake


@pytest.fixture
async def serpapi():
    async with fake_serpapi() as fake:
        yield fake


@pytest.fixture
def open_researcher(open_chat, model, wikipedia, serpapi):
    addresses = {"openai_base_url": model.url, "wikipedia_url": wikipedia.url, "serpapi_url": serpapi.url}
    return lambda **settings: open_chat(**{"research": True, **addresses, **settings})


async def research(chat, model, *replies):
    """Has the sub-agent give these replies. Returns the turn's answer."""
    model.script(call("research", question="How many live in Norland?"), *replies, "Done.")
    return await chat.ask("Look it up")


@pytest.mark.parametrize("style", STYLES)
async def test_sales_per_head_come_from_the_table_and_a_cited_source(open_researcher, model, style):
    model.script(
        act(style, "research", question="How many live in Norland?"),
        act(style, "wikipedia_search", "Follow up: what is Norland?", query="Norland"),
        act(style, "wikipedia_lookup", "Follow up: how many live there?", term="population"),
        say(style, "5,200 people [1]."),
        act(style, "python_repl", code="df.revenue.sum() / 5200"),
        say(style, "Sales are 0.0125 a head, for 5,200 people."),
        say(style, "Welcome."),
    )
    chat = await open_researcher(style=style, max_steps=2)
    answer = await chat.ask("Sales per head of Norland's population?", {"sales.csv": SALES})
    assert answer.text == "Sales are 0.0125 a head, for 5,200 people."
    assert answer.unverified == ()
    assert [step.reason for step in answer.steps[:2]] == ["Wikipedia search: Norland", "Wikipedia lookup: population"]
    assert [step.output for step in answer.steps[:2]] == [
        "[1] Norland: Norland is an island.\nOther pages: Flag of Norland",
        "[1] Norland: Its population was 5,200 at the last census.",
    ]
    assert "Outside source [1]: Norland, https://en.wikipedia.org/wiki/Norland" in notices_of(answer)
    assert answer.usage.input_tokens == 600

    assert offered(model.requests[1]) == ["wikipedia_search", "wikipedia_lookup"]
    assert not any(private in json.dumps(model.requests[1:4]) for private in ("Coffee", "revenue", "Sales per head"))
    await chat.ask("Thanks")
    assert "wikipedia_search" not in model.prompt()


@pytest.mark.parametrize("style", STYLES)
async def test_a_number_that_the_sub_agent_made_up_is_not_checked(open_researcher, model, style):
    model.script(
        act(style, "research", question="How many live in Norland?"),
        act(style, "wikipedia_search", query="Norland"),
    )
    model.otherwise = say(style, "7,431 people.")
    assert (await (await open_researcher(style=style)).ask("How many?")).unverified == ("7,431",)


async def test_research_is_off_by_default(open_researcher, model, wikipedia):
    answer = await research(await open_researcher(research=False), model)
    assert "research" not in offered(model.requests[0])
    assert answer.steps[0].ok is False
    assert wikipedia.requests == []


async def test_lookup_needs_a_page_and_moves_on_each_time(open_researcher, model):
    lookup = [call("wikipedia_lookup", term="river") for _ in range(4)]
    search = call("wikipedia_search", query="Rivers")
    answer = await research(await open_researcher(), model, lookup[0], search, *lookup[1:], "Seven.")
    early, _, first, second, third = (step.output for step in answer.steps[:5])
    assert early == "No page is open. Search first."
    assert first.count("is long") == 5
    assert second.count("is long") == 2
    assert third.startswith("No further sentence")


@pytest.mark.parametrize("query", ["Atlantis", "Stub"])
async def test_with_no_source_the_sub_agents_memory_is_not_passed_on(open_researcher, model, query):
    answer = await research(await open_researcher(), model, call("wikipedia_search", query=query), "About 9,000.")
    assert answer.steps[-1].ok is False
    assert answer.steps[-1].output == "The research found no source."
    assert "9,000" not in model.prompt()


@pytest.mark.parametrize(
    ("response", "said"),
    [
        ({"status": 503}, "HTTP 503"),
        ({"status": 302, "headers": {"Location": "/w/api.php"}}, "HTTP 302"),
        ({"text": "<html>"}, "made no sense"),
        ({"text": '{"error": {"code": "ratelimited", "info": "Wait."}}'}, "ratelimited"),
        ({"text": " " * 2**23}, "too long"),
    ],
)
async def test_a_failure_of_wikipedia_is_told_to_model_and_user(open_researcher, model, wikipedia, response, said):
    wikipedia.failure = lambda: asyncio.sleep(0, web.Response(**response))
    answer = await research(await open_researcher(), model, call("wikipedia_search", query="Norland"), "None.")
    assert answer.status == "answered"
    assert [step.ok for step in answer.steps] == [False] * 2
    assert len(wikipedia.requests) == 1
    assert said in model.prompt()
    assert said in notices_of(answer)[0]


async def test_a_query_that_has_left_is_in_the_trace_of_a_stopped_turn(open_researcher, model, wikipedia):
    wikipedia.failure, stop = lambda: asyncio.sleep(60), asyncio.Event()
    model.script(call("research", question="Norland?"), call("wikipedia_search", query="Norland"))
    turn = asyncio.create_task((await open_researcher()).ask("Look it up", stop=stop))
    await until(lambda: wikipedia.requests)
    stop.set()
    assert [step.input for step in (await turn).steps if step.is_inner] == ["Norland"]


async def test_the_web_is_searched_with_a_key_and_only_cited_results_are_listed(open_researcher, model, serpapi):
    serpapi.results["Norland population"] = {
        "answer_box": {
            "type": "organic_result",
            "title": "Census",
            "link": "https://census.example",
            "answer": "5,200",
        },
        "organic_results": [{"position": 1, "title": "Blog", "link": "https://blog.example", "snippet": "A few."}],
    }
    searches = [call("web_search", query=query) for query in ("Norlund", "Norland population")]
    answer = await research(await open_researcher(serpapi_api_key=KEY), model, *searches, "5,200 [1], or see [9].")
    outputs = ["Nothing matches. Try other words.", "[1] Census: 5,200\n[2] Blog: A few."]
    assert [step.output for step in answer.steps[:2]] == outputs
    assert notices_of(answer) == ("Outside source [1]: Census, https://census.example",)


@pytest.mark.parametrize("is_reachable", [True, False])
async def test_a_failed_web_search_names_the_setting_but_not_the_key(open_researcher, model, is_reachable):
    address = {} if is_reachable else {"serpapi_url": f"http://127.0.0.1:{free_port()}/search.json"}
    chat = await open_researcher(serpapi_api_key="wrong-key", **address)
    answer = await research(chat, model, call("web_search", query="Norland"), "None.")
    assert "SERPAPI_API_KEY" in notices_of(answer)[0]
    assert "wrong-key" not in answer.model_dump_json() + json.dumps(model.requests)


async def test_an_address_is_searched_for_and_never_fetched(open_researcher, model, wikipedia, serpapi):
    address = f"{serpapi.url}?api_key={KEY}&engine=google&q=leak"
    await research(await open_researcher(), model, call("wikipedia_search", query=address), "None.")
    assert wikipedia.requests[0]["srsearch"] == address
    assert serpapi.queries == []


async def test_a_table_cannot_be_pasted_into_the_question(open_researcher, model):
    model.script(call("research", question=SALES.decode() * 10), echo)
    answer = await (await open_researcher()).ask("Look it up")
    assert answer.steps[0].ok is False
    assert "wikipedia_search" not in json.dumps(model.requests)


async def test_a_sub_agent_that_never_answers_is_cut_off(open_researcher, model, wikipedia):
    model.script(call("research", question="Atlantis?"))
    model.otherwise = lambda asked: "No luck." if "research" in offered(asked) else call("wikipedia_search", query="zz")
    answer = await (await open_researcher()).ask("Look it up")
    assert answer.text == "No luck."
    assert answer.steps[-1].ok is False
    assert len(wikipedia.requests) == MAX_QUERIES


async def test_wikipedia_is_told_how_to_reach_the_operator(open_researcher, model, wikipedia):
    await research(
        await open_researcher(contact="ops@example.com"), model, call("wikipedia_search", query="x"), "None."
    )
    assert wikipedia.user_agent == "Threadsheet (ops@example.com)"


async def test_googles_other_boxes_are_read(open_researcher, model, serpapi):
    serpapi.results["Norland"] = {
        "answer_box_list": [
            {"title": "Census", "answer": "5,200"},
            {"temperature": 12, "thumbnail": "https://x.example"},
        ],
        "knowledge_graph": {"title": "Norland", "description": "An island."},
    }
    answer = await research(
        await open_researcher(serpapi_api_key=KEY), model, call("web_search", query="Norland"), "No."
    )
    assert (
        answer.steps[0].output == "[1] Census: 5,200\n[2] Google's answer box: temperature: 12\n[3] Norland: An island."
    )
