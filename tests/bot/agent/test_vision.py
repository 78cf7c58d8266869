import base64

import pytest

from tests.fakes.openai import STYLES, act, http_error, run, say
from tests.rig import notices_of

DRAW = "plt.figure(figsize=(1, 1)); plt.plot([1, 3, 2]); print(20 + 45)"


def image(request):
    url = request["messages"][0]["content"][1]["image_url"]["url"]
    return base64.b64decode(url.removeprefix("data:image/png;base64,"))


@pytest.fixture
def open_sighted(open_chat, model):
    return lambda **settings: open_chat(openai_base_url=model.url, vision_model="eyes", **settings)


@pytest.mark.parametrize("style", STYLES)
async def test_what_the_vision_model_sees_reaches_the_agent_but_proves_no_number(open_sighted, model, style):
    chat = await open_sighted(style=style)
    model.script(act(style, "python_repl", code=DRAW), "It peaks in the middle, near 874.")
    model.otherwise = say(style, "It peaks at 874, and 20 and 45 make 65.")
    answer = await chat.ask("Plot it, and add 20 and 45")
    assert model.requests[1]["model"] == "eyes"
    assert image(model.requests[1]) == await chat.read(answer.charts[0])
    assert "peaks in the middle" in model.prompt(2)
    assert "peaks in the middle" in answer.steps[0].observation
    assert answer.unverified == ("874",)
    assert answer.usage.input_tokens == 100 * len(model.requests)


async def test_each_chart_is_looked_at_and_nothing_else(open_sighted, model):
    chat = await open_sighted()
    model.script(run("1 + 1"), run(f"{DRAW}\n{DRAW.replace('3', '0')}"), "A line.", "A line.", "Done.")
    answer = await chat.ask("Plot both")
    seen = {image(request) for request in model.requests if request["model"] == "eyes"}
    assert seen == {await chat.read(chart) for chart in answer.charts}
    assert len(model.requests) == 5


@pytest.mark.parametrize(("reply", "cause"), [(http_error(404), "THREADSHEET_VISION_MODEL"), ("", "empty")])
async def test_the_chart_is_still_sent_when_the_vision_model_fails(open_sighted, model, reply, cause):
    model.script(run(DRAW), reply, "Here it is.")
    answer = await (await open_sighted()).ask("Plot it")
    assert answer.status == "answered"
    assert len(answer.charts) == 1
    assert cause in notices_of(answer)[0]
