"""A provider's limits on tokens and requests, which one app or several call against."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from .inputs import RateLimits
from .messages import Messages

# Sums of fractional charges must not tip a full window over its limit.
_ROUNDING = 1 + 1e-9


class Asked(NamedTuple):
    """What was asked of a provider, refused or not, by the number of the window."""

    limits: RateLimits
    tokens: Mapping[float, float]
    requests: Mapping[float, float]

    @classmethod
    def summed(cls, limits: RateLimits, parts: Iterable["Asked"]) -> "Asked":
        tokens, requests = defaultdict[float, float](float), defaultdict[float, float](float)
        for part in parts:
            for total, amounts in ((tokens, part.tokens), (requests, part.requests)):
                for window, amount in amounts.items():
                    total[window] += amount
        return cls(limits, tokens, requests)

    @property
    def peak_tokens_per_minute(self) -> float:
        return max(self.tokens.values(), default=0)

    @property
    def peak_requests_per_minute(self) -> float:
        """Return the pace of the busiest window."""
        return max(self.requests.values(), default=0) * 60 / self.limits.request_window_seconds


class RateLimiter:
    """Keeps a count for every window, so that callers need not come in strict order of time."""

    def __init__(self, limits: RateLimits) -> None:
        self.limits = limits
        self.tokens, self.requests = (
            defaultdict[float, float](float),
            defaultdict[float, float](float),
        )
        self.most_tokens = limits.tokens_per_minute * _ROUNDING
        self.most_requests = limits.requests_per_window * _ROUNDING
        self._refused_tokens = defaultdict[float, float](float)
        self._refused_requests = defaultdict[float, float](float)
        # Refused calls go through in turn, so none need look for room before this.
        self._reopens = 0.0

    @property
    def asked(self) -> Asked:
        taken = Asked(self.limits, self.tokens, self.requests)
        if not self._refused_tokens:
            return taken
        refused = Asked(self.limits, self._refused_tokens, self._refused_requests)
        return Asked.summed(self.limits, [taken, refused])

    def windows_at(self, moment: float) -> tuple[float, float]:
        """Return the number of the minute, and of the window for requests."""
        return moment // 60, moment // self.limits.request_window_seconds

    def next_window(self, moment: float) -> float:
        """Return when a count next starts afresh."""
        seconds = self.limits.request_window_seconds
        return min(_following(moment, 60), _following(moment, seconds))

    def room(self, moment: float, tokens: float, requests: float) -> float:
        """Return how many more messages of this size fit at this moment."""
        minute, window = self.windows_at(moment)
        by_tokens = (self.most_tokens - self.tokens[minute]) / tokens if tokens else math.inf
        return max(0, min(by_tokens, (self.most_requests - self.requests[window]) / requests))

    def take(self, moment: float, tokens: float, requests: float) -> None:
        minute, window = self.windows_at(moment)
        self.tokens[minute] += tokens
        self.requests[window] += requests

    def refuse(self, moment: float, tokens: float, requests: float) -> None:
        minute, window = self.windows_at(moment)
        self._refused_tokens[minute] += tokens
        self._refused_requests[window] += requests

    def defer(self, moment: float, tokens: float, requests: float) -> float:
        """Return when a call that does not fit goes through.

        One that is larger than the app's share gets a window to itself.
        """
        start = max(moment, self._reopens)
        while True:
            minute, window = self.windows_at(start)
            if 0 < self.tokens[minute] > self.most_tokens - tokens:
                start = _following(start, 60)
            elif 0 < self.requests[window] > self.most_requests - requests:
                start = _following(start, self.limits.request_window_seconds)
            else:
                break
        if start > moment:
            self.refuse(moment, tokens, requests)
        self.take(start, tokens, requests)
        self._reopens = start
        return start


def _following(moment: float, seconds: float) -> float:
    """Return the first instant of the next window, which rounding could otherwise miss."""
    start = (moment // seconds + 1) * seconds
    return start if start // seconds > moment // seconds else math.nextafter(start, math.inf)


class Caller:
    """One app's calls. Its run starts at `offset_seconds` on the limiter's clock."""

    def __init__(
        self, limiter: RateLimiter, calls_per_message: float, offset_seconds: float = 0
    ) -> None:
        self.limiter, self.calls_per_message = limiter, calls_per_message
        self.offset_seconds = offset_seconds
        self.throttled_messages: float = 0

    def admission(self, messages: Messages) -> Callable[[float, int], float] | None:
        """Return a function of a time and a message that tells when its call goes through."""
        limiter, offset = self.limiter, self.offset_seconds
        if not limiter.limits.are_set:
            return None
        weight, charges = messages.weight, messages.tokens
        mean_charge, calls = messages.mean_tokens * weight, self.calls_per_message * weight
        tokens, requests = limiter.tokens, limiter.requests
        most_tokens, most_requests = limiter.most_tokens, limiter.most_requests
        seconds = limiter.limits.request_window_seconds
        largest = limiter.limits.largest_message_tokens * weight
        counts_requests = most_requests < math.inf

        def admit(moment: float, message: int) -> float:
            charge = charges[message] if charges else mean_charge
            now = moment + offset
            minute = now // 60.0
            if (total := tokens[minute] + charge) <= most_tokens:
                if not counts_requests:
                    tokens[minute] = total
                    return moment
                window = now // seconds
                if (count := requests[window] + calls) <= most_requests:
                    tokens[minute], requests[window] = total, count
                    return moment
            self.throttled_messages += weight
            if charge > largest:
                # The worker tries in vain for as long as the work would take.
                limiter.refuse(now, charge, calls)
                return moment
            return max(moment, limiter.defer(now, charge, calls) - offset)

        return admit
