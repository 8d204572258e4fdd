"""Turns a recording into the arguments of `what-if`."""

import json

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
