"""Makes a Google Sheet, or a file at a listed address, a table of the channel, and fetches it again."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import PurePosixPath

from yarl import URL

from bot.blob import Blob
from bot.channel.fence import Fence
from bot.channel.links import Link, feed_of, link_records
from bot.channel.standing import ForMembers
from bot.errors import Refused, UnreadableFile
from bot.messages import Question
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.sources.fetcher import Fetcher
from bot.sources.links.addresses import Sheet, sheet_at
from bot.sources.links.download import Download, download_file, require_listed
from bot.sources.links.google import export_sheet
from bot.tables.choices import NO_CHOICES, Choices
from bot.tables.names import variable_name
from bot.tables.table import Linked, Table
from bot.text.shortening import clip

_SHEET = "Google Sheet"


async def add_link(
    fetcher: Fetcher,
    address: str,
    name: str = "",
    *,
    may_allow: bool = False,
    taken: Collection[str] = (),
    said: Choices = NO_CHOICES,
) -> list[Table]:
    """Adds a link and its tables. `may_allow` lets the service account read it. Raises UnreadableFile or Refused."""
    question, records = fetcher.question, link_records(fetcher.channel)
    address = sheet.address if (sheet := sheet_at(address)) else _checked(address, fetcher)
    links = await records.all()
    old, same = _place_among(links, name, address, fetcher), [one for one in links.values() if one.address == address]
    allowed_by = next((link.allowed_by for link in same if link.allowed_by), question.author.id if may_allow else "")
    data, label = fetcher.new_file(), name or (old.file_name if old else _SHEET if sheet else _last_part(address))
    if sheet and not sheet.resource_key:
        sheet = replace(sheet, resource_key=max((link.resource_key for link in same), default=""))
    got = await _download(fetcher, sheet or address, label, data, is_allowed=bool(allowed_by))
    fields = {
        "allowed_by": allowed_by if got.is_private else "",
        "draws_on": _holdings(address, is_private=got.is_private),
        **({"gid": sheet.gid, "resource_key": sheet.resource_key} if sheet else {}),
    }
    given = got.name or (f"{_SHEET}.xlsx" if sheet else _last_part(address))
    # The link is stored before its tables, since another worker may want its name at the same moment.
    while True:
        link = _place_among(links := await records.all(), name, address, fetcher)
        if not link or link.address != address:
            link = _new_link(question, address, _file_name(given, name, links))
        link = link.model_copy(update={**fields, "ends_its_lines": link.ends_its_lines or got.ends_its_lines})
        (old, before), after = await records.read(link.feed), records.entry(link.feed, link)
        if old == links.get(link.feed) and await records.store.commit([after], expect=[before]):
            break
    try:
        return await _add(fetcher, link, data, got, taken, said)
    except BaseException:
        # A turn that a removal has overtaken cannot write through its fence.
        store = records.store.store if isinstance(records.store, Fence) else records.store
        await store.commit([before], expect=[after])
        raise


def _new_link(question: Question, address: str, file_name: str) -> Link:
    return Link(
        name=variable_name(file_name),
        address=address,
        file_name=file_name,
        author=question.author.id,
        post_id=question.post_id,
        linked_at=question.asked_at,
        is_unasked=question.is_unasked,
    )


async def fetch_link(fetcher: Fetcher, link: Link) -> list[Table]:
    """Fetches the link again, and returns its tables. Raises UnreadableFile."""
    data, sheet = fetcher.new_file(), sheet_at(link.address)
    source = Sheet(sheet.id, link.gid, link.resource_key) if sheet else link.address
    got = await _download(fetcher, source, link.file_name, data, is_allowed=bool(link.allowed_by))
    if not (now := await link_records(fetcher.channel).get(link.feed)) or now.address != link.address:
        raise UnreadableFile(link.file_name, "its link was removed or replaced while I was fetching it.")
    return await _add(fetcher, link, data, got, (), NO_CHOICES)


async def _download(fetcher: Fetcher, address: Sheet | str, label: str, data: Blob, *, is_allowed: bool) -> Download:
    if isinstance(address, Sheet):
        return await export_sheet(label, address, data, fetcher.settings, is_allowed=is_allowed)
    standing, settings = fetcher.channel.standing, fetcher.settings
    if not standing.allows(_holdings(address)):
        raise ForMembers("That host")
    # A redirect must not lead an outsider to another host.
    hosts = frozenset(host for host in settings.link_hosts if standing.allows([re.sub(":(80|443)$", "", host).lower()]))
    return await download_file(label, URL(address), data, settings.model_copy(update={"link_hosts": hosts}))


def _holdings(address: str, *, is_private: bool = False) -> tuple[str, ...]:
    """Names a private sheet by its id, and any other file by its host. A public sheet is anyone's."""
    if sheet := sheet_at(address):
        return (sheet.id,) if is_private else ()
    return (URL(address).host_port_subcomponent or address,)


async def _add(
    fetcher: Fetcher, link: Link, data: Blob, got: Download, taken: Collection[str], said: Choices
) -> list[Table]:
    if got.may_be_cut and link.ends_its_lines:
        raise UnreadableFile(link.file_name, "its server broke off in the middle of a row. Try again later.")
    own = link.model_dump(include={"file_name", "author", "post_id", "linked_at", "draws_on", "is_unasked"})
    origin = Linked(**await fetcher.origin_fields(link.feed, data) | own, tab=got.tab)
    notices = [Notice(NoticeKind.UNSURE_END)] if got.may_be_cut else []
    return await fetcher.add(origin, data, taken=taken, said=said, notices=notices)


def _checked(address: str, fetcher: Fetcher) -> str:
    with suppress(ValueError):
        if (url := URL(address).with_fragment(None)).scheme in ("http", "https") and url.host:
            require_listed(_last_part(address), url, fetcher.settings)
            return str(url)
    raise Refused("That is no address that I can read. Give one that starts with `https://`.")


def _place_among(links: Mapping[str, Link], name: str, address: str, fetcher: Fetcher) -> Link | None:
    """Finds the link that a new one would replace. Raises Refused if it may not, or if there is no room for it."""
    author, limit = fetcher.question.author, fetcher.settings.max_links
    same = (link for link in links.values() if link.address == address)
    old = links.get(feed_of(variable_name(name))) if name else next(same, None)
    if old and old.address != address and old.author != author.id and not author.is_admin:
        raise Refused(f"Only the person who linked `{old.name}`, or an admin, may give that name to another address.")
    if not old and len(links) >= limit:
        raise Refused(f"A channel can have {limit} links (THREADSHEET_MAX_LINKS). Remove one with `forget: link NAME`.")
    return old


def _last_part(address: str) -> str:
    return URL(address).name or "data"


def _file_name(given: str, chosen: str, links: Mapping[str, Link]) -> str:
    """The chosen name with the file's ending, or else the file's own name, numbered if another link has it."""
    own = PurePosixPath(" ".join(given.replace("/", " ").replace("`", "'").split()).lstrip(".") or "data")
    ending = own.suffix if variable_name(own.name) == variable_name(own.stem) else ""
    if chosen:
        return variable_name(chosen) + ending
    stem = clip(own.name.removesuffix(ending), 70)
    names = (f"{stem}{f' {number}' if number > 1 else ''}{ending}" for number in count(1))
    return next(name for name in names if feed_of(variable_name(name)) not in links)
