"""Turns the load and worker flags into the demand that is simulated."""

from array import array
from collections.abc import Sequence
from dataclasses import replace
from operator import add, mul

from ..definition import prose
from ..definition.errors import UsageError
from ..definition.recorded import Recorded
from ..simulation.demand import Demand
from ..simulation.inputs import DAY_SECONDS, DEFAULT_SPREAD, Load, Quotas, Worker
from .result import Assumptions

DEFAULT_DURATION_SECONDS = 3600
_SHORTEST_SECONDS = 0.001


def span_of(load: Load, assumptions: Assumptions) -> float:
    if load.recorded:
        if load.duration is not None:
            raise UsageError("The file of --load says how long it lasts. Leave out --duration.")
        return load.recorded.span_seconds
    if load.duration is not None:
        return load.duration
    if load.bursts:
        assumptions.add("The load lasts a day.", "--duration")
        return DAY_SECONDS
    if any((load.arrival_rate, load.request_rate, load.concurrent_requests, load.connections)):
        assumptions.add("The stream lasts an hour, and then stops.", "--duration")
        return DEFAULT_DURATION_SECONDS
    return 0


def knows_processing_time(load: Load, worker: Worker) -> bool:
    recorded = load.recorded and load.recorded.work_seconds
    speeds = worker.output_tokens_per_second or worker.prompt_tokens_per_second
    return bool(worker.processing_seconds or speeds or recorded)


def demand_of(load: Load, worker: Worker, quotas: Quotas, assumptions: Assumptions) -> Demand:
    """Without its bursts, which need the calendar."""
    recorded = load.recorded
    row_seconds = _row_seconds(recorded, worker, assumptions)
    spread = DEFAULT_SPREAD
    if recorded and row_seconds:
        seconds = _mean(recorded, row_seconds)
        spread *= recorded.counts is not None
    else:
        seconds = worker.require_processing_seconds("Simulating the work")
    if worker.spread is not None:
        spread = worker.spread
    elif spread:
        assumptions.add(
            f"Processing times vary at random, by {spread:.0%} of their mean.", "--processing-cv"
        )
    row_tokens = _row_tokens(recorded, quotas, assumptions)
    tokens = _mean(recorded, row_tokens) if recorded and row_tokens else quotas.tokens_per_message
    if quotas.tokens_per_minute is not None and tokens is None:
        raise UsageError(
            "--tokens-per-minute needs --tokens-per-message, or token columns in --load. A message "
            "is charged its prompt plus max_tokens."
        )
    assumptions.about_deployment(quotas)
    if len(load.queue_depths) > 1:
        assumptions.add("The queues are worked on as one.", "--queue-depth")
    return Demand(
        span_of(load, assumptions),
        seconds,
        spread,
        _rate(load, seconds, assumptions),
        sum(load.queue_depths),
        recorded=recorded,
        row_seconds=row_seconds,
        row_tokens=row_tokens,
        tokens=tokens or 0,
    )


def with_means(demand: Demand, worker: Worker, quotas: Quotas) -> tuple[Worker, Quotas]:
    """With the means that a file gave, for what works by formula."""
    tokens = demand.tokens if quotas.tokens_per_minute is not None else None
    return (
        replace(worker, processing_seconds=demand.processing_seconds),
        replace(quotas, tokens_per_message=tokens),
    )


def _rate(load: Load, seconds: float, assumptions: Assumptions) -> float:
    if load.arrival_rate is not None and load.request_rate is not None:
        raise UsageError("Give either --arrival-rate or --request-rate, not both.")
    rate = load.request_rate if load.arrival_rate is None else load.arrival_rate
    open_at_once = load.concurrent_requests or load.connections
    if open_at_once and rate is not None:
        flag = "--concurrent-requests" if load.concurrent_requests else "--connections"
        raise UsageError(f"The rate and --processing-time settle {flag}. Leave it out.")
    if open_at_once:
        rate = open_at_once / seconds
        assumptions.add(
            f"{prose.number(open_at_once)} at once, at {prose.duration(seconds)} each, are a "
            f"stream of {prose.rate(rate, 'arrivals')}.",
            "--arrival-rate",
        )
    return rate or 0


def _mean(recorded: Recorded, values: Sequence[float]) -> float:
    if recorded.counts is None or not any(recorded.counts):
        return sum(values) / len(values)
    return float(sum(map(mul, values, recorded.counts))) / sum(recorded.counts)


def _tokens(recorded: Recorded | None) -> tuple[Sequence[float] | None, Sequence[float] | None]:
    return (recorded.prompt_tokens, recorded.output_tokens) if recorded else (None, None)


def _row_seconds(
    recorded: Recorded | None, worker: Worker, assumptions: Assumptions
) -> Sequence[float] | None:
    prompt_speed, output_speed = worker.prompt_tokens_per_second, worker.output_tokens_per_second
    if not prompt_speed and not output_speed:
        if recorded is None or not recorded.work_seconds or worker.processing_seconds:
            return None
        assumptions.add("Processing times are those recorded.", "--processing-time")
        return array("d", [max(seconds, _SHORTEST_SECONDS) for seconds in recorded.work_seconds])
    prompts, outputs = _tokens(recorded)
    if not outputs and not prompt_speed:
        prompts, outputs = None, prompts  # A lone total of tokens.
    if (output_speed and not outputs) or (prompt_speed and not prompts):
        flag = "--tokens" if output_speed and not outputs else "--prompt-tokens"
        raise UsageError(f"{flag}-per-second needs --load with a column of those tokens.")
    fixed = worker.processing_seconds or _SHORTEST_SECONDS
    seconds = array("d", [fixed]) * len(outputs or prompts or ())
    parts = [prose.duration(fixed)] if worker.processing_seconds else []
    for tokens, speed, name in (
        (prompts, prompt_speed, "prompt"),
        (outputs, output_speed, "output"),
    ):
        if tokens and speed:
            seconds = array("d", map(add, seconds, (count / speed for count in tokens)))
            parts.append(f"its {name} at {prose.rate(speed, 'tokens')}")
    assumptions.add(
        f"A message takes {' plus '.join(parts)}.",
        "--processing-time, --tokens-per-second, --prompt-tokens-per-second",
    )
    return seconds


def _row_tokens(
    recorded: Recorded | None, quotas: Quotas, assumptions: Assumptions
) -> Sequence[float] | None:
    prompts, outputs = _tokens(recorded)
    if quotas.max_tokens is not None and not prompts:
        raise UsageError("--max-tokens needs --load with a column of prompt tokens.")
    if quotas.tokens_per_message is not None or not (prompts or outputs):
        return None
    if prompts and quotas.max_tokens is not None:
        return array("d", [count + quotas.max_tokens for count in prompts])
    if quotas.tokens_per_minute is not None:
        assumptions.add(
            "A message is charged the tokens in the file. Azure OpenAI charges the prompt plus "
            "max_tokens, which is more.",
            "--max-tokens",
        )
    return array("d", map(add, prompts, outputs)) if prompts and outputs else prompts or outputs
