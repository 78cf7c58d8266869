"""`threadsheet inspect`."""

import json
from pathlib import Path

from rich.table import Table as Grid

from adapters.cli.terminal import as_utf8, console, print_json, printable, read_file
from bot.blob import Blob
from bot.errors import UnreadableFile
from bot.notices.wording import sentences
from bot.sandbox.processes import ForkServer
from bot.sandbox.reading import ReadOptions, parse_upload
from bot.settings import load_settings
from bot.sources.uploads import check_size
from bot.tables.names import variable_names
from bot.tables.table import Reading
from bot.text.shortening import clip, counted


async def inspect(path: Path, rows: int, *, as_json: bool) -> int:
    try:
        tables = await _read(path, rows)
    except UnreadableFile as refusal:
        if as_json:
            print_json({"tables": [], "error": str(refusal)})
        raise
    if as_json:
        listed = [
            {
                "name": name,
                **reading.model_dump(mode="json", exclude={"choices", "header_key"}),
                "notices": sentences(reading.notices),
            }
            for name, reading in tables.items()
        ]
        print_json({"tables": listed})
    else:
        for name, reading in tables.items():
            _show(name, reading)
    return 0


async def _read(path: Path, rows: int) -> dict[str, Reading]:
    settings, name = load_settings(), as_utf8(path.name)
    server = ForkServer(settings)
    try:
        await read_file(path, data := Blob.empty(settings.open_home()), settings.max_upload_bytes)
        check_size(name, len(data), settings)
        parsed = await parse_upload(name, data, ReadOptions(rows), server=server, settings=settings)
    finally:
        await server.close()
    readings = [sheet.reading for sheet in parsed]
    return dict(zip(variable_names(name, [reading.sheet for reading in readings]), readings, strict=True))


def _show(name: str, reading: Reading) -> None:
    """Prints the table with a line for each column, which fits a terminal however wide the table is."""
    screen = console()
    screen.print(f"{name}: {counted(reading.rows, 'row')}, {counted(len(reading.columns), 'column')}", style="bold")
    grid = Grid("column", "type", "missing", "first values", box=None, pad_edge=False)
    for index, column in enumerate(reading.columns):
        values = ", ".join(clip(json.dumps(row[index], ensure_ascii=False), 30) for row in reading.head)
        grid.add_row(printable(column.name), column.type, f"{column.missing:,}", printable(values))
    screen.print(grid)
    for notice in sentences(reading.notices):
        screen.print(printable(notice), style="dim")
