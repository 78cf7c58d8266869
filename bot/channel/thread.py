"""A thread's history, from which its variables and its view of the tables follow."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from bot.channel.channel import Channel
from bot.messages import Answer, Cell, Place, Question, Step
from bot.record import Record
from bot.store.records import Records


class PastTurn(Record):
    number: int
    question: Question
    answer: Answer
    kept: dict[str, str] = {}
    """The table version behind each variable that the thread holds on to."""
    is_command: bool = False
    refusals: tuple[str, ...] = ()
    """Why each of its message's files that could not be read was refused."""
    verdicts: dict[str, bool] = {}
    """For each person who gave feedback on the answer, whether they found it good."""

    @property
    def table_ids(self) -> set[str]:
        return {*self.kept.values(), *(table_id for step in self.answer.steps for table_id in step.tables)}


def turn_records(channel: Channel, place: Place) -> Records[PastTurn]:
    """Keyed by the question's id."""
    return channel.records(f"turns/{place.thread_key}", PastTurn)


async def all_turns(channel: Channel) -> list[PastTurn]:
    collections = await channel.store.collections(f"{channel.prefix}turns/")
    return [turn for name in collections for turn in (await Records(channel.store, name, PastTurn).all()).values()]


def askers_collection(place: Place) -> str:
    return f"channel/{place.channel_key}/askers/{place.thread_key}"


@dataclass(frozen=True)
class Thread:
    key: str
    turns: tuple[PastTurn, ...]

    @classmethod
    async def load(cls, channel: Channel, place: Place) -> "Thread":
        turns = await turn_records(channel, place).all()
        return cls(place.thread_key, tuple(sorted(turns.values(), key=lambda turn: turn.number)))

    @property
    def steps(self) -> list[Step]:
        return [step for turn in self.turns for step in turn.answer.steps]

    @property
    def kept(self) -> Mapping[str, str]:
        return self.turns[-1].kept if self.turns else {}

    @property
    def open_refusals(self) -> tuple[str, ...]:
        """Those of the last message with refused files, unless a question has been answered or a file read since."""
        for turn in reversed(self.turns):
            is_answered = turn.answer.status == "answered" and not turn.is_command
            if turn.refusals and not (is_answered and turn.question.text):
                return turn.refusals
            if is_answered:
                break
        return ()

    @property
    def last_asked_at(self) -> float:
        """The time of its last question that was no command, or 0."""
        return max((turn.question.asked_at for turn in self.turns if not turn.is_command), default=0)

    @property
    def next_number(self) -> int:
        return self.turns[-1].number + 1 if self.turns else 1


def cells_of(steps: Iterable[Step]) -> list[Cell]:
    """The cells that make up the namespace after these steps."""
    cells: list[Cell] = []
    for step in steps:
        if step.starts_clean:
            cells = []
        if step.ok and step.cell:
            cells.append(step.cell)
    return cells
