"""Times the simulator beside SimPy. Drawing the load and the percentiles are included.

python -m benchmarks.simulation [ROUNDS]
"""

import sys
import time

from azext_scaleplan.simulation.outcome import Outcome
from dev.experiments import experiment
from dev.samples import app, bus

from . import simpy_peers

DAY, SECONDS = 86400, 10
WORKER = app(bus(simpy_peers.TARGET), maxReplicas=simpy_peers.MAXIMUM)


def ours(rate, seconds, span):
    flags = f"--arrival-rate {rate:.12f} --duration {span} --processing-time {seconds}"
    prepared = experiment(WORKER, f"{flags} --concurrency {simpy_peers.CONCURRENCY}")
    waits = Outcome(prepared.run(), prepared.scenario.goals).everything
    return [waits.at(percentile) for percentile in (50, 95, 99, 100)]


CASES = {
    "1 million messages in a day": (ours, 1_000_000, 1),
    "the same, idiomatic SimPy": (simpy_peers.idiomatic, 1_000_000, 1),
    "the same, tuned SimPy": (simpy_peers.tuned, 1_000_000, 1),
    "1,000 messages in 30 days": (ours, 1000, 30),
    "100,000 messages in a day": (ours, 100_000, 1),
    "3 million messages in a day": (ours, 2_990_000, 1),
    "10 million messages in 30 days, approximated": (ours, 10_000_000, 30),
}


def timed(model, messages, days):
    start = time.process_time()
    model(messages / days / DAY, SECONDS, days * DAY)
    return time.process_time() - start


def main(rounds):
    times = [[timed(*case) for case in CASES.values()] for _ in range(rounds)]
    best = [min(column) for column in zip(*times, strict=True)]
    print("| Load | Seconds | Times the first |\n|---|---|---|")
    for name, seconds in zip(CASES, best, strict=True):
        print(f"| {name} | {seconds:.3f} | {seconds / best[0]:.2f} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 3)
