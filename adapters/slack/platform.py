"""The sending half of Slack."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.http_retry.builtin_async_handlers import AsyncRateLimitErrorRetryHandler
from slack_sdk.web.async_client import AsyncWebClient

from adapters.slack.replies import SlackReplies
from bot.errors import ThreadsheetError
from bot.messages import Question, Receipts
from bot.settings import Settings


@dataclass(frozen=True)
class Slack:
    client: AsyncWebClient
    session: aiohttp.ClientSession
    bot_user: str

    def replies(self, question: Question, receipts: Receipts) -> SlackReplies:
        return SlackReplies(self.client, self.session, question, receipts)


@asynccontextmanager
async def connect(settings: Settings) -> AsyncIterator[Slack]:
    assert settings.slack_bot_token
    async with aiohttp.ClientSession() as session:
        client = AsyncWebClient(
            settings.slack_bot_token.get_secret_value(),
            base_url=settings.slack_api_url,
            session=session,
            # Not the SDK's default, a retry after a dropped connection, which can post a message twice.
            retry_handlers=[AsyncRateLimitErrorRetryHandler(max_retry_count=3)],
        )
        try:
            identity = await client.auth_test()
        except SlackApiError as error:
            raise ThreadsheetError(f"Slack refused SLACK_BOT_TOKEN ({error.response['error']}).") from None
        except aiohttp.ClientError:
            raise ThreadsheetError("I can't reach Slack. Check the network and SLACK_API_URL.") from None
        yield Slack(client, session, identity["user_id"])
