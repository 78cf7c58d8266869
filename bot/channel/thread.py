"""A thread's history, from which its variables and its view of the tables follow."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import TypeVar

from bot.channel.channel import Channel
from bot.messages import Answer, Cell, Place, Question, Step
from bot.notices.notice import Notice
from bot.record import Derived
from bot.store.records import Records
from bot.tables.hiding.records import without_values_of
from bot.tables.table import Table

H = TypeVar("H", Answer, Step)


class PastTurn(Derived):
    number: int
    question: Question
    answer: Answer
    kept: dict[str, str] = {}
    """The table version behind each variable that the thread holds on to."""
    quoted: tuple[str, ...] = ()
    """The earlier tables whose rows a pin's run has named as gone, in this turn or before it in the thread."""
    is_command: bool = False
    refusals: tuple[Notice, ...] = ()
    """Why each of its message's files that could not be read was refused."""
    verdicts: dict[str, bool] = {}
    """For each person who gave feedback on the answer, whether they found it good."""
    faulted_at: dict[str, float] = {}
    """When each person last marked it as bad, and so was asked what was wrong."""
    corrects: str = ""
    """The id of the question whose answer its author had marked as bad. Its own words are then the reason."""
    replaces_answers: bool = False
    """It stands in for answers that hiding or unhiding removed."""
    has_lost_data: bool = False
    """It stands in for answers whose data has been thinned out, has expired or was removed."""
    is_apart: bool = False
    """An outsider asked it, without some of the thread's earlier turns or tables."""

    @property
    def table_ids(self) -> set[str]:
        return {*self.kept.values(), *(table_id for step in self.answer.steps for table_id in step.tables)}


def stand_ins(removed: Sequence[PastTurn], gone_tables: Collection[str]) -> list[PastTurn]:
    """For each thread, a turn without words that holds on to the tables which its removed turns had."""
    lasts: dict[str, PastTurn] = {}
    for turn in sorted(removed, key=lambda turn: turn.number):
        asked, before = turn.question, lasts.get(turn.question.place.thread_key)
        was_answer = bool(turn.answer.steps or (asked.text and not turn.is_command))
        lasts[asked.place.thread_key] = PastTurn(
            number=turn.number,
            question=Question(
                id=f"{asked.id}+", place=asked.place, author=asked.author, text="", asked_at=asked.asked_at
            ),
            answer=Answer(status="failed", text=""),
            kept={name: table_id for name, table_id in turn.kept.items() if table_id not in gone_tables},
            is_command=True,
            visitor=turn.visitor,
            replaces_answers=was_answer or turn.replaces_answers or bool(before and before.replaces_answers),
        )
    return list(lasts.values())


def marks_of_loss(removed: Sequence[PastTurn], gone_tables: Collection[str]) -> list[PastTurn]:
    """For each thread that has lost an answer with its data, a turn without words by which a follow-up is told."""
    lost = (turn for turn in stand_ins(removed, gone_tables) if turn.replaces_answers)
    return [turn.model_copy(update={"replaces_answers": False, "has_lost_data": True}) for turn in lost]


def without_hidden_values(turns: Iterable[PastTurn], tables: Sequence[Table]) -> list[PastTurn]:
    """Empties the values of the notices about these tables' hidden columns. Returns the turns that this changes."""

    def cleared(holder: H, columns: Collection[str]) -> H:
        notices = tuple(without_values_of(notice, columns) for notice in holder.notices)
        return holder.model_copy(update={"notices": notices})

    changed = []
    for turn in turns:
        own = (table for table in tables if table.id in turn.table_ids)
        if columns := {column.name for table in own for column in table.columns if column.has_tokens}:
            steps = tuple(cleared(step, columns) for step in turn.answer.steps)
            answer = cleared(turn.answer, columns).model_copy(update={"steps": steps})
            changed += [turn.model_copy(update={"answer": answer})] if answer != turn.answer else []
    return changed


def turn_records(channel: Channel, place: Place) -> Records[PastTurn]:
    """Keyed by the question's id."""
    return channel.records(f"turns/{place.thread_key}", PastTurn)


def reworded(questions: Iterable[Question]) -> set[str]:
    """The turn ids of those whose words were then edited, and answered again."""
    last: dict[tuple[str, str], Question] = {}
    found = set()
    for question in sorted((one for one in questions if one.text), key=lambda one: one.asked_at):
        before = last.get(post := (question.place.thread_key, question.post_id), question)
        found |= {before.turn_id} if before.text != question.text else set()
        last[post] = question
    return found


async def all_turns(channel: Channel) -> list[PastTurn]:
    names = [name.removeprefix(channel.prefix) for name in await channel.store.collections(f"{channel.prefix}turns/")]
    return [turn for name in names for turn in (await channel.records(name, PastTurn).all()).values()]


def turns_collection(place: Place) -> str:
    return f"channel/{place.channel_key}/turns/{place.thread_key}"


def askers_collection(place: Place) -> str:
    return f"channel/{place.channel_key}/askers/{place.thread_key}"


@dataclass(frozen=True)
class Thread:
    key: str
    turns: tuple[PastTurn, ...]
    withheld: tuple[int, ...] = ()
    """The numbers of the turns that the asker may not have."""

    @classmethod
    async def load(cls, channel: Channel, place: Place) -> "Thread":
        """Reads the thread as the channel's standing may see it, and counts what its turns drew on as used."""
        standing, stored = channel.standing, await turn_records(channel.whole, place).all()
        turns: list[PastTurn] = []
        for turn in sorted(filter(standing.sees, stored.values()), key=lambda turn: turn.number):
            standing.use(turn.draws_on)
            turns.append(_only_words(turn, turns) if turn.is_apart and not standing.is_outsider else turn)
        return cls(place.thread_key, tuple(turns), tuple(t.number for t in stored.values() if not standing.sees(t)))

    def answer_to(self, question: Question) -> Answer | None:
        return next((past.answer for past in self.turns if past.question.id == question.id), None)

    def faulted_by(self, person: str, since: float) -> str:
        """The id of the question whose answer this person last marked as bad, unless that is old or they said why."""
        said = {turn.corrects for turn in self.turns if turn.question.author.id == person}
        bad = (turn for turn in self.turns if turn.verdicts.get(person) is False)
        at, last = max(((turn.faulted_at.get(person, 0), turn.question.id) for turn in bad), default=(0, ""))
        return last if at >= since and last not in said else ""

    @property
    def steps(self) -> list[Step]:
        return [step for turn in self.turns for step in turn.answer.steps]

    @property
    def to_forward(self) -> list[PastTurn]:
        """Its turns, less those that only offered a button, which mean nothing outside the chat."""
        return [turn for turn in self.turns if turn.answer.working or not turn.answer.steps]

    @property
    def kept(self) -> Mapping[str, str]:
        return self.turns[-1].kept if self.turns else {}

    @property
    def quoted(self) -> set[str]:
        return {table_id for turn in self.turns for table_id in turn.quoted}

    @property
    def open_refusals(self) -> tuple[Notice, ...]:
        """Those of the last message with refused files, unless a question has been answered or a file read since."""
        for turn in reversed(self.turns):
            is_answered = turn.answer.status == "answered" and not turn.is_command
            if turn.refusals and not (is_answered and turn.question.text):
                return turn.refusals
            if is_answered:
                break
        return ()

    @property
    def has_lost_answers(self) -> bool:
        """Whether hiding or unhiding has taken some since its last question."""
        return any(turn.replaces_answers for turn in takewhile(lambda turn: turn.is_command, reversed(self.turns)))

    @property
    def next_number(self) -> int:
        return max([0, *self.withheld, *(turn.number for turn in self.turns)]) + 1


def _only_words(turn: PastTurn, earlier: Sequence[PastTurn]) -> PastTurn:
    """Keeps an outsider's code out of the members' variables, where its names would mean other data."""
    kept = turn.kept | (earlier[-1].kept if earlier else {})
    return turn.model_copy(update={"answer": turn.answer.model_copy(update={"steps": ()}), "kept": kept})


def cells_of(steps: Iterable[Step]) -> list[Cell]:
    """The cells that make up the namespace after these steps."""
    cells: list[Cell] = []
    for step in steps:
        if step.starts_clean:
            cells = []
        if step.ok and step.cell:
            cells.append(step.cell)
    return cells
