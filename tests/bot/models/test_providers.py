"""Each provider's real client, against a loopback server that holds it to the provider's rules."""

import json
import os

import pytest

from adapters.cli.checks import check_models
from bot.errors import ThreadsheetError
from bot.models.clients import Models
from bot.models.providers import openai_connection, uses_responses
from tests.fakes.providers import fake_providers
from tests.rig import SALES, settings_for, threadsheet

COMPATIBLE = ["gemini-3-pro", "deepseek-v4", "mistral-large", "gpt-6-luna"]
KEYS = {
    "azure": "azure_openai_api_key",
    "anthropic": "anthropic_api_key",
    "google": "google_api_key",
    "bedrock": "aws_access_key_id",
}


@pytest.fixture
async def far(monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE":
        monkeypatch.setenv(name, os.devnull)
    async with fake_providers() as far:
        yield far


@pytest.mark.parametrize("name", [*COMPATIBLE, *KEYS, "ollama"])
async def test_a_question_a_tool_call_a_follow_up_and_the_doctor(open_chat, far, name):
    chat = await open_chat(**far[0][name])
    answer = await chat.ask("Total?", {"sales.csv": SALES})
    assert answer.text == "It is 65."
    assert [step.output for step in answer.steps] == ["65"]
    assert answer.usage.output_tokens == 20
    assert (await chat.ask("Again?")).text == "It is 65."
    assert [finding.level for finding in await check_models(chat.services.settings)] == ["ok"]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("azure", '"store": false'),
        ("anthropic", '"cache_control": {"type": "ephemeral"}}]'),
        ("bedrock", '"cachePoint"'),
    ],
)
async def test_prompts_are_cached_and_responses_are_not_stored(open_chat, far, name, words):
    await (await open_chat(**far[0][name])).ask("Total?", {"sales.csv": SALES})
    assert words in json.dumps(far[1][0])


@pytest.mark.parametrize("name", ["deepseek-v4", "ollama"])
async def test_a_temperature_of_zero_is_sent_when_it_is_set(open_chat, far, name):
    await (await open_chat(**far[0][name], temperature=0)).ask("Total?", {"sales.csv": SALES})
    assert '"temperature": 0' in json.dumps(far[1][0])


@pytest.mark.parametrize("name", KEYS)
async def test_a_wrong_key_is_named_as_the_cause(tmp_path, far, name):
    [finding] = await check_models(settings_for(tmp_path, **far[0][name] | {KEYS[name]: "dummy-wrong"}))
    assert finding.text.startswith("The model provider refused the key. The reason given: ")


@pytest.mark.parametrize(
    ("name", "change", "fix"),
    [("gpt-6-luna", {"api": "auto"}, "THREADSHEET_API=responses"), ("ollama", {"model": "plain"}, "THREADSHEET_STYLE")],
)
async def test_the_doctor_fails_where_a_question_does(open_chat, far, name, change, fix):
    chat = await open_chat(**far[0][name] | change)
    assert fix in (await chat.ask("Total?")).text
    [finding] = await check_models(chat.services.settings)
    assert finding.level == "fault"
    assert fix in finding.fix


async def test_the_doctor_finds_a_context_that_is_too_small(tmp_path, far):
    _, context = await check_models(settings_for(tmp_path, **far[0]["ollama"], context_tokens=4096))
    assert context.level == "fault"
    assert "only 4,096 of 8,000" in context.text


@pytest.mark.parametrize(
    ("address", "expected"),
    [(None, True), ("https://eu.api.openai.com/v1", True), ("https://a.openai.azure.com/x", True), ("http://b", False)],
)
def test_openai_and_azure_get_the_responses_api(tmp_path, address, expected):
    assert uses_responses(settings_for(tmp_path, openai_base_url=address)) is expected


def test_a_blank_address_is_not_passed_on(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "")
    assert openai_connection(settings_for(tmp_path, openai_api_key="k"), "m")["base_url"] == "https://api.openai.com/v1"


def test_a_missing_variable_is_named(tmp_path):
    with pytest.raises(ThreadsheetError, match="needs AZURE_OPENAI_ENDPOINT"):
        Models(settings_for(tmp_path, provider="azure", model="m")).chat("m")
    with pytest.raises(ValueError, match="name one of its models"):
        settings_for(tmp_path, provider="ollama")


async def test_the_command_line_uses_the_responses_api_whose_types_it_loads_late(far, tmp_path):
    (tmp_path / "sales.csv").write_bytes(SALES)
    url = far[0]["gpt-6-luna"]["openai_base_url"]
    values = {"OPENAI_BASE_URL": url, "THREADSHEET_MODEL": "gpt-6-luna", "THREADSHEET_API": "responses"}
    status, out, _ = await threadsheet("ask", "sales.csv", "-q", "Total?", cwd=tmp_path, **values)
    assert (status, "It is 65." in out) == (0, True)
