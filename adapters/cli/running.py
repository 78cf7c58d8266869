"""Runs a command's coroutine, and turns its outcome into an exit status."""

import asyncio
import gc
import sys
from collections.abc import Coroutine
from typing import Any, NoReturn

from bot.errors import ThreadsheetError


def run(command: Coroutine[Any, Any, int]) -> NoReturn:
    gc.freeze()
    gc.enable()
    try:
        status = asyncio.run(command)
    except ThreadsheetError as error:
        print(error, file=sys.stderr)
        status = 1
    except KeyboardInterrupt:
        status = 130
    # Else Python would spend a few tenths of a second collecting what the exit frees anyway.
    gc.freeze()
    sys.exit(status)
