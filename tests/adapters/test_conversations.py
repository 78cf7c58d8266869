"""One list of conversations, through both platforms' real clients. They must answer the same posts."""

from dataclasses import dataclass

import pytest

from bot.channel.thread import all_turns
from tests.adapters.rooms import open_room
from tests.rig import SALES


@dataclass
class Says:
    who: str
    text: str
    is_answered: bool
    files: dict | None = None
    mention: bool = False


ASIDE = Says("colleague", "I think that is too low", False)
CONVERSATIONS = {
    "a follow-up": [Says("person", "revenue by region", True)],
    "thanks": [Says("person", "thanks, great", False)],
    "a follow-up after a colleague's aside": [ASIDE, Says("person", "revenue by region", True)],
    "a retort to a colleague": [ASIDE, Says("person", "yes, I think so too", False)],
    "a colleague asks": [Says("colleague", "what is the revenue by product?", True)],
    "a colleague chats": [Says("colleague", "can you join the call later, everyone?", False)],
    "a colleague mentions the bot": [Says("colleague", "revenue by product", True, mention=True)],
    "a question for a colleague": [Says("person", "{colleague} what is the revenue by product?", False)],
    "a command": [ASIDE, Says("colleague", "tables", True)],
    "a dropped spreadsheet": [Says("colleague", "", True, {"more.csv": SALES + b"East,Tea,1\n"})],
    "a dropped picture": [Says("colleague", "", False, {"cat.png": b"\x89PNG"})],
    "a colleague's document": [Says("colleague", "the minutes", False, {"minutes.md": b"# Minutes"})],
}


@pytest.mark.parametrize("platform", ["slack", "discord"])
async def test_both_platforms_answer_the_same_posts(platform, open_chat):
    expected, posts = {}, {}
    async with open_room(platform, open_chat, questions_per_minute=0) as room:
        for name, conversation in CONVERSATIONS.items():
            await room.said(thread := await room.post("total revenue", {"sales.csv": SALES}), "65")
            for place, says in enumerate(conversation):
                text = says.text.format(colleague=room.mention("colleague"))
                posts[name, place] = await room.post(
                    text, says.files, thread=thread, who=says.who, mention=says.mention
                )
                expected[name, place] = says.is_answered
            # A thread's posts are answered in order, so the reply to this one comes last.
            await room.post("help", thread=thread)
            await room.said(thread, "You can also say")
    answered = {turn.question.id for turn in await all_turns(room.channel)}
    assert {key: str(post) in answered for key, post in posts.items()} == expected
