"""Takes secrets out of text."""

import re
from collections.abc import Iterable

_CREDENTIALS = r"\b(?:xox[a-z]|xapp|sk)-[\w*-]+|(?<=://)[^\s/@]+(?=@)"


def without_secrets(text: str, secrets: Iterable[str]) -> str:
    """Takes out the known secrets, and whatever looks like a token or like a password in an address."""
    known = [re.escape(secret) for secret in sorted(secrets, key=len, reverse=True)]
    return re.sub("|".join([*known, _CREDENTIALS]), "[secret]", text)
