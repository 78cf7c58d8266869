"""What the team has taught: a channel's notes and guides, and the workspace's notes."""

from functools import partial
from pathlib import PurePosixPath

from bot.channel.channel import Channel
from bot.channel.guides import read_guides, remove_guide
from bot.channel.notes import Note, note_records, read_notes
from bot.channel.standing import WORKSPACE_NOTES
from bot.commands.command import Command, Item
from bot.errors import Refused
from bot.messages import Answer, Question
from bot.pins.definitions import pins_affected
from bot.runtime.turn_state import Turn
from bot.text import markdown
from bot.text.shortening import counted

# Every note goes with every question, so the dictionary as a whole has a limit too.
MAX_NOTE, MAX_NOTES_TOGETHER = 2000, 20_000
_EXAMPLE = "`teach: revenue means net of refunds`"


async def teach(turn: Turn, text: str, *, everywhere: bool = False) -> Answer:
    if everywhere:
        require_workspace_admin(turn.question)
    text = " ".join(text.split())
    if not text:
        raise Refused(f"Say what I should remember, as in {_EXAMPLE}.")
    if len(text) > MAX_NOTE:
        raise Refused(f"A note holds at most {MAX_NOTE:,} characters, and this one has {len(text):,}. Split it up.")
    author, scope = turn.question.author, "workspace" if everywhere else "channel"
    while True:
        notes = [note for note in await read_notes(turn.channel) if note.is_everywhere == everywhere]
        if same := next((note for note in notes if note.text.casefold() == text.casefold()), None):
            return Answer(text=f"I have that already, as {same.name}.")
        if sum(len(note.text) for note in notes) + len(text) > MAX_NOTES_TOGETHER:
            raise Refused(
                f"This {scope}'s notes hold at most {MAX_NOTES_TOGETHER:,} characters together. "
                f"See `notes`, and remove one with `forget: {notes[0].kind} NUMBER`."
            )
        note = Note(
            number=notes[-1].number + 1 if notes else 1,
            text=text,
            author=author.id,
            author_name=author.name,
            taught_on=turn.today,
            is_everywhere=everywhere,
            post_id=turn.question.post_id,
        )
        if await note_records(turn.channel, everywhere=everywhere).add(str(note.number), note):
            return Answer(
                text=f"Noted for this {scope}: {markdown.escape(text)}\n\n`forget: {note.name}` removes it.",
                notices=tuple(await pins_affected(turn.channel, [text])),
                changes=(f"added {note.name}",),
            )


def require_workspace_admin(question: Question) -> None:
    """In a direct message everyone is the admin, and nobody else would see the change."""
    if question.is_direct:
        raise Refused("Notes for the whole workspace can only be changed in a channel. `teach:` keeps one for here.")
    if question.is_shared:
        raise Refused("Notes for the whole workspace stay out of shared channels. `teach:` keeps one for here.")
    if not question.author.is_workspace_admin:
        who = "someone with Manage Server" if question.place.platform == "discord" else "an admin"
        raise Refused(f"Only {who} may change the notes of the whole workspace. `teach:` keeps one for this channel.")


async def list_notes(turn: Turn, _: str) -> Answer:
    notes = await read_notes(turn.channel)
    turn.channel.standing.use(WORKSPACE_NOTES for note in notes if note.is_everywhere)
    lines = [
        f"- **{note.name.capitalize()}:** {markdown.escape(note.text)} "
        f"({markdown.escape(note.author_name or note.author)}, {note.taught_on})"
        for note in notes
    ]
    lines += [
        f"- **Guide {markdown.escape(guide.name)}:** {counted(len(guide.text.split()), 'word')} "
        f"({markdown.escape(guide.author_name or guide.origin.author)}, {guide.origin.day})"
        for guide in await read_guides(turn.channel)
    ]
    none = f"There are no notes here yet. Add one, as in {_EXAMPLE}, or send me a data dictionary."
    return Answer(text="\n".join(lines) or none)


async def items(channel: Channel) -> list[Item]:
    notes = [
        Item(
            note.kind,
            str(note.number),
            note.author,
            partial(note_records(channel, everywhere=note.is_everywhere).delete, str(note.number)),
            aliases=(note.text,),
            is_everywhere=note.is_everywhere,
            text=note.text,
        )
        for note in await read_notes(channel)
    ]
    guides = [
        Item(
            "guide",
            guide.name,
            guide.origin.author,
            partial(remove_guide, channel, guide),
            aliases=(guide.origin.file_name, PurePosixPath(guide.name).stem),
            text=guide.text,
        )
        for guide in await read_guides(channel)
    ]
    return [*notes, *guides]


COMMANDS = [
    Command(
        "teach: NOTE",
        "keeps a definition or a fact for every later question in this channel.",
        teach,
        button="Remember",
    ),
    Command(
        "teach everywhere: NOTE",
        "does so for every channel. Only an admin may.",
        partial(teach, everywhere=True),
        button="Remember everywhere",
    ),
    Command("notes", "lists this channel's notes and guides.", list_notes),
]
