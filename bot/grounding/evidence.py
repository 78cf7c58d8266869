"""All that the numbers in a turn's answer may come from."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal
from functools import cached_property, partial
from itertools import chain

from bot.channel.thread import Thread, cells_of
from bot.grounding.claims import Claim, claims
from bot.grounding.derived import follows_from, is_share
from bot.grounding.numerals import Numeral
from bot.grounding.printed import Pool, printed, split_labels, written
from bot.grounding.proofs import Proof, proof_of, shown_by
from bot.messages import Question, Step

_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred half quarter dozen"
)
_WORD_VALUES = dict(zip(_WORDS.split(), map(str, [*range(20), *range(20, 101, 10), 0.5, 0.25, 12]), strict=True))
_SCALE_HINT = re.compile(
    r"/\s*\(?1[_0e]{2}|/\s*1e\d|div\(1|10\s?\*\*|1e-\d|thousand|[mb]illion|\b(?:mio|mln|mrd|tsd|teur)\b|'000|000s"
    r"|[_(\s$€£](?:k|m|mm|mn|bn)\b|млн|тыс",
    re.IGNORECASE,
)
_STEPS_WITH_LABELS = 20
_WHOLE = re.compile(r"100(?:[.,]0+)? ?%")
_LISTED = re.compile(r"(?:^(?:[-*•]|\d+[.)]) .*\n?)+|(?<=-\|\n)(?:\|.*\n?)+|(?<=- \|\n)(?:\|.*\n?)+", re.MULTILINE)


class Evidence:
    """Steps are read only as far back as a number makes it necessary. Call it off the event loop."""

    def __init__(self, steps: Sequence[Step], *, said: Sequence[str] = (), profile: str = "", year: int) -> None:
        """`said` is what people wrote: the thread's questions and the channel's notes."""
        self._steps, self._said, self._profile = steps, said, profile
        self._years = Pool(map(Decimal, range(year - 1, year + 2)))
        self._proofs: dict[int, Proof] = {}
        self._shown: dict[int, Pool] = {}

    @classmethod
    def of(
        cls,
        thread: Thread,
        steps: Sequence[Step],
        asked: Question,
        today: date,
        notes: Sequence[str] = (),
        profile: str = "",
    ) -> "Evidence":
        """The evidence for an answer to `asked`, whose own `steps` come after the thread's."""
        said = [*notes, *(past.question.text for past in thread.turns if not past.is_command), asked.text]
        return cls([*thread.steps, *steps], said=said, profile=profile, year=today.year)

    def untraced(self, text: str) -> list[Numeral]:
        found = claims(text)
        if any(claim.needs_scale for claim in found) and self._speaks_of_scale():
            found = [replace(claim, needs_scale=False) for claim in found]
        traced = {claim for claim in found if self._is_result(claim)}
        has_result = any(not claim.is_year for claim in traced)
        # "These 3 regions", above a list of three.
        counts = Pool(Decimal(len(block.splitlines())) for block in _LISTED.findall(text) if block.strip().count("\n"))

        def is_excused(claim: Claim) -> bool:
            if claim.is_year:
                return self._years.supports(claim) or self._is_label(claim)
            if not claim.numeral.powers and counts.supports(claim):
                return True
            if has_result and _WHOLE.fullmatch(text, claim.numeral.start, claim.numeral.end):
                return True
            return (has_result or claim.is_setting) and self._is_label(claim)

        doubted = [claim for claim in found if claim not in traced and not is_excused(claim)]
        operands = [claim for claim in found if claim in traced]
        # A share, or a number that is worked out in one place, may be repeated in another.
        derived = [claim.numeral for claim in doubted if follows_from(claim, operands, text)]
        shares = [claim.numeral for claim in operands if is_share(claim)]
        passed = {(numeral.values, powers) for numeral in derived + shares for powers in (numeral.powers, ())}
        return [claim.numeral for claim in doubted if (claim.numeral.values, claim.numeral.powers) not in passed]

    def _speaks_of_scale(self) -> bool:
        """Whether a printed 3 may be 3 million, since the table is in millions or the code divided."""
        steps = (text for step in self._steps if step.ok for text in (step.input, step.output))
        return any(map(_SCALE_HINT.search, chain([self._profile], self._said, steps)))

    def _is_result(self, claim: Claim) -> bool:
        if self._given.results.supports(claim) or self._is_proved(claim, reversed(range(len(self._steps)))):
            return True
        return bool(claim.numeral.parts) and all(self._is_result(Claim(part)) for part in claim.numeral.parts)

    def _is_proved(self, claim: Claim, indexes: Iterable[int]) -> bool:
        """Following a cell's code is slow, so it is done only for a step that shows the number at all."""
        return any(self._shows(index, claim) and self._proof(index).results.supports(claim) for index in indexes)

    def _shows(self, index: int, claim: Claim) -> bool:
        if index not in self._shown:
            self._shown[index] = shown_by(self._steps[index])
        return self._shown[index].has_near(claim)

    def _is_label(self, claim: Claim) -> bool:
        bare, recent = Claim(claim.numeral, is_year=claim.is_year), range(len(self._steps))[-_STEPS_WITH_LABELS:]
        return any(proof.labels.supports(bare) for proof in chain([self._given], map(self._proof, reversed(recent))))

    @cached_property
    def _given(self) -> Proof:
        said = "\n".join(self._said)
        spelt = [Decimal(_WORD_VALUES[word]) for word in re.findall("[a-z]+", said.lower()) if word in _WORD_VALUES]
        profile, labels = split_labels(self._profile)
        return Proof(Pool([*written(said), *spelt, *printed(profile)]), Pool(labels))

    def _proof(self, index: int) -> Proof:
        if index not in self._proofs:
            earlier = cells_of(self._steps[:index])
            self._proofs[index] = proof_of(self._steps[index], earlier, partial(self._is_operand, index))
        return self._proofs[index]

    def _is_operand(self, index: int, operand: Decimal) -> bool:
        """15% may enter a sum as 15, 0.15, 1.15 or 0.85."""
        forms = [operand, *([abs(operand - 1)] if 0 < operand < 2 and operand != 1 else [])]
        wanted = [Claim(Numeral(0, 0, (form,))) for form in forms]
        # Oldest first, so that a long chain of sums is worked through in a loop and not by recursion.
        return any(self._given.results.supports(claim) or self._is_proved(claim, range(index)) for claim in wanted)
