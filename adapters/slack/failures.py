"""Reads a failed call to Slack: whether to try again, and what to tell people."""

import asyncio
import logging
from collections.abc import Awaitable, Mapping
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.web.async_slack_response import AsyncSlackResponse

log = logging.getLogger(__name__)

FAILURES = (SlackClientError, aiohttp.ClientError, TimeoutError)

_PASSING = {"ratelimited", "rate_limited", "internal_error", "fatal_error", "service_unavailable", "request_timeout"}
_NO_FILES = "this workspace does not allow that kind of file. An admin can change that in its settings."
_INVITE = "I am not in that channel. Add me with /invite, then ask again."
_CAUSES = {
    "not_in_channel": _INVITE,
    "channel_not_found": _INVITE,
    "is_archived": "the channel is archived.",
    "restricted_action": "I am not allowed to post there. A channel manager can change that in its settings.",
    "restricted_action_thread_locked": "the thread is locked. Ask in a new one.",
    "cannot_reply_to_message": "that message takes no replies. Ask in a new one.",
    "file_type_not_allowed": _NO_FILES,
    "file_uploads_except_images_disabled": _NO_FILES,
    "file_not_found": "Slack no longer has it. Upload it again.",
    "file_deleted": "it has been deleted. Upload it again.",
}
_OPTIONAL_SECONDS = 1.5
"""Half of the time within which Slack wants an event acknowledged."""


def refusal(error: BaseException) -> str | None:
    """Slack's code for a call that it refused and would refuse again. None for a failure that may pass."""
    if not isinstance(error, SlackApiError) or not isinstance(response := error.response, AsyncSlackResponse):
        return None
    if response.status_code == 429 or response.status_code >= 500:
        return None
    code = response.data.get("error") if isinstance(response.data, dict) else None
    return None if code in _PASSING else str(code or f"HTTP {response.status_code}")


def cause(code: str, scope: str) -> str:
    """The end of a sentence, for a call that needs this scope."""
    if code == "missing_scope":
        return f"the Slack app lacks the scope {scope}. {how_to_grant(scope)}"
    return _CAUSES.get(code, f"Slack refused it ({code}).")


def how_to_grant(scope: str) -> str:
    return f"At api.slack.com/apps, add {scope} under OAuth & Permissions, Bot Token Scopes, and reinstall the app."


async def optional(call: Awaitable[AsyncSlackResponse], seconds: float = _OPTIONAL_SECONDS) -> Mapping[str, Any]:
    """The reply to a call that the bot can do without, or nothing if it fails or is slow."""
    try:
        async with asyncio.timeout(seconds):
            data = (await call).data
    except FAILURES as error:
        log.info("An optional call to Slack failed (%s)", refusal(error) or type(error).__name__)
        return {}
    return data if isinstance(data, dict) else {}
