"""What does this load produce, and does it meet the targets?"""

from collections.abc import Sequence

from ..analysis.routing import check_partitions, load_flags
from ..analysis.scenario import Scenario
from ..analysis.workload import knows_processing_time
from ..definition.arm import Json
from ..definition.model import Definition
from .held import held_what_if
from .track_record import with_track_record

_SHARED_KEYS = ("definition", "findings", "assumptions", "loads")


def what_if(
    definition: Definition, scenarios: Sequence[Scenario], measured: Definition | None = None
) -> Json:
    """With several loads, the result is that of the first to miss, and `loads` has them all.

    `measured` has the settings that any measured replicas ran with, if they are others.
    """
    definition.require_sound()
    results = []
    for scenario in scenarios:
        result = scenario.remarks.added_to(_answer(definition, scenario), definition.resource)
        changed = measured is not None
        results.append(with_track_record(result, measured or definition, scenario, changed))
    if scenarios[0].name is None:
        return {**results[0], "loads": None}
    named = list(zip((scenario.name for scenario in scenarios), results, strict=True))
    missed = [pair for pair in named if pair[1]["passed"] is False]
    name, lead = (missed or named)[0]
    tested = any(result["passed"] is not None for result in results)
    verb = "misses" if len(missed) == 1 else "miss"
    evaluation = f"{len(missed)} of {len(named)} loads {verb}" if missed else "Every load passes"
    assumptions = {item["message"]: item for result in results for item in result["assumptions"]}
    findings = {str(item): item for result in (lead, *results) for item in result["findings"]}
    return {
        **lead,
        "summary": f"{evaluation}. " * tested + f"Load '{name}': {lead['summary']}",
        "findings": list(findings.values()),
        "assumptions": list(assumptions.values()),
        "passed": not missed if tested else None,
        "loads": [
            {"name": name, **{key: item[key] for key in item if key not in _SHARED_KEYS}}
            for name, item in named
        ],
    }


def _answer(definition: Definition, scenario: Scenario) -> Json:
    check_partitions(definition, scenario.quotas.partitions)
    if not _simulates(scenario):
        return held_what_if(definition, scenario)
    from .simulated import simulated_what_if

    return simulated_what_if(definition, scenario)


def _simulates(scenario: Scenario) -> bool:
    """Whether the work is simulated, or else the reading held constant."""
    load, flags = scenario.load, load_flags(scenario.load)
    if scenario.series is not None:
        return False
    if scenario.needs_simulation:
        return True
    # One processing time cannot be that of two kinds of work, unless --concurrency says which.
    single = len(flags) == 1 or (bool(flags) and scenario.worker.concurrency is not None)
    return single and knows_processing_time(load, scenario.worker)
