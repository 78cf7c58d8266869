from datetime import datetime, time
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.errors import ThreadsheetError
from bot.pins.timetable import Timetable, read_timetable

ZONES = ["UTC", "Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "America/Argentina/Buenos_Aires"]
TIMETABLES = st.builds(
    lambda days, at, zone: Timetable(**days, at=at, zone=zone),
    st.sets(st.integers(0, 6), min_size=1).map(lambda days: {"weekdays": sorted(days)})
    | st.integers(1, 31).map(lambda day: {"month_day": day}),
    st.builds(time, st.integers(0, 23), st.integers(0, 59)),
    st.sampled_from(ZONES),
)


def following(text, start, count):
    timetable, moment, moments = read_timetable(text, "UTC"), datetime.fromisoformat(start).timestamp(), []
    for _ in range(count):
        moment = timetable.next_after(moment)
        moments.append(f"{datetime.fromtimestamp(moment, ZoneInfo('UTC')):%m-%d %H:%M}")
    return moments


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("every Monday 09:00 Europe/Berlin", "Monday at 09:00 Europe/Berlin"),
        ("Mondays at 9am", "Monday at 09:00 Asia/Tokyo"),
        ("every day", "day at 09:00 Asia/Tokyo"),
        ("daily 5:30 p.m. utc", "day at 17:30 UTC"),
        ("every day 8", "day at 08:00 Asia/Tokyo"),
        ("every day at 12am", "day at 00:00 Asia/Tokyo"),
        ("every morning at 7.15", "day at 07:15 Asia/Tokyo"),
        ("every weekday at noon (New York time)", "weekday at 12:00 America/New_York"),
        ("mon-fri 8:00 PST", "weekday at 08:00 America/Los_Angeles"),
        ("every business day at 18", "weekday at 18:00 Asia/Tokyo"),
        ("every Tues and Thurs, 4pm, berlin", "Tuesday and Thursday at 16:00 Europe/Berlin"),
        ("Saturday to Monday", "Monday and Saturday and Sunday at 09:00 Asia/Tokyo"),
        ("hourly", "hour Asia/Tokyo"),
        ("every hour at :15 on weekdays, berlin", "hour at :15 of every weekday Europe/Berlin"),
        ("weekly", "Monday at 09:00 Asia/Tokyo"),
        ("every week on Friday at 12 PM.", "Friday at 12:00 Asia/Tokyo"),
        ("every month", "month on the 1st at 09:00 Asia/Tokyo"),
        ("monthly on the 22nd at 10:00", "month on the 22nd at 10:00 Asia/Tokyo"),
        ("every month on the 15", "month on the 15th at 09:00 Asia/Tokyo"),
        ("every month on 15", "month on the 15th at 09:00 Asia/Tokyo"),
        ("monthly at 8 on 15", "month on the 15th at 08:00 Asia/Tokyo"),
        ("on 15 of every month at 10", "month on the 15th at 10:00 Asia/Tokyo"),
        ("every month on day 3 at 10:00", "month on the 3rd at 10:00 Asia/Tokyo"),
        ("on the last day of every month", "month on the last day at 09:00 Asia/Tokyo"),
    ],
)
def test_the_ways_that_people_say_when(text, meaning):
    assert str(read_timetable(text, "Asia/Tokyo")) == f"every {meaning}"


def test_an_hourly_schedule_keeps_to_its_days_and_misses_no_hour_when_the_clocks_go_back():
    assert following("hourly on weekdays Kolkata", "2025-10-24T17:00Z", 2) == ["10-24 17:30", "10-26 18:30"]
    assert following("every hour Berlin", "2025-10-25T23:30Z", 3) == ["10-26 00:00", "10-26 01:00", "10-26 02:00"]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "9am",
        "every 2 hours",
        "every other hour",
        "every half hour",
        "every hour from 9 to 17",
        "every third Monday",
        "every 3 weeks",
        "every 3 days",
        "every Monday 25:00",
        "every Monday 13pm",
        "every day at 9 and 17",
        "every Monday 9:00 Mars/Olympus",
        "every Monday 9:00 GMT+2",
        "first Monday of the month",
        "every month on the 32nd",
        "every day except Sunday",
    ],
)
def test_what_cannot_be_kept_to_is_not_guessed_at(text):
    with pytest.raises(ThreadsheetError, match="every Monday 09:00 Europe/Berlin"):
        read_timetable(text, "UTC")


def test_the_local_hour_stays_when_the_clocks_change():
    assert following("every Monday 09:00 Europe/Berlin", "2027-03-20T00:00Z", 2) == ["03-22 08:00", "03-29 07:00"]


def test_a_skipped_time_and_a_repeated_time_each_come_once():
    nightly = "every day 02:30 Europe/Berlin"
    assert following(nightly, "2027-03-27T00:00Z", 3) == ["03-27 01:30", "03-28 01:30", "03-29 00:30"]
    assert following(nightly, "2027-10-30T00:00Z", 3) == ["10-30 00:30", "10-31 00:30", "11-01 01:30"]


def test_a_short_month_uses_its_last_day():
    assert following("monthly on the 30th", "2027-01-31T00:00Z", 2) == ["02-28 09:00", "03-30 09:00"]


@given(TIMETABLES)
def test_a_timetable_can_be_read_from_its_own_words(timetable):
    assert read_timetable(str(timetable), "Asia/Tokyo") == timetable


@given(TIMETABLES, st.integers(1_700_000_000, 2_000_000_000))
def test_the_next_time_is_the_first_one_ahead(timetable, now):
    due = timetable.next_after(now)
    assert now < due <= now + 32 * 86400
    assert timetable.next_after(due - 1) == due
    assert timetable.next_after(due) >= due + 23 * 3600
