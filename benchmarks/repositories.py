"""Scores `check` on public repositories, and times it on 100 Terraform files, through the real az.

python -m benchmarks.repositories [LIST CHECKOUTS]

LIST is a JSON array of {repo, format, expect}. Each item of `expect` has an app's name or
null, its minReplicas and maxReplicas, and the type and target of each rule that is written.
CHECKOUTS holds each repository in a folder called OWNER+NAME. Without them, only the time is taken.
"""

import json
import os
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

from dev import sandbox
from dev.fake_arm import FakeArm
from dev.samples import APPS, app, bus

ROUNDS = 7
MOST_TIMES_SHOW = 3
APP_COUNT = 20
OTHER_MODULES = 18

APP_MODULE = """resource "azurerm_container_app" "this" {
  name                         = "ca-${var.name}"
  resource_group_name          = var.group
  container_app_environment_id = var.environment_id
  revision_mode                = "Single"
  identity {
    type = "SystemAssigned"
  }
  template {
    min_replicas = var.scale.min
    max_replicas = var.scale.max
    container {
      name   = var.name
      image  = "example.invalid/${var.name}:1"
      cpu    = 0.5
      memory = "1Gi"
      dynamic "env" {
        for_each = var.settings
        content {
          name  = env.key
          value = env.value
        }
      }
    }
    dynamic "custom_scale_rule" {
      for_each = var.scale.queues
      content {
        name             = custom_scale_rule.key
        custom_rule_type = "azure-servicebus"
        identity_id      = "System"
        metadata = {
          namespace    = "depot"
          queueName    = custom_scale_rule.key
          messageCount = tostring(custom_scale_rule.value)
        }
      }
    }
  }
}
"""
APP_VARIABLES = """variable "name" { type = string }
variable "group" { type = string }
variable "environment_id" { type = string }
variable "settings" { type = map(string) }
variable "scale" {
  type = object({ min = optional(number, 0), max = number, queues = map(number) })
}
"""
APP_CALL = """module "app%(number)d" {
  source         = "./modules/app"
  name           = "app%(number)d"
  group          = "shop-${var.stage}"
  environment_id = module.part0.id0
  settings       = merge(local.settings, { STORE = module.part%(part)d.id1 })
  scale          = { max = var.ceiling, queues = { "orders%(number)d" = 20 } }
}
"""
STORE = """resource "azurerm_storage_account" "store%(number)d" {
  name                     = replace("${var.setting%(number)d}-store", "-", "")
  resource_group_name      = "shop"
  location                 = "westeurope"
  account_tier             = "Standard"
  account_replication_type = var.setting%(number)d == "prod" ? "GRS" : "LRS"
  tags                     = merge({ owner = "platform" }, { number = %(number)d })
}
"""
VARIABLE = """variable "setting%(number)d" {
  description = "One of the many settings that a module of ordinary size takes from its caller."
  type        = string
  default     = "dev"
}
"""
OUTPUT = 'output "id%(number)d" { value = azurerm_storage_account.store%(number)d.id }\n'


def terraform_files():
    """Return a repository of 100 .tf files, with 20 apps and three environments."""

    def many(form):
        return "\n".join(form % {"number": number} for number in range(12))

    files = {
        "modules/app/main.tf": APP_MODULE,
        "modules/app/variables.tf": APP_VARIABLES,
        "variables.tf": 'variable "stage" {}\nvariable "ceiling" {}\n' + many(VARIABLE),
        "locals.tf": 'locals {\n  settings = { for n in range(15) : "S${n}" => var.stage }\n}\n',
        "main.tf": "".join(
            f'module "part{part}" {{\n  source = "./modules/part{part}"\n}}\n'
            for part in range(OTHER_MODULES)
        ),
    }
    for number in range(APP_COUNT):
        files[f"app{number}.tf"] = APP_CALL % {"number": number, "part": number % OTHER_MODULES}
    for part in range(OTHER_MODULES):
        for name, form in (("main", STORE), ("variables", VARIABLE), ("outputs", OUTPUT)):
            files[f"modules/part{part}/{name}.tf"] = many(form)
    for number in range(100 - len(files)):
        files[f"storage{number}.tf"] = many(STORE).replace('"store', f'"store{number}_')
    for stage in ("dev", "test", "prod"):
        files[f"env/{stage}.tfvars"] = f'stage = "{stage}"\nceiling = 30\n'
    return files


def cpu_seconds():
    """Return what the finished child processes have used, Bicep's compiler included."""
    times = os.times()
    return times.children_user + times.children_system


def timed(env, *words, **options):
    start = cpu_seconds()
    done = env.az("containerapp", *words, **options)
    spent = cpu_seconds() - start
    if done.returncode:
        raise SystemExit(f"{' '.join(words)} failed:\n{done.stderr}")
    return spent, json.loads(done.stdout)


def time_terraform(env, folder):
    for name, text in terraform_files().items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    shows, checks = [], []
    for _ in range(ROUNDS):
        shows.append(timed(env, "show", "--ids", f"{APPS}/worker")[0])
        spent, result = timed(env, "scale-plan", "check", "--file", ".", cwd=folder)
        checks.append(spent)
        read = {item["name"] for item in result["resources"] if item["maxReplicas"] == 30}
        if len(read) != APP_COUNT:
            raise SystemExit(f"check read {len(read)} of {APP_COUNT} apps.")
    show, check = statistics.median(shows), statistics.median(checks)
    print(
        f"100 Terraform files take {check:.2f} s of CPU, which is {check / show:.2f} times the "
        f"{show:.2f} s of `az containerapp show`. The goal is at most {MOST_TIMES_SHOW} times."
    )


def is_match(expected, found):
    def written_rules(item):
        rules = (rule for rule in item["rules"] if not rule.get("implicit"))
        return Counter((rule["type"], rule["target"]) for rule in rules)

    return (
        expected["name"] in (None, found["name"], found["label"])
        and all(expected[key] == found[key] for key in ("minReplicas", "maxReplicas"))
        and written_rules(expected) == written_rules(found)
    )


def count_matched(expected, found):
    """Return how many expected apps each have a resource of their own that matches."""
    left = list(found)
    for item in sorted(expected, key=lambda item: item["name"] is None):
        match = next((resource for resource in left if is_match(item, resource)), None)
        if match:
            left.remove(match)
    return len(found) - len(left)


def score(env, entries, checkouts):
    print("| Repository | Format | Expected | Matched | Read | Skipped | Exit | CPU seconds |")
    print("|---|---|---|---|---|---|---|---|")
    settled, right, silent = Counter(), Counter(), []
    for entry in entries:
        folder = checkouts / entry["repo"].replace("/", "+")
        if not folder.is_dir():
            raise SystemExit(f"{folder} is missing.")
        start = cpu_seconds()
        words = ["containerapp", "scale-plan", "check", "--no-restore", "--file", "."]
        done = env.az(*words, cwd=folder, timeout=600)
        spent = cpu_seconds() - start
        result = json.loads(done.stdout or '{"resources": [], "skipped": []}')
        expected, found, skipped = entry["expect"], result["resources"], result["skipped"]
        matched = count_matched(expected, found)
        kind = entry["format"].partition("-")[0]
        settled[kind] += bool(expected)
        right[kind] += bool(expected) and matched == len(expected)
        if done.returncode == 0 and len(found) < max(len(expected), 1) and not skipped:
            silent.append(entry["repo"])
        cells = [entry["repo"], entry["format"], len(expected), matched, len(found), len(skipped)]
        print("|", " | ".join(map(str, [*cells, done.returncode, f"{spent:.1f}"])), "|", flush=True)
    kinds = ", ".join(f"{kind} {right[kind]} of {settled[kind]}" for kind in +settled)
    print(f"\nRead right: {right.total()} of {settled.total()} that settle their apps ({kinds}).")
    print(f"Passed with an app unmentioned: {', '.join(silent) or 'none'}.\n")


def main(arguments):
    if len(arguments) not in (0, 2):
        raise SystemExit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        routes = {f"{APPS}/worker": app(bus())}
        with FakeArm(routes, extension_dir=sandbox.install(root / "az")) as env:
            if arguments:
                score(env, json.loads(Path(arguments[0]).read_text()), Path(arguments[1]))
            time_terraform(env, root / "terraform")


if __name__ == "__main__":
    main(sys.argv[1:])
