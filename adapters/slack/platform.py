"""The sending half of Slack."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import aiohttp
from slack_sdk.http_retry.builtin_async_handlers import AsyncRateLimitErrorRetryHandler
from slack_sdk.web.async_client import AsyncWebClient

from adapters.private import PrivateReplies
from adapters.progress import Pace
from adapters.slack.directory import Directory
from adapters.slack.failures import FAILURES, refusal
from adapters.slack.private import in_direct_message
from adapters.slack.replies import SlackReplies
from bot.errors import ThreadsheetError
from bot.faces import Receipts, Replies
from bot.messages import Question
from bot.settings import Settings

_EDIT_SECONDS = 1.25
"""`chat.update` allows 50 calls a minute in a workspace, which all traces share."""


@dataclass(frozen=True)
class Slack:
    client: AsyncWebClient
    session: aiohttp.ClientSession
    bot_user: str
    team: str
    """The token's workspace, under which all is stored. A payload from a shared channel may name another."""
    team_name: str
    scopes: frozenset[str] | None
    """None if Slack, or a proxy, does not say."""
    settings: Settings
    enterprise: str = ""
    """The id of its Enterprise Grid organisation, if it has one."""
    edits: Pace = field(default_factory=lambda: Pace(_EDIT_SECONDS))

    @property
    def hears_channels(self) -> bool:
        """Whether posts that do not mention the bot reach it."""
        return self.scopes is None or "channels:history" in self.scopes

    @property
    def directory(self) -> Directory:
        return Directory(self.client, self.team, self.enterprise, self.settings)

    def replies(self, question: Question, receipts: Receipts) -> Replies:
        async def open_direct() -> Replies:
            return self._in_place(await in_direct_message(self.client, question, receipts), receipts)

        here = self._in_place(question, receipts)
        return PrivateReplies(here, open_direct) if question.is_private else here

    def _in_place(self, question: Question, receipts: Receipts) -> SlackReplies:
        is_agent = "assistant:write" in (self.scopes or ())
        return SlackReplies(
            self.client,
            self.session,
            self.edits,
            question,
            receipts,
            self.directory,
            bot_user=self.bot_user,
            is_agent=is_agent,
        )


@asynccontextmanager
async def connect(settings: Settings) -> AsyncIterator[Slack]:
    assert settings.slack_bot_token
    # No total: a large file may take minutes, and the turn has a limit of its own.
    timeout = aiohttp.ClientTimeout(sock_connect=10, sock_read=30)
    # With a limit on connections, slow downloads would keep out every post.
    connector = aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(
        connector=connector, timeout=timeout, cookie_jar=aiohttp.DummyCookieJar()
    ) as session:
        client = AsyncWebClient(
            settings.slack_bot_token.get_secret_value(),
            base_url=settings.slack_api_url,
            session=session,
            # Not the SDK's default, a retry after a dropped connection, which can post a message twice.
            retry_handlers=[AsyncRateLimitErrorRetryHandler(max_retry_count=3)],
        )
        try:
            identity = await client.auth_test()
        except FAILURES as error:
            raise token_fault("SLACK_BOT_TOKEN", error) from None
        granted = next((value for name, value in identity.headers.items() if name.lower() == "x-oauth-scopes"), "")
        scopes = frozenset(granted.replace(",", " ").split()) or None
        team = identity.get("team_id") or ""
        yield Slack(
            client,
            session,
            identity["user_id"],
            team,
            identity.get("team") or team,
            scopes,
            settings,
            identity.get("enterprise_id") or "",
        )


def token_fault(variable: str, error: BaseException) -> ThreadsheetError:
    if not (code := refusal(error)):
        return ThreadsheetError("I can't reach Slack. Check the network and SLACK_API_URL.")
    where = {
        "SLACK_BOT_TOKEN": "copy the bot token (xoxb-…) from Install App",
        "SLACK_APP_TOKEN": "make a token (xapp-…) with the scope connections:write under Basic Information",
    }
    return ThreadsheetError(f"Slack refused {variable} ({code}). At api.slack.com/apps, {where[variable]}.")
