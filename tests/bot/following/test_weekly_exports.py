"""Three weeks of ordinary exports are collected with no key, and pandas says what the total is."""

import pandas as pd
import pytest

from tests.bot.following.test_collections import rows_of
from tests.bot.following.test_untidy_issues import upload
from tests.bot.following.weekly_exports import APART, OVERLAPPING


@pytest.mark.parametrize("export", [*OVERLAPPING, *APART])
async def test_only_an_export_that_repeats_rows_is_asked_about_and_each_row_counts_once(planner, export):
    weeks, questions = [export(0, week, 6) for week in (1, 2, 3)], 0
    for week, rows in enumerate(weeks, 1):
        [card] = await upload(planner, {f"s w{week}": rows.drop(columns="row").to_csv(index=False)})
        if week == 1:
            await planner.ask("collect: s_w1 as history")
        elif offers := [offer for offer in card.offers if offer.command == "collect"]:
            questions += 1
            await planner.ask(offers[0].text)
    total = pd.concat(weeks).drop_duplicates("row", keep="last").n.sum()
    assert (questions, (await rows_of(planner)).n.sum()) == (export in OVERLAPPING, pytest.approx(total))
