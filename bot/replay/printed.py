"""Takes what the code itself printed out of a step's output."""

import re

from bot.messages import Step

_OPENINGS = r"Attached to your reply|No output|Next: |Nothing that|\S+ has been changed"
_FOR_THE_MODEL = re.compile(rf"^\[(Warning: (?s:.*?)|({_OPENINGS}).*)\]$\n?", re.MULTILINE)


def printed_by(step: Step) -> str:
    output = step.output if step.evidence is None else step.evidence
    for notice in step.notices:
        output = output.removeprefix(f"[{notice}]").removeprefix("\n")
    return _FOR_THE_MODEL.sub("", output).rstrip()
