"""Makes up workers, and the metrics that Azure would have of them.

The metrics come from the SimPy model of the tests, which shares no code with the product.

    week = simulated(Hidden.drawn(seed))       # the slow part: a second or two
    routes = week.routes("worker")             # cheap, so one week can be served as many apps
"""

import math
import random
import time
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache

from tests.simulation.reference import Case

from .running import (
    METRICS,
    STORAGE_TYPE,
    USAGES,
    deployed,
    holder,
    holder_id,
    listing,
    metrics,
    queue,
    stamp,
    storage_queue,
)
from .samples import GROUP_ID, app, bus, custom, edited, http, job, revision, usages
from .watched import MINUTES, WatchedApi, WatchedApp, WatchedJob

ACCOUNT = f"{GROUP_ID}/providers/Microsoft.CognitiveServices/accounts/models"
DEPLOYMENT = f"{ACCOUNT}/deployments/gpt"
ROLLOUT_MINUTE = 3 * 1440 + 600


@dataclass(frozen=True)
class Hidden:
    """A worker, its load and its settings, and the faults of its metrics."""

    seed: int = 0
    # One of queue, subscription, storage, http and job.
    kind: str = "queue"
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
    holds_connections: bool = False
    # The messages a minute that the model's quota lets through. The rest wait for the next minute.
    calls_allowed: float = math.inf

    @classmethod
    def drawn(cls, seed, kind="queue"):
        draw = random.Random(f"worker {seed}")
        seconds = round(math.exp(draw.uniform(math.log(1), math.log(90))), 1)
        concurrency = draw.choice([1, 1, 2, 4, 4, 5, 8, 10, 16, 32])
        # From a fraction of one replica's work to that of several, within what is quick to run.
        replicas = math.exp(draw.uniform(math.log(0.15), math.log(4)))
        messages = min(100_000, max(4000, replicas * concurrency / seconds * 60 * MINUTES))
        worker = cls(
            seed=seed,
            kind=kind,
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
        if kind == "job":
            messages = min(worker.messages, 10_000)
            changes = {"concurrency": 1, "target": 1, "minimum": 0, "before_rollout": None}
            return replace(worker, seconds=2 * seconds, messages=messages, **changes)
        if kind == "http":
            changes = {"target": draw.choice([2, 5, 10, 20]), "in_bursts": worker.in_bursts / 5}
            return replace(worker, seconds=seconds / 4, **changes)
        return worker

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
            per_minute=self.calls_allowed,
            **{"grace": self.grace, **own, **settings},
        )

    @property
    def grace(self):
        if self.kind == "job":
            return 3600  # The replica timeout.
        return min(600, max(30, math.ceil(6 * self.seconds)))

    def document(self, name="worker", namespace="shop-bus"):
        source = {"identity": "system", "namespace": namespace}
        rule = bus(self.target, queueName=name, **source)
        if self.kind == "job":
            document = job(rule, name=name, maxExecutions=self.maximum)
            return edited(document, configuration__replicaTimeout=self.grace)
        if self.kind == "http":
            rule = http(self.target)
        elif self.kind == "subscription":
            names = {"topicName": name, "subscriptionName": "all", "messageCount": self.target}
            rule = custom("azure-servicebus", "orders", **names, **source)
        elif self.kind == "storage":
            names = {"accountName": _account(namespace), "queueName": name}
            rule = custom("azure-queue", "orders", None, "system", queueLength=self.target, **names)
        document = app(rule, name=name, minReplicas=self.minimum, maxReplicas=self.maximum)
        return edited(document, template__terminationGracePeriodSeconds=self.grace)


def deployment(tokens_per_minute):
    """Return the route of an Azure OpenAI deployment, with the usual 6 calls to 1,000 tokens."""
    limits = [
        {"key": "token", "renewalPeriod": 60, "count": tokens_per_minute},
        {"key": "request", "renewalPeriod": 10, "count": tokens_per_minute // 1000},
    ]
    return {DEPLOYMENT: {"id": DEPLOYMENT, "properties": {"rateLimits": limits}}}


def _account(namespace):
    return namespace.replace("-", "")


@dataclass(frozen=True)
class Week:
    hidden: Hidden
    # By the name of the metric, a value or None for each minute.
    values: dict
    # When each of a job's executions began and ended, in seconds.
    executions: list
    # For each minute, 1 if calls were refused in it.
    throttled: list

    def routes(self, name="worker", namespace="shop-bus", **more):
        """Return the routes of an app whose last seven days were this week.

        `more` holds further metrics. One that is a list has a value for each minute of the week.
        A namespace holds one app, so to serve several give each its own, and list them all at
        `listing()`.
        """
        first = int(time.time() - 180) // 60 - MINUTES
        document, route = self.hidden.document(name, namespace), self.metrics(first, **more)
        own = self._job if self.hidden.kind == "job" else self._app
        return {
            **own(document, first),
            **self._source(name, namespace, route),
            USAGES: usages(1000, 20),
            document["id"] + METRICS: route,
            ACCOUNT + METRICS: route,
        }

    def model_use(self, calls=2, prompt=800, generated=200, others=0):
        """Return the metrics of a deployment, for `routes`. The tokens are those of one call.

        Other callers make `others` calls in each minute.
        """
        done = self.values.get("CompleteMessage") or self.values.get("Requests")
        done = done or self.values["Transactions"]["DeleteMessage"]

        def times(amount):
            return [None if n is None else (n * calls + others) * amount for n in done]

        return {
            "AzureOpenAIRequests": {"200": times(1), "429": self.throttled},
            "ProcessedPromptTokens": times(prompt),
            "GeneratedTokens": times(generated),
        }

    def metrics(self, first, **more):
        """Return the route of Azure Monitor, with the week beginning at that minute since 1970."""

        def served(values):
            if isinstance(values, dict):
                return {key: served(inner) for key, inner in values.items()}
            if isinstance(values, list):
                return lambda minute: values[(minute - first) % MINUTES]
            return values

        use = {"UsageNanoCores": 4e6, "UsageNanoCores_maximum": 4e8, "WorkingSetBytes": 6e8}
        return metrics(**served({**self.values, **use, "RxBytes": 900, **more}))

    def _app(self, document, first):
        older, created = [], {"createdTime": stamp((first - 9000) * 60)}
        if self.hidden.before_rollout:
            before = edited(document, template__containers__0__image="registry.example/main:0")
            older = [edited(revision(before, "old", active=False), **created)]
            created = {"createdTime": stamp((first + ROLLOUT_MINUTE) * 60)}
        return deployed(document, self.hidden.minimum, older, **created)

    def _job(self, document, first):
        # Azure keeps the latest hundred that succeeded.
        times = ([stamp(first * 60 + round(at)) for at in run] for run in self.executions[-100:])
        listed = [
            {"properties": {"status": "Succeeded", "startTime": start, "endTime": end}}
            for start, end in times
        ]
        return {document["id"]: document, f"{document['id']}/executions": {"value": listed}}

    def _source(self, name, namespace, route):
        if self.hidden.kind == "storage":
            account = holder(_account(namespace), STORAGE_TYPE)
            service = f"{account['id']}/queueServices/default"
            return {
                listing(STORAGE_TYPE): {"value": [account]},
                f"{service}/queues": {"value": [{"name": name}]},
                f"{service}/queues/{name}": storage_queue(name=name),
                service + METRICS: route,
            }
        source = holder_id(namespace)
        return {
            listing(): {"value": [holder(namespace)]},
            f"{source}/queues/{name}": queue(name=name),
            f"{source}/topics/{name}/subscriptions": {"value": [queue(name="all")]},
            f"{source}/topics/{name}/subscriptions/all": queue(name="all"),
            source + METRICS: route,
        }


def played(hidden, week=0, sweep=None, **settings):
    """Return the SimPy model after a week, with these settings in place of the worker's own."""
    case = hidden.case(week, **settings)
    if hidden.kind == "http":
        model = WatchedApi(case, hidden.holds_connections)
    else:
        model = (WatchedJob if hidden.kind == "job" else WatchedApp)(case, hidden.sampled_at)
    model.sweep = sweep or model.sweep
    model.env.run(until=MINUTES * 60)
    return model


@cache
def simulated(hidden):
    model = played(hidden)
    draw = random.Random(f"faults {hidden.seed}")
    arrivals = Counter(second // 60 for second in model.case.arrivals)
    arrived, taken, completed, depth = (
        [counts[minute] for minute in range(MINUTES)]
        for counts in (arrivals, model.taken, model.completed, model.depth)
    )
    if hidden.kind == "http":
        times = [
            1000 * model.response_seconds[minute] / count if count else None
            for minute, count in enumerate(completed)
        ]
        values = {"Requests": completed, "ResponseTime": times}
    elif hidden.kind == "storage":
        values = {"PutMessage": arrived, "DeleteMessage": completed}
    else:
        values = {
            "IncomingMessages": arrived,
            "OutgoingMessages": [
                count + sum(draw.random() < hidden.drift for _ in range(count)) for count in taken
            ],
            "CompleteMessage": completed,
            "ActiveMessages": depth,
        }
    if hidden.kind != "job":
        values["Replicas_average"], values["Replicas_maximum"] = model.replicas()
    # An idle entity has no points to lose.
    busy_days = {minute // 1440 for minute in arrivals}
    for minute in range(MINUTES):
        if minute // 1440 in busy_days and draw.random() < hidden.missing:
            for series in values.values():
                series[minute] = None
    if hidden.kind == "storage":
        values["Transactions"] = {api: values.pop(api) for api in ("PutMessage", "DeleteMessage")}
    throttled = [int(model.calls.get(n, 0) >= hidden.calls_allowed) for n in range(MINUTES)]
    return Week(hidden, values, model.executions if hidden.kind == "job" else [], throttled)
