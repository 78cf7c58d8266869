"""What is written down is what each provider's server got."""

import json
import os

import pytest

from bot.models.sent import writing_sent
from tests.fakes.openai import call, http_error
from tests.fakes.providers import KEY, fake_providers
from tests.rig import SALES


def bodies(path):
    return [json.loads(line)["body"] for line in path.read_text().splitlines()]


@pytest.mark.parametrize("name", ["gpt-6-luna", "azure", "anthropic", "google", "bedrock", "ollama"])
async def test_every_providers_requests_are_written_down_without_the_key(open_chat, tmp_path, monkeypatch, name):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for variable in "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE":
        monkeypatch.setenv(variable, os.devnull)
    async with fake_providers() as (settings, received):
        chat = await open_chat(**settings[name])
        with writing_sent(path := tmp_path / "sent.jsonl") as chat.services.models.sent:
            assert (await chat.ask("Total?", {"sales.csv": SALES})).text == "It is 65."
    assert len(received) == 2
    assert bodies(path) == received
    assert KEY not in path.read_text()


async def test_retries_and_embeddings_are_written_down_too(chat, model, tmp_path):
    model.script(http_error(503), call("search_data", query="tea"), "Done.")
    with writing_sent(path := tmp_path / "sent.jsonl") as chat.services.models.sent:
        await chat.ask("Find tea", {"sales.csv": SALES})
    assert len(model.requests) == 3
    assert [body for body in bodies(path) if "messages" in body] == model.requests
    assert model.embedded
    assert [text for body in bodies(path) for text in body.get("input", ())] == model.embedded
    assert path.stat().st_mode & 0o077 == 0
