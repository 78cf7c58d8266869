"""`threadsheet channels` and `threadsheet forget`. They go to the store directly, with no queue."""

import time
import uuid
from collections import Counter
from pathlib import Path

from rich.table import Table as Grid

from adapters.cli.terminal import TerminalReplies, console, printable
from bot.asking import ask
from bot.channel.channel import channel_keys
from bot.channel.thread import all_turns
from bot.errors import ThreadsheetError
from bot.messages import Author, Place, Question
from bot.pins.schedules import schedule_records
from bot.runtime.services import Services, open_services
from bot.settings import load_settings
from bot.turn import take_turn

_OPERATOR = Author(id="operator", name="the operator", is_admin=True)


async def channels() -> int:
    async with open_services(load_settings(), even_if_full=True) as services:
        grid = Grid("channel", "records", "tables", "turns", "schedules", "last asked", box=None, pad_edge=False)
        grid.columns[0].no_wrap = True
        for key, size in (await _sizes(services)).most_common():
            channel = services.channel(key)
            turns, schedules = await all_turns(channel), await schedule_records(channel).all()
            last = max((turn.question.asked_at for turn in turns if not turn.question.is_scheduled), default=0)
            counts = (f"{len(some):,}" for some in (await channel.tables.all(), turns, schedules))
            day = str(services.settings.day_of(last)) if last else ""
            grid.add_row(printable(key), f"{size / 1000:,.0f} kB", *counts, day)
        console().print(grid)
    return 0


async def forget(name: str, what: str) -> int:
    async with open_services(load_settings(), even_if_full=True) as services:
        stored = [Place.of_channel(key, _OPERATOR.id) for key in await channel_keys(services.store)]
        if len(places := [place for place in stored if name in (place.channel_key, place.channel)]) != 1:
            raise ThreadsheetError(f"No one channel is called {name}. Give it as `threadsheet channels` prints it.")

        def saying(what: str) -> Question:
            return Question(
                id=uuid.uuid4().hex,
                place=places[0],
                author=_OPERATOR,
                text=f"forget: {what}",
                asked_at=time.time(),
                is_queued=False,
            )

        replies = TerminalReplies(Path(), as_json=False)
        if not what:
            await take_turn(saying("channel"), services, replies)
        answer = await ask(saying(what or "confirm"), services, replies)
    return 0 if answer.status == "answered" else 1


async def _sizes(services: Services) -> Counter[str]:
    """The characters of each channel's records."""
    sizes: Counter[str] = Counter()
    for collection in await services.store.collections("channel/"):
        sizes[collection.split("/")[1]] += sum(map(len, (await services.store.items(collection)).values()))
    return sizes
