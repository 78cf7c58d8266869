"""`threadsheet feedback`."""

import sys
from datetime import date, datetime
from pathlib import Path

from adapters.cli.terminal import print_json, printable
from bot.channel.audit import day_of
from bot.channel.channel import Channel, channel_keys
from bot.channel.feedback import Judged, judged_answers
from bot.evaluation.gathering import QUESTIONS, write_cases
from bot.runtime.services import open_services
from bot.settings import load_settings
from bot.text.shortening import counted


async def feedback(since: datetime | None, folder: Path | None) -> int:
    first = since.date() if since else date.min
    async with open_services(load_settings()) as services:
        found: list[tuple[Channel, Judged]] = []
        for channel in map(services.channel, await channel_keys(services.store)):
            judged = reversed(await judged_answers(channel))
            found += [(channel, one) for one in judged if day_of(one.turn.question.asked_at) >= first]
        if not folder:
            for channel, one in found:
                print_json(_as_json(channel, one))
            return 0
        count, left_out = await write_cases(found, folder)
    for line in left_out:
        print(printable(line), file=sys.stderr)
    if count:
        print(f"I wrote {counted(count, 'question')}. Read them, then run: threadsheet eval {folder / QUESTIONS}")
    else:
        print("No answer that got 👍, or that was corrected, makes a question yet.", file=sys.stderr)
    return 0 if count else 1


def _as_json(channel: Channel, judged: Judged) -> dict[str, object]:
    question, verdicts = judged.turn.question, list(judged.turn.verdicts.values())
    return {
        "id": question.turn_id,
        "day": str(day_of(question.asked_at)),
        "channel": channel.key,
        "thread": question.place.thread,
        "question": question.text,
        "answer": judged.turn.answer.text,
        "good": verdicts.count(True),
        "bad": verdicts.count(False),
        "reasons": [one.question.text for one in judged.replies],
        "correction": judged.correction.answer.text if judged.correction else None,
    }
