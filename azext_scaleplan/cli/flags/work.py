"""The flags that describe the work, its targets and its quotas."""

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
from .flag import DAY, LOADED, Flag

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
            commands=LOADED,
        ),
        Flag(
            "--burst",
            "Daily bursts of messages, such as 12k@07:00.",
            values.bursts,
            "many",
            LOADED,
        ),
        Flag(
            "--duration",
            "How long the stream and the bursts go on, such as 8h. Default: 1h, or a day with "
            "--burst.",
            within(parse_duration, 1),
            commands=LOADED,
        ),
        Flag(
            "--load",
            "Recorded arrivals: CSV or xlsx with a time and a count, or a row for each message; or "
            "the output of `az monitor metrics list`.",
            commands=LOADED,
        ),
        Flag(
            "--time-zone",
            "The zone of bursts, and of times that name none, such as Europe/London. Default: "
            "that of the cron rule, or UTC.",
            values.zone,
            commands=LOADED,
        ),
        Flag(
            "--scenario",
            "A YAML file of these flags by their long names, for one load or several.",
            commands=LOADED,
        ),
        Flag(
            "--metric",
            "RULE=VALUE readings for rules of any type, such as cpu=85. `error` is a failed read.",
            values.pairs,
            "many",
            LOADED,
        ),
        Flag(
            "--at",
            "When the run starts, for cron rules and bursts: 2027-01-04T09:00Z, or 'Mon 09:00' in "
            "the rule's zone.",
            commands=LOADED,
        ),
        Flag(
            "--readings",
            "A table with a time column and a column for each rule. Each value "
            "holds until the next row, and the last row ends the run.",
            commands="what-if",
        ),
    ],
    "Starting State": [
        Flag(
            "--current-replicas",
            "Replicas running at the start. Default: the minimum.",
            within(parse_count, 0, 10 * MOST_REPLICAS),
            commands=LOADED,
        ),
        Flag(
            "--last-active",
            "How long before the start a rule was last active, or `never`. "
            "Default: 0s, and never with --readings.",
            values.ago,
            commands=LOADED,
        ),
        Flag(
            "--poll-offset",
            "Time until the first poll. Default: the slowest case.",
            within(parse_duration, 0, DAY),
            commands=LOADED,
        ),
        Flag(
            "--sync-offset",
            "Time until the first autoscaler pass. Default: the slowest case.",
            within(parse_duration, 0, DAY),
            commands=LOADED,
        ),
        Flag(
            "--sync-interval",
            "Time between autoscaler passes. Default: 15s.",
            within(parse_duration, 1, 3600),
        ),
        Flag(
            "--ramp",
            "Steps of 1, 4, 8, 16 as Microsoft documents (the default), or of 1, 5, 10, "
            "20 as some users have measured.",
            form="documented fast",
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
            "--processing-cv",
            "How much that time varies: its standard deviation over its mean. 0 is constant and 1 "
            "exponential. Default: 0.5.",
            within(parse_number, 0, 4),
            commands=LOADED,
        ),
        Flag(
            "--tokens-per-second",
            "Output tokens that one call produces a second. With the token columns of --load it "
            "gives each message's time, and --processing-time is then added to that.",
            positive(parse_number),
            commands=LOADED,
        ),
        Flag(
            "--prompt-tokens-per-second",
            "The same for reading the prompt.",
            positive(parse_number),
            commands=LOADED,
        ),
        Flag(
            "--concurrency",
            "How many messages or requests one replica works on at once. This is "
            "your worker's own setting, not the rule's target.",
            within(parse_count, 1, 1e6),
            commands=LOADED,
        ),
        Flag(
            "--startup-time",
            "From a replica being requested to its taking work. Default: 30s.",
            parse_duration,
            commands=LOADED,
        ),
        Flag(
            "--counts-in-flight",
            "Whether the rule still counts a message that is being worked on; false for a worker "
            "that deletes it first. Default: as the scaler does.",
            "true".__eq__,
            "true false",
            LOADED,
        ),
        Flag(
            "--request-timeout",
            "When a request or a waiting connection is given up. Default: 240s.",
            within(parse_duration, 0.001),
            commands=LOADED,
        ),
        Flag(
            "--replica-timeout",
            "How long an execution of a job may run. Default: the job's own, or 30m.",
            within(parse_duration, 1),
            commands=LOADED,
        ),
        Flag(
            "--seed",
            "Picks the random arrivals and times. Default: 0.",
            parse_count,
            commands=LOADED,
        ),
    ],
    "Target": [
        Flag(
            "--max-wait",
            "The longest that a message may wait to be started, such as 2m.",
            within(parse_duration, 0.001, 7 * DAY),
            commands=LOADED,
        ),
        Flag(
            "--percentile",
            "The share of messages that --max-wait must hold for. Default: 95.",
            within(parse_percent, 1, 99.999),
            commands=LOADED,
        ),
        Flag(
            "--drain-within",
            "The time to clear a backlog or burst in, such as 30m.",
            within(parse_duration, 1, 7 * DAY),
            commands=LOADED,
        ),
        Flag(
            "--max-monthly-cost",
            "The most that a month of this load may cost, before the free grant.",
            values.amount,
            commands=LOADED,
        ),
    ],
    "Proposal": [
        Flag(
            "--allow-lower-min",
            "Let the proposal lower the minimum.",
            form="switch",
            commands="propose",
        ),
        Flag(
            "--allow-new-rules",
            "Let the proposal add a cron rule that wakes the app for the messages under its "
            "activation threshold.",
            form="switch",
            commands="propose",
        ),
        Flag(
            "--emit",
            "Print the proposed scale block for your own infrastructure code.",
            form="yaml bicep terraform",
            commands="propose",
        ),
    ],
    "Quota": [
        Flag(
            "--tokens-per-minute",
            "The model's token limit, such as 900k.",
            positive(parse_count),
            commands=LOADED,
        ),
        Flag(
            "--tokens-per-message",
            "Tokens charged for one message: the prompt plus max_tokens, over all its calls.",
            positive(parse_count),
            commands=LOADED,
        ),
        Flag(
            "--max-tokens",
            "The max_tokens of a call, which is charged on top of the prompt tokens in --load.",
            positive(parse_count),
            commands=LOADED,
        ),
        Flag(
            "--requests-per-minute",
            "The provider's request limit.",
            positive(parse_count),
            commands=LOADED,
        ),
        Flag(
            "--calls-per-message",
            "Provider calls for one message. Default: 1.",
            positive(parse_number),
            commands=LOADED,
        ),
        Flag(
            "--openai-deployment",
            "The resource ID of an Azure OpenAI deployment to read the token and request limits "
            "from.",
            commands=LOADED,
        ),
        Flag(
            "--quota-share",
            "The percentage of the per-minute limits that is this app's. Default: 100.",
            within(parse_percent, 0.001, 100),
            commands=LOADED,
        ),
        Flag(
            "--headroom",
            "The percentage of that share to keep free. Default: 10.",
            within(parse_percent, 0, 99),
            commands=LOADED,
        ),
        Flag(
            "--max-in-flight",
            "The most calls that this app may have open at once.",
            positive(parse_count),
            commands=LOADED,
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
    "Cost": [
        Flag("--prices", "Your own rates, or a saved reply of the Azure Retail Prices API."),
        Flag(
            "--workload-profile-type",
            "What the app runs on. Default: read from a live app's environment, or taken from the "
            "profile's name.",
            form=" ".join(TYPES),
        ),
        Flag(
            "--max-nodes",
            "The most nodes of a Dedicated profile. Default: read from a live app's environment.",
            within(parse_count, 1, 1e6),
            commands=LOADED,
        ),
    ],
}
