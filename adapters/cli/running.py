"""Runs a command's coroutine, and turns its outcome into an exit status."""

import asyncio
import sys
from collections.abc import Coroutine
from typing import Any, NoReturn

from bot.errors import ThreadsheetError


def run(command: Coroutine[Any, Any, int]) -> NoReturn:
    try:
        status = asyncio.run(command)
    except ThreadsheetError as error:
        print(error, file=sys.stderr)
        status = 1
    except KeyboardInterrupt:
        status = 130
    sys.exit(status)
