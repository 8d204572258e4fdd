"""Turns a recording into the arguments of `what-if`."""

import json
from itertools import pairwise

from .sandbox import ROOT


def recordings(folder):
    paths = sorted((ROOT / "tests" / "recordings" / folder).glob("*.json"))
    return [json.loads(path.read_text(encoding="utf-8")) for path in paths]


def readings_csv(recording, leave_out=()):
    metrics = {name: steps for name, steps in recording["metrics"].items() if name not in leave_out}
    times = {0, recording["duration"], *(time for steps in metrics.values() for time, _ in steps)}
    lines = [",".join(["seconds", *metrics])]
    for time in sorted(times):
        values = (
            [value for since, value in steps if since <= time][-1] for steps in metrics.values()
        )
        lines.append(",".join([str(time), *("error" if v is None else str(v) for v in values)]))
    return "\n".join(lines) + "\n"


def starting_state(recording):
    flags = f"--poll-offset {recording['pollTimes'][0]}"
    if "syncTimes" in recording:
        flags += f" --sync-offset {recording['syncTimes'][0]}"
        flags += f" --current-replicas {recording['initialReplicas']}"
    return flags


def arrivals_csv(recording, pieces):
    """A row for each piece of each message of a closed loop, whose arrivals were evenly spaced."""
    rates = [*recording["closedLoop"]["arrivalsPerSecond"], [recording["duration"], 0]]
    seconds = [
        since + index / rate / pieces
        for (since, rate), (until, _) in pairwise(rates)
        for index in range(1, round((until - since) * rate * pieces) + 1)
    ]
    return seconds and "seconds\n" + "".join(f"{second:.4f}\n" for second in seconds)


def on_the_grid(recording):
    """The recorded changes, each at its poll or pass as it would be without the clocks' drift."""
    changes = [(0, recording["replicas"][0][1])]
    pairs = zip(recording["replicas"], recording["changedBy"], strict=True)
    for (seconds, count), actor in list(pairs)[1:]:
        ticks, period = recording["syncTimes"], 15
        if actor == "keda":
            ticks, period = recording["pollTimes"], recording["scale"]["pollingInterval"]
        tick = min(range(len(ticks)), key=lambda index: abs(ticks[index] - seconds))
        changes.append((ticks[0] + tick * period, count))
    return changes
