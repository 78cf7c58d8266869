"""Words a cell's error so that a model can mend its code."""

import traceback
from collections.abc import Sequence

CELL = "<cell>"
"""The file name that a cell's code is compiled under."""

_LIBRARIES = "pandas, numpy, matplotlib, seaborn, scipy, statsmodels, sklearn, openpyxl, xlsxwriter and pyarrow"
_NO_PROCESSES = "No process can be started here. Do the work in this one; threads are allowed."
_NO_NETWORK = "There is no network here. Use the tables."
_BY_MODULE = {
    "subprocess": _NO_PROCESSES,
    "multiprocessing": _NO_PROCESSES,
    "asyncio": "asyncio does not run here. Call functions directly, or use threads.",
    "socket": _NO_NETWORK,
    "urllib": _NO_NETWORK,
}


def explain(error: BaseException, uploads: Sequence[str]) -> str:
    """The cell's own line, the message and any advice. A library's frames would only distract the model."""
    if isinstance(error, SystemExit):
        return "The code called exit(). End a cell with its result instead."
    lines = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == CELL]
    place = f"Line {lines[0].lineno}: {lines[0].line}\n" if lines else ""
    return (
        f"{(place + ''.join(traceback.format_exception_only(error)).strip())[:2000]}\n{_advice(error, uploads)}".strip()
    )


def _advice(error: BaseException, uploads: Sequence[str]) -> str:
    if isinstance(error, ImportError):
        return f"Nothing can be installed. Use the standard library, {_LIBRARIES}."
    if type(error).__name__ in ("PermissionException", "IOException", "HTTPException"):
        return "sql() reads only the tables and frames, by their names. There is no network here, and no extension."
    if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_PERM", "SQLITE_IOERR")):
        return 'SQLite cannot lock a file here. Use sqlite3.connect(":memory:").'
    if not isinstance(error, OSError):
        return ""
    modules = (str(frame.f_globals.get("__name__")) for frame, _ in traceback.walk_tb(error.__traceback__))
    if advice := next(filter(None, (_BY_MODULE.get(name.partition(".")[0]) for name in modules)), None):
        return advice
    if isinstance(error, FileNotFoundError):
        files = f" The uploads can be opened by these bare names: {', '.join(map(repr, uploads))}." if uploads else ""
        return f"The tables are loaded already, as df and under their names.{files}"
    if isinstance(error, PermissionError):
        return "That is not allowed here. Code can use the tables, and read and write files under bare names."
    return ""
