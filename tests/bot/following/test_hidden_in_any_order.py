"""Whatever happens to an export, and in whatever order, no hidden value goes out and its total is that of pandas."""

import io
import json
import random
import time

import pandas as pd
import pytest

from bot.jobs import retention
from tests.bot.following.test_collections import DAY
from tests.fakes.openai import call, run

SECRET = "7391"
"""Every salary starts with this, in any issue and under any name."""
DUMP = "for one in [{}]: print(one.to_csv())"


class Team:
    """Does things to an export whose column of pay keeps changing, and knows what its collection must hold."""

    def __init__(self, chat, model, google, chance, is_link):
        self.chat, self.model, self.google, self.chance, self.is_link = chat, model, google, chance, is_link
        self.issues, self.week, self.names, self.is_hidden, self.is_collected = {}, 0, ["salary"], False, False
        self.done, self.began = [], time.time() - 20 * DAY

    async def say(self, text, files=None, **fields):
        self.done.append(text or files)
        asked = len(self.model.requests)
        answer = await self.chat.ask(text, files, thread=str(len(self.done)), **fields)
        if self.is_hidden:
            said = answer.text + repr(answer.notices) + json.dumps(self.model.requests[asked:])
            assert f"{SECRET}0" not in said.replace(",", ""), self.done
        return answer

    async def issue(self):
        chance, self.week = self.chance, self.week + 1
        if self.week > 1 and chance.random() < 0.6:
            self.names.append(chance.choice(["salary", "pay", "wage", "Gross", "income"]))
        ids, suffix = sorted(chance.sample(range(6), 3)), chance.choice(["", "", " a year"])
        rows = pd.DataFrame(
            {
                "id": [f"E{one}" for one in ids],
                "team": chance.choices(["ops", "dev"], k=3),
                "n": chance.sample(range(1, 900), 3),
                self.names[-1]: [f"{SECRET}0{one}{chance.choice([0, 0, self.week])}{suffix}" for one in ids],
            }
        )
        if self.names[1:] and self.names[-2] != self.names[-1] and chance.random() < 0.3:
            rows[self.names[-2]] = None
        data = rows[chance.sample(list(rows), len(rows.columns))].to_csv(index=False).encode()
        self.issues[self.week] = pd.read_csv(io.BytesIO(data))
        if self.is_link:
            self.google.files["s.csv"] = data
            await self.say(f"link: {self.google.url}/files/s.csv")
        else:
            await self.say("", {f"s w{self.week}.csv": data}, at=self.began + self.week * DAY)

    async def hide(self):
        if not self.is_hidden and self.issues:
            self.hidden = self.chance.choice(sorted({*self.issues[max(self.issues)].dropna(axis=1)} & {*self.names}))
            await self.say(f"hide: {self.hidden}")
            self.is_hidden = bool((await self.chat.channel.tables.hiding()).hidden)

    async def unhide(self):
        if self.is_hidden:
            self.is_hidden = False
            assert (await self.say(f"unhide: {self.hidden}")).status == "answered"
            assert not any(table.data.unhidden for table in await self.chat.channel.tables.all()), self.done

    async def collect(self):
        if self.issues:
            self.is_collected = (await self.say("collect: df as history by id")).status == "answered"

    async def save(self):
        if self.issues and not self.is_hidden:
            table = (await self.chat.channel.tables.current()).newest
            [name] = [one.name for one in table.columns if one.name in self.names and not one.missing]
            code = f"clean = df.assign(kept='about ' + df[{name!r}].astype(str))[['id', 'n', 'kept']]"
            self.model.script(run(code), call("save_table", variable="clean"), "Saved.")
            await self.say("Keep it")

    async def remove(self):
        if self.issues and not self.is_link:
            del self.issues[week := self.chance.choice(list(self.issues))]
            await self.say(f"forget: table s_w{week}")

    async def expire(self):
        if self.issues and not self.is_link:
            del self.issues[week := min(self.issues)]
            self.done.append(f"week {week} expires")
            await retention.expire(self.chat.services, self.began + (week + 30.5) * DAY)

    async def look(self):
        """Has the model print every version of every table."""
        await self.say("tables")
        if not self.issues:
            return
        tables = await self.chat.channel.tables.all()
        names = [name for name in tables.by_variable if name in (await self.chat.channel.tables.current()).by_variable]
        self.model.script(run(DUMP.format(", ".join(names))), "Done.")
        assert (await self.say("Look")).steps[0].ok, self.done
        for table in await self.chat.channel.tables.all():
            rows = await self.chat.channel.tables.read(table, lambda data: data.to_pandas())
            assert not (self.is_hidden and f"{SECRET}0" in rows.to_csv()), (table.key, self.done)
        if self.is_collected:
            self.model.script(run("int(history.n.sum())"), "Done.")
            total = pd.concat(self.issues.values()).drop_duplicates("id", keep="last").n.sum()
            assert (await self.say("Total?")).steps[0].output == str(total), self.done


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 4, 29, 38])
async def test_no_hidden_value_goes_out_and_the_total_is_right(open_chat, model, google, seed):
    chat = await open_chat(openai_base_url=model.url, link_hosts=google.host, retention_days=30, questions_per_minute=0)
    team = Team(chat, model, google, chance := random.Random(seed), is_link=seed % 3 == 2)
    acts = [*[team.issue] * 5, *[team.hide] * 2, team.unhide, team.collect, team.save, team.remove, team.expire]
    chance.shuffle(acts)
    for act in team.issue, *acts:
        await act()
        if chance.random() < 0.2:
            await team.look()
    await team.look()
