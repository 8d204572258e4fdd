"""What a run means for the messages: waits, late ones and drain times."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from operator import add
from typing import NamedTuple

from ..autoscaler.app import SCALE_IN_WINDOW_MS
from ..definition.units import round_up
from .inputs import DAY_SECONDS, Goals
from .messages import Stretch
from .run import Run
from .waits import Waits

WINDOW_SECONDS = 300


class _Part(NamedTuple):
    day: int
    # Whether the wait target covers it.
    judged: bool
    messages: range


@dataclass(frozen=True)
class Outcome:
    run: Run
    goals: Goals

    @cached_property
    def _parts(self) -> list[_Part]:
        messages = self.run.messages
        # Days count from the start, and a short last one joins the one before.
        days = range(1, round(messages.span_seconds / DAY_SECONDS))
        dawns = [bisect_left(messages.arrivals, day * DAY_SECONDS) for day in days]
        bursts = messages.bursts if self.goals.drain_within is not None else ()
        cuts = {0, len(messages.arrivals), *dawns, *(end for burst in bursts for end in burst[1:])}
        firsts = {burst.first for burst in bursts}
        return [
            _Part(bisect_left(dawns, first + 1), first not in firsts, range(first, end))
            for first, end in pairwise(sorted(cuts))
        ]

    @cached_property
    def _waits(self) -> list[tuple[_Part, Waits]]:
        return [(part, Waits.of(self.run.waits, part.messages)) for part in self._parts]

    @cached_property
    def everything(self) -> Waits:
        return Waits.joined(waits for _, waits in self._waits)

    @cached_property
    def judged(self) -> Waits:
        """Return the waits under the wait target. --drain-within takes a burst's out of it."""
        return Waits.joined(waits for part, waits in self._waits if part.judged)

    @cached_property
    def days(self) -> dict[int, Waits]:
        """Return the judged waits of each day that has any."""
        days = defaultdict(list)
        for part, waits in self._waits:
            if part.judged:
                days[part.day].append(waits)
        return {day: Waits.joined(parts) for day, parts in days.items()}

    @cached_property
    def worst_day(self) -> tuple[int, float]:
        """Return the day with the longest wait at the percentile, and that wait."""
        worst, longest = next(iter(self.days), 0), 0.0
        for day, waits in self.days.items():
            if waits.longer_than(longest) > waits.may_be_late(self.goals.percentile):
                worst, longest = day, waits.at(self.goals.percentile)
        return worst, longest

    def judged_between(self, since: float, until: float) -> Waits:
        window = self.run.arrived_between(since, until)
        return Waits.joined(
            Waits.of(
                self.run.waits, range(max(window.start, own.start), min(window.stop, own.stop))
            )
            for _, judged, own in self._parts
            if judged and own.start < window.stop and window.start < own.stop
        )

    def judged_window(self, since: float) -> Waits:
        return self.judged_between(since, since + WINDOW_SECONDS)

    def real(self, count: int) -> int:
        """Return the messages that this many simulated ones stand for."""
        messages = self.run.messages
        return count and round(count * messages.total / len(messages.arrivals))

    def late(self, waits: Waits) -> int | None:
        limit = self.goals.max_wait
        return None if limit is None else self.real(waits.longer_than(limit))

    @cached_property
    def worst_window(self) -> float | None:
        """Return the start of the five minutes with the most late messages, or the most waiting.

        A window that is only crowded does not count: its wait must reach the run's median.
        """
        arrivals, limit = self.run.messages.arrivals, self.goals.max_wait
        any_late = bool(self.late(self.judged))
        scores: dict[float, float] = defaultdict(float)
        for part in (part.messages for part in self._parts if part.judged):
            first = part.start
            while first < part.stop:
                since = arrivals[first] // WINDOW_SECONDS * WINDOW_SECONDS
                end = bisect_left(arrivals, since + WINDOW_SECONDS, first, part.stop)
                waits, first = memoryview(self.run.waits)[first:end], end
                total = sum(waits)
                if limit is not None and any_late and total > limit:
                    scores[since] += sum(map(float(limit).__lt__, waits))
                elif not any_late:
                    scores[since] += total
        percentile = self.goals.percentile
        median = self.everything.at(min(50, percentile))
        ranked = sorted(scores, key=scores.__getitem__, reverse=True)
        return next((it for it in ranked if self.judged_window(it).at(percentile) >= median), None)

    @cached_property
    def drain_seconds(self) -> float:
        """Return the time to clear the slowest burst, or else the work left when the load ends."""
        run = self.run
        if run.messages.bursts:
            return max(self.drains())
        if run.stranded:
            return math.inf
        return max(0, run.last_finish - run.messages.span_seconds)

    def drains(self) -> Iterator[float]:
        """Yield the time until each burst is done, and the queue behind it is gone."""
        messages, waits = self.run.messages, self.run.waits
        ends = [*(burst.first for burst in messages.bursts[1:]), len(waits)]
        for burst, end in zip(messages.bursts, ends, strict=False):
            own = max(
                map(add, waits[burst.first : burst.end], messages.services[burst.first : burst.end])
            )
            yield own if own == math.inf else max(own, self._caught_up(burst, end) - burst.second)

    def _caught_up(self, burst: Stretch, end: int) -> float:
        """Return when nothing waits, or no more than the queue that a high target keeps."""
        arrivals, waits = self.run.messages.arrivals, self.run.waits
        usual_wait, usual_since = self._standing_wait, math.inf
        start = arrivals[burst.end - 1] + waits[burst.end - 1]
        for message in range(burst.end, end):
            if arrivals[message] >= start:
                break
            if (wait := waits[message]) < math.inf:
                start = arrivals[message] + wait
                if start > usual_since + SCALE_IN_WINDOW_MS / 1000:
                    return usual_since
                if wait <= usual_wait and start < usual_since:
                    usual_since = start
        return start

    @cached_property
    def _standing_wait(self) -> float:
        """Return the wait at which the rule asks for the replicas that the stream needs."""
        config, messages = self.run.config, self.run.messages
        flowing = len(messages.arrivals) - sum(burst.end - burst.first for burst in messages.bursts)
        if not flowing or not config.trigger or not messages.span_seconds:
            return 0
        rate = flowing * messages.weight / messages.span_seconds
        busy_seconds = messages.mean_seconds
        if config.policy.is_job:
            busy_seconds += config.startup_seconds
        needed = round_up(rate * busy_seconds / config.concurrency)
        return needed * config.trigger.target / rate if needed > config.policy.floor else 0
