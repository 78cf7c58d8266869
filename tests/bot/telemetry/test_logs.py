import contextvars
import json
import logging
from pathlib import Path

import pytest

from bot.blob import Blob
from bot.telemetry import logs
from bot.telemetry.logs import TURN, JsonLines

CELL = "Ada Lovelace, 123-45-6789"


def line(message, *arguments, error=None, file=logs.__file__):
    record = logging.LogRecord("bot", logging.ERROR, file, 7, message, arguments, error and (type(error), error, None))
    return JsonLines(["hunter2"]).format(record)


def test_an_exception_shows_its_type_and_frames_but_no_message():
    try:
        try:
            int(CELL)
        except ValueError as cause:
            raise KeyError(CELL) from cause
    except KeyError as error:
        text = line("A turn failed: %s", error, error=error)
    logged = json.loads(text)
    assert logged["message"] == "A turn failed: KeyError"
    assert [one["type"] for one in logged["errors"]] == ["builtins.KeyError", "builtins.ValueError"]
    assert "test_an_exception_shows" in logged["errors"][0]["frames"][0]
    assert "Lovelace" not in text


def test_a_librarys_line_is_cut_to_its_opening_words():
    messages = [
        json.loads(line(f"Failed to run listener function (error: {CELL})", file="/lib/file.py"))["message"],
        json.loads(line("Can't keep up in %s", CELL, file="/lib/file.py"))["message"],
    ]
    assert messages == ["Failed to run listener function (file.py:7)", "Can't keep up in %s (file.py:7)"]


def test_a_repeated_error_is_written_once_and_ours_once_for_each_turn(capsys):
    handler = logs.WithoutRepeats()
    for file in logs.__file__, "/lib/file.py":
        for turn in "aaba":
            context = contextvars.copy_context()
            context.run(TURN.set, turn)
            context.run(handler.handle, logging.LogRecord("bot", logging.ERROR, file, 7, file, (), None))
    assert capsys.readouterr().err.split() == [logs.__file__, logs.__file__, "/lib/file.py"]


@pytest.mark.filterwarnings("error")
def test_a_file_that_a_full_disk_refused_is_closed_with_no_traceback():
    blob = Blob(file := Path("/dev/full").open("wb"))  # noqa: SIM115
    file.write(b"left in the buffer")
    del blob
    assert file.closed


def test_secrets_are_blanked_by_value_and_by_shape():
    logged = json.loads(line("%s, %s and %s", "hunter2", "xoxb-1-abc", "redis://me:pw@db/0"))
    assert logged["message"] == "[secret], [secret] and redis://[secret]@db/0"


def test_a_line_within_a_turn_carries_its_id():
    context = contextvars.copy_context()
    context.run(TURN.set, "abc")
    assert json.loads(context.run(line, "Hello"))["turn"] == "abc"
    assert "turn" not in json.loads(line("Hello"))
