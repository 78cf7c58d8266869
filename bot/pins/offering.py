"""The buttons that run a pin on a file which it would not take by itself."""

from collections.abc import Sequence

from bot.channel.scope import Versions
from bot.messages import Offer
from bot.pins.fit import misfits, resembles
from bot.pins.pin import Pin
from bot.tables.table import Table
from bot.text.shortening import clip

_MAX_TEXT = 80
"""Discord gives a button 100 characters in all."""
_RECENT = 20


def run_on(pin: Pin, table: Table, label: str) -> Offer:
    """A button that runs the pin on the table. It names the version, in case others follow."""
    text = f"run: {pin.name} on {table.name}_v{table.version}"
    return Offer(label=label, text=text if len(text) <= _MAX_TEXT else f"run: {pin.name} on {table.id}", command="run")


def other_files(pin: Pin, chosen: Sequence[Table], stored: Versions) -> tuple[Offer, ...]:
    """Offers the newest upload that came after the pin's own file, and would fit in its place."""
    uploads = [(one, table) for one, table in zip(pin.inputs, chosen, strict=True) if table.origin.kind == "upload"]
    for other in reversed(stored[-_RECENT:]):
        if other.origin.kind == "upload" and other.export not in pin.series:
            later = (one for one, table in uploads if other.origin.at > table.origin.at)
            if any((one.needs or resembles(one, other)) and not misfits(one, other) for one in later):
                return (run_on(pin, other, f"Run on {clip(other.label, 60)}"),)
    return ()
