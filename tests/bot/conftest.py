import pytest

from tests.fakes.openai import run


@pytest.fixture
def cell(chat, model):
    """Runs code as the model would, and returns the step."""

    async def cell(code, files=None, *, thread="t", on=chat):
        model.script(run(code), "Done.")
        return (await on.ask("Go.", files, thread=thread)).steps[0]

    return cell
