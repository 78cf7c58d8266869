"""All that the numbers in a turn's answer may come from."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal
from functools import cached_property, partial
from itertools import chain

from bot.channel.thread import Thread, cells_of
from bot.grounding.claims import Claim, claims
from bot.grounding.derived import follows_from
from bot.grounding.numerals import Numeral
from bot.grounding.printed import Pool, lengths, printed, split_labels, without_shares, written
from bot.grounding.proofs import Proof, code_behind, proof_of, read_from_guides, shown_by, text_of
from bot.grounding.quotes import acknowledges, agrees, is_asking, is_quoted, sentence_around
from bot.grounding.scales import units_in
from bot.grounding.spelt import TIME_UNITS
from bot.grounding.taught import Taught, stems
from bot.grounding.units import readings
from bot.messages import Question, Step
from bot.tables.measures import Column

_FRACTIONS = {"half": "0.5", "quarter": "0.25", "dozen": "12", "hundred": "100"}
_DIVISION = re.compile(r"(?:/|div\()\s*\(?\d[\d_e+* ]*|1e-\d+")
_DECIMAL = re.compile(r"\d+\.\d+")
_STEPS_WITH_LABELS = 20
_WHOLE = re.compile(r"100(?:[.,]0+)? ?%")
_LISTED = re.compile(r"(?:^(?:[-*•]|\d+[.)]) .*\n?)+|(?<=-\|\n)(?:\|.*\n?)+|(?<=- \|\n)(?:\|.*\n?)+", re.MULTILINE)


class Evidence:
    """Steps are read only as far back as a number makes it necessary. Call it off the event loop."""

    def __init__(
        self,
        steps: Sequence[Step],
        *,
        said: Sequence[str] = (),
        taught: Sequence[str] = (),
        profile: str = "",
        year: int,
        has_computed: bool = False,
        columns: Iterable[Column] = (),
    ) -> None:
        """`said` is what people wrote in the thread, and `taught` the channel's notes and guides."""
        self._steps, self._said, self._notes, self._profile = steps, said, taught, profile
        self._has_computed = has_computed
        self._fractions = {column.name for column in columns if column.holds_fractions}
        self._taught = Taught([*taught, *read_from_guides(steps)])
        self._described = Taught([profile])
        self._years = Pool(map(Decimal, range(year - 1, year + 2)))
        self._proofs: dict[int, Proof] = {}
        self._shown: dict[int, Pool] = {}
        self._code: dict[int, str] = {}

    @classmethod
    def of(
        cls,
        thread: Thread,
        steps: Sequence[Step],
        asked: Question,
        today: date,
        notes: Sequence[str] = (),
        profile: str = "",
        discussion: Sequence[str] = (),
        columns: Iterable[Column] = (),
    ) -> "Evidence":
        """The evidence for an answer to `asked`, whose own `steps` come after the thread's."""
        # A colleague's figure is always in question.
        claimed = (f"{remark}?" for remark in discussion)
        said = [*claimed, *(past.question.text for past in thread.turns if not past.is_command), asked.text]
        has_computed = any(step.ok and step.cell and re.search(r"\d", step.output) for step in steps)
        every = [*thread.steps, *steps]
        return cls(
            every, said=said, taught=notes, profile=profile, year=today.year, has_computed=has_computed, columns=columns
        )

    def untraced(self, text: str) -> list[Numeral]:
        found = claims(text, "".join(self._said[-1:]))
        found = [replace(claim, units=self._units) if claim.needs_scale else claim for claim in found]
        shares = {claim.numeral.values for claim in found if claim.is_share}
        traced = {claim for claim in found if self._is_result(claim, text) and not self._lacks_its_unit(claim, shares)}
        results = [claim for claim in traced if not claim.is_year]
        # "These 3 regions", above a list of three.
        counts = Pool(Decimal(len(block.splitlines())) for block in _LISTED.findall(text) if block.strip().count("\n"))
        given = {claim for claim in found if claim not in traced and self._is_given(claim, text, results)}

        def is_excused(claim: Claim) -> bool:
            if claim.is_year:
                return self._years.supports(claim) or self._asked.supports(claim) or self._is_label(claim)
            if not claim.numeral.powers and counts.supports(claim):
                return True
            if results and _WHOLE.fullmatch(text, claim.numeral.start, claim.numeral.end):
                return True
            if claim.is_spelt and self._is_prose(claim, text, has_result=any(not one.is_setting for one in results)):
                return True
            if claim.is_asserted and agrees(text) and self._asked.supports(claim):
                return False
            if claim.is_asserted and not claim.is_setting and claim.numeral.values[0] > 100:
                return _follows(claim, results) and self._is_label(claim)
            return bool(results or claim.is_setting) and self._is_label(claim)

        doubted = [claim for claim in found if claim not in traced and claim not in given and not is_excused(claim)]
        operands = [claim for claim in found if claim in traced or claim in given]
        # A number that is worked out in one place may be repeated in another. So may a share, with no word after it.
        derived = [claim for claim in doubted if follows_from(claim, operands, text)]
        repeated = {(claim.numeral.values, claim.numeral.powers) for claim in derived}
        bare = {claim.numeral.values for claim in (*derived, *traced) if claim.is_share}
        return [
            claim.numeral
            for claim in doubted
            if (claim.numeral.values, claim.numeral.powers) not in repeated
            and (claim.counts or claim.numeral.powers or claim.numeral.values not in bare)
        ]

    def _is_given(self, claim: Claim, text: str, results: Sequence[Claim]) -> bool:
        """Whether a person gave the number, and the answer does not pass it off as a finding."""
        if self._is_taught(claim, text, results):
            return True
        claim = _unsigned(claim)
        if not self._asked.supports(claim):
            return False
        if claim.is_setting or is_quoted(claim, text):
            return True
        # Such as an order's number that the code looked up, or a figure that it compared and found equal.
        last = "".join(self._outputs[-1:])
        is_named = not claim.is_asserted or claim.counts or claim.is_spelt or "True" in last
        if is_named and "False" not in last and self._is_label(claim):
            return True
        # Such as a rate that someone told it to use.
        is_finding = claim.is_asserted or agrees(text) or (self._has_computed and not results)
        if self._told.supports(claim) and (acknowledges(text) or not is_finding):
            return True
        # It is set against a result. An answer that agrees must have one of its size, or this one is the finding.
        end, size = sentence_around(claim, text).stop, max(claim.numeral.amounts)
        rivals = [one for one in results if not agrees(text) or size / 10 < max(one.numeral.amounts) < size * 10]
        return not claim.is_asserted and (_follows(claim, results) or any(one.numeral.start < end for one in rivals))

    def _is_taught(self, claim: Claim, text: str, results: Sequence[Claim]) -> bool:
        """Whether a note or a guide gives the number. It may be cited in other words, but not as a result."""
        context = self._context(claim, text)
        if claim.is_asserted:
            subject = re.split(r"[\d.;,\n]", claim.before)[-1]
            is_beside = _follows(claim, results) and stems(subject).isdisjoint(stems(self._profile))
        else:
            is_beside = _follows(claim, results) or (bool(results) and self._is_label(claim))
        is_of_no_data = not self._outputs and stems(context).isdisjoint(stems(self._profile))
        is_cited = claim.is_setting or is_quoted(claim, text) or is_beside or is_of_no_data
        return self._taught.supports(claim, context, is_cited=is_cited, data=self._profile if claim.is_asserted else "")

    def _context(self, claim: Claim, text: str) -> str:
        """Its sentence, and the question."""
        sentence = sentence_around(claim, text)
        return " ".join([text[sentence.start : sentence.stop], *self._said[-1:]])

    def _lacks_its_unit(self, claim: Claim, shares: Collection[tuple[Decimal, ...]]) -> bool:
        """Whether it counts things with what was printed as a percentage, or with what it also gives as one."""
        if not claim.counts or claim.numeral.parts or self._profiled.results.supports(claim):
            return False
        if claim.seconds and claim.numeral.values not in shares:
            return False
        plain, whole = self._plain
        is_rows = any(step.result and step.result.total_rows in claim.numeral.values for step in self._steps)
        return not (is_rows or (whole if claim.numeral.values in shares else plain).has_near(claim))

    def _is_prose(self, claim: Claim, text: str, *, has_result: bool) -> bool:
        """Whether a number word only counts what the answer goes on to name, or is in a name such as Twelve Oaks."""
        if has_result and claim.numeral.values[0] <= 10 and not claim.numeral.powers:
            return True
        words = re.compile(rf"\b{re.escape(text[claim.numeral.start : claim.numeral.end])}\b", re.IGNORECASE)
        return any(map(words.search, [self._profile, *self._outputs]))

    @cached_property
    def _outputs(self) -> list[str]:
        return [text_of(step) for step in self._steps if step.ok and not step.is_hearsay]

    @cached_property
    def _plain(self) -> tuple[Pool, Pool]:
        """The numbers that were printed with no % sign, and those of them that have no decimals."""
        text = without_shares("\n".join(self._outputs))
        return Pool(printed(text)), Pool(printed(_DECIMAL.sub(" ", text)))

    @cached_property
    def _units(self) -> tuple[int, ...]:
        """The powers of ten that figures may be in. A table in thousands, divided by a thousand, gives millions."""
        done = [step for step in self._steps if step.ok]
        told = [*self._notes, *(said for said in self._said if "?" not in said)]
        code = "\n".join(step.input for step in done)
        stated = units_in("\n".join([self._profile, *told, *self._outputs, _DIVISION.sub(" ", code)]))
        applied = units_in("\n".join(_DIVISION.findall(code)))
        return (*stated, *applied, *(first + second for first in stated for second in applied))

    def _is_result(self, claim: Claim, text: str) -> bool:
        # A profile is full of numbers that could pass for a share or a time, so those must be said of their column.
        if self._profiled.results.supports(claim) and (
            not (claim.is_share or claim.seconds) or self._described.shares_words(claim, self._context(claim, text))
        ):
            return True
        if self._is_proved(claim, reversed(range(len(self._steps)))):
            return True
        return bool(claim.numeral.parts) and all(self._is_result(Claim(part), text) for part in claim.numeral.parts)

    def _is_proved(self, claim: Claim, indexes: Iterable[int]) -> bool:
        """Whether one of these steps computed the number. Following code is slow, so a step must show it first."""
        return any(
            self._shows(index, form) and self._proof(index).results.supports(form)
            for index in indexes
            for form in self._forms(claim, index)
        )

    def _forms(self, claim: Claim, index: int) -> list[Claim]:
        forms = [claim, *(claim.counted_in(unit) for unit in TIME_UNITS if claim.seconds)]
        if not ((claim.is_share or claim.seconds) and any(self._shows(index, form) for form in forms)):
            return [claim]
        if index not in self._code:
            self._code[index] = code_behind(self._steps[index], cells_of(self._steps[:index]))
        return readings(claim, self._code[index], text_of(self._steps[index]), self._fractions)

    def _shows(self, index: int, claim: Claim) -> bool:
        if index not in self._shown:
            self._shown[index] = shown_by(self._steps[index])
        return self._shown[index].has_near(claim)

    def _is_label(self, claim: Claim) -> bool:
        bare, recent = _unsigned(Claim(claim.numeral, is_year=claim.is_year)), range(len(self._steps))
        proofs = chain([self._profiled], map(self._proof, reversed(recent[-_STEPS_WITH_LABELS:])))
        if any((proof.rates if claim.is_share else proof.labels).supports(bare) for proof in proofs):
            return True
        return bool(claim.numeral.spans) and all(self._is_label(Claim(part)) for part in claim.numeral.parts)

    @cached_property
    def _profiled(self) -> Proof:
        profile, labels = split_labels(self._profile)
        return Proof(Pool(printed(profile)), Pool(labels))

    @cached_property
    def _asked(self) -> Pool:
        """The numbers that people wrote in the thread."""
        said = "\n".join(self._said)
        fractions = [Decimal(_FRACTIONS[word]) for word in re.findall("[a-z]+", said.lower()) if word in _FRACTIONS]
        times = [number * seconds / unit for number, seconds in lengths(said) for unit in TIME_UNITS if unit < seconds]
        return Pool(map(abs, [*written(said), *fractions, *times]))

    @cached_property
    def _told(self) -> Pool:
        """Those of them that were in no question."""
        return Pool(abs(number) for said in self._said if not is_asking(said) for number in written(said))

    def _proof(self, index: int) -> Proof:
        if index not in self._proofs:
            earlier = cells_of(self._steps[:index])
            self._proofs[index] = proof_of(self._steps[index], earlier, partial(self._is_operand, index))
        return self._proofs[index]

    def _is_operand(self, index: int, operand: Decimal) -> bool:
        """Whether an operand had a source before this step. 15% may enter a sum as 15, 0.15, 1.15 or 0.85."""
        forms = [operand, *([abs(operand - 1)] if 0 < operand < 2 and operand != 1 else [])]
        wanted = [Claim(Numeral(0, 0, (form,))) for form in forms]
        # Oldest first, so that a long chain of sums is worked through in a loop and not by recursion.
        givens = self._profiled.results.supports, self._asked.supports, self._taught.has
        return any(any(has(claim) for has in givens) or self._is_proved(claim, range(index)) for claim in wanted)


def _follows(claim: Claim, results: Sequence[Claim]) -> bool:
    return any(result.numeral.start < claim.numeral.start for result in results)


def _unsigned(claim: Claim) -> Claim:
    """The claim without its sign, since losing 3% may be written as -3%."""
    return replace(claim, numeral=replace(claim.numeral, sign=""))
