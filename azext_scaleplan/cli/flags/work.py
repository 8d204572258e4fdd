"""The flags that describe the work, its targets and its quotas."""

from typing import get_args

from ...autoscaler.app import SYNC_SECONDS, Ramp
from ...definition.arm import MOST_REPLICAS
from ...definition.profiles import TYPES
from ...definition.units import (
    parse_count,
    parse_duration,
    parse_number,
    parse_percent,
    parse_rate,
)
from .. import values
from ..values import positive, within
from .flag import (
    DAY,
    EVERY,
    ONE_APP,
    WORK,
    FlagGroup,
    choice,
    defaulted,
    entries,
    many,
    one,
    path,
)

_RAMPS: tuple[Ramp, ...] = get_args(Ramp)


class LoadFlags(FlagGroup):
    title = "Load"

    queue_depth = many(
        "Messages in the queue, such as 600 or 12k. Several values stand for "
        "the queues that a useRegex rule matches.",
        values.counts,
    )
    request_rate = one("HTTP requests, such as 50/s or 3000/min.", parse_rate)
    concurrent_requests = one(
        "HTTP requests in progress at once. With --processing-time, that many clients in a loop.",
        parse_number,
        rare=True,
    )
    connections = one("Open TCP connections.", parse_count, rare=True)
    arrival_rate = one("A steady stream of messages, such as 50/s or 10/h.", parse_rate)
    burst = many("Daily bursts of messages, such as 12k@07:00.", values.bursts)
    duration = one(
        "How long the stream and the bursts go on, such as 8h. Default: 1h, or a day with --burst.",
        within(parse_duration, 1),
    )
    load = path(
        "Recorded arrivals: CSV or xlsx with a time and a count, or a row for each message; or "
        "the output of `az monitor metrics list`."
    )
    load_factor = defaulted(
        "Multiply the load by this, such as 2 or 0.5. Default: 1.",
        within(parse_number, 0.001, 1000),
        1,
        commands=WORK,
    )
    time_zone = one(
        "The zone of bursts, and of times that name none, such as Europe/London. Default: "
        "that of the cron rule, or UTC.",
        values.zone,
        commands=WORK,
    )
    scenario = path(
        "A YAML file of these flags by their long names, for one load or several.", commands=WORK
    )
    metric = entries(
        "RULE=VALUE readings for rules of any type, such as cpu=85. `error` is a failed read.",
        values.pairs,
    )
    at = one(
        "When the run starts, for cron rules and bursts: 2027-01-04T09:00Z, or 'Mon 09:00' in "
        "the rule's zone.",
        str,
        rare=True,
    )
    readings = path(
        "A table with a time column and a column for each rule. Each value "
        "holds until the next row, and the last row ends the run.",
        ("what-if",),
        rare=True,
    )


class StartFlags(FlagGroup):
    title = "Starting State"

    current_replicas = one(
        "Replicas running at the start. Default: the minimum.",
        within(parse_count, 0, 10 * MOST_REPLICAS),
    )
    last_active = one(
        "How long before the start a rule was last active, or `never`. "
        "Default: 0s, and never with --readings.",
        values.ago,
        rare=True,
    )
    poll_offset = one(
        "Time until the first poll. Default: the slowest case.",
        within(parse_duration, 0, DAY),
        rare=True,
    )
    sync_offset = one(
        "Time until the first autoscaler pass. Default: the slowest case.",
        within(parse_duration, 0, DAY),
        rare=True,
    )
    sync_interval = defaulted(
        "Time between autoscaler passes. Default: 15s.",
        within(parse_duration, 1, 3600),
        SYNC_SECONDS,
        ONE_APP,
        rare=True,
    )
    ramp = choice(
        "Steps of 1, 4, 8, 16 as Microsoft documents (the default), or of 1, 5, 10, "
        "20 as some users have measured.",
        _RAMPS,
        ONE_APP,
        rare=True,
    )


class WorkerFlags(FlagGroup):
    title = "Worker"

    processing_time = one(
        "The mean time for one message or request, such as 10s or 250ms.",
        within(parse_duration, 0.001),
        EVERY,
    )
    processing_cv = one(
        "How much that time varies: its standard deviation over its mean. 0 is constant and 1 "
        "exponential. Default: 0.5.",
        within(parse_number, 0, 4),
        rare=True,
    )
    tokens_per_second = one(
        "Output tokens that one call produces a second. With the token columns of --load it "
        "gives each message's time, and --processing-time is then added to that.",
        positive(parse_number),
        rare=True,
    )
    prompt_tokens_per_second = one(
        "The same for reading the prompt.",
        positive(parse_number),
        # az's linter wants one spelling of at most 22 characters.
        spelling="--prompt-tokens-per-second --prompt-speed",
        rare=True,
    )
    concurrency = one(
        "How many messages or requests one replica works on at once. This is "
        "your worker's own setting, not the rule's target.",
        within(parse_count, 1, 1e6),
        commands=WORK,
    )
    startup_time = one(
        "From a replica being requested to its taking work. Default: 30s.",
        parse_duration,
        commands=WORK,
    )
    counts_in_flight = choice(
        "Whether the rule still counts a message that is being worked on; false for a worker "
        "that deletes it first. Default: as the scaler does.",
        ("true", "false"),
        rare=True,
    )
    request_timeout = one(
        "When a request or a waiting connection is given up. Default: 240s.",
        within(parse_duration, 0.001),
        rare=True,
    )
    replica_timeout = one(
        "How long an execution of a job may run. Default: the job's own, or 30m.",
        within(parse_duration, 1),
        rare=True,
    )
    seed = one("Picks the random arrivals and times. Default: 0.", parse_count, rare=True)


class TargetFlags(FlagGroup):
    title = "Target"

    max_wait = one(
        "The longest that a message may wait to be started, such as 2m.",
        within(parse_duration, 0.001, 7 * DAY),
        commands=WORK,
    )
    percentile = defaulted(
        "The share of messages that --max-wait must hold for on each day. Default: 95.",
        within(parse_percent, 1, 99.999),
        95,
        rare=True,
        commands=WORK,
    )
    drain_within = one(
        "The time to clear a backlog or burst in, such as 30m.", within(parse_duration, 1, 7 * DAY)
    )
    max_monthly_cost = one(
        "The most that a month of this load may cost, before the free grant.", values.amount
    )
    max_lost = one(
        "The percentage of messages that may be dead-lettered or time out. Default: 0.",
        within(parse_percent, 0, 100),
        rare=True,
        commands=WORK,
    )
    max_throttled = one(
        "The percentage of calls that the provider may throttle. Default: 0.",
        within(parse_percent, 0, 100),
        rare=True,
        commands=WORK,
    )


class QuotaFlags(FlagGroup):
    title = "Quota"

    tokens_per_minute = one(
        "The model's token limit, such as 900k.", positive(parse_count), commands=WORK
    )
    tokens_per_message = one(
        "Tokens charged for one message: the prompt plus max_tokens, over all its calls.",
        positive(parse_count),
        commands=WORK,
    )
    max_tokens = one(
        "The max_tokens of a call, which is charged on top of the prompt tokens in --load.",
        positive(parse_count),
        rare=True,
    )
    requests_per_minute = one("The provider's request limit.", positive(parse_count), commands=WORK)
    request_window = one(
        "The time over which the provider applies that limit: 1s, 10s or 1m. Default: the "
        "deployment's, or 10s as Azure OpenAI does.",
        within(parse_duration, 1, 60),
        rare=True,
        commands=WORK,
    )
    calls_per_message = defaulted(
        "Provider calls for one message. Default: 1.", positive(parse_number), 1, rare=True
    )
    openai_deployment = one(
        "The resource ID of an Azure OpenAI deployment to read the token and request limits from.",
        str,
        commands=WORK,
    )
    quota_share = defaulted(
        "The percentage of the per-minute limits that is this app's. Default: 100.",
        within(parse_percent, 0.001, 100),
        100,
        rare=True,
    )
    headroom = one(
        "The percentage of that share to keep free. Default: 10, and more for a small quota.",
        within(parse_percent, 0, 99),
        rare=True,
        commands=WORK,
    )
    max_in_flight = one(
        "The most calls that this app may have open at once.", positive(parse_count), rare=True
    )
    core_quota = one(
        "Cores that this app may use. On a live app, propose reads the "
        "environment's quota instead.",
        positive(parse_number),
        (*WORK, "check"),
    )
    partitions = one(
        "Partitions of the event hub or topic.", within(parse_count, 1, 1e6), ONE_APP, rare=True
    )


class CostFlags(FlagGroup):
    title = "Cost"

    prices = path(
        "Your own rates, or a saved reply of the Azure Retail Prices API.",
        (*ONE_APP, "review"),
        rare=True,
    )
    workload_profile_type = choice(
        "What the app runs on. Default: read from a live app's environment, or taken from the "
        "profile's name.",
        tuple(TYPES),
        ONE_APP,
        rare=True,
    )
    max_nodes = one(
        "The most nodes of a Dedicated profile. Default: read from a live app's environment.",
        within(parse_count, 1, 1e6),
        rare=True,
    )
