"""Reads a Discord message or interaction as a post or a question."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

import discord

from adapters.discord.failures import CALL_ERRORS
from adapters.posts import Post
from bot.messages import Attachment, Author, Place, Question, ReplyTo
from bot.stages.routing import routed

_HIDDEN = (
    "Discord hides it from me. Right-click it and choose Apps, then Ask about this. "
    "To ask about this channel's tables, ask without replying."
)


@dataclass(frozen=True)
class Origin:
    """Where something was said."""

    id: str
    workspace: str
    """Empty in a direct message."""
    scope: str
    """The channel that owns the tables: a public thread's parent, and otherwise the place itself."""
    starts_threads: bool = False
    parent: str = ""
    """A private thread's channel."""

    def place(self, thread: str) -> Place:
        return Place(
            platform="discord", workspace=self.workspace, channel=self.scope, thread=thread, parent=self.parent
        )


async def origin_of(client: discord.Client, channel_id: int, guild_id: int | None, cached: object) -> Origin:
    """Where a post was made. A channel of unknown kind is taken as its own, so that nothing private is shared."""
    channel, own_id, workspace = cached, str(channel_id), str(guild_id or "")
    if guild_id and (channel is None or isinstance(channel, discord.PartialMessageable)):
        with suppress(*CALL_ERRORS, discord.InvalidData):
            channel = await client.fetch_channel(channel_id)
    if isinstance(channel, discord.Thread):
        parent = str(channel.parent_id)
        return (
            Origin(own_id, workspace, own_id, parent=parent)
            if channel.is_private()
            else Origin(own_id, workspace, parent)
        )
    return Origin(own_id, workspace, own_id, starts_threads=isinstance(channel, discord.TextChannel))


async def interaction_origin(interaction: discord.Interaction) -> Origin | None:
    if interaction.channel_id is None:
        return None
    return await origin_of(interaction.client, interaction.channel_id, interaction.guild_id, interaction.channel)


def guild_id_of(message: discord.Message) -> int | None:
    """The id of the message's server, even one that is not in the cache, for which `message.guild` is None."""
    return message.guild.id if message.guild else getattr(message.channel, "guild_id", None)


def question_of(
    post_id: int,
    origin: Origin,
    author: Author,
    text: str,
    attachments: Sequence[discord.Attachment] = (),
    *,
    thread: str | None = None,
) -> Question:
    """The routed question of a post. With no `thread`, one in a text channel starts a thread with the post's id."""
    starts_thread = origin.starts_threads and thread is None
    question = Question(
        id=str(post_id),
        place=origin.place(thread or (str(post_id) if starts_thread else origin.id)),
        author=author,
        text=text.strip(),
        asked_at=discord.utils.snowflake_time(post_id).timestamp(),
        files=tuple(map(read_file, attachments)),
        is_direct=not origin.workspace,
        reply_to=ReplyTo(
            channel=origin.id, starts_thread=starts_thread, in_channel=origin.starts_threads and not starts_thread
        ),
    )
    return routed(question)


def is_in_thread(question: Question) -> bool:
    return not (question.is_direct or question.reply_to.starts_thread or question.reply_to.in_channel)


def post_of(message: discord.Message, origin: Origin, client: discord.Client) -> Post:
    assert client.user
    bot_id, replied = client.user.id, message.reference.resolved if message.reference else None
    replied_author = replied.author.id if isinstance(replied, discord.Message) else None
    question = question_of(message.id, origin, message_author(message), words_of(message, bot_id), files_of(message))
    is_mention = mentions_bot(message, bot_id)
    # A thread that is not in the cache arrives as a channel of unknown kind. A voice channel's chat is no thread.
    is_thread = isinstance(message.channel, discord.Thread | discord.PartialMessageable)
    return Post(
        question.replying(is_posted=True),
        "\n".join(filter(None, [message.content, *_shown_words(message)])),
        mentions_bot=is_mention,
        names_someone=bool(message.mentions or message.role_mentions or message.mention_everyone)
        or replied_author not in (None, bot_id, message.author.id),
        replies_to_bot=replied_author == bot_id,
        is_in_thread=is_in_thread(question) and (is_thread or is_mention),
        is_by_app=message.author.bot,
        names={str(user.id): user.display_name for user in message.mentions},
    )


def _shown_words(message: discord.Message) -> Iterator[str | None]:
    """Those of its embeds and components, and of a message that it forwards."""
    yield from (original.content for original in message.message_snapshots)
    for embed in (*message.embeds, *(one for original in message.message_snapshots for one in original.embeds)):
        fields = (f"{field.name}: {field.value}" for field in embed.fields)
        yield from (embed.author.name, embed.title, embed.description, *fields, embed.footer.text)
    # discord.py sets no such attribute where the payload has no such field.
    yield from _component_words(getattr(message, "components", ()))


def _component_words(components: Iterable[object]) -> Iterator[str]:
    for component in components:
        if isinstance(component, discord.TextDisplay):
            yield component.content
        yield from _component_words(getattr(component, "children", ()))


def posts_around(question: Question, messages: Iterable[discord.Message], client: discord.Client) -> list[Post]:
    """Others' posts among messages that were read for this question."""
    origin = Origin(question.reply_to.channel, question.place.workspace, question.place.channel)
    is_open = client.intents.message_content or question.is_direct
    return [
        post_of(one, origin, client) if is_open or one.stickers or not is_blank(one) else hidden_post(one.id, question)
        for one in messages
        if one.author != client.user and not one.is_system()
    ]


def hidden_post(post_id: int, near: Question) -> Post:
    file = Attachment(id=str(post_id), name="the message that you replied to", problem=_HIDDEN)
    at = discord.utils.snowflake_time(post_id).timestamp()
    question = Question(id=file.id, place=near.place, author=Author(id=""), text="", asked_at=at, files=(file,))
    return Post(question, "", is_hidden=True)


def mentions_bot(message: discord.Message, bot_id: int) -> bool:
    """Whether the message mentions the bot or its role, or is a reply that pings the bot."""
    return (
        any(user.id == bot_id for user in message.mentions)
        or bool(message.guild and message.guild.self_role in message.role_mentions)
        or bool(own_mentions(message, bot_id).search(message.content))
    )


def read_file(file: discord.Attachment) -> Attachment:
    """The file as an attachment, named by its title: Discord strips accents, spaces and other alphabets from names."""
    ending = PurePosixPath(f"_{file.filename}").suffix
    name = file.title.removesuffix(ending) + ending if file.title else file.filename
    return Attachment(id=str(file.id), name=name, size=file.size, url=file.url)


def message_author(message: discord.Message) -> Author:
    granted = discord.Permissions.none()
    if isinstance(message.author, discord.Member):
        # A thread's permissions are its parent's, which may not be in the cache.
        with suppress(discord.ClientException):
            granted = message.channel.permissions_for(message.author)
    return author_with(message.author, granted, is_direct=guild_id_of(message) is None)


def interaction_author(interaction: discord.Interaction) -> Author:
    return author_with(interaction.user, interaction.permissions, is_direct=interaction.guild_id is None)


def author_with(user: discord.User | discord.Member, granted: discord.Permissions, *, is_direct: bool) -> Author:
    """The user with their rights. Whoever may delete other people's messages here may also remove their tables."""
    is_admin = is_direct or granted.administrator or granted.manage_messages
    manages = not is_direct and (granted.administrator or granted.manage_guild)
    return Author(id=str(user.id), name=user.display_name, is_admin=is_admin, manages_workspace=manages)


def words_of(message: discord.Message, bot_id: int) -> str:
    text = own_mentions(message, bot_id).sub("", message.content)
    names = {str(user.id): user.display_name for user in message.mentions}
    return re.sub(r"<@!?(\d+)>", lambda mention: names.get(mention[1], mention[0]), text)


def own_mentions(message: discord.Message, bot_id: int) -> re.Pattern[str]:
    """A pattern for mentions of the bot or of its role, which has the same name and is often picked in its place."""
    role = message.guild.self_role if message.guild else None
    return re.compile(rf"<@(!?{bot_id}{f'|&{role.id}' if role else ''})>[:,]?")


def replied_id(message: discord.Message) -> int | None:
    return message.reference.message_id if message.reference and message.type is discord.MessageType.reply else None


def is_blank(message: discord.Message) -> bool:
    """How a message arrives when it takes the message-content intent to read it."""
    return not (message.content or files_of(message))


def files_of(message: discord.Message) -> list[discord.Attachment]:
    """Its own, and those of a message that it forwards."""
    return [*message.attachments, *(file for original in message.message_snapshots for file in original.attachments)]
