"""A change of the replica count, and why it happened."""

import sys
from enum import Enum
from typing import NamedTuple

from ..definition.model import Rule

NEVER = sys.maxsize


class Cause(str, Enum):
    START = "Start"
    WOKEN_BY_POLL = "WokenByPoll"
    WOKEN_BY_REQUEST = "WokenByRequest"
    RAISED_TO_MINIMUM = "RaisedToMinimum"
    LOWERED_TO_MAXIMUM = "LoweredToMaximum"
    SCALED_OUT = "ScaledOut"
    SCALED_IN = "ScaledIn"
    STOPPED = "Stopped"
    STOPPED_NEVER_ACTIVE = "StoppedNeverActive"
    EXECUTIONS_STARTED = "ExecutionsStarted"
    EXECUTIONS_FINISHED = "ExecutionsFinished"


WAKES = (Cause.WOKEN_BY_POLL, Cause.WOKEN_BY_REQUEST)


class Step(NamedTuple):
    ms: int
    replicas: int
    cause: Cause
    rule: Rule | None = None
    # What the rules ask for now, and the most that they asked for within the scale-in window.
    desired: int = 0
    stabilized: int = 0
