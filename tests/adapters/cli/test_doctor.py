import asyncio

import pytest
from redis.asyncio import Redis

from adapters.cli import checks, doctor
from bot.errors import ThreadsheetError
from bot.sandbox.processes import ForkServer
from tests.fakes.discord import fake_discord
from tests.fakes.loopback import free_port
from tests.fakes.openai import act, http_error
from tests.fakes.providers import mistral as obliging
from tests.rig import settings_for, threadsheet


async def test_a_sound_set_up_exits_with_0_and_prints_the_invite_link(tmp_path, model):
    model.otherwise = obliging
    async with fake_discord() as server:
        status, out, error = await threadsheet("doctor", cwd=tmp_path, OPENAI_BASE_URL=model.url, **server.environment)
    assert status == 0
    assert error == ""
    passed = [line.split()[1] for line in out.splitlines() if line.startswith("ok")]
    assert passed[:7] == ["Settings", "Model", "Embeddings", "Store", "Files", "Sandbox", "Discord"]
    assert "oauth2/authorize?client_id=900" in out


async def test_one_run_names_every_fault_with_its_fix_and_no_secret(tmp_path, model):
    model.otherwise = http_error(401, "Incorrect key sk-hush")
    (tmp_path / ".env").write_text("THREADSHEET_MAX_STEP=3\nSLACK_APP_TOKEN=xapp-hush\n")
    broken = {"OPENAI_API_KEY": "sk-hush", "REDIS_URL": f"redis://:hush@127.0.0.1:{free_port()}"}
    broken["THREADSHEET_SOURCES"] = "gone.toml"
    status, out, error = await threadsheet("doctor", cwd=tmp_path, OPENAI_BASE_URL=model.url, **broken)
    assert status == 1
    assert f"There is no file {tmp_path / 'gone.toml'}" in out
    for words in "Check OPENAI_API_KEY", "REDIS_URL", "Set SLACK_BOT_TOKEN too", "mean THREADSHEET_MAX_STEPS?":
        assert words in out
    assert out.endswith("4 faults to fix.\n")
    assert "hush" not in out + error


async def test_an_invalid_setting_is_a_fault(tmp_path):
    status, out, _ = await threadsheet("doctor", cwd=tmp_path, THREADSHEET_MAX_STEPS="many")
    assert status == 1
    assert "THREADSHEET_MAX_STEPS" in out


async def test_a_model_that_calls_no_tool_is_pointed_to_the_other_styles(tmp_path, model):
    model.otherwise = "Ready."
    [finding] = await checks.check_models(settings_for(tmp_path, openai_base_url=model.url))
    assert "THREADSHEET_STYLE" in finding.fix
    model.script(act("react", "python_repl", code="len(df)"))
    finding, context = await checks.check_models(settings_for(tmp_path, openai_base_url=model.url, style="react"))
    assert finding.level == "ok"
    assert "does not count tokens" in context.text


async def test_a_missing_guard_model_names_its_own_setting(tmp_path, model):
    model.otherwise = lambda request: http_error(404)(request) if request["model"] == "guard" else obliging(request)
    main, guard = await checks.check_models(settings_for(tmp_path, openai_base_url=model.url, guard_model="guard"))
    assert main.level == "ok"
    assert guard.level == "fault"
    assert "THREADSHEET_GUARD_MODEL" in guard.fix


async def test_embeddings_that_fail_are_a_fault_only_where_they_were_asked_for(tmp_path, model):
    model.embeddings_fail = True
    [finding] = await checks.check_embeddings(settings_for(tmp_path, openai_base_url=model.url))
    assert finding.level == "note"
    with pytest.raises(ThreadsheetError, match="THREADSHEET_EMBEDDINGS"):
        await checks.check_embeddings(settings_for(tmp_path, openai_base_url=model.url, embeddings="mine"))


async def test_redis_without_a_log_of_writes_is_a_fault(tmp_path, redis_server):
    [finding] = await checks.check_store(settings_for(tmp_path, redis_url=redis_server.url))
    assert finding.level == "fault"
    assert finding.fix == "Start it with `--appendonly yes`."
    async with Redis.from_url(redis_server.url) as redis:
        assert await redis.keys("*doctor*") == []


async def test_a_machine_with_no_jail_is_a_fault_where_a_model_writes_the_code(tmp_path, monkeypatch):
    monkeypatch.setattr(ForkServer, "is_jailed", lambda _: asyncio.sleep(0, False))
    [finding] = await checks.check_sandbox(settings_for(tmp_path, openai_api_key="key"))
    assert finding.level == "fault"
    assert "THREADSHEET_SANDBOX=off" in finding.fix


@pytest.mark.parametrize(("sample", "subjects"), [("\U0010fffd", ["Sandbox", "Fonts"]), ("Sales", ["Sandbox"])])
async def test_a_missing_font_is_noted_with_the_command_that_mends_it(tmp_path, monkeypatch, sample, subjects):
    monkeypatch.setattr(checks, "_FONT_SAMPLE", sample)
    findings = await checks.check_sandbox(settings_for(tmp_path))
    assert [finding.subject for finding in findings] == subjects
    assert all("apt-get install fonts-noto-cjk" in finding.fix for finding in findings[1:])


async def test_a_jail_that_lets_code_read_the_data_is_a_fault(tmp_path, monkeypatch):
    monkeypatch.setattr(checks, "ForkServer", lambda _: ForkServer(settings_for(tmp_path, sandbox=False)))
    monkeypatch.setattr(ForkServer, "is_jailed", lambda _: asyncio.sleep(0, True))
    [finding] = await checks.check_sandbox(settings_for(tmp_path))
    assert finding.level == "fault"
    assert finding.text == "Jailed code can read the bot's data."


async def test_a_home_that_cannot_be_made_and_a_check_that_hangs_are_faults(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(doctor, "CHECK_SECONDS", 0.2)
    monkeypatch.setattr(checks, "check_models", lambda _: asyncio.sleep(60))
    findings = await doctor.examine(settings_for(tmp_path / "file" / "home"))
    faults = {finding.subject: finding.text for finding in findings if finding.level == "fault"}
    assert list(faults) == ["Model", "Store", "Files", "Sandbox"]
    assert "THREADSHEET_HOME" in faults["Store"]


async def test_a_redis_that_is_too_old_is_a_fault(tmp_path, redis_server, monkeypatch):
    monkeypatch.setattr(checks, "_OLDEST_REDIS", (99, 0))
    with pytest.raises(ThreadsheetError, match="too old"):
        await checks.check_store(settings_for(tmp_path, redis_url=redis_server.url))


async def test_a_full_temporary_folder_is_a_fault(tmp_path, monkeypatch):
    monkeypatch.setattr(checks, "LEAST_FREE", 2**60)
    monkeypatch.setattr("tempfile.tempdir", "/")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    [finding] = await checks.check_files(settings_for(tmp_path))
    assert (finding.level, str(tmp_path) in finding.text, "TMPDIR" in finding.fix) == ("fault", True, True)
