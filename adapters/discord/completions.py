"""What Discord suggests while someone types a command."""

from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

import discord
from discord.app_commands import Choice

from adapters.discord.events import interaction_origin
from adapters.discord.text import size
from bot.channel.channel import Channel
from bot.channel.standing import Standing
from bot.commands.forget import removable
from bot.errors import StoreUnavailable
from bot.pins.pin import pin_records
from bot.runtime.services import Services

_MOST, _LONGEST = 25, 100

Complete = Callable[[discord.Interaction, str], Coroutine[Any, Any, list[Choice[str]]]]


def completing(services: Services, names_in: Callable[[Channel], Awaitable[list[str]]]) -> Complete:
    async def complete(interaction: discord.Interaction, typed: str) -> list[Choice[str]]:
        if not (origin := await interaction_origin(interaction)):
            return []
        try:
            names = await names_in(services.channel(origin.place("").channel_key).seen_with(Standing(visitor="")))
        except StoreUnavailable:
            return []
        fitting = [name for name in names if typed.strip().casefold() in name.casefold() and size(name) <= _LONGEST]
        return [Choice(name=name, value=name) for name in fitting[:_MOST]]

    return complete


async def pin_names(channel: Channel) -> list[str]:
    return sorted(pin.name for pin in (await pin_records(channel).all()).values())


async def things_to_forget(channel: Channel) -> list[str]:
    return [*await removable(channel), "thread", "channel"]
