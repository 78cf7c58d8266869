import re

import pytest

from bot.errors import ThreadsheetError
from bot.settings import Settings, load_settings, variable_of
from tests.rig import ROOT


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_secret_can_come_from_a_file_named_in_the_environment_or_in_dot_env(tmp_path, monkeypatch):
    (tmp_path / "key").write_text("sk-one\n")
    (tmp_path / "token").write_text("two")
    (tmp_path / ".env").write_text("DISCORD_TOKEN_FILE=token\nDISCORD_TOKEN=\nOPENAI_API_KEY=sk-old\n")
    monkeypatch.setenv("OPENAI_API_KEY_FILE", "key")
    assert load_settings().secrets == ["sk-one", "two"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("REDIS_URL_FILE", "absent"),
        ("THREADSHEET_CONCURRENCY", "0"),
        ("THREADSHEET_FILES_URL", "bucket"),
        ("THREADSHEET_TIMEZONE", "Mars/Olympus"),
    ],
)
def test_a_wrong_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(ThreadsheetError, match=name):
        load_settings()


def test_a_list_is_separated_by_commas_or_spaces(monkeypatch):
    monkeypatch.setenv("THREADSHEET_ALLOWED_SERVERS", "123, T4 T5")
    assert load_settings().allowed_servers == {"123", "T4", "T5"}


def test_the_docs_list_every_setting_and_no_other():
    rows = [line.split("|")[1] for line in (ROOT / "docs/settings.md").read_text().splitlines() if line.startswith("|")]
    assert set(re.findall(r"`(\w+)`", "".join(rows))) == set(map(variable_of, Settings.model_fields))


def test_the_example_file_changes_no_default(tmp_path):
    defaults, example = load_settings(), (ROOT / ".env.example").read_text()
    (tmp_path / ".env").write_text(example)
    assert load_settings() == defaults
    assert set(re.findall(r"(\w+)=", example)) <= set(map(variable_of, Settings.model_fields))
