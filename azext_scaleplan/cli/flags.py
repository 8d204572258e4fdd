"""Every flag: its spelling, the commands that take it, its help and how its text is read."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ..definition.arm import MOST_REPLICAS
from ..definition.errors import UsageError
from ..definition.units import (
    parse_count,
    parse_duration,
    parse_number,
    parse_percent,
    parse_quantity,
    parse_rate,
    parse_whole_seconds,
)
from . import values
from .values import positive, within


class Flag(NamedTuple):
    options: str  # Separated by spaces; the first names the flag.
    help: str
    parse: Callable[[Any], Any] | None = None
    # "switch", "many", or the choices separated by spaces.
    form: str = ""
    commands: str = "explain what-if propose"

    @property
    def option(self) -> str:
        return self.options.split()[0]

    @property
    def name(self) -> str:
        return self.option[2:].replace("-", "_")


_RUNS = "explain what-if"
_LOADED = "what-if propose"
_DAY = 86400

FLAGS: dict[str, list[Flag]] = {
    "App": [
        Flag(
            "--name -n",
            "The app or job; with --file, the one to pick. Default: the configured "
            "app (`az config set defaults.containerapp=NAME`), or the only one in the group.",
        ),
        Flag("--ids", "One or more resource IDs of apps, revisions or jobs.", form="many"),
        Flag("--revision", "A revision of the app. Default: the app's latest settings."),
        Flag("--job", "Look for an event-driven job, not an app.", form="switch"),
        Flag(
            "--file -f",
            "Read the definition from a JSON or YAML file, or - for standard input. "
            "Needs no login.",
        ),
    ],
    "Try a Change": [
        Flag(
            "--min-replicas --min-executions",
            "The fewest replicas, or executions of a job.",
            within(parse_count, 0, MOST_REPLICAS),
        ),
        Flag(
            "--max-replicas --max-executions",
            "The most replicas, or executions of a job.",
            within(parse_count, 1, MOST_REPLICAS),
        ),
        Flag(
            "--polling-interval",
            "How often rules are read to wake or stop the app, such as 15s.",
            within(parse_whole_seconds, 1, _DAY),
        ),
        Flag(
            "--cooldown-period",
            "How long the app stays up with nothing to do, such as 5m.",
            parse_whole_seconds,
        ),
        Flag("--target", "The reading that one replica is meant for, on any type of rule."),
        Flag("--activation", "The reading that must be exceeded to wake the app."),
        Flag("--scale-rule-name --srn", "The rule to change, add or tune. Default: the only one."),
        Flag(
            "--scale-rule-type --srt",
            "One of http, tcp or a KEDA scaler such as azure-servicebus. With "
            "no app or file, it defines an app from scratch.",
            str.lower,
        ),
        Flag(
            "--scale-rule-http-concurrency --srhc",
            "The target of an HTTP rule.",
            positive(parse_count),
        ),
        Flag(
            "--scale-rule-tcp-concurrency --srtc",
            "The target of a TCP rule.",
            positive(parse_count),
        ),
        Flag(
            "--scale-rule-metadata --srm",
            "KEY=VALUE entries to merge into the rule's metadata.",
            values.pairs,
            "many",
        ),
        Flag(
            "--scale-rule-auth --sra",
            "TRIGGER_PARAMETER=SECRET_NAME entries to merge into the rule's auth.",
            values.pairs,
            "many",
        ),
        Flag("--scale-rule-identity --sri", "The rule's identity: system, or a resource ID."),
        Flag("--cpu", "Cores of the first container, such as 0.5.", positive(parse_quantity)),
        Flag("--memory", "Memory of the first container, such as 1Gi.", values.memory),
        Flag(
            "--grace-period",
            "How long a replica has to finish when it is stopped, such as 2m.",
            within(parse_whole_seconds, 0, 3600),
        ),
    ],
    "Load": [
        Flag(
            "--queue-depth",
            "Messages in the queue, such as 600 or 12k. Several values stand for "
            "the queues that a useRegex rule matches.",
            values.counts,
            "many",
            _LOADED,
        ),
        Flag(
            "--request-rate",
            "HTTP requests, such as 50/s or 3000/min.",
            parse_rate,
            commands=_LOADED,
        ),
        Flag(
            "--concurrent-requests",
            "HTTP requests in progress at once.",
            parse_number,
            commands=_LOADED,
        ),
        Flag("--connections", "Open TCP connections.", parse_count, commands=_LOADED),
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
            within(parse_duration, 0, _DAY),
            commands="what-if",
        ),
        Flag(
            "--sync-offset",
            "Time until the first autoscaler pass. Default: the slowest case.",
            within(parse_duration, 0, _DAY),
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
            commands=_LOADED,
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
            commands=_LOADED,
        ),
    ],
    "Target": [
        Flag(
            "--max-wait",
            "The longest that a message may wait to be started, such as 2m.",
            within(parse_duration, 0.001, 7 * _DAY),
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
            within(parse_duration, 1, 7 * _DAY),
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
            commands=_LOADED,
        ),
        Flag("--partitions", "Partitions of the event hub or topic.", within(parse_count, 1, 1e6)),
    ],
    "Output": [
        Flag(
            "--pretty",
            "Print the readable page, as at a terminal with no --output or --query.",
            form="switch",
        ),
        Flag(
            "--shell",
            "The shell to quote commands for. Default: PowerShell on Windows, else bash.",
            form="bash powershell",
            commands=_LOADED,
        ),
        Flag(
            "--body-file",
            "Write the PATCH body to this file, and its undoing beside it. "
            "PowerShell and inline credentials need it.",
            commands=_LOADED,
        ),
    ],
}


def parsed(raw: Mapping[str, Any]) -> dict[str, Any]:
    """The values of the flags that were given."""
    found = {}
    for flags in FLAGS.values():
        for flag in flags:
            text = raw.get(flag.name)
            if text is None or text is False:
                continue
            try:
                if text == "":
                    raise UsageError("the value is empty.")
                found[flag.name] = flag.parse(text) if flag.parse else text
            except UsageError as error:
                raise UsageError(f"{flag.option}: {error}") from None
    return found
