"""The most replicas that each quota allows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ..checks.quota import max_above_quota
from ..definition import prose
from ..definition.arm import MOST_REPLICAS
from ..definition.assumptions import Assumption
from ..definition.environment import Environment
from ..definition.errors import InputError, UsageError
from ..definition.findings import Finding
from ..definition.model import Definition
from ..definition.reader import read_definition
from ..definition.resource import Resource
from ..definition.units import round_down, round_up
from ..simulation.cost import Tariff
from ..simulation.inputs import DEFAULT_SPREAD, Quotas, Worker
from .assumptions import about_deployment, about_partitions, about_request_window
from .headroom import BusyFleet


@dataclass(frozen=True)
class Ceiling:
    name: str
    label: str
    # In the unit of maxReplicas: executions, for a job.
    replicas: int
    reason: str
    # The flag that states the limit, its value, and how much of it a replica uses.
    flag: str | None = None
    given: float = math.inf
    each: float = 0
    # What other revisions use of it.
    taken: float = 0
    # The user set it for this app, so the app may have all of it.
    is_stated: bool = True
    # The most slots (replicas times concurrency) that fit when they all begin together.
    slots: float | None = None
    # Messages a minute at which a provider's limit is reached, with no headroom.
    hard_rate: float | None = None
    headroom_percent: float = 0
    # The part of the limit that is left after the app's share and its headroom.
    usable_share: float = 1

    def peak_at(self, count: int) -> float:
        """Return how much of the limit this maximum uses when every slot is busy."""
        return round((self.taken + count * self.each) * self.usable_share, 6)

    def needed_for(self, count: int) -> float:
        """Return the value of the flag that would allow this maximum."""
        return round(self.taken + count * self.each, 6)


@dataclass(frozen=True)
class Ceilings:
    each: list[Ceiling]
    # Replicas for each unit of maxReplicas, and those that other revisions may run.
    parallelism: int
    others: int
    concurrency: int | None
    assumptions: Sequence[Assumption] = ()

    @property
    def tightest(self) -> Ceiling:
        return min(self.each, key=lambda ceiling: ceiling.replicas)

    def fastest_safe_seconds(self, count: int, only: Ceiling | None = None) -> float | None:
        """Return the processing time under which this many replicas break a provider's limit."""
        rates = [item.hard_rate for item in ([only] if only else self.each) if item.hard_rate]
        if not rates or not self.concurrency or count < 1:
            return None
        slots = (count * self.parallelism + self.others) * self.concurrency
        return round_up(slots * 60 / min(rates) * 1000) / 1000

    def concurrency_that_fits(self) -> int | None:
        """Return the most that lets one replica run, or None if something else is in the way."""
        if any(item.slots is None and item.replicas < 1 for item in self.each):
            return None
        slots = min(item.slots for item in self.each if item.slots is not None)
        return round_down(slots / (self.parallelism + self.others))


def ceilings_of(
    definition: Definition,
    worker: Worker,
    quotas: Quotas,
    environment: Environment,
    tariff: Tariff | None = None,
    simulated: bool = False,
) -> Ceilings:
    """Return the ceilings. If the load is `simulated`, that tells whether one replica fits."""
    others = sum(map(_most_replicas, definition.resource.siblings or ()))
    limits = [
        *_provider_limits(definition, worker, quotas, simulated),
        *_in_flight_limit(worker, quotas),
    ]
    each = [_shared(definition, others, limit) for limit in limits]
    assumptions = [
        *_about_revisions(definition.resource, environment),
        *_about_quotas(quotas, limits),
    ]
    allowance = environment.allowance
    if quotas.cores is not None:
        each.append(_cores(definition, quotas.cores, "cores", "--core-quota gives"))
    elif allowance and (definition.resource.cores or allowance.unit != "cores"):
        own = min(allowance.own, allowance.used)
        available = max(0, allowance.limit - allowance.used + own)
        ceiling = _cores(definition, available, allowance.unit, "The environment has room for")
        each.append(replace(ceiling, is_stated=False))
        used = prose.counted(allowance.used - own, allowance.unit)
        message = (
            f"Others in the environment keep using {used} of its {prose.number(allowance.limit)}."
        )
        assumptions.append(Assumption("environment-use", message, "--core-quota"))
    else:
        cause = environment.allowance_problem or (allowance and "no cpu is stated")
        state = f"could not be read ({cause})" if cause else "was not read"
        message = f"The environment's core quota {state}, so it is not a ceiling here."
        assumptions.append(Assumption("core-quota-unread", message, "--core-quota"))
    if quotas.partitions is not None:
        partitions = prose.counted(quotas.partitions, "partitions")
        reason = f"Each of the {partitions} feeds one replica"
        limit = Ceiling(
            name="partitions",
            label="the partition count",
            replicas=quotas.partitions,
            reason=reason,
            flag="--partitions",
            given=quotas.partitions,
            each=1,
        )
        each.append(_shared(definition, others, limit))
    each += _node_limit(definition, tariff) if tariff else ()
    assumptions += about_partitions(definition.rules, quotas.partitions)
    reason = f"Container Apps allows {MOST_REPLICAS:,}."
    each.append(
        Ceiling(
            "platform",
            "the platform limit",
            MOST_REPLICAS // definition.parallelism,
            reason,
            is_stated=False,
        )
    )
    return Ceilings(each, definition.parallelism, others, worker.concurrency, assumptions)


def above_quota(definition: Definition, ceilings: Ceilings) -> list[Finding]:
    ceiling = ceilings.tightest
    findings = list(max_above_quota(definition, ceiling.replicas, ceiling.label))
    if ceiling.replicas or not (fits := ceilings.concurrency_that_fits()):
        return findings
    fix = f"Have a replica work on at most {fits:,} at once, or raise the quota."
    return [replace(finding, fix=fix) for finding in findings]


def room_for(definition: Definition, quotas: Quotas, tariff: Tariff | None = None) -> int | None:
    """Return the count at which the platform stops scaling out, whatever the maximum is."""
    limits = list(_node_limit(definition, tariff)) if tariff else []
    if quotas.cores is not None:
        limits.append(_cores(definition, quotas.cores, "cores", "--core-quota gives"))
    for limit in limits:
        if limit.replicas < 1:
            raise UsageError(
                f"{limit.label.capitalize()} is less than one replica needs. {limit.reason}"
            )
    return min((limit.replicas for limit in limits), default=None)


def _node_limit(definition: Definition, tariff: Tariff) -> Iterator[Ceiling]:
    profile, each = tariff.profile, tariff.replicas_on_a_node
    if profile and profile.most_nodes is not None and each is not None:
        reason = (
            f"The profile has at most {prose.counted(profile.most_nodes, f'{profile.type} nodes')}"
            f", each holding {prose.counted(each, 'replicas')} if no other app shares it"
        )
        others = sum(map(_most_replicas, definition.resource.siblings or ()))
        limit = Ceiling(
            name="nodes",
            label="the node limit",
            replicas=profile.most_nodes * each,
            reason=reason,
            flag="--max-nodes",
            given=profile.most_nodes,
            each=1 / max(1, each),
            is_stated=False,
        )
        yield _shared(definition, others, limit)


def _most_replicas(revision: Resource) -> int:
    return read_definition(revision).require("maxReplicas")


def _about_revisions(resource: Resource, environment: Environment) -> Iterator[Assumption]:
    if environment.revisions_problem:
        yield Assumption(
            "revisions-unread",
            f"The app's revisions could not be read ({environment.revisions_problem}), so no "
            "other is counted against the quotas, and no core now in use is counted as this "
            "app's.",
            "--quota-share, --core-quota",
        )
    elif resource.multiple_revisions and resource.siblings is None:
        message = "No other revision is active; the file does not list them."
        yield Assumption("one-revision", message, "--quota-share", important=True)


def _about_quotas(quotas: Quotas, limits: Sequence[Ceiling]) -> Iterator[Assumption]:
    yield from about_deployment(quotas)
    yield from about_request_window(quotas)
    if providers := [limit for limit in limits if limit.hard_rate]:
        headroom = min(providers, key=lambda limit: limit.replicas).headroom_percent
        yield Assumption(
            "quota-share",
            f"The app has {prose.number(quotas.share_percent)}% of the provider's quota, and keeps "
            f"{prose.number(headroom)}% of that free.",
            "--quota-share, --headroom",
            important=True,
        )
    if quotas.requests_per_minute is not None:
        message = f"A message makes {prose.counted(quotas.calls_per_message, 'calls')}."
        yield Assumption("calls-per-message", message, "--calls-per-message", important=True)
    if quotas.max_in_flight is not None:
        message = "A message has one call in flight at a time."
        yield Assumption("one-call-in-flight", message, "--max-in-flight")


def _provider_limits(
    definition: Definition, worker: Worker, quotas: Quotas, simulated: bool
) -> Iterator[Ceiling]:
    """Yield the ceilings in replicas, before other revisions and a job's parallelism."""
    lacking = (quotas.tokens_per_minute is None) != (quotas.tokens_per_message is None)
    if lacking and not quotas.deployment:
        raise UsageError(
            "Give --tokens-per-minute and --tokens-per-message together. A message is charged its "
            "prompt plus max_tokens."
        )
    providers = (
        ("tokensPerMinute", "tokens", quotas.tokens_per_minute, quotas.tokens_per_message or 1),
        ("requestsPerMinute", "requests", quotas.requests_per_minute, quotas.calls_per_message),
    )
    for name, unit, limit, each in providers:
        if limit is None:
            continue
        flag = f"--{unit}-per-minute"
        concurrency = worker.require_concurrency(flag)
        seconds = worker.require_processing_seconds(flag)
        hard_rate = limit / each * quotas.share_percent / 100
        window = 60 if unit == "tokens" else quotas.rate_limits.request_window_seconds
        headroom = headroom_at_once = quotas.headroom_percent or 0
        if quotas.headroom_percent is None:
            fleet = BusyFleet(
                processing_seconds=seconds,
                spread=DEFAULT_SPREAD if worker.spread is None else worker.spread,
                concurrency=concurrency,
                first_replicas=math.inf
                if definition.is_job
                else definition.settings["minReplicas"] or 1,
                window_seconds=window,
            )
            headroom = fleet.headroom_percent(hard_rate, keep_one=simulated)
            # The slots of one replica all begin together, whatever its concurrency is.
            at_once = replace(fleet, concurrency=1, first_replicas=math.inf)
            headroom_at_once = at_once.headroom_percent(hard_rate, keep_one=simulated)
        rate = hard_rate * (1 - headroom / 100)
        reason = (
            f"{prose.counted(limit, unit)} a minute at {prose.number(each)} a message leave "
            f"{prose.number(round(rate, 2))} messages a minute to use, and one replica takes "
            f"{prose.number(round(concurrency * 60 / seconds, 2))}"
        )
        slots = rate * seconds / 60
        replicas = round_down(slots / concurrency)
        yield Ceiling(
            name=name,
            label=f"the {unit[:-1]} quota",
            replicas=replicas,
            reason=reason,
            flag=flag,
            given=limit,
            each=limit * concurrency / slots,
            slots=hard_rate * (1 - headroom_at_once / 100) * seconds / 60,
            hard_rate=hard_rate,
            headroom_percent=headroom,
            usable_share=rate * each / limit,
        )


def _in_flight_limit(worker: Worker, quotas: Quotas) -> Iterator[Ceiling]:
    if (slots_allowed := quotas.max_in_flight) is not None:
        concurrency = worker.require_concurrency("--max-in-flight")
        reason = (
            f"{prose.counted(slots_allowed, 'calls')} may be in flight, at {concurrency:,} a "
            "replica"
        )
        yield Ceiling(
            name="maxInFlight",
            label="the limit on calls in flight",
            replicas=slots_allowed // concurrency,
            reason=reason,
            flag="--max-in-flight",
            given=slots_allowed,
            each=concurrency,
            slots=slots_allowed,
        )


def _shared(definition: Definition, others: int, limit: Ceiling) -> Ceiling:
    """Return what is left of a limit on replicas after other revisions and a job's parallelism."""
    reason = limit.reason
    if others:
        reason += f"; other active revisions may run {others:,}"
    if definition.parallelism > 1:
        reason += f"; each execution runs {definition.parallelism:,} replicas"
    count = max(0, limit.replicas - others) // definition.parallelism
    return replace(
        limit,
        replicas=count,
        reason=f"{reason}.",
        each=limit.each * definition.parallelism,
        taken=limit.taken + others * limit.each,
    )


def _size(resource: Resource, unit: str) -> float:
    if unit != "cores":
        return 1  # A serverless GPU replica has one GPU.
    if resource.cores is None:
        raise InputError("The cpu of a replica is not known. Give it with --cpu, such as 0.5.")
    return resource.cores


def _cores(definition: Definition, available: float, unit: str, origin: str) -> Ceiling:
    size = _size(definition.resource, unit)
    reason = f"{origin} {prose.counted(available, unit)}, at {prose.number(size)} a replica"
    siblings = definition.resource.siblings or ()
    taken = sum(_most_replicas(other) * _size(other, unit) for other in siblings)
    if taken:
        reason += f"; other active revisions may take {prose.number(taken)}"
    label = "the core quota" if unit == "cores" else "the GPU quota"
    replicas = round_down((available - taken) / size)
    limit = Ceiling(
        name=unit.lower(),
        label=label,
        replicas=replicas,
        reason=reason,
        flag="--core-quota",
        given=available,
        each=size,
        taken=taken,
    )
    return _shared(definition, others=0, limit=limit)
