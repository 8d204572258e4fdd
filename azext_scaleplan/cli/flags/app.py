"""The flags that choose the app and change it, and those of the output."""

from typing import Literal

from ...definition.arm import MOST_REPLICAS
from ...definition.units import parse_count, parse_quantity, parse_whole_seconds
from .. import values
from ..values import positive, within
from .flag import (
    DAY,
    EVERY,
    ONE_APP,
    WITH_REVIEW,
    WORK,
    FlagGroup,
    choice,
    entries,
    one,
    path,
    switch,
    words,
)

_SHELLS: tuple[Literal["bash", "powershell"], ...] = ("bash", "powershell")


class AppFlags(FlagGroup):
    title = "App"

    name = one(
        "The app or job; with --file, the one to pick. Default: the configured app, or all that "
        "the group or file holds.",
        str,
        EVERY,
        "--name -n",
    )
    ids = words("One or more resource IDs of apps, revisions or jobs.", WITH_REVIEW)
    revision = one("A revision of the app. Default: its latest settings.", str, EVERY, rare=True)
    job = switch("Look only for an event-driven job, not an app.", EVERY, rare=True)
    file = path(
        "Read the definition from a file, or - for standard input: what az prints or takes, an "
        "ARM template, Bicep, Terraform or a KEDA manifest. Needs no login.",
        ONE_APP,
        "--file -f",
    )
    parameters = words(
        "For a template: NAME=VALUE entries, or JSON, .bicepparam or .tfvars files.",
        WITH_REVIEW,
        "--parameters -p",
    )
    no_restore = switch(
        "Compile Bicep with the registry modules that are already in its cache.",
        WITH_REVIEW,
        rare=True,
    )


class ChangeFlags(FlagGroup):
    title = "Try a Change"

    min_replicas = one(
        "The fewest replicas, or executions of a job.",
        within(parse_count, 0, MOST_REPLICAS),
        ONE_APP,
        "--min-replicas --min-executions",
    )
    max_replicas = one(
        "The most replicas, or executions of a job.",
        within(parse_count, 1, MOST_REPLICAS),
        ONE_APP,
        "--max-replicas --max-executions",
    )
    polling_interval = one(
        "How often rules are read to wake or stop the app, such as 15s.",
        within(parse_whole_seconds, 1, DAY),
        ONE_APP,
    )
    cooldown_period = one(
        "How long the app stays up with nothing to do, such as 5m.", parse_whole_seconds, ONE_APP
    )
    target = one("The reading that one replica is meant for, on any type of rule.", str, ONE_APP)
    activation = one("The reading that must be exceeded to wake the app.", str, ONE_APP)
    scale_rule_name = one(
        "The rule to change, add or tune. Default: the only one.",
        str,
        ONE_APP,
        "--scale-rule-name --srn",
    )
    scale_rule_type = one(
        "One of http, tcp or a KEDA scaler such as azure-servicebus. With no app or file, it "
        "defines an app from scratch.",
        str.lower,
        ONE_APP,
        "--scale-rule-type --srt",
    )
    scale_rule_http_concurrency = one(
        "The target of an HTTP rule.",
        positive(parse_count),
        ONE_APP,
        "--scale-rule-http-concurrency --srhc",
        rare=True,
    )
    scale_rule_tcp_concurrency = one(
        "The target of a TCP rule.",
        positive(parse_count),
        ONE_APP,
        "--scale-rule-tcp-concurrency --srtc",
        rare=True,
    )
    scale_rule_metadata = entries(
        "KEY=VALUE entries to merge into the rule's metadata.",
        values.pairs,
        ONE_APP,
        "--scale-rule-metadata --srm",
    )
    scale_rule_auth = entries(
        "TRIGGER_PARAMETER=SECRET_NAME entries to merge into the rule's auth.",
        values.pairs,
        ONE_APP,
        "--scale-rule-auth --sra",
        rare=True,
    )
    scale_rule_identity = one(
        "The rule's identity: system, or a resource ID.",
        str,
        ONE_APP,
        "--scale-rule-identity --sri",
        rare=True,
    )
    cpu = one(
        "Cores of the first container, such as 0.5.", positive(parse_quantity), ONE_APP, rare=True
    )
    memory = one("Memory of the first container, such as 1Gi.", values.memory, ONE_APP, rare=True)
    grace_period = one(
        "How long a replica has to finish when it is stopped, such as 2m.",
        within(parse_whole_seconds, 0, 3600),
        ONE_APP,
        rare=True,
    )


class OutputFlags(FlagGroup):
    title = "Output"

    pretty = switch(
        "Print the readable page, as at a terminal with no --output or --query.", WITH_REVIEW
    )
    details = switch("Print the whole page, not only what fits on one screen.", WORK)
    report = words(
        "Also write the result with its charts to a .html page, to a .md file for a pull request, "
        "or to both. Only an earlier report is overwritten.",
        WORK,
    )
    shell = choice(
        "The shell to quote commands for. Default: PowerShell on Windows, else bash.",
        _SHELLS,
        WITH_REVIEW,
        rare=True,
    )
    body_file = one(
        "Write the PATCH body to this file, and its undoing beside it. PowerShell and inline "
        "credentials need it.",
        str,
        rare=True,
    )
