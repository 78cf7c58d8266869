"""`threadsheet doctor`."""

import asyncio
import importlib
import logging
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from adapters.cli import checks, source_checks
from adapters.findings import Finding, fault_from
from bot.errors import ThreadsheetError
from bot.settings import Settings, load_settings
from bot.text.shortening import counted

Check = Callable[[Settings], Awaitable[list[Finding]]]

CHECK_SECONDS = 90


async def doctor() -> int:
    # The findings say all that the libraries would log.
    logging.disable(logging.WARNING)
    try:
        findings = await examine(load_settings())
    except ThreadsheetError as error:
        findings = [Finding("fault", "Settings", str(error), "Correct it in the environment or in .env.")]
    print(report(findings))
    return int(any(finding.level == "fault" for finding in findings))


async def examine(settings: Settings) -> list[Finding]:
    """Runs the checks side by side. None depends on another, so one run shows every fault."""
    chosen: dict[str, Check] = {
        "Settings": checks.check_settings,
        "Model": checks.check_models,
        "Embeddings": checks.check_embeddings,
        "Tools": checks.check_tools,
        "Sources": source_checks.check_sources,
        "Google": source_checks.check_google,
        "Store": checks.check_store,
        "Files": checks.check_files,
        "Sandbox": checks.check_sandbox,
        "Slack": partial(_check_platform, "Slack", "SLACK_BOT_TOKEN", bool(settings.slack_bot_token)),
        "Discord": partial(_check_platform, "Discord", "DISCORD_TOKEN", bool(settings.discord_token)),
    }
    results = await asyncio.gather(*(_run(subject, check, settings) for subject, check in chosen.items()))
    return [finding for result in results for finding in result]


def report(findings: Sequence[Finding]) -> str:
    width = max(len(finding.subject) for finding in findings)
    lines = []
    for finding in findings:
        label = f"{'FAULT' if finding.level == 'fault' else finding.level:5}  {finding.subject:{width}}  "
        lines.append(label + finding.text)
        if finding.fix:
            lines.append(f"{'':{len(label)}}-> {finding.fix}")
    faults = sum(finding.level == "fault" for finding in findings)
    return "\n".join([*lines, "", f"{counted(faults, 'fault')} to fix." if faults else "No faults."])


async def _check_platform(name: str, variable: str, has_token: bool, settings: Settings) -> list[Finding]:
    if not has_token:
        return [Finding("note", name, "Not set up.", f"To use it, set {variable}. See docs/{name.lower()}.md.")]
    check: Check = importlib.import_module(f"adapters.{name.lower()}.checks").check
    return await check(settings)


async def _run(subject: str, check: Check, settings: Settings) -> list[Finding]:
    # The model's check makes several calls, and a slow model has been given more time for each.
    seconds = CHECK_SECONDS * (max(1, settings.model_seconds / 20) if subject == "Model" else 1)
    try:
        async with asyncio.timeout(seconds):
            return await check(settings)
    except ThreadsheetError as error:
        return [fault_from(subject, error)]
    except TimeoutError:
        return [Finding("fault", subject, f"No reply in {seconds:g} seconds.", "Check the network and address.")]
    except Exception as error:
        # Its text may quote a secret.
        text = f"The check broke off with {type(error).__name__}."
        return [Finding("fault", subject, text, "Compare its settings with docs/settings.md.")]
