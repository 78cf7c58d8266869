"""What a direct message remembers of the channels that it asks about. Its turns there are stored with those."""

from bot.channel.channel import Channel
from bot.channel.standing import Standing
from bot.channel.tables import REVISIONS, stored_tables
from bot.errors import Refused
from bot.faces import KnowsChannels, Replies
from bot.messages import Membership, Place, Question
from bot.store.interface import Store
from bot.store.records import Records


def in_use(direct: Channel) -> Records[Place]:
    """By its own thread, the channel that the thread asks about."""
    return direct.records("in-use", Place)


def visited(direct: Channel) -> Records[Place]:
    """By their keys, all the channels that it has used."""
    return direct.records("visited", Place)


async def memberships(question: Question, store: Store, replies: Replies, workspace: str = "") -> list[Membership]:
    """The channels that the author can read, by name. On Discord a direct message is in no workspace, so all count."""
    if not isinstance(replies, KnowsChannels):
        raise Refused("Only Slack and Discord have other channels. Here, name one with `--channel`.")
    workspaces = {workspace or question.place.workspace} - {""} or {
        name.split(":")[1] for name in await store.collections(f"{REVISIONS}{question.place.platform}:")
    }
    found = [one for own in sorted(workspaces - {""}) for one in await replies.channels_of(question.author, own)]
    return sorted(found, key=lambda one: one.name)


async def with_tables(found: list[Membership], store: Store, opened: frozenset[str]) -> list[Membership]:
    """Those that have a table which the person may use."""
    stocked, kept = set(await store.collections(REVISIONS)), []
    for one in found:
        key, standing = one.place.channel_key, Standing(one.author.is_outsider, opened=opened, visitor="")
        if REVISIONS + key in stocked and any(standing.sees(table.origin) for table in await stored_tables(store, key)):
            kept.append(one)
    return kept


def named(found: list[Membership], words: str) -> list[Membership]:
    """The channels that the words name, by `#name` or by the id that a platform puts in its place."""
    name = words.strip("<>").removeprefix("#")
    return [one for one in found if one.place.channel == name] or [
        one for one in found if one.name.casefold() == name.casefold()
    ]


def membership_of(found: list[Membership], place: Place) -> Membership | None:
    return next((one for one in found if one.place.channel_key == place.channel_key), None)
