"""Runs in a peer's own environment: `driver.py PEER MODEL_URL`.

Each line of input is {"question", "file"}. A file starts a new conversation, which is then kept in memory, as a bot
would keep it. Each line of output is {"seconds", "answer"}. Every peer is set up as its quick start shows.
"""

import asyncio
import json
import os
import sys
import time
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path

Ask = Callable[[str], Awaitable[str]]
Upload = Callable[[str], Awaitable[Ask]]


@asynccontextmanager
async def langchain(url: str) -> AsyncIterator[Upload]:
    import pandas as pd
    from langchain_experimental.agents import create_pandas_dataframe_agent
    from langchain_openai import ChatOpenAI

    model = ChatOpenAI(model="scripted", base_url=url, api_key="none")

    async def upload(file: str) -> Ask:
        agent = create_pandas_dataframe_agent(model, pd.read_csv(file), "tool-calling", allow_dangerous_code=True)

        async def ask(question: str) -> str:
            return (await agent.ainvoke({"input": question}))["output"]

        return ask

    yield upload


@asynccontextmanager
async def pandasai(url: str) -> AsyncIterator[Upload]:
    import pandasai as pai
    from pandasai_openai import OpenAI

    pai.config.set({"llm": OpenAI(api_token="none", api_base=url)})

    async def upload(file: str) -> Ask:
        agent = pai.Agent(pai.read_csv(file))

        async def ask(question: str) -> str:
            return str(agent.follow_up(question).value)

        return ask

    yield upload


@asynccontextmanager
async def tablegpt(url: str) -> AsyncIterator[Upload]:
    from langchain_core.messages import HumanMessage
    from langchain_openai import ChatOpenAI
    from langgraph.checkpoint.memory import MemorySaver
    from pybox import AsyncLocalPyBoxManager
    from tablegpt import DEFAULT_TABLEGPT_IPYKERNEL_PROFILE_DIR as PROFILE
    from tablegpt.agent import create_tablegpt_graph
    from tablegpt.agent.file_reading import Stage

    model, kernels = (
        ChatOpenAI(model="scripted", base_url=url, api_key="none"),
        AsyncLocalPyBoxManager(profile_dir=PROFILE),
    )

    async def upload(file: str) -> Ask:
        name = uuid.uuid4().hex
        graph = create_tablegpt_graph(model, kernels, session_id=name, workdir=Path.cwd(), checkpointer=MemorySaver())

        async def send(message: HumanMessage, **more: object) -> str:
            state = {"messages": [message], "parent_id": uuid.uuid4().hex, "date": datetime.now(UTC).date(), **more}
            return (await graph.ainvoke(state, {"configurable": {"thread_id": name}}))["messages"][-1].content

        attached = HumanMessage("", additional_kwargs={"attachments": [{"filename": file}]})
        await send(attached, entry_message=attached, processing_stage=Stage.UPLOADED)
        return lambda question: send(HumanMessage(question))

    try:
        yield upload
    finally:
        await kernels.shutdown_all(now=True)


async def main(peer: str, url: str) -> None:
    # The peers print too, so the results get a descriptor of their own.
    results = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    conversations = []
    async with {"langchain": langchain, "pandasai": pandasai, "tablegpt": tablegpt}[peer](url) as upload:
        while line := await asyncio.to_thread(sys.stdin.readline):
            request, started = json.loads(line), time.perf_counter()
            if request["file"]:
                conversations.append(await upload(request["file"]))
            answer = await conversations[-1](request["question"])
            print(json.dumps({"seconds": time.perf_counter() - started, "answer": answer}), file=results)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
