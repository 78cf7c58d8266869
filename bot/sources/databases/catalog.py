"""The sources file: the operator's databases, and the channels that may query each."""

import logging
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote, unquote

from dotenv import dotenv_values

from bot.channel.standing import Standing
from bot.errors import ThreadsheetError
from bot.messages import Place
from bot.settings import Settings
from bot.sources.fetcher import Unreachable
from bot.text.credentials import without_secrets

log = logging.getLogger(__name__)

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_PASSWORD = re.compile(r"(?i)://[^:/@]*:(.+)@|(?:password|pwd|token|secret)=([^&;]+)")
_KEYS = {"url": str, "channels": list, "about": str}


@dataclass(frozen=True)
class Source:
    name: str
    url: str = field(repr=False)
    channels: frozenset[str]
    about: str
    folder: Path
    """That of the sources file. The path of a SQLite file counts from there."""
    unset: tuple[str, ...] = ()
    """The variables that its address names, and that have no value."""

    def without_secrets(self, text: str) -> str:
        """A driver's words without the password."""
        found = [one for groups in _PASSWORD.findall(self.url) for one in groups if one]
        return without_secrets(text, [*found, *map(unquote, found)])


def all_sources(settings: Settings) -> Mapping[str, Source]:
    """The configured sources, read again when their file changes. Raises ThreadsheetError, worded for the operator."""
    if not settings.sources:
        return {}
    path = settings.sources.expanduser().absolute()
    try:
        return _read(path, path.stat().st_mtime_ns)
    except OSError as error:
        raise ThreadsheetError(f"I can't read the file that THREADSHEET_SOURCES names: {error.strerror}.") from None
    except ValueError as error:
        # The rest of its text may quote a secret.
        place = "".join(re.findall(r" \(at [\w ,]+\)$", str(error)))
        raise ThreadsheetError(f"The file that THREADSHEET_SOURCES names is not valid TOML{place}.") from None


def sources_in(place: Place, standing: Standing, settings: Settings) -> dict[str, Source]:
    """Those that may be queried here. A fault in the file is logged, since chat must not hear of other sources."""
    try:
        sources = all_sources(settings)
    except ThreadsheetError as error:
        log.error("No database can be queried. %s", str(error))
        return {}
    here = {place.channel, place.parent} - {""}
    return {name: source for name, source in sources.items() if here & source.channels and standing.allows([name])}


def source_named(name: str, place: Place, standing: Standing, settings: Settings) -> Source:
    """The source of this name. Raises Unreachable, alike for another channel's and for one that does not exist."""
    if not (source := sources_in(place, standing, settings).get(name)):
        raise Unreachable(f"This channel has no source `{name}`. Whoever runs me lists them in THREADSHEET_SOURCES.")
    return source


@lru_cache(maxsize=4)
def _read(path: Path, _changed_at: int) -> dict[str, Source]:
    variables = {name: value for name, value in (dotenv_values(".env") | dict(os.environ)).items() if value}
    entries = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    return {name: _source(name, entry, path.parent, variables) for name, entry in entries.items()}


def _source(name: str, entry: object, folder: Path, variables: Mapping[str, str]) -> Source:
    if not (
        isinstance(entry, dict)
        and entry.keys() >= {"url", "channels"}
        and all(isinstance(value, _KEYS.get(key, ())) for key, value in entry.items())
    ):
        raise ThreadsheetError(
            f"[{name}] in THREADSHEET_SOURCES is not valid. Give it a `url`, a list of `channels` and at most `about`."
        )
    template = entry["url"]

    def value(found: re.Match[str]) -> str:
        is_login = 0 <= template.find("://") < found.start() < template.rfind("@")
        return quote(variables.get(found[1], ""), safe="") if is_login else variables.get(found[1], "")

    unset = tuple(one for one in _VARIABLE.findall(template) if one not in variables)
    channels = frozenset(map(str, entry["channels"]))
    return Source(name, _VARIABLE.sub(value, template), channels, entry.get("about", ""), folder, unset)
