"""Keeps an uploaded presentation as the theme of the channel's decks."""

import base64

from bot.blob import Blob
from bot.channel.channel import Channel
from bot.channel.theme import THEME, Theme, theme_records
from bot.errors import UnreadableFile
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.runtime.services import Services
from bot.sandbox.outgoing import theme_of
from bot.sources.guides import KeptGuide
from bot.tables.table import Upload


async def keep_theme(services: Services, channel: Channel, origin: Upload, content: Blob) -> KeptGuide:
    name, settings = origin.file_name, services.settings
    if not (data := await theme_of(content, services.sandboxes.server, settings)):
        raise UnreadableFile(name, "it is not a presentation with a layout that has a title. Save it again as .pptx.")
    if len(data) > settings.max_theme_mb * 2**20:
        limit = f"{settings.max_theme_mb:g} MB (THREADSHEET_MAX_THEME_MB)"
        raise UnreadableFile(name, f"its theme is larger than the limit of {limit}. Compress its pictures.")
    theme = Theme(encoded=base64.b64encode(data).decode(), author=origin.author, post_id=origin.post_id)
    await theme_records(channel).put(THEME, theme)
    return KeptGuide(name, (Notice(NoticeKind.THEME_KEPT, [name]),), is_new=False)
