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
)


def program_in(path: str, text: str) -> Skipped | None:
    """Return the entry for a program that deploys an app or a job, or None for any other text."""
    for tool in _TOOLS:
        if re.search(tool.mark, text) and (app := re.search(tool.app, text)):
            reason = f"{path} is {tool.what} that deploys to Container Apps, and is not read."
            return Skipped(path, reason, tool.fix, line=text.count("\n", 0, app.start()) + 1)
    return None
