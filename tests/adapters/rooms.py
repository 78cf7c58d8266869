"""One channel on each platform behind the same few verbs, with the whole bot in it."""

from contextlib import asynccontextmanager

from discord import Permissions
from discord.utils import snowflake_time

from adapters.discord import listener as discord_listener
from adapters.discord import platform as discord_platform
from adapters.slack import listener as slack_listener
from adapters.slack import platform as slack_platform
from bot.jobs.queue import open_jobs
from tests.fakes.discord import fake_discord
from tests.fakes.discord_rules import buttons_of
from tests.fakes.discord_world import CHANNEL, COLLEAGUE, DM, GUILD, MANAGER, MODERATOR, OTHER_CHANNEL, PERSON
from tests.fakes.loopback import until
from tests.fakes.slack import fake_slack
from tests.fakes.slack_api import BOT_USER, TEAM


class SlackRoom:
    key = f"slack:{TEAM}:C1"
    channels = "C1", "C2"
    people = {"person": "U1", "colleague": "U2", "moderator": "U3", "admin": "U5"}

    def __init__(self, fake):
        self.fake = fake
        fake.users["U5"] = {"is_admin": True}
        fake.members = {channel: set(self.people.values()) for channel in self.channels}

    def name_of(self, elsewhere=False):
        return f"#channel-{self.channels[elsewhere].lower()}"

    def leave(self, who="person", *, elsewhere=False):
        self.fake.members[self.channels[elsewhere]].remove(self.people[who])

    async def write(self, text, files=None, *, who="person"):
        """Sends a direct message."""
        person = self.people[who]
        return await self.fake.post(text, files=files, user=person, mention=False, channel=f"D{person[1:]}")

    def posted_in(self, elsewhere=False):
        return [one for one in self.fake.messages if one["channel"] == self.channels[elsewhere]]

    def mention(self, who):
        return f"<@{self.people[who]}>"

    async def post(self, text, files=None, *, thread=None, who="person", mention=True, elsewhere=False):
        where = {"thread": thread, "channel": "C2" if elsewhere else "C1"}
        return await self.fake.post(text, files=files, user=self.people[who], mention=mention, **where)

    async def recall(self, post, text):
        """Gives the fake a post from before it was started."""
        self.fake._posts.append({"type": "message", "channel": "C1", "user": "U1", "ts": post, "text": text})

    async def delete(self, post):
        await self.fake.send_event(
            {"type": "message", "subtype": "message_deleted", "channel": "C1", "deleted_ts": post}
        )

    async def edit(self, post, text):
        message = next((one for one in self.fake._posts if one["ts"] == post), {"ts": post, "user": "U1"})
        message |= {"text": f"<@{BOT_USER}> {text}", "edited": {"user": "U1", "ts": self.fake.new_ts()}}
        await self.fake.send_event(
            {"type": "message", "subtype": "message_changed", "channel": "C1", "message": message}
        )

    async def thread_under(self, post):
        return post

    async def ask_about(self, post):
        await self.fake.ask_about(post)
        return post

    async def press(self, thread, label, *, who="person"):
        await self.fake.press(thread, label, user=self.people[who])

    def texts(self, thread):
        return [one["text"] for one in self.fake.thread(thread)]

    def labels(self, thread):
        return [button["text"]["text"] for _, button in self.fake.buttons(thread)]

    def all_texts(self):
        return [one["text"] for one in self.fake.messages]

    def refuse_new_posts(self, is_refusing):
        self.fake.refuses_new_posts = is_refusing

    def whispers(self):
        return [one["text"] for one in self.fake.ephemeral]

    async def said(self, thread, words):
        return await until(lambda: next((text for text in self.texts(thread) if words in text), None))

    async def whispered(self, words):
        return await until(lambda: next((text for text in self.whispers() if words in text), None))


class DiscordRoom(SlackRoom):
    key = f"discord:{GUILD}:{CHANNEL}"
    channels = CHANNEL, OTHER_CHANNEL
    people = {"person": PERSON, "colleague": COLLEAGUE, "moderator": MODERATOR, "admin": MANAGER}

    def __init__(self, fake):
        self.fake = fake
        fake.content_intent = True

    def leave(self, who="person", *, elsewhere=False):
        denied = {"id": self.people[who]["id"], "type": 1, "allow": "0", "deny": str(Permissions.view_channel.flag)}
        self.fake.channels[self.channels[elsewhere]].setdefault("permission_overwrites", []).append(denied)

    async def write(self, text, files=None, *, who="person"):
        return await self.fake.post(text, files=files, channel=DM, author=self.people[who], mention=False)

    def posted_in(self, elsewhere=False):
        return self.fake.posted(self.channels[elsewhere])

    def mention(self, who):
        return f"<@{self.people[who]['id']}>"

    async def post(self, text, files=None, *, thread=None, who="person", mention=True, elsewhere=False):
        channel = thread or (OTHER_CHANNEL if elsewhere else CHANNEL)
        return await self.fake.post(text, files=files, channel=channel, author=self.people[who], mention=mention)

    async def recall(self, post, text):
        self.fake.add_message(CHANNEL, PERSON, id=post, content=text)

    async def delete(self, post):
        await self.fake.delete(post)

    async def edit(self, post, text):
        mention = self.fake.posts[post]["content"].split()[0]
        at = snowflake_time(int(self.fake.new_id())).isoformat()
        await self.fake.edit(post, content=f"{mention} {text}", edited_timestamp=at)

    async def thread_under(self, post):
        return await self.fake.open_thread(under=post)

    async def ask_about(self, post):
        return await self.fake.ask_about(post)

    async def press(self, thread, label, *, who="person"):
        def having():
            return [one for one in self.fake.posted(thread) if label in (button["label"] for button in buttons_of(one))]

        await self.fake.press((await until(having))[-1], label, author=self.people[who])

    def texts(self, thread):
        return [one["content"] for one in self.fake.posted(thread) if not one.get("flags", 0) & 64]

    def labels(self, thread):
        return [button["label"] for one in self.fake.posted(thread) for button in buttons_of(one)]

    def all_texts(self):
        return [one["content"] for one in self.fake.messages]

    def refuse_new_posts(self, is_refusing):
        self.fake.api.faults.clear()
        if is_refusing:
            self.fake.fail(f"POST .*channels/{CHANNEL}/messages ", 403, 50013)

    def whispers(self):
        return [one["content"] for one in self.fake.messages if one.get("flags", 0) & 64]


_PLATFORMS = {
    "slack": (fake_slack, SlackRoom, slack_platform.connect, slack_listener.listen),
    "discord": (fake_discord, DiscordRoom, discord_platform.connect, discord_listener.listen),
}


@asynccontextmanager
async def open_room(name, open_chat, prepare=None, **values):
    """`room.channel` is what the bot stores for it. `prepare` may change the fake before the bot connects."""
    serve, kind, connect, listen = _PLATFORMS[name]
    async with serve() as fake:
        room = kind(fake)
        if prepare:
            prepare(fake)
        room.services = services = (await open_chat(**fake.environment, **values)).services
        room.channel = services.channel(room.key)
        async with (
            connect(services.settings) as platform,
            open_jobs(services, {name: platform}, with_worker=True) as inbox,
            listen(platform, inbox, services),
        ):
            room.inbox = inbox
            yield room
