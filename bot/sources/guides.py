"""Keeps a document that holds no data as a guide of the channel."""

from dataclasses import dataclass

from bot.channel.channel import Channel
from bot.channel.guides import Guide, add_guide, read_guides, sent_whole
from bot.errors import UnreadableFile
from bot.models.clients import Models
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice

GUIDE_ENDINGS = (".md", ".markdown", ".txt", ".docx", ".pdf")


@dataclass(frozen=True)
class KeptGuide:
    name: str
    notices: tuple[Notice, ...]
    is_new: bool = True


async def keep_guide(channel: Channel, guide: Guide, models: Models, *, is_private: bool) -> KeptGuide:
    """Stores the guide for the channel or, if the question is private, lends it to that question alone."""
    settings = models.settings
    stored = await read_guides(channel)
    if same := next((one for one in stored if one.text == guide.text and one.origin.id != guide.origin.id), None):
        return KeptGuide(same.name, (Notice(NoticeKind.GUIDE_KNOWN, [guide.origin.file_name, same.name]),), False)
    replaced = next((one for one in stored if one.key == guide.key), None)
    together = [*(one for one in stored if one is not replaced), guide]
    if sum(len(one.text) for one in together) > settings.max_guide_chars:
        limit = f"{settings.max_guide_chars:,} characters together (THREADSHEET_MAX_GUIDE_CHARS)"
        advice = "Upload a part of it" + (", or remove a guide that `notes` lists." if together[1:] else ".")
        raise UnreadableFile(guide.origin.file_name, f"a channel's guides hold at most {limit}. {advice}")
    if is_private:
        channel.lent.append(guide)
        use = NoticeKind.GUIDE_LENT if settings.has_model else NoticeKind.GUIDE_UNUSED
        return KeptGuide(guide.name, (Notice(use, [guide.name]),), is_new=False)
    await add_guide(channel, guide, replaced)
    if not settings.has_model:
        use = NoticeKind.GUIDE_UNUSED
    elif guide in sent_whole(together, models.rooms().guides):
        use = NoticeKind.GUIDE_READ
    else:
        use = NoticeKind.GUIDE_SEARCHED
    kept = NoticeKind.GUIDE_REPLACED if replaced and replaced.origin.id != guide.origin.id else NoticeKind.GUIDE_KEPT
    return KeptGuide(guide.name, (Notice(kept, [guide.name]), Notice(use)))
