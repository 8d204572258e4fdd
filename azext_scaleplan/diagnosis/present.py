"""Starts a scenario from what the app is doing now. What the flags say wins."""

from dataclasses import replace

from ..analysis.calendar import cron_rules
from ..analysis.routing import load_flags, reading_flag, reads_no_work, rule_for
from ..analysis.scenario import Scenario
from ..analysis.workload import knows_processing_time
from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.changes import find_rule
from ..definition.errors import InputError, UsageError
from ..definition.model import Definition, Rule
from ..definition.observed import SourceObservation
from ..definition.units import round_down
from ..simulation.inputs import Estimate, Load, Quotas, WorkerEstimates
from .arrivals import arrival_notes, require_summed
from .diagnosis import Diagnosis
from .revision_state import RevisionState, is_failing

# The result itself says where the count goes.
_OF_THE_COUNT = ("count-unexplained", "at-maximum")


def from_present(definition: Definition, scenario: Scenario, diagnosis: Diagnosis) -> Scenario:
    state = diagnosis.main.state
    if state.definition is not definition:
        raise UsageError(
            f"The latest revision of {definition.resource.mention} is not active. Give --revision "
            f"{state.revision.name}."
        )
    start, replicas = scenario.start, state.revision.replicas
    sentences: list[str] = []
    notes: list[Assumption] = []
    if start.replicas is None and replicas is not None:
        start = replace(start, replicas=replicas)
        running = prose.counted(replicas, definition.unit)
        notes.append(
            Assumption(
                "starts-from-now", f"It starts with {running}, as now.", "--current-replicas"
            )
        )
    elif start.replicas is None:
        sentences.append(f"The running {definition.unit} were not checked, so it starts idle.")
    scenario = replace(scenario, start=start, quotas=_quotas(scenario.quotas, diagnosis, notes))
    if rule := _worked_rule(definition, scenario):
        scenario = _with_work(scenario, state, rule, sentences, notes)
    elif not load_flags(scenario.load):
        scenario = replace(scenario, load=_with_traffic(scenario.load, state))
    scenario = replace(scenario, load=_with_readings(scenario, diagnosis))
    # The model has an app that works, which this one may not be.
    warnings = [item for item in diagnosis.findings if item.code == "nothing-completed"]
    for finding in filter(None, [diagnosis.main.block, *warnings]):
        if finding.severity != "info":
            sentences.append(f"But: {finding.message}")
    base = diagnosis.provenance
    findings = [item for item in base.findings if item.code not in _OF_THE_COUNT]
    notes += base.assumptions
    provenance = replace(base, caveats=sentences, findings=findings, assumptions=notes)
    return replace(scenario, provenance=provenance)


def _quotas(quotas: Quotas, diagnosis: Diagnosis, notes: list[Assumption]) -> Quotas:
    state, environment = diagnosis.main.state, diagnosis.case.observation.environment
    quotas = replace(quotas, partitions=state.partitions)
    allowance, cores = environment.allowance, state.definition.resource.cores
    on_nodes = environment.profile is not None and environment.profile.node is not None
    own = state.revision.cores_in_use
    if quotas.cores or not allowance or allowance.unit != "cores" or on_nodes or own is None:
        return quotas
    available = max(allowance.limit - allowance.used, 0) + own
    if not cores or round_down(available / cores) < state.definition.parallelism:
        return quotas
    room = prose.counted(available, "cores")
    notes.append(
        Assumption(
            "environment-room",
            f"The environment leaves {room} for this app.",
            "--core-quota",
        )
    )
    return replace(quotas, cores=available)


def _worked_rule(definition: Definition, scenario: Scenario) -> Rule | None:
    """Return the rule whose work is simulated, or None if the readings are held."""
    load, named = scenario.load, scenario.rule_name
    flags = load_flags(load)
    if not scenario.needs_simulation and not knows_processing_time(load, scenario.worker):
        return None
    if flags and reads_no_work(definition):
        return None  # The flags describe the work, and no rule reads it.
    if flags:
        return rule_for(definition, flags[0], named)
    return rule_for(definition, "--load", named, subject="The work to simulate")


def _with_work(
    scenario: Scenario,
    state: RevisionState,
    rule: Rule,
    sentences: list[str],
    notes: list[Assumption],
) -> Scenario:
    load, worker, seen = scenario.load, scenario.worker, state.revision.seen[rule.key]
    if is_failing(seen):
        raise InputError(
            f"{rule.subject} cannot read its source, so its work cannot be simulated from now. "
            "See `explain --live`, or leave out --live."
        )
    has_stream = bool(set(load_flags(load)) - {"--queue-depth", "--burst"})
    if seen.place and not (has_stream and load.queue_depths):
        require_summed(rule, seen.place, len(seen.entities or ()))
    if rule.scaler.kind == "backlog" and not load.queue_depths:
        if seen.depths is None:
            raise _unknown(f"The backlog of {rule.label}", seen, "--queue-depth")
        load = replace(load, queue_depths=[sum(seen.depths)])
    if not has_stream:
        is_web = rule.scaler.kind == "http"
        flag = "--request-rate" if is_web else "--arrival-rate"
        if (rate := seen.arrival_rate) is not None:
            load = replace(load, request_rate=rate) if is_web else replace(load, arrival_rate=rate)
            notes.append(
                Assumption("arrivals-go-on", "The recent arrivals go on at the same rate.", flag)
            )
            notes += arrival_notes(rule, seen.place) if seen.place else []
        elif scenario.target_flags or not load.queue_depths:
            raise _unknown(f"The arrival rate of {rule.label}", seen, flag)
        else:
            sentences.append("Arrivals were not checked, so this is the backlog alone.")
    if seen.response_seconds and not knows_processing_time(load, worker):
        seconds = max(0.001, round(seen.response_seconds, 3))
        estimates = WorkerEstimates(Estimate(seconds, None, None, "measured"))
        worker = replace(worker, processing_seconds=seconds, estimates=estimates)
        notes.append(
            Assumption(
                "recent-response-time",
                "A request takes the recent mean response time.",
                "--processing-time",
            )
        )
    return replace(scenario, load=load, worker=worker, rule_name=rule.key)


def _with_traffic(load: Load, state: RevisionState) -> Load:
    """Add an HTTP rule's rate and its requests in progress, as their flags would give them."""
    webs = [rule for rule in state.definition.rules if rule.scaler.kind == "http"]
    seen = (
        state.revision.seen[webs[0].key]
        if len(webs) == 1 and not load.metrics
        else SourceObservation()
    )
    if seen.arrival_rate is None:
        return load
    rate, seconds = round(seen.arrival_rate, 3), seen.response_seconds
    in_progress = round(rate * seconds, 3) if seconds else None
    return replace(load, request_rate=rate, concurrent_requests=in_progress)


def _unknown(subject: str, seen: SourceObservation, flag: str) -> InputError:
    why = "".join(f" {gap.remark}" for gap in seen.gaps[:2])
    return InputError(f"{subject} is not known. Give it with {flag}.{why}")


def _with_readings(scenario: Scenario, diagnosis: Diagnosis) -> Load:
    """Hold the present reading of each rule for which no flag gives one."""
    state, load = diagnosis.main.state, scenario.load
    definition = state.definition
    flags = [] if reads_no_work(definition) else load_flags(load)
    spoken = [rule_for(definition, flag, scenario.rule_name) for flag in flags]
    spoken += [find_rule(definition, name) for name in load.metrics]
    observed = {}
    for rule in definition.rules:
        reading = state.readings.get(rule.key)
        if reading and rule not in spoken and rule.scaler.kind != "schedule":
            observed[rule.key] = _at_start(rule, reading.value, scenario, state)
    if cron_rules(definition) and not load.at:
        load = replace(load, at=diagnosis.case.observation.at.isoformat())
    if not (spoken or observed or load.at) and definition.rules:
        rule = definition.rules[0]
        seen = state.revision.seen[rule.key]
        raise _unknown(f"The reading of {rule.label}", seen, reading_flag(rule))
    return replace(load, observed=observed)


def _at_start(
    rule: Rule, value: float | None, scenario: Scenario, state: RevisionState
) -> float | None:
    """Spread the same total use over the count that the run starts at."""
    if value is not None and rule.scaler.per_replica:
        value *= (state.revision.replicas or 0) / max(1, scenario.start.replicas or 0)
    return value and round(value, 3)
