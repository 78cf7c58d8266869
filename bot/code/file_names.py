"""Which of a channel's uploads a piece of code may open."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from bot.code.effects import effects_of


def files_named(code: str, names: Iterable[str]) -> list[str]:
    texts = {
        text for effects in effects_of(code) for one in (effects, *effects.functions.values()) for text in one.texts
    }
    return matching_files(texts, names)


def may_open_files(code: str) -> bool:
    return bool(re.search(r"(?i)read_\w+\(|open\w*\(|load\w*\(|(?:file|path|glob)\(", code))


def matching_files(texts: Iterable[str], names: Iterable[str]) -> list[str]:
    """The names that one of the texts spells, with a folder or without, or matches as a wildcard such as `*.csv`."""
    spelt = {text.rpartition("/")[2] for text in texts}
    patterns = [text for text in spelt if re.fullmatch(r"(?=.*[*?])[^\n]{1,100}\.(\w{2,7}|\w*\*)", text)]
    return [name for name in names if name in spelt or (patterns and any(fnmatchcase(name, one) for one in patterns))]
