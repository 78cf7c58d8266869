"""Takes Slack's events, over Socket Mode or HTTP, and stores each question before it is acknowledged."""

import logging
import re
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from typing import Any

from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult

from adapters.listening import Listening
from adapters.slack.controls import Controls
from adapters.slack.events import deleted_id, place_of
from adapters.slack.intake import Intake
from adapters.slack.platform import Slack
from adapters.slack.standing import Standings
from adapters.slack.transports import open_transport
from bot.jobs.inbox import Inbox
from bot.runtime.deletions import forget_posts, forget_upload
from bot.runtime.services import Services
from bot.store.patient import PatientStore

_ANY = re.compile("")


@asynccontextmanager
async def listen(slack: Slack, inbox: Inbox, services: Services) -> AsyncIterator[Listening]:
    intake = Intake(slack, inbox, services.settings, services.store, Standings(slack, services.store))
    app = _build_app(intake, Controls(intake, services), services)
    async with aclosing(intake), open_transport(app, slack, services.settings) as listening:
        yield listening


def _build_app(intake: Intake, controls: Controls, services: Services) -> AsyncApp:
    # A deletion waits for the store as the post does, which must not be answered first.
    slack, patient = intake.slack, replace(services, store=PatientStore(services.store))

    async def authorize() -> AuthorizeResult:
        """Spares the first event a call to `auth.test`."""
        return AuthorizeResult(enterprise_id=None, team_id=slack.team, bot_user_id=slack.bot_user)

    # Bolt warns that it is not using a token, and its lower levels log whole events.
    logger = logging.getLogger(f"{__name__}.bolt")
    logger.setLevel(logging.ERROR)
    app = AsyncApp(
        name="threadsheet",
        logger=logger,
        client=slack.client,
        authorize=authorize,
        # By default Bolt acknowledges first, and a crash would then lose the question.
        process_before_response=True,
        # The HTTP transport checks signatures itself, before anything parses the body.
        request_verification_enabled=False,
        attaching_conversation_kwargs_enabled=False,
    )

    # Every event has a listener: Slack would send again one that has none.
    @app.event(_ANY)
    async def on_event(event: dict[str, Any], body: dict[str, Any]) -> None:
        if (gone := deleted_id(event)) and event["type"] == "file_deleted":
            await forget_upload(patient, "slack", slack.team, gone)
        elif gone:
            await forget_posts(patient, place_of(slack.team, event.get("channel", ""), ""), [gone])
        elif event.get("subtype") == "message_changed":
            await intake.take_edit(body)
        elif event["type"] in ("message", "app_mention"):
            await intake.take_event(body)
        elif event["type"] == "agent_session_stopped":
            await controls.stop(event)

    @app.action(_ANY)
    async def on_button(ack: AsyncAck, body: dict[str, Any]) -> None:
        await controls.press(body)
        await ack()

    @app.message_shortcut(_ANY)
    async def on_shortcut(ack: AsyncAck, body: dict[str, Any]) -> None:
        await controls.ask_about(body)
        await ack()

    @app.command(_ANY)
    async def on_command(ack: AsyncAck, body: dict[str, Any]) -> None:
        await ack(await controls.command(body))

    return app
