"""Queues that real KEDA and Kubernetes scaled while the replicas drained them."""

import pytest

from dev.recordings import arrivals_csv, on_the_grid, recordings, starting_state

SYNC_SECONDS = 15

each = pytest.mark.parametrize(
    "recording", recordings("closed-loop"), ids=lambda item: item["name"]
)


def followed(plan, recording, pieces):
    """Each recorded message is cut into this many."""
    loop = recording["closedLoop"]
    target = int(recording["scale"]["rules"][0]["custom"]["metadata"]["targetValue"])
    flags = (
        "--counts-in-flight false"
        f" --processing-time {1 / loop['ratePerReplica'] / pieces} --processing-cv 0"
        f" --startup-time {loop['startupSeconds']} --queue-depth {loop['initialDepth'] * pieces}"
        f" --target {target * pieces} --activation {pieces - 1} {starting_state(recording)}"
    )
    if arrivals := arrivals_csv(recording, pieces):
        flags += f" --load {plan.write('arrivals.csv', arrivals)}"
    steps = plan(f"what-if {flags}", recording["scale"])["timeline"]
    return [(s["seconds"], s["replicas"]) for s in steps if s["seconds"] <= recording["duration"]]


@each
def test_the_same_counts_within_one_sync(plan, recording):
    """The recorded queues drained continuously, as messages do when they are cut up small."""
    assert followed(plan, recording, 20) == [
        (pytest.approx(seconds, abs=SYNC_SECONDS + 0.001), count)
        for seconds, count in on_the_grid(recording)
    ]


@each
def test_whole_messages_stay_within_one_sync_and_two_replicas(plan, recording):
    steps, recorded = followed(plan, recording, 1), on_the_grid(recording)

    def count_at(changes, second):
        return [count for since, count in changes if since <= max(0, second)][-1]

    for second in range(recording["duration"]):
        near = [count_at(recorded, second + shift) for shift in (-SYNC_SECONDS, 0, SYNC_SECONDS)]
        assert min(near) - 2 <= count_at(steps, second) <= max(near) + 2
