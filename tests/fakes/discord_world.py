"""What the loopback Discord holds: one server, its people, channels, messages and files."""

import itertools
import re
import time

import discord

GUILD, CHANNEL, OTHER_CHANNEL, FORUM, DM, APPLICATION = "100", "200", "201", "202", "300", "900"
BOT_ROLE, MODERATORS, MANAGERS = "910", "911", "912"
TEXT, DIRECT, PUBLIC_THREAD, PRIVATE_THREAD, FORUM_TYPE = 0, 1, 11, 12, 15
INVITED_WITH = discord.Permissions(309237763072)


def _user(number, name, **more):
    return {"id": number, "username": name, "discriminator": "0", "avatar": None, **more}


BOT = _user(APPLICATION, "Threadsheet", bot=True)
PERSON, COLLEAGUE, MODERATOR = _user("1", "person"), _user("2", "colleague"), _user("3", "moderator")
MANAGER = _user("5", "manager")
OTHER_BOT = _user("4", "another bot", bot=True)


class World:
    def __init__(self):
        self.url = None
        self.content_intent = False
        """The switch on the application's Bot page."""
        self.application = {}
        """Further fields of the application."""
        self.granted = discord.Permissions(INVITED_WITH.value)
        self.server_owner = "99"
        self.strangers = set()
        """The ids of people who are not in the server."""
        self.skipped = 0
        """Seconds that Discord's clock is ahead."""
        self.channels = {
            number: {"id": number, "guild_id": GUILD, "type": kind, "name": f"channel-{number}", "position": 0}
            for number, kind in ((CHANNEL, TEXT), (OTHER_CHANNEL, TEXT), (FORUM, FORUM_TYPE))
        } | {DM: {"id": DM, "type": DIRECT, "recipients": [PERSON]}}
        self.posts = {}
        """Every message, by id."""
        self.files = {}
        self.thread_members = []
        """Each thread and person that the bot has added to it."""
        self._numbers = itertools.count(1)

    @property
    def threads(self):
        return {number: channel for number, channel in self.channels.items() if "thread_metadata" in channel}

    @property
    def gateway_url(self):
        return self.url.replace("http", "ws") + "/gateway"

    @property
    def flags(self):
        return discord.ApplicationFlags(gateway_message_content_limited=self.content_intent).value

    def now(self):
        return time.time() + self.skipped

    def new_id(self):
        return str(discord.utils.time_snowflake(discord.utils.utcnow()) + next(self._numbers))

    def in_guild(self, channel):
        return {} if channel == DM else {"guild_id": GUILD}

    def member(self, user):
        roles = {"3": [MODERATORS], "5": [MANAGERS], APPLICATION: [BOT_ROLE]}
        return {"user": user, "roles": roles.get(user["id"], []), "flags": 0}

    def ready(self):
        session = {"session_id": "s", "resume_gateway_url": self.gateway_url, "user": BOT}
        return session | {
            "guilds": [{"id": GUILD, "unavailable": True}],
            "application": {"id": APPLICATION, "flags": 0},
        }

    def guild(self):
        roles = [
            {"id": GUILD, "name": "@everyone", "permissions": str(INVITED_WITH.value)},
            {"id": MODERATORS, "name": "Moderators", "permissions": str(discord.Permissions.manage_messages.flag)},
            {"id": MANAGERS, "name": "Managers", "permissions": str(discord.Permissions.manage_guild.flag)},
            {"id": BOT_ROLE, "name": "Threadsheet", "managed": True, "tags": {"bot_id": APPLICATION}},
        ]
        channels = [self.channels[number] for number in (CHANNEL, OTHER_CHANNEL, FORUM)]
        guild = {
            "id": GUILD,
            "name": "Team",
            "owner_id": self.server_owner,
            "unavailable": False,
            "members": [self.member(BOT)],
        }
        return guild | {"roles": roles, "channels": channels, "threads": [*self.threads.values()]}

    def add_message(self, channel, author, **fields):
        blank = {"content": "", "attachments": [], "embeds": [], "mentions": [], "mention_roles": [], "type": 0}
        message = {**blank, "id": self.new_id(), "channel_id": channel, "author": author, **fields}
        self.posts[message["id"]] = message
        self.channels[channel]["last_message_id"] = message["id"]
        return message

    def add_thread(self, number, parent, name, kind=PUBLIC_THREAD):
        metadata = {"archived": False, "auto_archive_duration": 1440, "archive_timestamp": "2026-01-01T00:00:00+00:00"}
        thread = {"id": number, "guild_id": GUILD, "parent_id": parent, "owner_id": APPLICATION, "type": kind}
        self.channels[number] = thread | {"name": name, "message_count": 0, "member_count": 1}
        self.channels[number]["thread_metadata"] = metadata
        return self.channels[number]

    def add_file(self, name, data):
        self.files[number := self.new_id()] = data
        file = {"id": number, "filename": re.sub(r"(?a)[^\w.-]", "", name.replace(" ", "_")), "size": len(data)}
        return self.signed(file if file["filename"] == name else file | {"title": name.rpartition(".")[0]})

    def signed(self, attachment):
        url = f"{self.url}/attachments/{attachment['id']}?ex={int(self.now()) + 86400:x}"
        return attachment | {"url": url, "proxy_url": url}

    def as_seen(self, message, intents):
        """Without the message-content intent, most messages arrive blank."""
        seen = {name: value for name, value in message.items() if name not in ("files", "edits")}
        seen["attachments"] = [self.signed(file) for file in message["attachments"]]
        replied = message.get("referenced_message") or {}
        is_mention = BOT in message["mentions"] and (
            "token" not in replied or f"<@{APPLICATION}>" in message["content"]
        )
        if not (is_mention or message["channel_id"] == DM or message["author"] == BOT or intents.message_content):
            seen |= {"content": "", "attachments": []}
        if message["channel_id"] != DM:
            seen |= {"guild_id": GUILD, "member": self.member(message["author"])}
        return seen
