"""Makes a LangChain tool of a function that takes one text and returns a step."""

from collections.abc import Awaitable, Callable, Sequence

from langchain_core.tools import BaseTool, StructuredTool

from bot.messages import Step


def step_tool(
    name: str, argument: str, description: str, run: Callable[..., Awaitable[Step]], flags: Sequence[str] = ()
) -> BaseTool:
    """A tool that runs a step on one text. `flags` are further arguments, true or false, which may be left out."""

    async def call(**arguments: object) -> tuple[str, Step]:
        if isinstance(text := arguments.get(argument), str):
            step = await run(text, **{flag: arguments[flag] for flag in flags if flag in arguments})
        else:
            step = Step(ok=False, output=f'{name} takes one argument, a string named "{argument}".')
        return step.observation, step

    # Tools are made for each turn, and a plain schema is far quicker to build than a pydantic model.
    properties = {argument: {"type": "string"}} | {flag: {"type": "boolean"} for flag in flags}
    schema = {"type": "object", "properties": properties, "required": [argument]}
    return StructuredTool(
        name=name, description=description, args_schema=schema, coroutine=call, response_format="content_and_artifact"
    )
