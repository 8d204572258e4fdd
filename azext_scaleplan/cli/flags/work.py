"""The flags that describe the work, its targets and its quotas."""

from ...definition.arm import MOST_REPLICAS
from ...definition.units import (
    parse_count,
    parse_duration,
    parse_number,
    parse_percent,
    parse_rate,
)
from .. import values
from ..values import positive, within
from .flag import DAY, LOADED, Flag

_RUNS = "explain what-if"

FLAGS = {
    "Load": [
        Flag(
            "--queue-depth",
            "Messages in the queue, such as 600 or 12k. Several values stand for "
            "the queues that a useRegex rule matches.",
            values.counts,
            "many",
            LOADED,
        ),
        Flag(
            "--request-rate",
            "HTTP requests, such as 50/s or 3000/min.",
            parse_rate,
            commands=LOADED,
        ),
        Flag(
            "--concurrent-requests",
            "HTTP requests in progress at once.",
            parse_number,
            commands=LOADED,
        ),
        Flag("--connections", "Open TCP connections.", parse_count, commands=LOADED),
        Flag(
            "--arrival-rate",
            "A steady stream of messages, such as 50/s or 10/h.",
            parse_rate,
            commands="propose",
        ),
        Flag(
            "--burst",
            "Daily bursts of messages, such as 12k@07:00.",
            values.bursts,
            "many",
            "propose",
        ),
        Flag(
            "--metric",
            "RULE=VALUE readings for rules of any type, such as cpu=85. `error` is a failed read.",
            values.pairs,
            "many",
            "what-if",
        ),
        Flag(
            "--at",
            "The time for cron rules: 2027-01-04T09:00Z, or 'Mon 09:00' in the rule's zone.",
            commands="what-if",
        ),
        Flag(
            "--readings",
            "A CSV file with a time column and a column for each rule. Each value "
            "holds until the next row, and the last row ends the run.",
            commands="what-if",
        ),
    ],
    "Starting State": [
        Flag(
            "--current-replicas",
            "Replicas running at the start. Default: the minimum.",
            within(parse_count, 0, 10 * MOST_REPLICAS),
            commands="what-if",
        ),
        Flag(
            "--last-active",
            "How long before the start a rule was last active, or `never`. "
            "Default: 0s, and never with --readings.",
            values.ago,
            commands="what-if",
        ),
        Flag(
            "--poll-offset",
            "Time until the first poll. Default: the slowest case.",
            within(parse_duration, 0, DAY),
            commands="what-if",
        ),
        Flag(
            "--sync-offset",
            "Time until the first autoscaler pass. Default: the slowest case.",
            within(parse_duration, 0, DAY),
            commands="what-if",
        ),
        Flag(
            "--sync-interval",
            "Time between autoscaler passes. Default: 15s.",
            within(parse_duration, 1, 3600),
            commands=_RUNS,
        ),
        Flag(
            "--ramp",
            "Steps of 1, 4, 8, 16 as Microsoft documents (the default), or of 1, 5, 10, "
            "20 as some users have measured.",
            form="documented fast",
            commands=_RUNS,
        ),
    ],
    "Worker": [
        Flag(
            "--processing-time",
            "The mean time for one message or request, such as 10s or 250ms.",
            within(parse_duration, 0.001),
            commands=LOADED,
        ),
        Flag(
            "--concurrency",
            "How many messages or requests one replica works on at once. This is "
            "your worker's own setting, not the rule's target.",
            within(parse_count, 1, 1e6),
            commands="propose",
        ),
        Flag(
            "--startup-time",
            "From a replica being requested to its taking work. Default: 30s.",
            parse_duration,
            commands=LOADED,
        ),
    ],
    "Target": [
        Flag(
            "--max-wait",
            "The longest that a message may wait to be started, such as 2m.",
            within(parse_duration, 0.001, 7 * DAY),
            commands="propose",
        ),
        Flag(
            "--percentile",
            "The share of messages that --max-wait must hold for. Default: 95.",
            within(parse_percent, 1, 99.999),
            commands="propose",
        ),
        Flag(
            "--drain-within",
            "The time to clear a backlog or burst in, such as 30m.",
            within(parse_duration, 1, 7 * DAY),
            commands="propose",
        ),
        Flag(
            "--allow-lower-min",
            "Let the proposal lower the minimum.",
            form="switch",
            commands="propose",
        ),
    ],
    "Quota": [
        Flag(
            "--tokens-per-minute",
            "The model's token limit, such as 900k.",
            positive(parse_count),
            commands="propose",
        ),
        Flag(
            "--tokens-per-message",
            "Tokens charged for one message: the prompt plus max_tokens, over all its calls.",
            positive(parse_count),
            commands="propose",
        ),
        Flag(
            "--requests-per-minute",
            "The provider's request limit.",
            positive(parse_count),
            commands="propose",
        ),
        Flag(
            "--calls-per-message",
            "Provider calls for one message. Default: 1.",
            positive(parse_number),
            commands="propose",
        ),
        Flag(
            "--quota-share",
            "The percentage of the per-minute limits that is this app's. Default: 100.",
            within(parse_percent, 0.001, 100),
            commands="propose",
        ),
        Flag(
            "--headroom",
            "The percentage of that share to keep free. Default: 10.",
            within(parse_percent, 0, 99),
            commands="propose",
        ),
        Flag(
            "--max-in-flight",
            "The most calls that this app may have open at once.",
            positive(parse_count),
            commands="propose",
        ),
        Flag(
            "--core-quota",
            "Cores that this app may use. On a live app, propose reads the "
            "environment's quota instead.",
            positive(parse_number),
            commands=LOADED,
        ),
        Flag("--partitions", "Partitions of the event hub or topic.", within(parse_count, 1, 1e6)),
    ],
}
