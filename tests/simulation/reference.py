"""A plain SimPy model of a scaled worker, written from docs/model.md. It shares no code with the
product: every slot is a process, and every poll and pass is played."""

import math
import random
from dataclasses import dataclass

import simpy


@dataclass
class Case:
    arrivals: list
    services: list
    minimum: int = 0
    maximum: int = 10
    target: int = 5
    activation: int = 0
    polling: int = 30
    cooldown: int = 300
    first_poll: float = 7.25
    first_pass: float = 3.5
    concurrency: int = 1
    startup: float = 30
    grace: float = 30
    counts_in_flight: bool = True
    partitions: int | None = None
    per_minute: float = math.inf
    parallelism: int = 1
    seed: int = 0


class Model:
    def __init__(self, case):
        self.case, self.env = case, simpy.Environment()
        self.queue = simpy.PriorityStore(self.env)
        self.waits = [math.inf] * len(case.arrivals)
        self.deliveries = [0] * len(case.arrivals)
        self.interrupted, self.dead, self.throttled = set(), 0, set()
        self.in_flight, self.calls = 0, {}
        self.changes, self.replica_seconds = [], 0
        self.env.process(self.source())
        self.env.process(self.keda())

    def source(self):
        for message, arrival in enumerate(self.case.arrivals):
            yield self.env.timeout(max(0, arrival - self.env.now))
            self.queue.put(message)

    def reading(self):
        depth = len(self.queue.items) + self.in_flight * self.case.counts_in_flight
        if self.case.partitions and depth // self.case.target > self.case.partitions:
            return self.case.partitions * self.case.target
        return depth

    def is_active(self):
        return (
            len(self.queue.items) + self.in_flight * self.case.counts_in_flight
            > self.case.activation
        )

    def work(self, message):
        env = self.env
        self.in_flight += 1
        self.deliveries[message] += 1
        try:
            while self.calls.get(env.now // 60, 0) + 1 > self.case.per_minute:
                self.throttled.add(message)
                yield env.timeout(60 - env.now % 60)
            self.calls[env.now // 60] = self.calls.get(env.now // 60, 0) + 1
            start = env.now
            yield env.timeout(self.case.services[message])
            self.waits[message] = start - self.case.arrivals[message]
        except simpy.Interrupt:
            self.interrupted.add(message)
            if self.deliveries[message] == 10:
                self.dead += 1
            else:
                self.queue.put(message)
        self.in_flight -= 1

    def kill(self, tasks, after):
        yield self.env.timeout(after)
        for _, task in sorted(tasks, key=lambda pair: pair[0]):
            if task.is_alive:
                task.interrupt()


class Slot:
    def __init__(self, app):
        self.app, self.stopped = app, False
        self.message = self.task = self.request = None
        self.ends = math.inf
        app.env.process(self.run())

    def run(self):
        app = self.app
        while not self.stopped:
            self.request = app.queue.get()
            self.message = yield self.request
            self.ends = app.env.now + app.case.services[self.message]
            self.task = app.env.process(app.work(self.message))
            yield self.task
            self.task, self.ends = None, math.inf


class App(Model):
    def __init__(self, case):
        super().__init__(case)
        self.random = random.Random(case.seed)
        self.count = self.ready = case.minimum
        self.starting, self.slots = [], []
        self.changes = [(0, self.count)]
        self.fit_slots()
        self.env.process(self.autoscaler())

    def keda(self):
        case, env, last_active = self.case, self.env, 0
        yield env.timeout(case.first_poll)
        while True:
            if self.is_active():
                last_active = env.now
                self.scale(self.count or 1)
            elif not case.minimum and env.now - last_active >= case.cooldown:
                self.scale(0)
            yield env.timeout(case.polling)

    def autoscaler(self):
        case, env = self.case, self.env
        yield env.timeout(case.first_pass)
        memory = [(env.now, self.count)]
        while True:
            if n := self.count:
                near = 9 * case.target * n <= 10 * self.reading() <= 11 * case.target * n
                memory.append((env.now, n if near else math.ceil(self.reading() / case.target)))
                memory = [(then, count) for then, count in memory if env.now - then < 300]
                peak = max(count for _, count in memory)
                self.scale(max(1, case.minimum, min(peak, case.maximum, max(4, 2 * n))))
            yield env.timeout(15)

    def scale(self, count):
        if count != self.count:
            self.changes.append((self.env.now, count))
        for _ in range(count - self.count):
            self.starting.append(self.env.process(self.start_replica()))
        for _ in range(self.count - count):
            if self.starting:
                self.starting.pop().interrupt()
            else:
                self.ready -= 1
        self.count = count
        self.fit_slots()

    def start_replica(self):
        try:
            yield self.env.timeout(self.case.startup)
        except simpy.Interrupt:
            return
        self.starting.remove(self.env.active_process)
        self.ready += 1
        self.fit_slots()

    def fit_slots(self):
        wanted = min(self.ready, self.case.partitions or math.inf) * self.case.concurrency
        self.slots += [Slot(self) for _ in range(wanted - len(self.slots))]
        total, surplus = len(self.slots), len(self.slots) - wanted
        if not surplus:
            return
        # The slots that go are evenly spaced among all, busy or not, from a random one.
        position, doomed = int(self.random.random() * total), []
        for slot in sorted(self.slots, key=lambda slot: slot.ends):
            position += surplus
            if position >= total:
                position -= total
                self.slots.remove(slot)
                slot.stopped = True
                if slot.task:
                    doomed.append((slot.message, slot.task))
                elif slot.request:
                    slot.request.cancel()
        self.env.process(self.kill(doomed, self.case.grace))


class Job(Model):
    def __init__(self, case):
        super().__init__(case)
        self.running = 0

    def keda(self):
        case, env = self.case, self.env
        yield env.timeout(case.first_poll)
        while True:
            depth = self.reading() if self.is_active() else 0
            wanted = math.ceil(min(depth / case.target, case.maximum - case.minimum))
            if self.running < case.minimum:
                start = case.minimum - self.running
            else:
                start = max(0, min(depth, wanted - (self.running - case.minimum)))
            if start:
                self.changes.append((env.now, start))
            self.running += start
            for _ in range(start):
                env.process(self.execution())
            yield env.timeout(case.polling)

    def execution(self):
        replicas = [self.env.process(self.replica()) for _ in range(self.case.parallelism)]
        yield self.env.all_of(replicas)
        self.running -= 1

    def replica(self):
        case, env, began = self.case, self.env, self.env.now
        yield env.timeout(case.startup)
        batch = [self.queue.get().value for _ in self.queue.items[: case.concurrency]]
        tasks = [(message, env.process(self.work(message))) for message in batch]
        env.process(self.kill(tasks, case.grace - case.startup))
        yield env.all_of([task for _, task in tasks])
        self.replica_seconds += env.now - began
