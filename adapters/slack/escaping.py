"""Keeps text from pinging anyone, unfurling a link or ending a code block."""

import html
import re

_GAP = "\N{ZERO WIDTH SPACE}"
_MENTION = re.compile(
    r"<(?=!(?:channel|here|everyone|group|subteam|date)|[@#][A-Z0-9])|@(?=(?:channel|here|everyone)\b)", re.IGNORECASE
)
_LINK = re.compile(r":(?=//)|(?<=\w)\.(?=[a-z]{2,}/)|(?<=www)\.", re.IGNORECASE)
_UNSENDABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")


def literal(text: str) -> str:
    """The text for a field that Slack should not parse. No flag turns mentions off, so they are broken up."""
    return _MENTION.sub(rf"\g<0>{_GAP}", _UNSENDABLE.sub("", text))


def mrkdwn(text: str) -> str:
    return re.sub("`(?=``)", f"`{_GAP}", html.escape(literal(text), quote=False))


def unlinked(text: str) -> str:
    """Breaks up the text's links for `chat.update`, which cannot be told not to unfurl."""
    return _LINK.sub(rf"\g<0>{_GAP}", text)
