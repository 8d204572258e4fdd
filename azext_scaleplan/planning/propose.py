"""Which settings meet the targets at the least cost, within the quotas?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..definition import prose
from ..definition.arm import Json
from ..definition.changes import Changes, find_rule, rule_names
from ..definition.credentials import masked
from ..definition.environment import Surroundings
from ..definition.errors import UsageError
from ..definition.model import Definition, Rule
from ..definition.units import tidy
from .bills import tariff_of
from .by_arithmetic import work_out
from .ceilings import Ceilings, above_quota, ceilings_of
from .draft import Draft
from .question import Question
from .result import Assumptions, common_result, definition_json
from .routing import combined_depth, load_flags, rule_for, split_load
from .tune_limits import check_limits, tune_maximum
from .workload import knows_processing_time, with_means

if TYPE_CHECKING:
    from .experiment import Experiment

_OF_A_SEARCH: Json = {
    "outcome": None,
    "headroom": None,
    "leftWaiting": None,
    "alternatives": [],
    "tooLittleData": False,
    "reachable": None,
    "enough": None,
}
_COUNTS_AT_ONCE = {"--concurrent-requests", "--connections"}


@dataclass(frozen=True)
class Brief:
    # One for each load.
    questions: Sequence[Question]
    pins: Changes
    allow_lower_min: bool = False
    allow_new_rules: bool = False


def propose(
    current: Definition | None, pinned: Definition, brief: Brief, surroundings: Surroundings
) -> tuple[Json, Definition]:
    """The result without its `apply`, and the proposed definition.

    `current` is None for an app that only the flags define.
    """
    # A job runs with its limits swapped, but no proposal should keep them so.
    pinned.require_sound("min-above-max")
    questions, assumptions = brief.questions, Assumptions()
    searches = _searches(questions)
    rule = _rule_to_tune(pinned, questions, searches)
    draft = Draft(pinned, brief.pins, None if rule is None else list(pinned.rules).index(rule))
    keys: Json = {}
    sentences: list[str] = []
    weakness = None
    if searches:
        if rule and "target" in rule.unknown and rule.scaler.target_keys:
            concurrency = questions[0].worker.require_concurrency("--max-wait")
            draft.set("target", concurrency, f"A replica works on {concurrency:,} at once.")
        experiments = _experiments(draft, questions)
        ceilings = _ceilings(draft, questions, experiments, surroundings, assumptions)
        check_limits(draft, ceilings, brief.allow_lower_min)
        if draft.obstacles:
            tune_maximum(draft, ceilings, [])
        else:
            from .search.proposal import Permits, search

            permits = Permits(brief.allow_lower_min, brief.allow_new_rules)
            keys, sentences, weakness = search(draft, experiments, ceilings, permits, assumptions)
    else:
        ceilings = _ceilings(draft, questions, [], surroundings, assumptions)
        work_out(draft, questions[0], ceilings, brief.allow_lower_min, assumptions)
    if _can_simulate(draft, questions, ceilings):
        from .outcomes import outcomes_of

        if not searches and not draft.obstacles and questions[0].quota_flags:
            from .search.proposal import keep_within_quotas

            keep_within_quotas(draft, _experiments(draft, questions))
        keys["outcome"], told = outcomes_of(current, draft, questions, assumptions, weakness)
        sentences = told + sentences
    before, proposed = current or pinned, draft.definition
    changes, kept = draft.account(before)
    fastest = ceilings.fastest_safe_seconds(proposed.require("maxReplicas"))
    summary = _summary(draft, changes, sentences, fastest, searches)
    result = {
        **common_result(before, summary, assumptions, above_quota(before, ceilings)),
        "proposed": definition_json(proposed),
        "scale": masked(proposed.resource.scale),
        "changes": changes,
        "kept": kept,
        "ceilings": ceilings.to_json(),
        "minProcessingSeconds": None if fastest is None else tidy(fastest),
        "concurrencyThatFits": ceilings.concurrency_that_fits()
        if ceilings.tightest.replicas < 1
        else None,
        "feasible": not draft.obstacles,
        "obstacles": draft.obstacles,
        **_OF_A_SEARCH,
        **keys,
    }
    return result, proposed


def _searches(questions: Sequence[Question]) -> bool:
    """Whether there is a load to simulate and a time to meet."""
    first = questions[0]
    flags, goals = load_flags(first.load), first.goals
    timed = any(item.goals.max_wait or item.goals.drain_within for item in questions)
    if goals.drain_within is not None and not flags:
        raise UsageError("--drain-within needs a backlog: give --queue-depth or --burst.")
    untimed = set(flags) <= _COUNTS_AT_ONCE and not knows_processing_time(first.load, first.worker)
    if timed and (len(questions) > 1 or (flags and not untimed)):
        return True
    for needs_time, what in (
        (first.load.recorded, "a recorded load"),
        (len(questions) > 1, "several loads"),
        (goals.max_monthly_cost is not None, "--max-monthly-cost"),
    ):
        if needs_time:
            raise UsageError(
                f"With {what}, propose needs a load and its --max-wait or --drain-within: the "
                "cheapest settings depend on how long work may wait."
            )
    return False


def _rule_to_tune(
    definition: Definition, questions: Sequence[Question], searches: bool
) -> Rule | None:
    rules = []
    for question in questions:
        flags = load_flags(question.load)
        blind = searches and not split_load(definition, question.load, question.rule_name)[0]
        rules.append(rule := None if blind else _rule_of(definition, question))
        if rule:
            combined_depth(rule, question.load)
        if searches or (rule and (flags or question.goals.max_wait is not None)):
            question.worker.require_concurrency(flags[0] if flags else "--max-wait")
    for question, rule in zip(questions, rules, strict=True):
        if rule and rules[0] and rule != rules[0]:
            raise UsageError(
                f"One rule is tuned at a time: load '{questions[0].name}' is for {rules[0].label}, "
                f"and '{question.name}' for {rule.label}."
            )
    return rules[0]


def _rule_of(definition: Definition, question: Question) -> Rule | None:
    named, flags = question.rule_name, load_flags(question.load)
    fed = [rule_for(definition, flag, named) for flag in flags]
    picked = find_rule(definition, named) if named else None
    for flag, rule in zip(flags, fed, strict=True):
        if rule != (picked or fed[0]):
            raise UsageError(
                f"One rule is tuned at a time: {flag} is for {rule.label}, not "
                f"{(picked or fed[0]).label}."
            )
    if fed:
        return fed[0]
    if picked:
        tunable = picked.scaler.kind not in ("schedule", "rate") and not picked.scaler.per_replica
        return picked if tunable else None
    rules = [rule for rule in definition.rules if rule.scaler.counts_things]
    if len(rules) < 2:
        return rules[0] if rules else None
    if question.goals.max_wait is not None:
        raise UsageError(f"Say which rule to tune with --scale-rule-name. {rule_names(definition)}")
    return None


def _experiments(draft: Draft, questions: Sequence[Question]) -> "list[Experiment]":
    from .experiment import Experiment

    return [Experiment.of(draft.definition, question, Assumptions()) for question in questions]


def _ceilings(
    draft: Draft,
    questions: Sequence[Question],
    experiments: "Sequence[Experiment]",
    surroundings: Surroundings,
    assumptions: Assumptions,
) -> Ceilings:
    """Of the load that allows the fewest."""
    each = []
    for index, question in enumerate(questions):
        worker, quotas = question.worker, question.quotas
        if experiments:
            worker, quotas = with_means(experiments[index].demand, worker, quotas)
        pricing, tariff = question.pricing, None
        if pricing.profile and pricing.profile.node:
            tariff = tariff_of(draft.definition, pricing, Assumptions())
        each.append(
            ceilings_of(draft.definition, worker, quotas, surroundings, assumptions, tariff)
        )
    return min(each, key=lambda ceilings: ceilings.tightest.replicas)


def _can_simulate(draft: Draft, questions: Sequence[Question], ceilings: Ceilings) -> bool:
    definition = draft.definition
    sound = definition.require("minReplicas") <= definition.require("maxReplicas")
    return (sound and ceilings.tightest.replicas > 0) and all(
        load_flags(item.load) and knows_processing_time(item.load, item.worker)
        for item in questions
    )


def _summary(
    draft: Draft, changes: list[Json], sentences: list[str], fastest: float | None, searched: bool
) -> str:
    if draft.obstacles:
        return " ".join([f"Infeasible. {draft.obstacles[0]}", *sentences])
    label = draft.definition.resource.mention
    moves = [
        f"{item['setting']} to {prose.number(item['to'])}"
        if isinstance(item["to"], int | float)
        else f"a new {item['to']} rule"
        if item["setting"] == "rule"
        else f"the {item['setting']}"
        for item in changes
    ]
    text = (
        f"For {label}, set {prose.listing(moves)}."
        if moves
        else f"No change to {label} {'is needed' if searched else 'follows from what was given'}."
    )
    if fastest is not None and not searched:
        sentences = [
            *sentences,
            "The maximum keeps within the quota unless messages take under "
            f"{prose.duration(fastest)}.",
        ]
    return " ".join([text, *sentences])
