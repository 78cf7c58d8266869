async def test_the_planner_declines_a_long_question_before_it_reads_it(planner):
    answer = await planner.ask("why " + "<" * 39_000, {"a.csv": b"a,b\nx,1\n"})
    assert "it is longer than the plain questions that I can read" in answer.text
