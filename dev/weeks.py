"""Makes up recorded loads, as CSV text."""

import math
import random
from datetime import datetime, timedelta, timezone

A_MONDAY = datetime(2026, 11, 2, tzinfo=timezone.utc)


def days_csv(peaks, quiet=0.15, seed=1):
    """Counts for each 10 minutes, rising and falling through each day, with `peaks` a minute."""
    draw, rows = random.Random(seed), ["seconds,count"]
    for day, peak in enumerate(peaks):
        for slot in range(144):
            level = quiet + (1 - quiet) * math.sin(math.pi * slot / 144) ** 2
            count = round(10 * peak * level * draw.uniform(0.7, 1.3))
            rows.append(f"{day * 86400 + slot * 600},{count}")
    return "\n".join(rows)


def rush_csv(peak, quiet=0.0, hour=8.5, minutes=45, seed=1, week=0, early=0):
    """A week by the minute, with `peak` a minute from this hour (UTC) on each weekday.

    Each day's rush is up to 15% larger or smaller, and comes `early` minutes sooner.
    """
    draw, rows = random.Random(f"rush {seed} {week}"), ["time,count"]
    start = hour * 60 - early
    for day in range(7):
        size = peak * draw.uniform(0.85, 1.15) if day < 5 else quiet
        for minute in range(1440):
            mean = size if start <= minute < start + minutes else quiet
            time = A_MONDAY + timedelta(days=7 * week + day, minutes=minute)
            count = int(mean * draw.uniform(0.8, 1.2) + draw.random())
            rows.append(f"{time:%Y-%m-%dT%H:%M}Z,{count}")
    return "\n".join(rows)
