"""`shell`: runs programs such as `head` and `grep` on the channel's uploads."""

from fnmatch import fnmatchcase
from functools import partial

from langchain_core.tools import BaseTool

from bot.agent.tools.step_tool import step_tool
from bot.errors import Hidden
from bot.messages import Step
from bot.notices.kinds import NoticeKind
from bot.notices.notice import Notice
from bot.runtime.turn_state import Turn
from bot.sandbox.pipelines import BadCommand, parse_command
from bot.sandbox.shell import run_pipelines
from bot.text.shortening import keep_ends

_DESCRIPTION = "Run head, grep, awk and the like on the uploaded files, by their names. Pipes work; loops do not."
_LISTING = {"ls", "find", "du"}
_MAX_FILES = 50


def shell(turn: Turn) -> BaseTool:
    return step_tool("shell", "command", _DESCRIPTION, partial(_run, turn))


async def _run(turn: Turn, command: str) -> Step:
    try:
        pipelines = parse_command(command)
    except BadCommand as error:
        return Step(ok=False, output=str(error))
    programs = [program for pipeline in pipelines for program in pipeline.programs]
    words = [
        word for program in programs for word in (*program.words, *((name, False) for _, name in program.redirections))
    ]
    words = [(text.removeprefix("./"), is_wild) for text, is_wild in words]
    uploads = turn.files_by_name()
    named = [
        name for name in uploads if any(fnmatchcase(name, text) if is_wild else name == text for text, is_wild in words)
    ]
    is_listing = any(program.words[0][0] in _LISTING for program in programs)
    handed = list(dict.fromkeys([*named, *(uploads if is_listing else ())]))
    paths = {}
    for name in handed[:_MAX_FILES]:
        try:
            paths[name] = await turn.channel.tables.original_for_sandbox(uploads[name].id)
        except Hidden as refusal:
            if name in named:
                return Step(ok=False, output=str(refusal))
    printed, failure = await run_pipelines(pipelines, paths, turn.services.sandboxes.server, turn.settings)
    return Step(
        ok=failure is None,
        output=keep_ends("\n".join(filter(None, [printed, failure]))),
        tables=tuple(uploads[name].id for name in named[:_MAX_FILES]),
        notices=(Notice(NoticeKind.SOME_FILES_SEEN, count=_MAX_FILES),) if handed[_MAX_FILES:] else (),
        remarks=() if printed or failure else ("No output.",),
    )
