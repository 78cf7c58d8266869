"""Gives the people of a thread labels such as "Person 1" for the model, and their names back in its reply."""

import re

from bot.faces import NamesPeople
from bot.messages import Answer
from bot.runtime.turn_state import Turn
from bot.text.markdown import escape

ASKER = "The asker"
_MENTION = re.compile(r"<@!?(\w+)>")
_LABEL = re.compile(r"\b[Pp]erson (\d+)\b")


class People:
    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._labels = {turn.question.author.id: ASKER}

    def label(self, person: str) -> str:
        return self._labels.setdefault(person, f"Person {len(self._labels)}")

    def without_mentions(self, text: str) -> str:
        return _MENTION.sub(lambda found: self.label(found[1]), text)

    def named_in(self, text: str) -> dict[str, str]:
        """The labels of those in the thread whom a message names, by the words with which it does."""
        turn = self._turn
        names = {past.question.author.id: past.question.author.name for past in turn.thread.turns}
        names |= {person: name for remark in turn.discussion for person, name in remark.names.items()}
        return {
            words: label
            for person, label in self._labels.items()
            for words in (f"@{person}", names.get(person))
            if words and label != ASKER and re.search(rf"(?<![\w@]){re.escape(words)}(?!\w)", text)
        }

    def without_names(self, answer: Answer) -> str:
        """The text of an earlier answer, with labels again where it was given names."""
        text = answer.text
        for person, name in answer.names.items():
            text = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", self.label(person), text)
        return text

    async def with_names(self, answer: Answer, data: str) -> Answer:
        """Puts names in place of the answer's labels, except one that is in `data`: a table may have a Person 1."""
        used = {f"Person {number}" for number in set(_LABEL.findall(answer.text)) - set(_LABEL.findall(data))}
        wanted = [person for person, label in self._labels.items() if label in used]
        names = {person: escape(name) for person in wanted if (name := await self._name_of(person))}
        by_label = {self._labels[person]: name for person, name in names.items()}
        text = _LABEL.sub(lambda label: by_label.get(label[0].capitalize(), label[0]), answer.text)
        return answer.model_copy(update={"text": text, "names": names})

    async def _name_of(self, person: str) -> str:
        turn = self._turn
        known = [past.question.author.name for past in turn.thread.turns if past.question.author.id == person]
        known += [remark.names.get(person, "") for remark in turn.discussion]
        name = next(filter(None, reversed(known)), "")
        return name or (await turn.replies.name_of(person) if isinstance(turn.replies, NamesPeople) else "")
