"""How long work may go on before the platform kills it."""

from ..definition import prose
from ..definition.errors import InputError, UsageError
from ..definition.model import Definition
from ..definition.resource import DEFAULT_GRACE_SECONDS
from ..simulation.inputs import Worker

DEFAULT_REPLICA_TIMEOUT_SECONDS = 1800  # What `az containerapp job create` sets.


def replica_timeout(definition: Definition) -> int | None:
    """Return None if neither the job nor a flag states it."""
    return _seconds(definition.resource.timeout_seconds, "replicaTimeout", "--replica-timeout")


def grace_seconds(definition: Definition, worker: Worker) -> float:
    """Return how long work may go on: in an app once told to stop, in a job once started."""
    if not definition.is_job:
        stated = definition.resource.grace_seconds
        grace = _seconds(stated, "terminationGracePeriodSeconds", "--grace-period")
        return DEFAULT_GRACE_SECONDS if grace is None else grace
    timeout = replica_timeout(definition) or DEFAULT_REPLICA_TIMEOUT_SECONDS
    if timeout <= worker.startup:
        raise UsageError(
            f"The replica timeout of {prose.duration(timeout)} ends each execution before its "
            f"--startup-time of {prose.duration(worker.startup)} is over, so no work is done."
        )
    return timeout


def _seconds(value: object, key: str, flag: str) -> int | None:
    if value is not None and not str(value).isdecimal():
        raise InputError(f"{key} is not known. Give it with {flag}.")
    return None if value is None else int(str(value))
