"""Errors whose text is fit to show in chat: the thing, the cause and the next move."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar, Literal


class ThreadsheetError(Exception):
    """Ends a turn with `status`, and with its own text as the reply."""

    status: ClassVar[Literal["refused", "stopped", "failed"]] = "failed"


class Refused(ThreadsheetError):
    """The guard or the planner says no."""

    status = "refused"


class Stopped(ThreadsheetError):
    """A limit was reached."""

    status = "stopped"


class Hidden(Refused):
    """It would give away the values of a hidden column."""


class UnreadableFile(ThreadsheetError):
    def __init__(self, name: str, cause: str) -> None:
        super().__init__(f"I couldn't read `{name}`: {cause}")


class TableGone(ThreadsheetError):
    """A cell names a table version that is no longer stored."""


class FileLost(ThreadsheetError):
    """A stored file is missing, or no longer matches its digest."""


class NoJail(ThreadsheetError):
    def __init__(self) -> None:
        super().__init__(
            "This machine cannot jail the code that a model writes: that takes Linux 5.13 or later, with Landlock. "
            "The host's kernel decides that, in a container too. Whoever runs me can move me to such a host, "
            "or set THREADSHEET_SANDBOX=off to run such code unconfined."
        )


class StoreUnavailable(ThreadsheetError):
    """The store or the files cannot be reached now; the same call may work later."""


class DiskFault(ThreadsheetError):
    def __init__(self, error: OSError) -> None:
        cause = os.strerror(error.errno) if error.errno else error.strerror
        super().__init__(f"I can't write to my disk ({cause}). Whoever runs me can check THREADSHEET_HOME and TMPDIR.")


@contextmanager
def naming_disk_faults() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES, errno.EIO):
            raise DiskFault(error) from error
        raise


class Undeliverable(ThreadsheetError):
    """The platform will never take this answer, so trying again is pointless."""

    def __init__(self, reason: str = "", *, is_closed: bool = False) -> None:
        super().__init__(reason)
        self.is_closed = is_closed
        """The channel has been archived or deleted."""


class TooLarge(Refused):
    """The table is kept on disk, and what was asked needs all of it in memory."""
