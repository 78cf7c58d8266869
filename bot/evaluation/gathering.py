"""Makes a question set of the answers that people found good, and of those that they had corrected."""

import asyncio
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from bot.channel.channel import Channel
from bot.channel.feedback import Judged
from bot.channel.guides import read_guides
from bot.channel.notes import read_notes
from bot.channel.thread import PastTurn
from bot.errors import Hidden, StoreUnavailable, ThreadsheetError
from bot.evaluation.expected import expected_of
from bot.tables.choices import NO_CHOICES
from bot.tables.table import Table
from bot.text.shortening import clip

if TYPE_CHECKING:
    import pyarrow as pa

QUESTIONS = "questions.jsonl"


async def write_cases(found: Sequence[tuple[Channel, Judged]], folder: Path) -> tuple[int, list[str]]:
    """Returns how many questions it wrote, and why each other verdict gave none."""
    lines, left_out = [], []
    try:
        await asyncio.to_thread(_make_empty, folder)
        corrections = {one.question.turn_id for _, judged in found for one in judged.retries}
        for channel, judged in found:
            try:
                # A correction is the answer to the question that it corrects, and no question of its own.
                if judged.turn.question.turn_id not in corrections:
                    lines.append(json.dumps(await _case(channel, judged, folder), ensure_ascii=False) + "\n")
            except StoreUnavailable:
                raise
            except ThreadsheetError as error:
                left_out.append(f"I left out “{clip(judged.turn.question.text, 80)}”. {error}")
        if lines:
            (folder / QUESTIONS).write_text("".join(lines), encoding="utf-8")
    except OSError as error:
        raise ThreadsheetError(f"I couldn't write to {folder}: {str(error.strerror).lower()}.") from None
    return len(lines), left_out


def _make_empty(folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise ThreadsheetError(f"{folder} is not empty, and you may have edited what is in it. Name a new folder.")


async def _case(channel: Channel, judged: Judged, folder: Path) -> dict[str, object]:
    asked, right = judged.turn, judged.turn if judged.is_good else judged.correction
    if asked.is_command or not asked.question.text:
        raise ThreadsheetError("It is no question.")
    if not right:
        raise ThreadsheetError("It got 👎, and no answer has taken its place.")
    if not (expected := expected_of(right.answer, asked.question.text)):
        raise ThreadsheetError("Its answer gives no value that its code computed, so there is nothing to score.")
    if (wrong := expected_of(asked.answer, asked.question.text)) and wrong.match != expected.match:
        raise ThreadsheetError("It got 👎, and the next answer is of another kind, so it may be about something else.")
    tables = await _tables_behind(channel, [one for one in judged.thread if one.number <= right.number])
    files = [*await _write_guides(channel, folder), *[await _write_table(channel, table, folder) for table in tables]]
    earlier = (one for one in judged.thread if one.number < asked.number and not one.is_command)
    return {
        "id": asked.question.turn_id,
        "files": [path.relative_to(folder).as_posix() for path in dict.fromkeys(files)],
        "notes": [note.text for note in await read_notes(channel)],
        "earlier": [one.question.text for one in earlier if one.question.text and one.answer.status == "answered"],
        "question": asked.question.text,
        **expected._asdict(),
        "from": "liked" if judged.is_good else "corrected",
    }


async def _tables_behind(channel: Channel, turns: Sequence[PastTurn]) -> list[Table]:
    """The very versions that these turns had, oldest first, but with the thread's `df` last."""
    ids = {table_id for turn in turns for table_id in turn.table_ids}
    tables = [table for table in await channel.tables.current(ids) if table.id in ids and not table.is_grid]
    return sorted(tables, key=lambda table: table.id == turns[-1].kept.get("df"))


async def _write_table(channel: Channel, table: Table, folder: Path) -> Path:
    """Writes an upload as it came, so that its reading is tested too, and any other table as the model had it."""
    if table.origin.kind == "upload" and table.choices == NO_CHOICES:
        with suppress(Hidden):
            original = await channel.tables.original(table)
            path = _path(folder / "tables" / table.data.original[:12], table.origin.file_name)
            if not path.exists():
                await asyncio.to_thread(original.save_as, path)
            return path
    path = _path(folder / "tables" / table.data.arrow[:12], f"{table.name}.parquet")
    if not path.exists():
        await channel.tables.scan(table, lambda pieces: _write_parquet(pieces, path))
    return path


def _write_parquet(pieces: Iterator["pa.Table"], path: Path) -> None:
    import pyarrow.parquet as pq

    # The schema's metadata has what the sheet held beside the table.
    first = next(pieces).replace_schema_metadata()
    with pq.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for piece in pieces:
            writer.write_table(piece)


async def _write_guides(channel: Channel, folder: Path) -> list[Path]:
    """Writes the guides, one copy for each channel, so that an edit reaches all its questions."""
    texts: dict[Path, list[str]] = {}
    for guide in await read_guides(channel):
        name = guide.name if guide.name.endswith((".md", ".txt")) else f"{guide.name}.md"
        texts.setdefault(_path(folder / "guides" / _plain(channel.key), name), []).append(guide.text)
    for path, own in texts.items():
        path.write_text("\n\n".join(own), encoding="utf-8")
    return list(texts)


def _path(folder: Path, name: str) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return folder / _plain(name)


def _plain(name: str) -> str:
    """The name made safe for a path. People chose it, so it must not lead out of its folder."""
    return re.sub(r"^\.|[/\\:\x00-\x1f]", "_", name).encode()[-200:].decode(errors="ignore")
