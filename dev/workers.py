"""Makes up workers, and the metrics that Azure would have of them.

The metrics come from the SimPy model of the tests, which shares no code with the product.

    week = simulated(Hidden.drawn(seed))       # the slow part: a second or two
    routes = week.routes("worker")             # cheap, so one week can be served as many apps
"""

import math
import random
import time
from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from tests.simulation.reference import App, Case

from .running import METRICS, USAGES, deployed, holder, holder_id, listing, metrics, queue, stamp
from .samples import app, bus, edited, revision, usages

MINUTES = 7 * 1440
ROLLOUT_MINUTE = 3 * 1440 + 600


@dataclass(frozen=True)
class Hidden:
    """A worker, its load and its settings, and the faults of its metrics."""

    seed: int = 0
    seconds: float = 10
    concurrency: int = 4
    startup: float = 30
    spread: float = 0.5
    # The load in a week, and the share of it that comes in bursts.
    messages: int = 30_000
    in_bursts: float = 0.2
    idle_weekend: bool = False
    target: int = 20
    minimum: int = 0
    maximum: int = 30
    # How many times as long a message took before the rollout in mid-week, if there was one.
    before_rollout: float | None = None
    # The share of minutes with no values, and of deliveries that are counted and never completed.
    missing: float = 0.01
    drift: float = 0.01
    # The seconds of each minute at which the depth is sampled.
    sampled_at: tuple = (59.9,)

    @classmethod
    def drawn(cls, seed):
        draw = random.Random(f"worker {seed}")
        seconds = round(math.exp(draw.uniform(math.log(1), math.log(90))), 1)
        concurrency = draw.choice([1, 1, 2, 4, 4, 5, 8, 10, 16, 32])
        # From a fraction of one replica's work to that of several, within what is quick to run.
        replicas = math.exp(draw.uniform(math.log(0.15), math.log(4)))
        messages = min(100_000, max(4000, replicas * concurrency / seconds * 60 * MINUTES))
        return cls(
            seed=seed,
            seconds=seconds,
            concurrency=concurrency,
            startup=draw.choice([15, 20, 30, 45, 60, 90]),
            spread=draw.choice([0.2, 0.5, 0.5, 1]),
            messages=round(messages),
            in_bursts=draw.choice([0, 0.05, 0.2, 0.5]),
            idle_weekend=draw.random() < 0.4,
            target=draw.choice([2, 5, 5, 10, 20, 50]),
            minimum=draw.choice([0, 0, 0, 1, 2]),
            maximum=draw.choice([20, 30, 50]),
            before_rollout=draw.choice([None, None, 1, 0.6, 1.6]),
            missing=draw.choice([0, 0.01, 0.03]),
            drift=draw.choice([0, 0.01, 0.03]),
            sampled_at=draw.choice([(0.1,), (59.9,), (draw.uniform(5, 55),), (7, 22, 37, 52)]),
        )

    def arrivals(self, week=0):
        """Return when each message comes: with the working day, and in a few bursts a day."""
        draw = random.Random(f"load {self.seed} {week}")
        days = [0, 1, 4, 5, 6] if self.idle_weekend else range(7)
        found = []
        for day in days:
            count = self.messages / len(days) * draw.uniform(0.85, 1.15)
            for _ in range(round(count * (1 - self.in_bursts))):
                hour = draw.uniform(0, 24) if draw.random() < 0.03 else draw.gauss(13, 3) % 24
                found.append((day * 24 + hour) * 3600)
            for _ in range(3):
                start, length = (day * 24 + draw.uniform(1, 23)) * 3600, draw.uniform(10, 300)
                size = round(count * self.in_bursts / 3)
                found += [start + draw.uniform(0, length) for _ in range(size)]
        return sorted(found)

    def case(self, week=0, **settings):
        """Return the input of the SimPy model. Only week 0 has the rollout."""
        draw, arrivals = random.Random(f"work {self.seed} {week}"), self.arrivals(week)
        sigma = math.sqrt(math.log(1 + self.spread**2))
        slower = (week == 0 and self.before_rollout) or 1
        services = [
            draw.lognormvariate(math.log(self.seconds) - sigma**2 / 2, sigma)
            * (slower if arrival < ROLLOUT_MINUTE * 60 else 1)
            for arrival in arrivals
        ]
        own = {"minimum": self.minimum, "maximum": self.maximum, "target": self.target}
        return Case(
            arrivals,
            services,
            concurrency=self.concurrency,
            startup=self.startup,
            first_poll=draw.uniform(0, 30),
            seed=self.seed,
            **{"grace": self.grace, **own, **settings},
        )

    @property
    def grace(self):
        return min(600, max(30, math.ceil(6 * self.seconds)))

    def document(self, name="worker", namespace="shop-bus"):
        rule = bus(
            self.target, name="orders", identity="system", namespace=namespace, queueName=name
        )
        document = app(rule, name=name, minReplicas=self.minimum, maxReplicas=self.maximum)
        return edited(document, template__terminationGracePeriodSeconds=self.grace)


class _Watched(App):
    def __init__(self, case, sampled_at):
        super().__init__(case)
        self.taken, self.completed, self.depth = Counter(), Counter(), Counter()
        self.env.process(self.sample(sampled_at))

    def work(self, message):
        self.taken[self.env.now // 60] += 1
        yield from super().work(message)
        self.completed[self.env.now // 60] += self.waits[message] < math.inf

    def sample(self, seconds):
        for minute in range(MINUTES):
            for second in seconds:
                yield self.env.timeout(minute * 60 + second - self.env.now)
                self.depth[minute] += (len(self.queue.items) + self.in_flight) / len(seconds)


@dataclass(frozen=True)
class Week:
    hidden: Hidden
    # By the name of the metric, a value or None for each minute.
    values: dict

    def routes(self, name="worker", namespace="shop-bus", **more):
        """Return the routes of an app whose last seven days were this week.

        `more` holds further metrics of the app. A namespace holds one app, so to serve several
        give each its own, and list them all at `listing()`.
        """
        first = int(time.time() - 180) // 60 - MINUTES
        document, source = self.hidden.document(name, namespace), holder_id(namespace)
        route = self.metrics(first, **more)
        older, created = [], {"createdTime": stamp((first - 9000) * 60)}
        if self.hidden.before_rollout:
            before = edited(document, template__containers__0__image="registry.example/main:0")
            older = [edited(revision(before, "old", active=False), **created)]
            created = {"createdTime": stamp((first + ROLLOUT_MINUTE) * 60)}
        return {
            **deployed(document, self.hidden.minimum, older, **created),
            USAGES: usages(1000, 20),
            listing(): {"value": [holder(namespace)]},
            f"{source}/queues/{name}": queue(name=name),
            source + METRICS: route,
            document["id"] + METRICS: route,
        }

    def metrics(self, first, **more):
        """Return the route of Azure Monitor, with the week beginning at that minute since 1970."""

        def at(values):
            return lambda minute: values[(minute - first) % MINUTES]

        use = {"UsageNanoCores": 4e6, "UsageNanoCores_maximum": 4e8, "WorkingSetBytes": 6e8}
        served = {key: at(values) for key, values in self.values.items()}
        return metrics(**{**served, **use, "RxBytes": 900, **more})


@cache
def simulated(hidden):
    model = _Watched(hidden.case(), hidden.sampled_at)
    model.env.run(until=MINUTES * 60)
    draw = random.Random(f"faults {hidden.seed}")
    arrived = Counter(second // 60 for second in model.case.arrivals)
    mean, most = [0.0] * MINUTES, [0] * MINUTES
    for (since, count), (until, _) in pairwise([*model.changes, (MINUTES * 60, 0)]):
        for minute in range(int(since // 60), math.ceil(until / 60)):
            mean[minute] += count * (min(until, minute * 60 + 60) - max(since, minute * 60)) / 60
            most[minute] = max(most[minute], count)
    taken = [model.taken[minute] for minute in range(MINUTES)]
    values = {
        "IncomingMessages": [arrived[minute] for minute in range(MINUTES)],
        "OutgoingMessages": [
            n + sum(draw.random() < hidden.drift for _ in range(n)) for n in taken
        ],
        "CompleteMessage": [model.completed[minute] for minute in range(MINUTES)],
        "ActiveMessages": [model.depth[minute] for minute in range(MINUTES)],
        "Replicas_average": [round(count, 3) for count in mean],
        "Replicas_maximum": most,
    }
    # An idle entity has no points to lose.
    busy_days = {minute // 1440 for minute in arrived}
    for minute in range(MINUTES):
        if minute // 1440 in busy_days and draw.random() < hidden.missing:
            for series in values.values():
                series[minute] = None
    return Week(hidden, values)
