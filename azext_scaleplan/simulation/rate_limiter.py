"""A provider's limits on tokens and requests, whose counters reset each minute."""

from typing import NamedTuple

from .config import SimulationConfig
from .messages import Messages


class Calls(NamedTuple):
    # Messages whose call was over a limit.
    throttled: int
    # The most asked for in any minute, with what was refused.
    peak_tokens: float
    peak_messages: float


class RateLimiter:
    def __init__(self, config: SimulationConfig, messages: Messages) -> None:
        self._token_limit, self._message_limit = (
            config.tokens_per_minute,
            config.messages_per_minute,
        )
        self._charges, self._mean_charge = messages.tokens, messages.mean_tokens
        # The minute that calls now go into, and what it has taken.
        self._opens, self._closes = 0.0, 60.0
        self._tokens, self._messages = 0.0, 0
        # What was asked for in the minute before it.
        self._asked_tokens, self._asked_messages = 0.0, 0
        self._earlier = Calls(0, 0, 0)
        self._throttled = 0

    @property
    def calls(self) -> Calls:
        return Calls(
            self._throttled,
            max(self._earlier.peak_tokens, self._asked_tokens, self._tokens),
            max(self._earlier.peak_messages, self._asked_messages, self._messages),
        )

    def admit(self, moment: float, message: int) -> float:
        """When the call goes through. Once one is refused, so are all until the next minute."""
        charge = self._charges[message] if self._charges else self._mean_charge
        if moment >= self._closes:
            self._open(moment // 60 * 60)
        self._tokens += charge
        self._messages += 1
        if self._tokens > self._token_limit or self._messages > self._message_limit:
            self._throttled += 1
            # A call larger than the whole limit gets a minute to itself.
            if self._messages > 1:
                self._open(self._closes)
                self._tokens, self._messages = charge, 1
        elif moment < self._opens:
            self._throttled += 1
            self._asked_tokens += charge
            self._asked_messages += 1
        return moment if moment > self._opens else self._opens

    def _open(self, moment: float) -> None:
        self._earlier = self.calls
        self._asked_tokens, self._asked_messages = self._tokens, self._messages
        self._opens, self._closes = moment, moment + 60
        self._tokens, self._messages = 0, 0
