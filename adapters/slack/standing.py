"""Finds out who a person is in Slack, and whether another organisation shares a channel."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from cachetools import TTLCache

from adapters.slack.contents import Payload
from adapters.slack.events import is_direct
from adapters.slack.failures import optional
from adapters.slack.people import described, is_guest
from adapters.slack.platform import Slack
from bot.errors import StoreUnavailable
from bot.messages import Author, Place
from bot.store.interface import Entry, Store

_SHARING = "shared-channels"
"""By channel, what its last event said. A button and a command do not say it."""
_REMEMBERED_SECONDS = 60


@dataclass(frozen=True)
class Claims:
    """What a payload itself says of its sender and its channel."""

    team: str = ""
    is_guest: bool = False
    is_shared: bool | None = None

    @classmethod
    def of_event(cls, body: Payload) -> "Claims":
        event = body["event"]
        # The `team` of a mention can be the app's own, whoever wrote it.
        team = event.get("user_team") or (event.get("team") if event["type"] == "message" else "")
        return cls(team or "", is_guest(event.get("user_profile") or {}), body.get("is_ext_shared_channel"))

    @classmethod
    def of_control(cls, body: Payload) -> "Claims":
        """Reads a press, a shortcut or a slash command."""
        return cls((body.get("user") or {}).get("team_id") or body.get("team_id") or "")


class Standings:
    def __init__(self, slack: Slack, store: Store) -> None:
        self._slack, self._store = slack, store
        self._users: TTLCache[str, Payload] = TTLCache(maxsize=4096, ttl=_REMEMBERED_SECONDS)

    async def look_up(
        self, author: Author, place: Place, claims: Claims, *, afresh: bool = False
    ) -> tuple[Author, bool]:
        """Returns the author with their rights, and whether the channel is shared. In doubt, both are outside."""
        user, is_shared = await asyncio.gather(self._user(author.id, afresh=afresh), self._is_shared(place, claims))
        if user:
            return described(author, user, self._slack.team, self._slack.enterprise), is_shared
        # Everyone in a channel that is not shared is of this organisation.
        is_ours = not is_shared or (bool(claims.team) and claims.team in (self._slack.team, self._slack.enterprise))
        cannot_ask = self._slack.scopes is not None and "users:read" not in self._slack.scopes
        is_member = cannot_ask and is_ours and not claims.is_guest
        return Author(id=author.id, name=author.name, is_outsider=not is_member), is_shared

    async def _user(self, user_id: str, *, afresh: bool) -> Payload:
        if afresh or not (user := self._users.get(user_id)):
            user = (await optional(self._slack.client.users_info(user=user_id))).get("user") or {}
            self._users[user_id] = user
        return user

    async def _is_shared(self, place: Place, claims: Claims) -> bool:
        if is_direct(place.channel):
            return bool(claims.is_shared)
        if claims.is_shared is not None:
            said = Entry(_SHARING, place.channel_key, str(int(claims.is_shared)))
            with suppress(StoreUnavailable):
                if await self._store.get(said.collection, said.key) != said.value:
                    await self._store.commit([said])
            return claims.is_shared
        if channel := (await optional(self._slack.client.conversations_info(channel=place.channel))).get("channel"):
            return bool(channel.get("is_ext_shared") or channel.get("is_pending_ext_shared"))
        with suppress(StoreUnavailable):
            return await self._store.get(_SHARING, place.channel_key) != "0"
        return True
