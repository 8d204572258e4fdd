"""Seeded input files in every format, at the usual size times `scale`."""

import json
import math
import random
from datetime import datetime, timedelta

import openpyxl
import yaml

from dev.samples import app, bus, cpu, cron, http, job

from .check import BICEP, estate, write_inputs

APPS = 100
DAYS = 3
CALLS = 20_000
LOADS = 5
_START = datetime(2026, 11, 2)


def write_all(folder, scale):
    """Returns the apps of the definition files."""
    apps, draw = estate(APPS * scale), random.Random(1)
    write_inputs(folder, apps)
    (folder / "bicep").mkdir()
    for number in range(scale):
        (folder / "bicep" / f"app{number}.bicep").write_text(BICEP % number)
    loads = [
        {"name": f"load{number}", "burst": f"{draw.randrange(500, 3000)}@07:00"}
        for number in range(LOADS * scale)
    ]
    documents = {
        "worker.json": app(bus()),
        "job.json": job(bus(1)),
        "api.json": app(http(), maxReplicas=1000),
        "large.json": app(bus(), http(), cpu(), cron(), maxReplicas=100 * scale),
        "terraform.json": _terraform_plan(len(apps)),
        "scenario.json": {"drain-within": "20m", "loads": loads},
    }
    for name, document in documents.items():
        (folder / name).write_text(json.dumps(document, indent=2))
    (folder / "keda.yaml").write_text(yaml.safe_dump_all(map(_scaled_object, range(len(apps)))))
    _write_counts(folder, draw, DAYS * scale)
    _write_calls(folder, draw, CALLS * scale)
    return apps


def _terraform_plan(count):
    rule = {
        "name": "orders",
        "custom_rule_type": "azure-servicebus",
        "metadata": bus()["custom"]["metadata"],
        "authentication": [{"secret_name": "bus", "trigger_parameter": "connection"}],
    }
    container = {"name": "main", "cpu": 0.5, "memory": "1Gi"}
    template = {"max_replicas": 30, "container": [container], "custom_scale_rule": [rule]}
    resources = [
        {
            "address": f"azurerm_container_app.app{number}",
            "mode": "managed",
            "type": "azurerm_container_app",
            "values": {"name": f"app{number}", "secret": [{"name": "bus"}], "template": [template]},
        }
        for number in range(count)
    ]
    return {"format_version": "1.2", "planned_values": {"root_module": {"resources": resources}}}


def _scaled_object(number):
    metadata = {**bus()["custom"]["metadata"], "connectionFromEnv": "BUS"}
    return {
        "apiVersion": "keda.sh/v1alpha1",
        "kind": "ScaledObject",
        "metadata": {"name": f"app{number}"},
        "spec": {
            "scaleTargetRef": {"name": f"app{number}"},
            "triggers": [{"type": "azure-servicebus", "metadata": metadata}],
        },
    }


def by_the_minute(minute):
    """A daily cycle of about 15 messages a minute, with noise."""
    cycle = 1 - 0.95 * math.cos(2 * math.pi * minute / 1440)
    return round(random.Random(minute).gammavariate(9, 15 / 9) * cycle)


def _write_counts(folder, draw, days):
    rows = [(_START + timedelta(minutes=n), by_the_minute(n)) for n in range(days * 1440)]
    _write_csv(folder / "counts.csv", "time,messages", rows)
    depths = [(time, int(draw.expovariate(1 / 200))) for time, _ in rows]
    _write_csv(folder / "readings.csv", "time,orders", depths)
    book = openpyxl.Workbook()
    for row in (("time", "messages"), *rows):
        book.active.append(row)
    book.save(folder / "counts.xlsx")
    data = [{"timeStamp": f"{time.isoformat()}Z", "total": count} for time, count in rows]
    metric = {"name": {"value": "IncomingMessages"}, "timeseries": [{"data": data}]}
    reply = {"interval": "PT1M", "value": [metric]}
    (folder / "monitor.json").write_text(json.dumps(reply, indent=2))


def _write_calls(folder, draw, count):
    rows, time = [], _START
    for _ in range(count):
        time += timedelta(milliseconds=round(draw.expovariate(1 / 1000)))
        rows.append((time, draw.randrange(200, 4000), draw.randrange(10, 600)))
    headings = "time,prompt_tokens,output_tokens"
    _write_csv(folder / "calls.csv", headings, rows)
    records = (dict(zip(headings.split(","), row, strict=True)) for row in rows)
    lines = (json.dumps(record, default=datetime.isoformat) for record in records)
    (folder / "calls.jsonl").write_text("\n".join(lines))


def _write_csv(path, headings, rows):
    path.write_text("\n".join([headings, *(",".join(map(str, row)) for row in rows)]))
