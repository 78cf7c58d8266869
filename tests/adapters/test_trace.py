from adapters.trace import code_and_output, details, finished_trace, footnotes
from bot.messages import Answer, Step, Usage
from tests.rig import saying


def test_the_summary_is_in_words_and_tools_and_tokens_come_with_the_code():
    steps = Step(kind="code", tool="python_repl", input="df.revnue", ok=False), Step(reason="Fix the\nname")
    answer = Answer(text="", steps=steps, seconds=12.4, usage=Usage(input_tokens=1200, output_tokens=34))
    assert finished_trace(answer).headline == "Done in 12 s"
    assert finished_trace(answer).lines == ("1. Ran code (failed)", "2. Fix the name")
    assert "`python_repl`" in code_and_output(answer)
    assert "1,234 tokens" in code_and_output(answer)


def test_many_warnings_are_counted_and_sources_share_a_line():
    notices = tuple(f"Warning {number}." for number in range(283))
    answer = Answer(
        text="", notices=[saying(text, is_minor=text in notices[:3]) for text in notices], sources=("a.csv", "b.csv")
    )
    assert footnotes(answer) == [*notices[3:8], "275 more warnings are under Details.", "Source: a.csv; b.csv"]
    assert details(answer).count("Warning") == 283


def test_a_long_trace_keeps_its_last_steps_and_fits_any_platform():
    trace = finished_trace(Answer(text="", steps=(Step(reason="why " * 99, tool="t" * 99, ok=False),) * 40))
    assert trace.lines[0] == "… 29 earlier steps"
    assert trace.lines[1][:3] == "30."
    assert trace.lines[-1][:3] == "40."
    assert len("\n".join([trace.headline, *trace.lines])) < 1900


def test_unverified_numbers_lead_the_footnotes():
    answer = Answer(text="", unverified=("140", "7%"), notices=[saying("Skipped a total row.")], sources=("sales.csv",))
    assert footnotes(answer) == ["Not found in any step's output: 140, 7%", "Skipped a total row.", "Source: sales.csv"]


def test_a_fence_in_an_output_does_not_end_its_block():
    text = code_and_output(
        Answer(text="", steps=(Step(kind="code", reason="Look", tool="python_repl", input="x", output="```"),))
    )
    assert text.endswith("```python\nx\n```\n\n````\n```\n````")
