"""Asks Slack which channels a person is in."""

from dataclasses import dataclass

from slack_sdk.web.async_client import AsyncWebClient

from adapters.slack.contents import Payload
from adapters.slack.events import place_of
from adapters.slack.failures import FAILURES, cause, refusal
from adapters.slack.people import described
from bot.errors import Refused, ThreadsheetError
from bot.jobs.admission import unlisted_because
from bot.messages import Author, Membership
from bot.settings import Settings


@dataclass(frozen=True)
class Directory:
    client: AsyncWebClient
    team: str
    enterprise: str
    settings: Settings

    async def channels_of(self, person: Author, workspace: str) -> list[Membership]:
        """The channels that the person has joined. Slack lists a private one only if the bot is in it."""
        channels: list[Payload] = []
        try:
            user: Payload = (await self.client.users_info(user=person.id)).get("user") or {}
            async for page in await self.client.users_conversations(
                user=person.id, types="public_channel,private_channel", exclude_archived=True, limit=999
            ):
                channels += page["channels"]
        except FAILURES as error:
            if code := refusal(error):
                why = cause(code, "channels:read, groups:read or users:read")
                raise Refused(f"I couldn't find out which channels you are in: {why}") from None
            raise ThreadsheetError("Slack did not say which channels you are in. Try again.") from None
        author = described(person, user, self.team, self.enterprise)
        found = (
            Membership(
                place=place_of(self.team, one["id"], ""),
                name=one["name"],
                author=author,
                is_shared=bool(one.get("is_ext_shared") or one.get("is_pending_ext_shared")),
            )
            for one in channels
            if not user.get("deleted")
        )
        return [one for one in found if not unlisted_because(one.place, self.settings)]
