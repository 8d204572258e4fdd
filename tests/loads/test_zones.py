import random
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

BERLIN = "Europe/Berlin"
SPRING = datetime(2027, 3, 27, 23, tzinfo=timezone.utc)
AUTUMN = datetime(2027, 10, 30, 23, tzinfo=timezone.utc)
NINE = datetime(2027, 1, 4, 9, tzinfo=timezone.utc).timestamp()


def local(start, seconds):
    return f"{(start + timedelta(seconds=seconds)).astimezone(ZoneInfo(BERLIN)):%Y-%m-%d %H:%M:%S}"


@pytest.mark.parametrize(
    ("heading", "suffix", "zones", "zone", "hours_ahead"),
    [
        ("time", "", {}, "UTC", 0),
        ("time", "", {"default_zone": BERLIN}, BERLIN, 1),
        ("time", "", {"default_zone": BERLIN, "time_zone": "Asia/Tokyo"}, "Asia/Tokyo", 9),
        ("time [UTC]", "", {"time_zone": BERLIN}, "UTC", 0),
        ("time_utc", "", {"time_zone": BERLIN}, "UTC", 0),
        ("Date (UTC-05:00)", "", {"time_zone": BERLIN}, "UTC-05:00", -5),
        ("time (Asia/Tokyo)", "", {}, "Asia/Tokyo", 9),
        ("Time zone,UTC+2\ntime", "", {}, "UTC+02:00", 2),
        ("time", "Z", {"time_zone": BERLIN}, "UTC", 0),
        ("time", "+05:30", {"time_zone": BERLIN}, "UTC+05:30", 5.5),
        ("time", " GMT+0200 (Eastern European Time)", {}, "UTC+02:00", 2),
        ("time", " CET", {"time_zone": BERLIN}, BERLIN, 1),
    ],
)
def test_the_zone_used(load, heading, suffix, zones, zone, hours_ahead):
    rows = "".join(f"2027-01-04 09:0{minute}:00{suffix},5\n" for minute in range(3))
    recorded = load(f"{heading},count\n{rows}", **zones)
    assert (recorded.zone, recorded.epoch) == (zone, NINE - hours_ahead * 3600)


def test_a_short_name_needs_the_zone(load):
    assert "--time-zone" in load.refusal("2027-01-04 09:00 CST\n2027-01-04 09:01 CST\n")


@pytest.mark.parametrize("start", [SPRING, AUTUMN])
@pytest.mark.parametrize("step", [900, 3600])
@pytest.mark.parametrize("arrange", [list, lambda rows: rows[::-1], sorted])
def test_a_clock_change_is_neither_a_gap_nor_a_clash(load, start, step, arrange):
    expected = {second: 5 + second // step % 2 + second // 7200 for second in range(0, 18000, step)}
    rows = [f"{local(start, second)},{count}\n" for second, count in expected.items()]
    recorded = load("time,Requests (Sum)\n" + "".join(arrange(rows)), time_zone=BERLIN)
    assert list(recorded.seconds) == list(expected)
    assert sum(recorded.counts) == sum(expected.values())
    assert arrange is sorted or list(recorded.counts) == list(expected.values())
    assert (recorded.epoch, load.notes(recorded, "--load-gaps")) == (start.timestamp(), "")


@pytest.mark.parametrize("arrange", [list, sorted, lambda rows: random.Random(1).sample(rows, 80)])
def test_several_series_across_a_repeated_hour(load, arrange):
    seconds = range(0, 14400, 360)
    rows = [f"{local(AUTUMN, s)},{status},3\n" for status in ("2xx", "5xx") for s in seconds]
    content = "time,status,count\n" + "".join(arrange(rows))
    assert load.counts(content, time_zone=BERLIN) == dict.fromkeys(seconds, 6)


@pytest.mark.parametrize(("first", "last"), [(0, 14400), (0, 5000), (0, 9000), (8000, 14400)])
def test_messages_across_a_repeated_hour(load, first, last):
    seconds = sorted(random.Random(2).sample(range(first, last), 200))
    recorded = load("".join(f"{local(AUTUMN, s)}\n" for s in seconds), time_zone=BERLIN)
    assert [recorded.epoch + s - AUTUMN.timestamp() for s in recorded.seconds] == seconds


def test_days_of_23_and_25_hours(load):
    rows = "".join(f"2027-03-{day},{day % 3 + 1}\n" for day in range(25, 31))
    recorded = load("date,count\n" + rows, time_zone=BERLIN)
    assert (recorded.interval_seconds, recorded.span_seconds) == (86400, 6 * 86400)


def test_a_time_that_the_zone_skips_shows_that_it_is_the_wrong_zone(load):
    content = "time,count\n" + "".join(f"2027-03-28 0{hour}:00,5\n" for hour in range(4))
    assert "line 4, column 1: the clocks of" in load.refusal(content, default_zone=BERLIN)


def test_a_repeated_hour_without_its_zone_names_the_flag(load):
    rows = "".join(f"{local(AUTUMN, hour * 3600)},{hour}\n" for hour in range(4))
    assert "--time-zone" in load.refusal("time,count\n" + rows)
