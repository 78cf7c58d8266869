import base64
import json
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters

from adapters.cli.mcp_server import server_for
from adapters.cli.terminal import place_named
from bot.channel.audit import read_audit
from bot.messages import Place
from tests.fakes.openai import call, echo, offered, run
from tests.rig import PNG, SALES, threadsheet


def in_slack(chat):
    chat.place = lambda thread="t": Place(platform="slack", workspace="T1", channel="C1", thread=thread)
    chat.channel = chat.services.channel("slack:T1:C1")
    return chat


async def test_the_sdks_client_asks_about_a_slack_channel_and_gets_a_chart(planner, tmp_path):
    await in_slack(planner).ask("total revenue", {"sales.csv": SALES})
    await planner.ask("pin: takings")
    command = StdioServerParameters(
        command=str(Path(sys.executable).with_name("threadsheet")),
        args=["mcp", "--channel", "C1"],
        env={"THREADSHEET_HOME": str(tmp_path / "home")},
        cwd=tmp_path,
    )
    progress = []

    async def note(done, total, message):
        progress.append(message)

    async with Client(command) as client:
        tools = {tool.name: list(tool.input_schema["properties"]) for tool in (await client.list_tools()).tools}
        assert tools == {"ask": ["question", "thread"], "tables": [], "run_pin": ["name"]}
        result = await client.call_tool("ask", {"question": "bar chart of revenue by region"}, progress_callback=note)
        reply = result.structured_content
        assert (reply["status"], reply["unverified"], len(reply["charts"])) == ("answered", [], 1)
        assert reply["sources"][0].startswith("sales.csv")
        assert base64.b64decode(result.content[1].data).startswith(PNG)
        assert progress
        listed = (await client.call_tool("tables")).structured_content
        assert listed["tables"][0]["columns"] == {"region": "text", "product": "text", "revenue": "integer"}
        assert listed["pins"] == {"takings": "total revenue"}
        assert "65" in (await client.call_tool("run_pin", {"name": "takings"})).structured_content["answer"]
        assert (await client.call_tool("run_pin", {"name": "other"})).is_error
    audited = [one.action async for one in read_audit(planner.services.store) if one.who == "mcp"]
    assert audited == ["question", "tables", "run", "run"]
    assert "sales.csv" in (await threadsheet("ask", "--channel", "slack:T1:C1", "-q", "tables", cwd=tmp_path))[1]
    assert "Nothing is stored" in (await threadsheet("mcp", "--channel", "slack:T1:C9", cwd=tmp_path))[2]


async def test_an_agent_changes_nothing_and_has_only_its_own_threads(open_chat, model):
    chat = in_slack(await open_chat(openai_base_url=model.url))
    script = [run("secret = 1"), "Kept."]
    model.otherwise = lambda request: script.pop(0) if script else echo(request)
    await chat.ask("keep it", {"sales.csv": SALES})
    await chat.ask("hide: product", thread="other")

    async with Client(server_for(chat.services, await place_named("C1", chat.services.store))) as client:

        async def ask(question, *actions, thread="t"):
            script.extend(actions)
            return (await client.call_tool("ask", {"question": question, "thread": thread})).structured_content

        commands = "teach: x", "forget: table sales", "unhide: product", "link: http://127.0.0.1:1/a.csv", "pin: x"
        data = "sum it\n```\na,b\n1,2\n3,4\n```", "read https://docs.google.com/spreadsheets/d/" + "a" * 44
        for text in *commands, *data, "use: #C2", "feedback", "dates are day first":
            assert (await ask(text))["status"] == "refused", text
        await ask("the secret?", run("secret"), "No.")
        assert "NameError" in echo(model.requests[-1])
        assert "Tea" not in json.dumps(await ask("all?", run("mine = sales.revenue.sum(); print(sales)"), thread="a"))
        assert (await ask("double", run("int(mine * 2)"), "It is 130, not 977.", "It is 130, not 977.", thread="a"))[
            "unverified"
        ] == ["977"]
        script.clear()
        assert not {"save_table", "propose", "label_rows"} & set(offered(model.requests[-1]))
        await ask("keep it", call("save_table", variable="sales"))
    assert [table.key for table in await chat.channel.tables.all()] == ["sales@1"]


async def test_an_agent_spends_the_channels_budget(open_chat, model):
    chat = await open_chat(openai_base_url=model.url, channel_tokens_per_day=1)
    model.otherwise = lambda _: "Hello."
    async with Client(server_for(chat.services, chat.place())) as client:
        first, second = [await client.call_tool("ask", {"question": "anything?"}) for _ in range(2)]
    assert (first.is_error, second.is_error) == (False, True)
    assert "budget" in second.structured_content["answer"]
