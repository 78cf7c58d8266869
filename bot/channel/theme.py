"""A channel's theme: the presentation, without its slides, whose look the channel's decks get."""

import base64

from bot.channel.channel import Channel
from bot.record import Record
from bot.store.records import Records

THEME = "theme"
THEME_ENDINGS = (".pptx", ".potx")


class Theme(Record):
    encoded: str
    """The file, in Base64."""
    author: str
    post_id: str

    @property
    def data(self) -> bytes:
        return base64.b64decode(self.encoded)


def theme_records(channel: Channel) -> Records[Theme]:
    """Holds at most one, under the key THEME."""
    return channel.records("theme", Theme)
