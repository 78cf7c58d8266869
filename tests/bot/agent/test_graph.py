from langchain.agents.middleware import ModelCallLimitMiddleware, PIIMiddleware, wrap_model_call
from langchain_core.messages import HumanMessage

from bot.agent.graph import Agent, _shared_graph


async def run_with(chat, middleware, text):
    return await Agent(chat.services.models.chat("any"), [], middleware, "Be brief.").run([HumanMessage(text)])


async def test_standard_middleware_that_rewrites_messages_takes_effect(chat, model):
    model.script("Done.")
    await run_with(chat, [PIIMiddleware("email")], "Write to ann@example.com")
    assert [message["content"] for message in model.requests[0]["messages"]] == [
        "Be brief.",
        "Write to [REDACTED_EMAIL]",
    ]


async def test_standard_middleware_with_state_of_its_own_takes_effect(chat, model):
    messages = await run_with(chat, [ModelCallLimitMiddleware(run_limit=0)], "Hello")
    assert "limit" in messages[-1].text
    assert model.requests == []


def test_middleware_that_only_wraps_calls_needs_no_loop_of_its_own():
    @wrap_model_call
    async def passing(request, handler):
        return await handler(request)

    assert Agent(None, [], [passing])._graph() is _shared_graph()
