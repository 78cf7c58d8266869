"""`threadsheet mcp`. Another agent is a visitor in one channel: it reads there, in threads of its own."""

import asyncio
import base64
import mimetypes
import time
import uuid
from typing import Annotated, Any
from urllib.parse import quote
from weakref import WeakValueDictionary

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import (
    BlobResourceContents,
    CallToolResult,
    ContentBlock,
    EmbeddedResource,
    ImageContent,
    TextContent,
    ToolAnnotations,
)
from pydantic import BaseModel, Field

from adapters.cli.terminal import place_named
from bot.asking import ask
from bot.blob import Blob
from bot.channel.standing import Standing
from bot.errors import ThreadsheetError, UnreadableFile
from bot.faces import ReadFile
from bot.jobs.budget import over_budget, spend
from bot.messages import Answer, Attachment, Author, Place, Question, Status, Step
from bot.notices.wording import sentences
from bot.pins.pin import pin_records
from bot.runtime.services import Services, open_services
from bot.settings import load_settings

_VISITOR = "mcp"
_INSTRUCTIONS = (
    "Answers questions about a team's tables by running code on them. Pass on each answer's warnings and sources, "
    "and do not present an unverified number as a fact."
)


class Reply(BaseModel):
    status: Status
    answer: str = Field(description="Markdown.")
    thread: str = Field(description="Pass it to `ask` for a follow-up.")
    sources: list[str]
    warnings: list[str] = Field(description="What could change the answer.")
    unverified: list[str] = Field(description="Numbers in the answer that no code computed.")
    charts: list[str] = Field(description="A description of each image in the result.")
    files: list[str] = Field(description="The name of each resource in the result.")


class ListedTable(BaseModel):
    name: str
    source: str
    rows: int
    columns: dict[str, str] = Field(description="Each column's type, by its name.")


class Listing(BaseModel):
    tables: list[ListedTable]
    pins: dict[str, str] = Field(description="The question that each pin answers, by its name.")


class McpReplies:
    def __init__(self, context: Context[Any, Any]) -> None:
        self.attached: list[ContentBlock] = []
        self._context = context
        self._reports: list[asyncio.Task[None]] = []

    async def download(self, attachment: Attachment, target: Blob, max_bytes: int) -> None:
        raise UnreadableFile(attachment.name, "an agent cannot send files.")

    def show_progress(self, text: str) -> None:
        self._reports.append(asyncio.create_task(self._context.report_progress(len(self._reports) + 1, message=text)))

    def show_step(self, step: Step) -> None:
        """Does nothing, since the step's reason has been reported as progress."""

    async def deliver(self, answer: Answer, read: ReadFile) -> None:
        for file in (*answer.charts, *answer.files):
            data = base64.b64encode(await read(file)).decode()
            if file in answer.charts:
                self.attached.append(ImageContent(data=data, mime_type="image/png"))
            else:
                uri, kind = f"threadsheet:{quote(file.name)}", mimetypes.guess_type(file.name)[0]
                self.attached.append(
                    EmbeddedResource(resource=BlobResourceContents(uri=uri, mime_type=kind, blob=data))
                )

    async def close(self) -> None:
        await asyncio.gather(*self._reports, return_exceptions=True)


class Tools:
    def __init__(self, services: Services, place: Place) -> None:
        self._services, self._place = services, place
        self._threads: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def ask(
        self,
        question: Annotated[str, Field(min_length=1)],
        context: Context[Any, Any],
        thread: Annotated[str, Field(max_length=100, description="From an earlier result, to follow up on it.")] = "",
    ) -> Annotated[CallToolResult, Reply]:
        """Ask a question about the tables in plain words. Gives the checked answer, with any charts and files."""
        thread, replies = thread or uuid.uuid4().hex[:12], McpReplies(context)
        answer = await self._say(question, thread, replies)
        reply = Reply(
            status=answer.status,
            answer=answer.text,
            thread=thread,
            sources=list(answer.sources),
            warnings=sentences([notice for notice in answer.notices if notice.is_pressing]),
            unverified=list(answer.unverified),
            charts=[chart.alt for chart in answer.charts],
            files=[file.name for file in answer.files],
        )
        return CallToolResult(
            content=[TextContent(text=reply.model_dump_json()), *replies.attached],
            structured_content=reply.model_dump(),
            is_error=answer.status != "answered",
        )

    async def tables(self, context: Context[Any, Any]) -> Listing:
        """List the tables with their columns, and the pins."""
        # The turn brings collections up to date, and leaves the audit record.
        await self._say("tables", uuid.uuid4().hex, McpReplies(context))
        channel = self._services.channel(self._place.channel_key).seen_with(Standing(visitor=_VISITOR))
        current = {table.name: table for table in await channel.tables.current()}
        return Listing(
            tables=[
                ListedTable(name=name, source=one.source, rows=one.rows, columns={c.name: c.type for c in one.columns})
                for name, one in sorted(current.items())
            ],
            pins={pin.name: pin.question for pin in (await pin_records(channel).all()).values()},
        )

    async def run_pin(self, name: str, context: Context[Any, Any]) -> Annotated[CallToolResult, Reply]:
        """Run a pin, which is an answer that the team has kept, on the newest data. No language model is used."""
        return await self.ask(f"run: {name}", context)

    async def _say(self, text: str, thread: str, replies: McpReplies) -> Answer:
        store, settings = self._services.store, self._services.settings
        async with self._threads.setdefault(thread, asyncio.Lock()):
            question = Question(
                id=uuid.uuid4().hex,
                place=self._place.visited_by(_VISITOR, thread),
                author=Author(id=_VISITOR, name=_VISITOR),
                text=text.strip(),
                asked_at=time.time(),
                is_queued=False,
                can_press=False,
            )
            try:
                no_budget = await over_budget(question, store, settings)
                answer = await ask(question, self._services, replies, no_model_because=no_budget)
                await spend(question, answer.usage, store, settings)
            except ThreadsheetError as error:
                raise ToolError(str(error)) from None
        return answer


def server_for(services: Services, place: Place) -> MCPServer[Any]:
    server: MCPServer[Any] = MCPServer("threadsheet", instructions=_INSTRUCTIONS, log_level="WARNING")
    tools = Tools(services, place)
    for tool in tools.ask, tools.tables, tools.run_pin:
        server.add_tool(tool, annotations=ToolAnnotations(read_only_hint=True))
    return server


async def serve(channel: str) -> int:
    async with open_services(load_settings()) as services:
        await server_for(services, await place_named(channel, services.store)).run_stdio_async()
    return 0
