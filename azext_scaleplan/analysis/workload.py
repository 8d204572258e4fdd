"""Turns the load and worker flags into the demand that is simulated."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import add, mul

from ..definition import prose
from ..definition.assumptions import Assumption
from ..definition.errors import UsageError
from ..definition.recorded import Recorded
from ..simulation.demand import Demand
from ..simulation.inputs import DAY_SECONDS, DEFAULT_SPREAD, Load, Quotas, Worker
from .assumptions import about_deployment

DEFAULT_DURATION_SECONDS = 3600
_SHORTEST_SECONDS = 0.001


def span_of(load: Load) -> float:
    if load.recorded:
        if load.duration is not None:
            raise UsageError(f"{load.recorded_flag} says how long it lasts. Leave out --duration.")
        return load.recorded.span_seconds
    if load.duration is not None:
        return load.duration
    if load.bursts:
        return DAY_SECONDS
    if any((load.arrival_rate, load.request_rate, load.concurrent_requests, load.connections)):
        return DEFAULT_DURATION_SECONDS
    return 0


def knows_processing_time(load: Load, worker: Worker) -> bool:
    recorded = load.recorded and load.recorded.work_seconds
    speeds = worker.output_tokens_per_second or worker.prompt_tokens_per_second
    return bool(worker.processing_seconds or speeds or recorded)


def message_tokens(load: Load, quotas: Quotas) -> Sequence[float]:
    """Return the tokens of a message for each recorded row, or one figure for all, or nothing."""
    stated = [] if quotas.tokens_per_message is None else [quotas.tokens_per_message]
    return _row_tokens(load.recorded, quotas) or stated


def demand_of(load: Load, worker: Worker, quotas: Quotas) -> Demand:
    """Return the demand without its bursts, which need the calendar."""
    recorded = load.recorded
    row_seconds = _row_seconds(recorded, worker)
    spread = DEFAULT_SPREAD
    if recorded and row_seconds:
        seconds = _mean(recorded, row_seconds)
        if recorded.counts is None:
            spread = 0  # Each message has its own recorded time.
    else:
        seconds = worker.require_processing_seconds("Simulating the work")
    row_tokens = _row_tokens(recorded, quotas)
    tokens = _mean(recorded, row_tokens) if recorded and row_tokens else quotas.tokens_per_message
    alone = not (load.bursts or load.queue_depths or recorded)
    return Demand(
        span_seconds=span_of(load),
        processing_seconds=seconds,
        spread=spread if worker.spread is None else worker.spread,
        rate=_rate(load, seconds) * load.factor,
        backlog=round(sum(load.queue_depths) * load.factor),
        recorded=recorded,
        row_seconds=row_seconds,
        row_tokens=row_tokens,
        tokens=tokens or 0,
        clients=(load.concurrent_requests or 0) * load.factor if alone else 0,
        recorded_factor=load.factor,
    )


def about_demand(
    demand: Demand, load: Load, worker: Worker, quotas: Quotas
) -> Iterator[Assumption]:
    if worker.prompt_tokens_per_second or worker.output_tokens_per_second:
        yield _about_token_speeds(worker)
    elif demand.row_seconds:
        yield Assumption(
            "recorded-times", "Processing times are those recorded.", "--processing-time"
        )
    if demand.row_tokens and quotas.tokens_per_minute is not None and quotas.max_tokens is None:
        yield Assumption(
            "recorded-tokens",
            "A message is charged the tokens in the file. Azure OpenAI charges the prompt plus "
            "max_tokens, which is more.",
            "--max-tokens",
            important=True,
        )
    yield from about_deployment(quotas)
    if len(load.queue_depths) > 1:
        yield Assumption("one-queue", "The queues are worked on as one.", "--queue-depth")
    if not load.recorded and load.duration is None and demand.span_seconds:
        message = (
            "The load lasts a day." if load.bursts else "The stream lasts an hour, and then stops."
        )
        yield Assumption("duration", message, "--duration")
    if demand.clients:
        message = "Each client sends its next request as soon as the last is answered."
        yield Assumption("looping-clients", message, "--request-rate")
    elif open_at_once := load.concurrent_requests or load.connections:
        yield Assumption(
            "open-stream",
            f"With {prose.number(open_at_once)} open at once, for "
            f"{prose.duration(demand.processing_seconds)} each, the load is "
            f"{rounded_rate(demand.rate, 'arrivals')}.",
            "--arrival-rate",
        )


def rounded_rate(per_second: float, plural: str) -> str:
    """Return a rate that was worked out, to one decimal place in the unit that suits it."""
    unit_seconds = next((it for it in (1, 60) if per_second * it >= 1), 3600)
    rounded = round(per_second * unit_seconds, 1) / unit_seconds
    return prose.rate(rounded or per_second, plural)


def _about_token_speeds(worker: Worker) -> Assumption:
    parts = [prose.duration(worker.processing_seconds)] if worker.processing_seconds else []
    speeds = {"prompt": worker.prompt_tokens_per_second, "output": worker.output_tokens_per_second}
    parts += [
        f"its {name} at {prose.rate(speed, 'tokens')}" for name, speed in speeds.items() if speed
    ]
    return Assumption(
        "token-speeds",
        f"A message takes {' plus '.join(parts)}.",
        "--processing-time, --tokens-per-second, --prompt-tokens-per-second",
    )


def with_means(demand: Demand, worker: Worker, quotas: Quotas) -> tuple[Worker, Quotas]:
    """Fill in the means that a file gave, for the formulas."""
    tokens = demand.tokens if quotas.tokens_per_minute is not None else None
    return (
        replace(worker, processing_seconds=demand.processing_seconds),
        replace(quotas, tokens_per_message=tokens),
    )


def _rate(load: Load, seconds: float) -> float:
    if load.arrival_rate is not None and load.request_rate is not None:
        raise UsageError("Give either --arrival-rate or --request-rate, not both.")
    rate = load.request_rate if load.arrival_rate is None else load.arrival_rate
    open_at_once = load.concurrent_requests or load.connections
    if open_at_once and rate is not None:
        flag = "--concurrent-requests" if load.concurrent_requests else "--connections"
        raise UsageError(f"{flag} follows from the rate and --processing-time. Leave it out.")
    return open_at_once / seconds if open_at_once else rate or 0


def _mean(recorded: Recorded, values: Sequence[float]) -> float:
    if recorded.counts is None or not any(recorded.counts):
        return sum(values) / len(values)
    return float(sum(map(mul, values, recorded.counts))) / sum(recorded.counts)


def _tokens(recorded: Recorded | None) -> tuple[Sequence[float] | None, Sequence[float] | None]:
    return (recorded.prompt_tokens, recorded.output_tokens) if recorded else (None, None)


def _row_seconds(recorded: Recorded | None, worker: Worker) -> Sequence[float] | None:
    prompt_speed, output_speed = worker.prompt_tokens_per_second, worker.output_tokens_per_second
    if not prompt_speed and not output_speed:
        if recorded is None or not recorded.work_seconds or worker.processing_seconds:
            return None
        return array("d", [max(seconds, _SHORTEST_SECONDS) for seconds in recorded.work_seconds])
    prompts, outputs = _tokens(recorded)
    if not outputs and not prompt_speed:
        prompts, outputs = None, prompts  # A lone total of tokens.
    if (output_speed and not outputs) or (prompt_speed and not prompts):
        flag = "--tokens" if output_speed and not outputs else "--prompt-tokens"
        raise UsageError(f"{flag}-per-second needs --load with a column of those tokens.")
    fixed = worker.processing_seconds or _SHORTEST_SECONDS
    seconds = array("d", [fixed]) * len(outputs or prompts or ())
    for tokens, speed in ((prompts, prompt_speed), (outputs, output_speed)):
        if tokens and speed:
            seconds = array("d", map(add, seconds, (count / speed for count in tokens)))
    return seconds


def _row_tokens(recorded: Recorded | None, quotas: Quotas) -> Sequence[float] | None:
    prompts, outputs = _tokens(recorded)
    if quotas.max_tokens is not None and not prompts:
        raise UsageError("--max-tokens needs --load with a column of prompt tokens.")
    if quotas.tokens_per_message is not None or not (prompts or outputs):
        return None
    if prompts and quotas.max_tokens is not None:
        return array("d", [count + quotas.max_tokens for count in prompts])
    return array("d", map(add, prompts, outputs)) if prompts and outputs else prompts or outputs
