"""Recognises the programs that deploy apps. Only running one tells what it deploys."""

import re
from typing import NamedTuple

from ..definition.inventory import Skipped

_CHECK_LIVE = "Check its apps once they are deployed, with `check -g GROUP`."


class _Tool(NamedTuple):
    what: str
    # What any of its files has, and then what declares an app or a job.
    mark: str
    app: str
    fix: str
    # How the names of its files end.
    suffixes: tuple[str, ...] = ("",)


_TOOLS = (
    _Tool(
        "an Aspire app host",
        "AzureContainerApp",
        r"\b(PublishAs\w*AzureContainerApp|AddAzureContainerApp)\w*\s*[(<]",
        "Generate its Bicep with `aspire publish` or `azd infra gen`, and check that.",
    ),
    _Tool(
        "a Pulumi program",
        "[Pp]ulumi|azure(-native)?:",
        r"(\bnew\s+(\w+\.)*|\b\w+\.(New)?)ContainerApp\(|\b([Aa]pp|containerapp)\.(New)?(Job|App)\("
        r"|\bContainerApp\(\s*[\"']|type: *azure(-native:app\S*:(ContainerApp|Job)|:containerapp:)",
        _CHECK_LIVE,
    ),
    _Tool(
        "a CDK for Terraform program",
        "cdktf|Cdktf",
        r"\bContainerApp(Job)?\(",
        "Run `cdktf synth`, and check the folder that it writes.",
    ),
    _Tool(
        "a Terragrunt configuration",
        r"(?m)^inputs\s*=",
        r"m(in|ax)_replicas|container[_-]apps?\b|scale_rule",
        "Run `terragrunt plan -out=tfplan` and `terragrunt show -json tfplan > plan.json`, and "
        "check plan.json.",
    ),
    _Tool(
        "a program",
        r"azure\.mgmt\.appcontainers|arm-?appcontainers|Resource[Mm]anager\.App[Cc]ontainers",
        r"(?i)\b(container_?apps|jobs)\w*(\(\))?\s*\.\s*(begin_?)?create_?or_?update",
        _CHECK_LIVE,
    ),
    _Tool(
        "an Azure PowerShell script",
        "-AzContainerApp",
        r"(?m)^[^#\n]{0,200}\b(New-AzContainerApp(Job)?\s|Update-AzContainerApp(Job)?\s"
        r"(.|`\n){0,2000}-(Scale\w+|M(in|ax)Execution))",
        _CHECK_LIVE,
    ),
    _Tool(
        "a script for Azure's REST API",
        r"\baz (rest|resource) ",
        r"(?m)^[ \t]*az (rest\b(.|\\\n){0,200}(?i:\b(patch|put)\b)|resource (update|patch)\b)"
        r"(.|\\\n){0,500}(template\W+scale|m(in|ax)(Replicas|Executions))",
        _CHECK_LIVE,
    ),
    _Tool(
        "a Jsonnet or CUE program",
        r"Microsoft\.App/",
        r"\btype\W{1,5}Microsoft\.App/(containerApps|jobs)\W",
        "Check the JSON or YAML that it generates.",
        suffixes=("sonnet", ".cue"),
    ),
)


def program_in(path: str, text: str) -> Skipped | None:
    """Return the entry for a program that deploys an app or a job, or None for any other text."""
    for tool in _TOOLS:
        is_its_file = path.endswith(tool.suffixes) and re.search(tool.mark, text)
        if is_its_file and (app := re.search(tool.app, text)):
            reason = f"{path} is {tool.what} that deploys to Container Apps, and is not read."
            return Skipped(path, reason, tool.fix, line=text.count("\n", 0, app.start()) + 1)
    return None
