import re
import subprocess
import sys

from tests.rig import ROOT


def test_the_readmes_command_for_a_live_source_shows_the_new_number():
    script = re.search(r"^uv run python (examples/\S+)$", (ROOT / "README.md").read_text(), re.MULTILINE)[1]
    shown = subprocess.run([sys.executable, ROOT / script], capture_output=True, text=True, check=True).stdout
    before, _, after = shown.partition("Nobody uploads anything.")
    assert "536.37" not in before
    assert re.search(r"South +536\.37 +\+456\.37", after)
