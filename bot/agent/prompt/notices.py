"""Tells the model what the asker is told about their data, such as that one of their files could not be read."""

from collections.abc import Sequence

from bot.agent.prompt.quoting import as_data, fitting, quoted
from bot.notices.notice import Notice
from bot.notices.wording import for_model

_OPENING = (
    "The asker sees these notices with your reply. If the question is about data that was not read, say that you "
    "cannot answer it, and never use another table in its place:"
)
_NOTICE, _ROOM = 400, 2400


def describe_notices(notices: Sequence[Notice]) -> str:
    lines = fitting((quoted(for_model(notice), _NOTICE) for notice in dict.fromkeys(notices)), _ROOM)
    return f"{_OPENING}\n" + as_data("\n".join(lines)) if lines else ""
