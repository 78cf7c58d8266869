"""No parser of chat text or of a model's reply takes time that grows faster than its input.

The measure is a ratio of CPU times, which a busy machine does not change. `benchmarks/long_messages.py` tries more.
"""

import pytest

from tests.awkward_text import KNOWN, PARSERS, growth, shapes

LENGTH = 8000
BETWEEN_LINEAR_AND_QUADRATIC = 11
COSTLY = "Slack answer", "Discord answer", "long tables", "numbers"


@pytest.mark.parametrize("name", PARSERS)
def test_four_times_the_text_takes_about_four_times_as_long(name):
    # A layout starts to split its text at 3,000 characters, which a quarter of the text must reach too.
    length = 2 * LENGTH if name.endswith("answer") else LENGTH
    for shape in KNOWN if name in COSTLY else shapes(60):
        ratios = (growth(PARSERS[name], shape, length) for _ in range(3))
        assert any(ratio < BETWEEN_LINEAR_AND_QUADRATIC for ratio in ratios), shape


async def test_the_planner_declines_a_long_question_before_it_reads_it(planner):
    answer = await planner.ask("why " + "<" * 39_000, {"a.csv": b"a,b\nx,1\n"})
    assert "it is longer than the plain questions that I can read" in answer.text
