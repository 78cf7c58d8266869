"""A face needs only a question and its replies. The core routes, audits, delivers and clears up."""

import pytest

from bot.asking import ask
from bot.channel.audit import read_audit
from bot.messages import Author, Question
from tests.fakes.openai import run
from tests.rig import SALES, Recorder


class Face(Recorder):
    is_closed = False

    async def deliver(self, answer, read):
        self.delivered = answer, [await read(file) for file in answer.files]

    async def close(self):
        self.is_closed = True


async def asked(chat, text):
    question = Question(id="1", place=chat.place("face"), author=Author(id="U1", name="U1"), text=text, asked_at=1)
    await ask(question, chat.services, face := Face({}))
    assert face.is_closed
    return face.delivered, [record.action async for record in read_audit(chat.services.store) if record.post == "1"]


@pytest.mark.parametrize(
    ("text", "action"),
    [("report: total revenue by region", "question"), ("report: regions", "report"), ("tables", "tables")],
)
async def test_a_message_is_audited_as_what_it_was_handled_as(planner, text, action):
    await planner.ask("total revenue by region", {"sales.csv": SALES})
    await planner.ask("pin: regions")
    assert (await asked(planner, text))[1] == [action]


async def test_a_private_answers_file_is_delivered_and_then_deleted(chat, model):
    await chat.ask("", {"sales.csv": SALES})
    model.script(run("df.tail(1).to_csv('out.csv', index=False)"), "Here.")
    (answer, files), _ = await asked(chat, "private: the last row as a file")
    assert (answer.text, files) == ("Here.", [b"region,product,revenue\nSouth,Tea,25\n"])
    assert answer.files[0].digest not in await chat.channel.files.digests()
