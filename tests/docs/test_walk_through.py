"""Runs the walk-through's commands in order, and looks for the lines that it shows under each."""

import re
import shlex

from tests.rig import ROOT, threadsheet


async def test_each_command_prints_what_the_page_shows(tmp_path):
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / "docs" / "walk-through.md").read_text(), re.DOTALL)
    commands = "".join(blocks).split("$ threadsheet ")[1:]
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    assert len(commands) > 10
    for command, *shown in map(str.splitlines, commands):
        status, out, error = await threadsheet(*shlex.split(command), cwd=tmp_path)
        printed = " ".join((out + error).split())
        missing = [line for line in shown if " ".join(line.split()) not in printed]
        assert (status, missing) == (shown[0].startswith(("I can't", "I couldn't")), []), printed
