from functools import partial

from bot.channel.channel import Channel
from bot.channel.notes import Note, note_records, read_notes
from bot.commands.command import Command, Item
from bot.errors import Refused
from bot.messages import Answer
from bot.runtime.turn_state import Turn
from bot.text import markdown

# Every note goes with every question, so the dictionary as a whole has a limit too.
MAX_NOTE, MAX_NOTES_TOGETHER = 2000, 20_000
_EXAMPLE = "`teach: revenue means net of refunds`"


async def teach(turn: Turn, text: str) -> Answer:
    text = " ".join(text.split())
    if not text:
        raise Refused(f"Say what I should remember, as in {_EXAMPLE}.")
    if len(text) > MAX_NOTE:
        raise Refused(f"A note holds at most {MAX_NOTE:,} characters, and this one has {len(text):,}. Split it up.")
    author = turn.question.author
    while True:
        notes = await read_notes(turn.channel)
        if same := next((note for note in notes if note.text.casefold() == text.casefold()), None):
            return Answer(text=f"I have that already, as note {same.number}.")
        if sum(len(note.text) for note in notes) + len(text) > MAX_NOTES_TOGETHER:
            raise Refused(
                f"This channel's notes hold at most {MAX_NOTES_TOGETHER:,} characters together. "
                "See `notes`, and remove one with `forget: note NUMBER`."
            )
        number = notes[-1].number + 1 if notes else 1
        note = Note(number=number, text=text, author=author.id, author_name=author.name, taught_on=turn.today)
        if await note_records(turn.channel).add(str(number), note):
            return Answer(
                text=f"Noted for this channel: {markdown.escape(text)}\n\n`forget: note {number}` removes it.",
                changes=(f"added note {number}",),
            )


async def list_notes(turn: Turn, _: str) -> Answer:
    lines = [
        f"- **Note {note.number}:** {markdown.escape(note.text)} "
        f"({markdown.escape(note.author_name or note.author)}, {note.taught_on})"
        for note in await read_notes(turn.channel)
    ]
    return Answer(text="\n".join(lines) or f"There are no notes here yet. Add one, as in {_EXAMPLE}.")


async def items(channel: Channel) -> list[Item]:
    remove = note_records(channel).delete
    return [
        Item("note", str(note.number), note.author, partial(remove, str(note.number)), aliases=(note.text,))
        for note in await read_notes(channel)
    ]


COMMANDS = [
    Command(
        "teach: NOTE",
        "keeps a definition or a fact for every later question in this channel.",
        teach,
        button="Remember",
    ),
    Command("notes", "lists what I have been taught here.", list_notes),
]
