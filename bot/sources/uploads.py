"""Turns a message's attachments, its Google Sheets and the tables pasted into it into tables and guides."""

import asyncio
import re
from collections import Counter
from collections.abc import Sequence
from functools import partial

from bot.blob import Blob
from bot.channel.channel import Channel
from bot.channel.guides import Guide
from bot.channel.scope import variables_of
from bot.channel.standing_choices import remember_choices
from bot.channel.theme import THEME_ENDINGS
from bot.channel.unread import arrivals, change_unread, note_read
from bot.errors import Refused, UnreadableFile
from bot.faces import LooksUpFiles, Replies
from bot.messages import Attachment, Question
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.runtime.loading import load
from bot.runtime.services import Services
from bot.runtime.waiting import only_waiting
from bot.sandbox.reading import PictureFile, ProseFile
from bot.settings import Settings
from bot.sources.fetcher import Fetcher
from bot.sources.files import add_file
from bot.sources.guides import GUIDE_ENDINGS, KeptGuide, keep_guide
from bot.sources.pictures import Allowance, transcribe
from bot.sources.themes import keep_theme
from bot.tables.choices import NO_CHOICES, Choices
from bot.tables.names import variable_name, without_copy_number
from bot.tables.table import Table, Upload

_SPREADSHEET_LINK = re.compile(r"(?i)drive\.google\.com/|sharepoint\.com/:x:/|\.(csv|tsv|xlsx?|ods|parquet)\b")


async def read_uploads(
    services: Services,
    channel: Channel,
    question: Question,
    replies: Replies,
    said: Choices,
    allowance: Allowance,
) -> tuple[list[Table], list[KeptGuide], list[Notice]]:
    """The tables and guides of the message's files and Google Sheets, and a notice for each that could not be read."""
    attachments, refusals = await _named([*question.files, *pasted_files(question.id, question.route.pasted)], replies)
    first_names = Counter(variable_name(without_copy_number(one.name)) for one in attachments)
    tables: list[Table] = []
    guides: list[KeptGuide] = []
    day = services.settings.day_of(question.asked_at)
    # Nothing takes up a question again whose asker has ended the process.
    if came := arrivals(channel.store, question, attachments, day, "waiting" if question.is_queued else "stopped"):
        await channel.store.commit(came)
    done = {entry.key for entry in came}
    for attachment in (one for one in attachments if not one.link):
        if attachment.post_id and said == NO_CHOICES and (known := await _read_before(channel, attachment)):
            tables += known
            continue
        origin = Upload(
            id=attachment.id,
            file_name=attachment.name,
            post_id=attachment.post_id or question.post_id,
            author=question.author.id,
            at=question.asked_at,
            day=day,
            is_unasked=question.is_unasked,
            asked_in=question.reply_to.channel if question.reply_to.is_posted else "",
        )
        # A file and its copy in one message are meant to be compared.
        first = without_copy_number(attachment.name)
        copy_of = first if first != attachment.name and first_names[variable_name(first)] == 1 else ""
        taken = {name for table in tables for name in variables_of(table)}
        add = partial(
            add_file,
            services,
            channel,
            origin,
            taken=taken,
            said=said,
            copy_of=copy_of,
            show_progress=replies.show_progress,
        )
        try:
            if attachment.name.lower().endswith(THEME_ENDINGS):
                if question.is_private:
                    raise UnreadableFile(attachment.name, "a theme is the whole channel's. Send it without `private:`.")
                content = await _content_of(attachment, replies, services.settings)
                guides.append(await keep_theme(services, channel, origin, content))
                continue
            try:
                tables += await add(await _content_of(attachment, replies, services.settings))
            except ProseFile as prose:
                if not attachment.name.lower().endswith(GUIDE_ENDINGS):
                    raise
                guide = Guide(origin=origin, author_name=question.author.name, text=prose.text)
                guides.append(await keep_guide(channel, guide, services.models, is_private=question.is_private))
            except PictureFile as picture:
                replies.show_progress(f"Transcribing {attachment.name}")
                tables += await add(await transcribe(services, attachment.name, picture.pages, allowance))
        except UnreadableFile as refusal:
            refusals.append(Notice(NoticeKind.FILE_UNREAD, [str(refusal)]))
            done.discard(attachment.id)
            await change_unread(channel, attachment.id, state="failed")
    if done:
        await note_read(channel, done, tables)
    # Slack's Drive app attaches the very sheet that the text links to.
    addresses: dict[str, str] = {}
    for address in *question.route.sheets, *(one.link for one in attachments if one.link):
        addresses.setdefault(re.split("[?#]", address)[0], address)
    for address in addresses.values():
        await load("bot.sources.links.linking")
        from bot.sources.links.linking import add_link

        replies.show_progress("Fetching the Google Sheet")
        taken = {name for table in tables for name in variables_of(table)}
        try:
            tables += await add_link(Fetcher(services, channel, question), address, taken=taken, said=said)
        except (UnreadableFile, Refused) as refusal:
            refusals.append(Notice(NoticeKind.FILE_UNREAD, [str(refusal)]))
    if attachments[1:]:
        # One file may have proved how another is to be read.
        named = (await channel.tables.current()).by_variable
        tables = [new if (new := named.get(one.name, one)).origin.id == one.origin.id else one for one in tables]
    if said != NO_CHOICES:
        await remember_choices(channel, tables, question.author.id)
    return tables, guides, refusals


def pasted_files(source_id: str, tables: Sequence[str]) -> list[Attachment]:
    return [Attachment(id=f"{source_id}/{n}", name="pasted.csv", text=table) for n, table in enumerate(tables)]


def unopened_links(text: str) -> list[Notice]:
    """A notice if the text links to a spreadsheet, which the asker may think has been read."""
    if not any(_SPREADSHEET_LINK.search(link) for link in re.findall(r"https?://\S+", text)):
        return []
    return [Notice(NoticeKind.LINK_UNOPENED)]


async def _read_before(channel: Channel, attachment: Attachment) -> list[Table]:
    """The newest reading of an earlier post's file, if the channel has it already."""
    stored = [
        table for table in await channel.tables.current() if table.origin.id == attachment.id and not table.is_grid
    ]
    return sorted({table.name: table for table in stored}.values(), key=lambda table: table.position)


async def _named(attachments: Sequence[Attachment], replies: Replies) -> tuple[list[Attachment], list[Notice]]:
    """The attachments with their names, and a refusal for each that the platform will not describe."""
    named, refusals = [], []
    for one in attachments:
        try:
            named.append(await replies.look_up(one) if not one.name and isinstance(replies, LooksUpFiles) else one)
        except UnreadableFile as refusal:
            refusals.append(Notice(NoticeKind.FILE_UNREAD, [str(refusal)]))
    return named, refusals


def check_size(name: str, size: int, settings: Settings) -> None:
    if size > settings.max_upload_bytes:
        limit = f"{settings.max_upload_mb:g} MB (THREADSHEET_MAX_UPLOAD_MB)"
        raise UnreadableFile(name, f"it is larger than the limit of {limit}. Upload a part of it.")


async def _content_of(attachment: Attachment, replies: Replies, settings: Settings) -> Blob:
    if attachment.problem:
        raise UnreadableFile(attachment.name, attachment.problem)
    replies.show_progress(f"Reading {attachment.name}")
    check_size(attachment.name, attachment.size or 0, settings)
    try:
        data = Blob.of(attachment.text.encode(errors="replace"), settings.open_home())
        if not attachment.text:
            async with only_waiting(), asyncio.timeout(settings.read_seconds):
                await replies.download(attachment, data, settings.max_upload_bytes)
    except TimeoutError:
        limit = f"{settings.read_seconds:g} seconds (THREADSHEET_READ_SECONDS)"
        raise UnreadableFile(attachment.name, f"downloading it takes more than {limit}.") from None
    except OSError as error:
        cause = f"the bot could not keep it ({error.strerror}). The file is not at fault: tell whoever runs me."
        raise UnreadableFile(attachment.name, cause) from None
    check_size(attachment.name, len(data), settings)
    return data
