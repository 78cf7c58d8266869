"""Takes Slack's events, and stores each question before it is acknowledged."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp

from adapters.listening import Listening
from adapters.slack.events import mentions_bot, read_post
from adapters.slack.platform import Slack
from bot.errors import ThreadsheetError
from bot.jobs.inbox import Inbox
from bot.services import Services


def build_app(slack: Slack, inbox: Inbox) -> AsyncApp:
    # By default Bolt acknowledges first, and a crash would then lose the question.
    app = AsyncApp(client=slack.client, process_before_response=True, request_verification_enabled=False)

    async def on_post(event: dict[str, Any], body: dict[str, Any]) -> None:
        question = read_post(event, body["team_id"], slack.bot_user)
        if question and (
            question.is_direct or mentions_bot(event, slack.bot_user) or await inbox.askers(question.place)
        ):
            await inbox.accept(question)

    app.event("app_mention")(on_post)
    app.event("message")(on_post)
    return app


@asynccontextmanager
async def listen(slack: Slack, inbox: Inbox, services: Services) -> AsyncIterator[Listening]:
    settings = services.settings
    if not settings.slack_app_token:
        raise ThreadsheetError("Set SLACK_APP_TOKEN to an app-level token (xapp-…) with the scope connections:write.")
    handler = AsyncSocketModeHandler(build_app(slack, inbox), settings.slack_app_token.get_secret_value())
    try:
        await handler.connect_async()  # type: ignore[no-untyped-call]
        yield Listening(handler.client.is_connected)
    finally:
        await handler.close_async()  # type: ignore[no-untyped-call]
