"""The same scaled queue worker in SimPy: as its tutorial would write it, and tuned for speed."""

import math
import random
from collections import deque

import simpy

TARGET, MAXIMUM, CONCURRENCY, STARTUP = 4, 200, 4, 30


def autoscaler(env, reading, resize):
    """A pass every 15 s, with the 10% tolerance and the 300 s window. It never goes to zero."""
    count, wants = 1, deque(maxlen=20)
    while True:
        yield env.timeout(15)
        near = abs(reading() / (TARGET * count) - 1) <= 0.1
        wants.append(count if near else math.ceil(reading() / TARGET))
        wanted = max(1, min(max(wants), MAXIMUM, max(4, 2 * count)))
        if wanted != count:
            env.process(resize((wanted - count) * CONCURRENCY))
            count = wanted


def percentiles(waits):
    waits.sort()
    return [waits[math.ceil(len(waits) * share) - 1] for share in (0.5, 0.95, 0.99, 1)]


def idiomatic(rate, seconds, span):
    """A process for each message, and a container of free slots."""
    env, draw, waits, present = simpy.Environment(), random.Random(0), [], 0
    slots = simpy.Container(env, init=CONCURRENCY)

    def message():
        nonlocal present
        arrived, present = env.now, present + 1
        yield slots.get(1)
        waits.append(env.now - arrived)
        yield env.timeout(draw.gammavariate(4, seconds / 4))
        yield slots.put(1)
        present -= 1

    def source():
        while True:
            yield env.timeout(draw.expovariate(rate))
            env.process(message())

    def resize(change):
        yield env.timeout(STARTUP * (change > 0))
        yield slots.put(change) if change > 0 else slots.get(-change)

    env.process(source())
    env.process(autoscaler(env, lambda: present, resize))
    env.run(span)
    return percentiles(waits)


def tuned(rate, seconds, span):
    """Callbacks on bare timeouts, a plain deque and counters."""
    env, draw, waits, queue = simpy.Environment(), random.Random(0), [], deque()
    free, busy = CONCURRENCY, 0

    def start():
        nonlocal free, busy
        while free > 0 and queue:
            free, busy = free - 1, busy + 1
            waits.append(env.now - queue.popleft())
            env.timeout(draw.gammavariate(4, seconds / 4)).callbacks.append(finish)

    def finish(_):
        nonlocal free, busy
        free, busy = free + 1, busy - 1
        if queue:
            start()

    def arrive(_):
        queue.append(env.now)
        env.timeout(draw.expovariate(rate)).callbacks.append(arrive)
        start()

    def resize(change):
        nonlocal free
        yield env.timeout(STARTUP * (change > 0))
        free += change
        start()

    arrive(None)
    env.process(autoscaler(env, lambda: busy + len(queue), resize))
    env.run(span)
    return percentiles(waits)
