"""The SimPy models of the tests, with the counters that Azure keeps by the minute."""

import math
from collections import Counter, deque
from itertools import pairwise

from tests.simulation.reference import App, Job

MINUTES = 7 * 1440
# Of half a core and 1 GiB, as a share of the active price.
IDLE_PRICE = 0.3


class _Counting:
    # A cron rule for one replica: its period, and for how long it is active, in seconds.
    sweep = (math.inf, 0)

    def __init__(self, case, sampled_at):
        self.taken, self.completed, self.depth = Counter(), Counter(), Counter()
        self.response_seconds = Counter()
        super().__init__(case)
        self.env.process(self.sample(sampled_at))

    def is_swept(self):
        period, seconds = self.sweep
        return self.env.now % period < seconds

    def is_active(self):
        return super().is_active() or self.is_swept()

    def work(self, message):
        self.taken[self.env.now // 60] += 1
        yield from super().work(message)
        if self.waits[message] < math.inf:
            self.completed[self.env.now // 60] += 1
            self.response_seconds[self.env.now // 60] += self.env.now - self.case.arrivals[message]

    def sample(self, seconds):
        for minute in range(MINUTES):
            for second in seconds:
                yield self.env.timeout(minute * 60 + second - self.env.now)
                self.depth[minute] += (len(self.queue.items) + self.in_flight) / len(seconds)


class WatchedApp(_Counting, App):
    def __init__(self, case, sampled_at):
        self.idle_seconds = 0
        super().__init__(case, sampled_at)
        self.env.process(self.count_idle())

    def count_idle(self, step=13.7):
        """Sample the replicas that get the idle rate: those with no work, at the minimum."""
        while True:
            yield self.env.timeout(step)
            if self.count == self.ready == self.case.minimum:
                self.idle_seconds += step * max(0, self.count - self.in_flight)

    def billed_seconds(self):
        """Return the replica-seconds, with idle ones at their share of the price."""
        return 60 * sum(self.replicas()[0]) - (1 - IDLE_PRICE) * self.idle_seconds

    def replicas(self):
        """Return the mean and the maximum of each minute."""
        mean, most = [0.0] * MINUTES, [0] * MINUTES
        for (since, count), (until, _) in pairwise([*self.changes, (MINUTES * 60, 0)]):
            for minute in range(int(since // 60), math.ceil(until / 60)):
                seconds = min(until, minute * 60 + 60) - max(since, minute * 60)
                mean[minute] += count * seconds / 60
                most[minute] = max(most[minute], count)
        return [round(count, 3) for count in mean], most


class WatchedApi(WatchedApp):
    """A request wakes it at once. Its rule reads the rate, or the requests in progress if more."""

    def __init__(self, case, holds_connections):
        self.holds_connections, self.recent, self.last_used = holds_connections, deque(), {}
        super().__init__(case, ())

    def source(self):
        for message, arrival in enumerate(self.case.arrivals):
            yield self.env.timeout(max(0, arrival - self.env.now))
            self.queue.put(message)
            self.recent.append(arrival)
            self.scale(self.count or 1)
            if self.holds_connections:
                self.last_used[self.random.randrange(12 * self.count)] = arrival

    def reading(self):
        now = self.env.now
        while self.recent and self.recent[0] < now - 15:
            self.recent.popleft()
        held = sum(n < 12 * self.count and now - at < 300 for n, at in self.last_used.items())
        return max(len(self.recent) / 15, super().reading(), held)

    def is_active(self):
        return super().is_active() or any(at > self.env.now - 30 for at in self.recent)


class WatchedJob(_Counting, Job):
    def __init__(self, case, sampled_at):
        self.executions = []
        super().__init__(case, sampled_at)

    def reading(self):
        depth = super().reading()
        return 1 if depth <= self.case.activation and self.is_swept() else depth

    def billed_seconds(self):
        return self.replica_seconds

    def execution(self):
        began = self.env.now
        yield from super().execution()
        self.executions.append((began, self.env.now))
