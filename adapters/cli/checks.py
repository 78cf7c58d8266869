"""The doctor's checks of the core. Each uses the real thing once, and leaves nothing behind."""

import asyncio
import difflib
import os
import re
import shutil
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic_settings import DotEnvSettingsSource
from redis.asyncio import Redis
from redis.exceptions import RedisError

from adapters.findings import Finding
from bot.errors import ThreadsheetError
from bot.messages import Cell
from bot.models.clients import Models
from bot.models.failures import explaining_model_errors
from bot.runtime.loading import load
from bot.sandbox.outgoing import LEAST_FREE
from bot.sandbox.pool import Sandboxes
from bot.sandbox.processes import ForkServer
from bot.sandbox.sandbox import Run
from bot.settings import BUILTIN, PREFIX, Settings, variable_of
from bot.store.files import FileStore
from bot.store.interface import Entry
from bot.store.opening import open_store
from bot.store.redis import RedisStore

_OLDEST_REDIS = (6, 2)
_FONT_SAMPLE = "うりあげ 销售 매출"


async def check_settings(settings: Settings) -> list[Finding]:
    """Finds settings that are incomplete, and misspelt variables, which are silently ignored everywhere else."""
    known = [variable_of(field) for field in Settings.model_fields]
    given = {name.upper() for name in (*os.environ, *DotEnvSettingsSource(Settings).env_vars)}
    findings = []
    for name in sorted(given):
        if name.startswith(PREFIX) and name.removesuffix("_FILE") not in known:
            [nearest] = difflib.get_close_matches(name, known, 1, cutoff=0)
            findings.append(Finding("note", "Settings", f"{name} is not a setting.", f"Did you mean {nearest}?"))
    if (settings.slack_app_token or settings.slack_signing_secret) and not settings.slack_bot_token:
        findings.append(Finding("fault", "Settings", "Slack is only half set up.", "Set SLACK_BOT_TOKEN too."))
    return findings or [Finding("ok", "Settings", "All are valid.")]


async def check_models(settings: Settings) -> list[Finding]:
    models = {"Model": "model", "Guard model": "guard_model", "Vision model": "vision_model"}
    checked = [_check_model(subject, field, settings) for subject, field in models.items()]
    return [finding for findings in await asyncio.gather(*checked) for finding in findings]


async def _check_model(subject: str, field: str, settings: Settings) -> list[Finding]:
    name = settings.model_name if field == "model" else getattr(settings, field)
    if not name:
        return []
    if name == BUILTIN:
        fix = "For open questions, set OPENAI_API_KEY, or see docs/models.md for other providers."
        return [Finding("note", subject, "None. The built-in planner answers plain questions by rule.", fix)]
    await load("adapters.cli.model_checks")
    from adapters.cli.model_checks import check_model

    return await check_model(subject, field, name, settings)


async def check_embeddings(settings: Settings) -> list[Finding]:
    models = Models(settings)
    if not (name := models.embeddings_name):
        return [Finding("ok", "Embeddings", "Off. Search matches words alone.")]
    try:
        with explaining_model_errors(settings, name, "THREADSHEET_EMBEDDINGS"):
            vector = await (await asyncio.to_thread(models.embeddings)).aembed_query("ready")
    except ThreadsheetError as error:
        if settings.embeddings:
            raise
        fix = f"{error} Or set THREADSHEET_EMBEDDINGS to local or off."
        return [Finding("note", "Embeddings", f"{name} does not work, so search matches words alone.", fix)]
    return [Finding("ok", "Embeddings", f"{name} gives vectors of {len(vector):,} numbers.")]


async def check_tools(settings: Settings) -> list[Finding]:
    if not settings.tools:
        return []
    await load("bot.agent.tools.custom")
    from bot.agent.tools.custom import load_tools

    return [Finding("ok", "Tools", ", ".join(tool.name for tool in load_tools(settings.tools)))]


async def check_store(settings: Settings) -> list[Finding]:
    if policy := await require_fit_redis(settings):
        text = f"Redis has the eviction policy {policy}, so when it is full it drops tables, pins or questions."
        return [Finding("fault", "Store", text, "Set its `maxmemory-policy` to `noeviction`.")]
    store, probe = await open_store(settings), Entry("doctor", uuid.uuid4().hex, "1")
    try:
        await store.commit([probe])
        if not await store.commit([probe._replace(value=None)], expect=[probe]):
            return [Finding("fault", "Store", "It lost a record at once.", "Check REDIS_URL, and Redis's maxmemory.")]
        if not isinstance(store, RedisStore):
            return [Finding("ok", "Store", f"SQLite, in {settings.open_home()}.")]
        if await store.is_forgetful():
            text = "Redis works, but its crash would lose questions, tables and history."
            return [Finding("fault", "Store", text, "Start it with `--appendonly yes`.")]
        return [Finding("ok", "Store", "Redis.")]
    finally:
        await store.close()


async def require_fit_redis(settings: Settings) -> str:
    """Returns its eviction policy, if that drops keys. A hosted Redis that does not describe itself is trusted."""
    info = {}
    if settings.redis_url:
        with suppress(RedisError, OSError, ValueError):
            async with Redis.from_url(
                settings.redis_url.get_secret_value(), socket_connect_timeout=5, socket_timeout=5
            ) as redis:
                info = await redis.info()
    # The queue needs XAUTOCLAIM.
    if (version := str(info.get("redis_version", ""))) and tuple(
        map(int, re.findall(r"\d+", version)[:2])
    ) < _OLDEST_REDIS:
        raise ThreadsheetError(f"Redis {version} is too old for the queue. Use Redis 6.2 or later, or Valkey.")
    if info.get("cluster_enabled"):
        raise ThreadsheetError("Redis is in cluster mode, which cannot commit to several keys. Use a single primary.")
    return str(info.get("maxmemory_policy", "")).removeprefix("noeviction")


async def check_files(settings: Settings) -> list[Finding]:
    files = FileStore(settings).of("doctor")
    digest = await files.put(uuid.uuid4().bytes)
    # A listing asks the bucket itself, where a read would be served from the cache.
    is_listed = digest in await files.digests()
    await files.delete(digest)
    if not is_listed:
        return [
            Finding("fault", "Files", "A file was gone right after it was written.", "Check THREADSHEET_FILES_URL.")
        ]
    # A new process passes over a TMPDIR that is full, and one that is running does not.
    given = Path(os.environ.get("TMPDIR") or tempfile.gettempdir())
    folder = str(given) if await asyncio.to_thread(given.is_dir) else tempfile.gettempdir()
    if shutil.disk_usage(folder).free < LEAST_FREE:
        return [Finding("fault", "Files", f"The temporary folder, {folder}, is full.", "Free it, or set TMPDIR.")]
    return [Finding("ok", "Files", f"In {settings.files_url or settings.open_home()}.")]


async def check_sandbox(settings: Settings) -> list[Finding]:
    server = ForkServer(settings)
    try:
        jail = await _check_jail(server, settings)
        return [jail, *([] if jail.level == "fault" else await _check_fonts(server, settings))]
    finally:
        await server.close()


async def _check_jail(server: ForkServer, settings: Settings) -> Finding:
    total = await _run_code("int(pd.Series([20, 22]).sum())", server, settings)
    if total.output.strip() != "42":
        return Finding("fault", "Sandbox", f"A cell failed: {total.error}", "Check THREADSHEET_CELL_MEMORY_MB.")
    if not settings.sandbox:
        return Finding(
            "note", "Sandbox", "Off: a model's code can do all that the bot can.", "Unset THREADSHEET_SANDBOX."
        )
    if not await server.is_jailed():
        level: Literal["note", "fault"] = "note" if not settings.has_model else "fault"
        fix = "Use a host with Linux 5.13 or later and Landlock, for a container too, or set THREADSHEET_SANDBOX=off."
        return Finding(level, "Sandbox", "This machine cannot jail code, so a model's code is refused.", fix)
    with tempfile.NamedTemporaryFile(dir=settings.open_home()) as canary:
        if (await _run_code(f"open({canary.name!r}).close()", server, settings)).error is None:
            fix = "Move THREADSHEET_HOME out of the system's and Python's library folders."
            return Finding("fault", "Sandbox", "Jailed code can read the bot's data.", fix)
    return Finding("ok", "Sandbox", "A cell ran, and could not read the bot's data.")


async def _check_fonts(server: ForkServer, settings: Settings) -> list[Finding]:
    """Draws a chart with a Japanese, Chinese and Korean title, and has a finding only where a character is missing."""
    if not (await _run_code(f"plt.plot([1]); plt.title({_FONT_SAMPLE!r})", server, settings)).notices:
        return []
    text = "Japanese, Chinese or Korean text is drawn as boxes in charts and reports."
    return [Finding("note", "Fonts", text, "Run `apt-get install fonts-noto-cjk`, and start the bot again.")]


async def _run_code(code: str, server: ForkServer, settings: Settings) -> Run:
    sandbox = await Sandboxes(server, settings).start()
    try:
        cell = Cell(id="doctor", code=code, tables={}, today=settings.day_of(time.time()), by_rule=True)
        return await sandbox.run(cell, None)
    finally:
        sandbox.close()
