"""Finds how much text a pin's own code turns into blanks, where it is written to pass over what it cannot read."""

import re
from collections.abc import Sequence

from pydantic import TypeAdapter

from bot.pins.pin import Pin
from bot.pins.running import cells_for
from bot.runtime.clean_runs import run_clean
from bot.sources.fetcher import Fetcher
from bot.tables.table import Table

_LENIENT = re.compile(r"""['"]coerce['"]|\.str\.extract\(""")
_OF_A_COLUMN = re.compile(r"""\bto_\w+\(\w+(?:\[['"]([^]]+)['"]\]|\.(\w+)), *errors *= *['"]coerce['"]""")
_TRY = re.compile(r"(?i)\btry_(?=(?:cast|strptime)\s*\()")
"""SQL cannot be watched, but without this it fails where it would give a blank."""
_WATCH = """\
import functools as _functools, json as _json
_blanked = {}

def _watched(convert):
    @_functools.wraps(convert)
    def watched(given, *more, **options):
        made, texts = convert(given, *more, **options), getattr(given, "_orig", given)
        if isinstance(texts, pd.Series):
            is_filled = (texts.notna() & (texts.astype(str).str.strip() != "")).to_numpy()
            is_blank = pd.DataFrame(made).isna().all(axis=1).to_numpy()
            name = texts.name if texts.name in _columns else ""
            _blanked[name] = max(_blanked.get(name, 0), float((is_filled & is_blank).sum() / max(1, is_filled.sum())))
        return made
    return watched

pd.to_numeric, pd.to_datetime, pd.to_timedelta = map(_watched, (pd.to_numeric, pd.to_datetime, pd.to_timedelta))
pd.Series.str.extract = _watched(pd.Series.str.extract)
_columns = """
_SHARES = TypeAdapter(dict[str, float])


async def blanked_shares(fetcher: Fetcher, pin: Pin, tables: Sequence[Table]) -> dict[str, float]:
    """The share of each converted column's values that became blank. Those that the code made have no name."""
    columns = [one for table in tables for one in table.columns]
    typed = {one.name for one in columns} - {one.name for one in columns if one.type == "text"}
    # Most such calls are of a column that has its type already, and need no run.
    code = _OF_A_COLUMN.sub(lambda call: "" if (call[1] or call[2]) in typed else call[0], pin.code)
    if not (_LENIENT.search(code) or _TRY.search(code)):
        return {}
    needs = [name for wanted in pin.inputs for name in wanted.needs]
    today = fetcher.settings.day_of(fetcher.question.asked_at)
    own = await cells_for(fetcher.services, fetcher.channel, pin, tables, today)
    cells = [cell.model_copy(update={"code": _TRY.sub("", cell.code)}) for cell in own]
    first, last = (
        cells[0].model_copy(update={"id": str(at), "code": code, "tables": {}, "files": {}})
        for at, code in enumerate([_WATCH + repr(needs), "print(_json.dumps(_blanked))"])
    )
    runs = await run_clean(fetcher.services, fetcher.channel, [first, *cells, last], [False] * (len(cells) + 2))
    if runs[-1][0].error is None:
        return {"": 0} | _SHARES.validate_json(runs[-1][0].output)
    return {"": 1} if _TRY.search(code) else {}
