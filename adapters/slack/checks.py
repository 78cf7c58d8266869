"""Slack's part of `threadsheet doctor`."""

from adapters.findings import Finding, fault_from
from adapters.slack.failures import how_to_grant
from adapters.slack.platform import Slack, connect
from adapters.slack.transports import PATH, signing_secret, socket_address
from bot.errors import ThreadsheetError
from bot.settings import Settings

NEEDED_SCOPES = {
    "app_mentions:read": "I never hear a mention",
    "chat:write": "I cannot answer",
    "files:read": "I cannot read an upload",
    "files:write": "I cannot share a chart",
    "users:read": "a guest can pass for a member, and nobody counts as an admin",
}
_BY_LAST_POST = "a button or /threadsheet goes by the last question to tell whether"
OPTIONAL_SCOPES = {
    "im:history": "I do not hear direct messages",
    "channels:history": "a follow-up in a channel needs a mention",
    "groups:history": "a follow-up in a private channel needs a mention",
    "mpim:history": "a follow-up in a group message needs a mention",
    "commands": "there is no /threadsheet",
    "channels:read": f"{_BY_LAST_POST} a channel is shared",
    "groups:read": f"{_BY_LAST_POST} a private channel is shared",
    "mpim:read": f"{_BY_LAST_POST} a group message is shared",
}


async def check(settings: Settings) -> list[Finding]:
    try:
        async with connect(settings) as slack:
            token = Finding("ok", "Slack token", f"Signed in to {slack.team_name}.")
            return [token, *_scopes(slack.scopes), await _events(slack, settings)]
    except ThreadsheetError as error:
        return [fault_from("Slack token", error)]


def _scopes(granted: frozenset[str] | None) -> list[Finding]:
    subject = "Slack scopes"
    if granted is None:
        return [Finding("note", subject, "Slack did not list the token's scopes, so they were not checked.")]
    lacking = [
        Finding(
            "fault" if scope in NEEDED_SCOPES else "note", subject, f"Without {scope}, {loss}.", how_to_grant(scope)
        )
        for scope, loss in (NEEDED_SCOPES | OPTIONAL_SCOPES).items()
        if scope not in granted
    ]
    findings = lacking or [Finding("ok", subject, "All are granted.")]
    if "assistant:write" in granted:
        fix = "To let them in, paste the current manifest under App Manifest, and reinstall the app."
        findings.append(Finding("note", "Slack guests", "Slack keeps guests from an app that is an agent.", fix))
    return findings


async def _events(slack: Slack, settings: Settings) -> Finding:
    subject = "Slack events"
    try:
        if settings.slack_app_token:
            await socket_address(slack, settings.slack_app_token.get_secret_value())
            return Finding("ok", subject, "Socket Mode accepts SLACK_APP_TOKEN.")
        signing_secret(settings)
    except ThreadsheetError as error:
        return fault_from(subject, error)
    text = f"They come over HTTP, to {PATH} on port {settings.port}. Only Slack can test the secret and the address."
    return Finding("note", subject, text, "With the bot running, verify the Request URL under Event Subscriptions.")
