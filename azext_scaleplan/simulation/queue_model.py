"""What the autoscaler and the results need of a queue, however it is simulated."""

import math
from abc import ABC, abstractmethod
from array import array
from bisect import bisect_left
from collections import Counter
from random import Random

from .config import SimulationConfig
from .messages import Messages

MOST_DELIVERIES = 10  # The default maxDeliveryCount of Service Bus.


class QueueModel(ABC):
    """Messages, first in first out, and how many of them are being worked on."""

    def __init__(self, config: SimulationConfig, messages: Messages) -> None:
        self.now = 0.0
        self.waiting: float = 0
        self.in_flight: float = 0
        # For each message; infinite until an attempt is under way that will complete.
        self.waits = array("d", [math.inf]) * len(messages.arrivals)
        self.peak_in_flight: float = 0
        self.last_finish = 0.0
        self.interrupted = 0
        self.dead_lettered = 0
        self.timed_out = 0
        self._messages = messages
        self._arrivals, self._services = messages.arrivals, messages.services
        self._patience = config.request_timeout
        self._random = Random(config.seed)
        self._most_deliveries = MOST_DELIVERIES if config.redelivers else 1
        self._interruptions: Counter[int] = Counter()

    @property
    def messages(self) -> Messages:
        return self._messages

    @abstractmethod
    def advance(self, until: float) -> None:
        """Work up to this time. A message that comes at that very instant is not there yet."""

    @abstractmethod
    def next_change(self) -> float:
        """Return until when the counts stay as they are, with the replicas that there are."""

    def arrived_since(self, moment: float) -> float:
        arrivals = self._arrivals
        return bisect_left(arrivals, self.now or 1e-9) - bisect_left(arrivals, moment)

    def _comes_back(self, message: int) -> bool:
        """Count an interruption of the message, and tell whether it is delivered again."""
        self._interruptions[message] += 1
        self.interrupted = len(self._interruptions)
        if self._interruptions[message] < self._most_deliveries:
            return True
        self.dead_lettered += 1
        return False


class SlotQueue(QueueModel):
    """The queue of an app, whose replicas each have slots that take one message after another."""

    @abstractmethod
    def add_slots(self, count: int) -> None: ...

    @abstractmethod
    def remove_slots(self, count: int, kill_at: float) -> int:
        """Remove slots, busy or not, and return how many are still at work at `kill_at`."""

    @abstractmethod
    def deeper_than_until(self, depth: float) -> float:
        """Return a time until which more than `depth` wait, with the slots that there are."""
