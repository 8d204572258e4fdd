"""The flags that choose the app and change it, and those of the output."""

from ...definition.arm import MOST_REPLICAS
from ...definition.units import (
    parse_count,
    parse_quantity,
    parse_whole_seconds,
)
from .. import values
from ..values import positive, within
from . import gate
from .flag import DAY, EVERY, LOADED, Flag


def _reports(given: list[str] | str) -> list[str] | str:
    """`check` has a flag of the same name, whose one path is not for this to judge."""
    if isinstance(given, str):
        return given
    from ..reports import checked_paths

    return checked_paths(given)


FLAGS = {
    "App": [
        Flag(
            "--name -n",
            "The app or job; with --file, the one to pick. Default: the configured "
            "app (`az config set defaults.containerapp=NAME`), or the only one in the group.",
        ),
        Flag(
            "--ids",
            "One or more resource IDs of apps, revisions or jobs.",
            form="many",
            commands=EVERY,
        ),
        Flag(
            "--revision",
            "A revision of the app. Default: the app's latest settings.",
            commands=EVERY,
        ),
        Flag("--job", "Look for an event-driven job, not an app.", form="switch", commands=EVERY),
        Flag(
            "--file -f",
            "Read the definition from a file, or - for standard input: what az prints or takes, "
            "an ARM template, Bicep, a Terraform plan or a KEDA manifest. Needs no login.",
        ),
        *gate.SUBJECTS,
        Flag(
            "--parameters -p",
            "For a template: NAME=VALUE entries, JSON parameter files or a .bicepparam file.",
            form="many",
            commands=EVERY,
        ),
        Flag(
            "--no-restore",
            "Compile Bicep with the registry modules that are already in its cache.",
            form="switch",
            commands=EVERY,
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
            within(parse_whole_seconds, 1, DAY),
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
    **gate.FLAGS,
    "Output": [
        Flag(
            "--pretty",
            "Print the readable page, as at a terminal with no --output or --query.",
            form="switch",
            commands=EVERY,
        ),
        Flag(
            "--report",
            "Also write the result with its charts to a .html page, to a .md file for a pull "
            "request, or to both. Only an earlier report is overwritten.",
            _reports,
            "many",
            LOADED,
        ),
        Flag(
            "--shell",
            "The shell to quote commands for. Default: PowerShell on Windows, else bash.",
            form="bash powershell",
            commands=LOADED,
        ),
        Flag(
            "--body-file",
            "Write the PATCH body to this file, and its undoing beside it. "
            "PowerShell and inline credentials need it.",
            commands=LOADED,
        ),
    ],
}
