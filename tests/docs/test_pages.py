import re
import shlex

import pytest

from bot.settings import Settings, variable_of
from tests.rig import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


async def test_the_readmes_exchange_is_what_its_command_gives(planner):
    readme = PAGES[0].read_text()
    *_, file, _, question = shlex.split(re.search(r"^uv run .*threadsheet ask .*", readme, re.MULTILINE)[0])
    answer = await planner.ask(question, {"sales.csv": (ROOT / file).read_bytes()})
    assert answer.text == "\n".join(line[2:] for line in readme.splitlines() if line.startswith(">"))
    assert len(answer.charts) == 1


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_within_the_project_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


def test_the_settings_page_names_every_setting():
    page = (ROOT / "docs" / "settings.md").read_text()
    assert [name for name in map(variable_of, Settings.model_fields) if f"`{name}`" not in page] == []


def test_contributing_names_every_unit_of_the_core():
    units = [f"`{path.name}/`" if path.is_dir() else f"`{path.name}`" for path in (ROOT / "bot").glob("[!_]*")]
    assert [unit for unit in units if unit not in (ROOT / "CONTRIBUTING.md").read_text()] == []
