"""Mixes all that adds and removes data, and looks for each removed or hidden value wherever it could be left."""

import asyncio
import json
import random
from dataclasses import dataclass, field

import pytest

from tests.adapters.rooms import open_room
from tests.bot.jobs.board import until_idle
from tests.fakes.openai import call, run

ACTIONS = ("upload", "paste", "teach", "save", "ask", "hide", "edit", "delete", "forget", "restart")


@dataclass
class Thing:
    """A post, with the marked value that it brought."""

    kind: str
    post: str
    mark: str
    name: str = ""
    children: list["Thing"] = field(default_factory=list)


class Machine:
    """Each action is a rule. It keeps its own account of what must be gone, and of what must still be there."""

    def __init__(self, model, home, seed):
        self.model, self.home, self.dice = model, home, random.Random(seed)
        self.things, self.removed, self.hidden, self.count = [], set(), set(), 0
        model.otherwise = self._parrot

    def _parrot(self, request):
        """The worst model for this purpose: it repeats every marked value in its prompt."""
        text = json.dumps(request)
        return "I saw " + " and ".join(f"zqx{n:04}" for n in range(self.count + 1) if f"zqx{n:04}" in text)

    def mark(self):
        self.count += 1
        return f"zqx{self.count:04}"

    def pick(self, *kinds):
        fitting = [thing for thing in self.things if thing.kind in kinds]
        return self.dice.choice(fitting) if fitting else None

    async def say(self, text, *steps, **how):
        self.model.script(*steps)
        post = await self.room.post(text, **how)
        await until_idle(self.room.services.store)
        assert not self.model.replies
        return post

    def cells(self, mark):
        return f"secret{self.count},n\n{mark},1\nother{self.count},2\n"

    async def upload(self):
        mark = self.mark()
        post = await self.say("", files={f"t{self.count}.csv": self.cells(mark).encode()})
        self.things.append(Thing("file", post, mark, f"t{self.count}"))

    async def paste(self):
        mark = self.mark()
        self.things.append(Thing("paste", await self.say(f"```\n{self.cells(mark)}```"), mark))

    async def teach(self):
        mark = self.mark()
        self.things.append(Thing("note", await self.say(f"teach: the code is {mark}"), mark))

    async def save(self):
        if parent := self.pick("file", "saved"):
            name = f"s{self.mark()[3:]}"
            post = await self.say("keep it", run(f"{name} = {parent.name}.copy()"), call("save_table", variable=name))
            parent.children.append(child := Thing("saved", post, parent.mark, name))
            self.things.append(child)

    async def ask(self):
        if table := self.pick("file", "saved"):
            mark, code = self.mark(), f"{table.name}.to_csv('out.csv'); {table.name}"
            post = await self.say(f"and {mark}?", call("search_data", query="other"), run(code))
            self.things.append(Thing("question", post, mark))

    async def hide(self):
        if table := self.pick("file"):
            await self.say(f"hide: secret{int(table.mark[3:])}")
            self.hidden.add(table.mark)

    async def edit(self):
        if thing := self.pick("paste"):
            self.removed.add(thing.mark)
            thing.mark = self.mark()
            await self.room.edit(thing.post, f"```\n{self.cells(thing.mark)}```")
            await until_idle(self.room.services.store)

    async def delete(self):
        if thing := self.pick("file", "paste", "note", "question"):
            await self.room.delete(thing.post)
            self.drop(thing)

    async def forget(self):
        if thing := self.pick("file", "note"):
            await self.say(f"forget: table {thing.name}" if thing.name else f"forget: note the code is {thing.mark}")
            self.drop(thing)

    def drop(self, thing):
        self.things.remove(thing)
        self.removed.add(thing.mark)
        for child in thing.children:
            self.drop(child)

    async def act(self, action):
        """Hidden values stay in the store, so that they can be unhidden. No request may have them."""
        gone, sent = self.removed | self.hidden, (self.model.requests, self.model.embedded)
        await getattr(self, action)()
        assert found(gone, json.dumps(sent).encode()) == set(), f"sent after {action}"
        for one in sent:
            one.clear()
        store = self.room.services.store
        records = json.dumps([await store.items(name) for name in await store.collections("")]).encode()
        on_disk = await asyncio.to_thread(lambda: b"".join(map(content_of, self.home.rglob("*"))))
        assert found(self.removed, records) == found(self.removed, on_disk) == set(), f"left after {action}"
        kept = {thing.mark for thing in self.things if thing.kind != "question"}
        assert found(kept, on_disk) == kept, f"lost in {action}"
        names = {table.name for table in await self.room.channel.tables.all()}
        assert names - {"pasted"} == {thing.name for thing in self.things if thing.name}


def found(marks, data):
    return {mark for mark in marks if mark.encode() in data}


def content_of(path):
    try:
        return path.read_bytes()
    except (FileNotFoundError, IsADirectoryError):
        return b""


@pytest.mark.parametrize("seed", [1, 2])
async def test_no_removed_or_hidden_value_is_left_or_sent(open_chat, model, tmp_path, seed):
    machine = Machine(model, tmp_path / "home", seed)
    actions = ["upload", "paste", "upload", "save", *machine.dice.sample(ACTIONS * 2, 2 * len(ACTIONS)), "ask"]
    for life in " ".join(actions).split("restart"):
        async with open_room("slack", open_chat, openai_base_url=model.url, questions_per_minute=0) as machine.room:
            for action in life.split():
                await machine.act(action)
    assert machine.removed
    assert machine.hidden
