"""The buttons that give a pin a file which it would not take by itself."""

from collections.abc import Sequence
from itertools import product

from bot.channel.scope import Versions
from bot.following.successors import variable_of
from bot.messages import Offer
from bot.pins.fit import misfits, resembles
from bot.pins.matching import exports_read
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
    """Offers the newest upload that came after the pin's own table, and would fit in its place or in its collection."""
    read = exports_read(pin, stored)
    uploads = (one for one in reversed(stored[-_RECENT:]) if one.origin.kind == "upload" and one.export not in read)
    for other, (wanted, table) in product(uploads, zip(pin.inputs, chosen, strict=True)):
        if other.origin.at <= table.origin.at or misfits(wanted, other):
            continue
        if table.origin.kind == "upload" and (wanted.needs or resembles(wanted, other)):
            return (run_on(pin, other, f"Run on {clip(other.label, 60)}"),)
        if table.is_collection and resembles(wanted, other):
            text = f"add: {variable_of(other)} to {table.name}"
            return (Offer(label=clip(f"Add {other.label} to {table.name}", 70), text=text, command="add"),)
    return ()
