"""Lists in a question, such as "North, South or West"."""

from collections.abc import Callable

from bot.planner.lexing.tokens import Kind, Token
from bot.planner.query import Filter

Found = tuple[Filter, list[Token]]
"""A condition, and the tokens after it."""


def take_list(tokens: list[Token], belongs: Callable[[Token], bool]) -> tuple[list[Token], bool, list[Token]]:
    """The items that the tokens start with, whether "and" or "versus" joins them, and the tokens after them."""
    items, rest, is_each = tokens[:1], tokens[1:], False
    while rest:
        is_joint = rest[0].kind in (Kind.OR, Kind.VERSUS)
        item = rest[is_joint] if len(rest) > is_joint else None
        if not item or not belongs(item) or not (is_joint or "and" in item.lead or item.lead <= {"the"}):
            break
        is_each |= rest[0].kind != Kind.OR and (is_joint or "and" in item.lead)
        items, rest = [*items, item], rest[is_joint + 1 :]
    return items, is_each, rest
