"""`persona:` sets a channel's voice and standing instructions."""

from functools import partial

from bot.channel.channel import Channel
from bot.channel.persona import PERSONA, Persona, persona_of, persona_records
from bot.commands.command import Command, Item
from bot.errors import Refused, ThreadsheetError
from bot.messages import Answer, Author
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.runtime.turn_state import Turn
from bot.text import markdown

MAX_CHARACTERS = 2000


async def set_persona(turn: Turn, text: str) -> Answer:
    current, author = await persona_of(turn.channel), turn.question.author
    if not text:
        return Answer(text=_describe(current))
    if len(text) > MAX_CHARACTERS:
        raise ThreadsheetError(f"A persona can have {MAX_CHARACTERS:,} characters, and this one has {len(text):,}.")
    # Replacing a persona removes it, so the rule is that of `forget:`.
    if current and current.author.id != author.id and not author.is_admin:
        raise Refused(f"Only {_name(current.author)}, who set this persona, or an admin can replace it.")
    await persona_records(turn.channel).put(PERSONA, Persona(text=text, author=author, post_id=turn.question.post_id))
    return Answer(
        text=f"From now on, this is my persona here:\n\n> {markdown.escape(text)}\n\n`forget: persona` removes it.",
        notices=(Notice(NoticeKind.PERSONA_UNUSED),) if not turn.settings.has_model else (),
        changes=("replaced persona" if current else "added persona",),
    )


async def items(channel: Channel) -> list[Item]:
    persona = await persona_of(channel)
    return (
        [Item("persona", PERSONA, persona.author.id, partial(persona_records(channel).delete, PERSONA))]
        if persona
        else []
    )


def _describe(persona: Persona | None) -> str:
    if not persona:
        return "There is no persona here. Set one like this: `persona: Be brief, and give amounts in thousands.`"
    return f"My persona here, set by {_name(persona.author)}:\n\n> {markdown.escape(persona.text)}"


def _name(author: Author) -> str:
    return markdown.escape(author.name or author.id)


COMMANDS = [Command("persona: TEXT", "sets my voice and standing instructions in this channel.", set_persona)]
