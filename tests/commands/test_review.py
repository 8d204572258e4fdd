"""`review` on files, as a gate, and the quotas that several apps share."""

import json
import os

import pytest
import yaml

from azext_scaleplan.views import page_for, page_of
from azext_scaleplan.views.markdown import markdown_text
from azext_scaleplan.views.tables import table_of
from dev.samples import app, bus, custom, job, written
from dev.sandbox import ROOT

# A replica takes 24 messages a minute, and so 24,000 tokens.
WORK = {"concurrency": 4, "processing-time": "10s"}
TOKENS = {"tokens-per-message": 1000}
REPLICA_TOKENS = 24_000
STEADY = {"arrival-rate": "1/s", "duration": "30m", "max-wait": "5m"}


def worker(name, maximum=5, **scale):
    return written(app(bus(4, name), name=name, maxReplicas=maximum, **scale))


def burst(clock, messages=2000):
    return {"burst": f"{messages}@{clock}", "drain-within": "15m"}


@pytest.fixture
def review(plan, monkeypatch):
    monkeypatch.chdir(plan.folder)

    def run(documents, apps, flags="", error=False, **top):
        for document in documents:
            plan.write(f"infra/{document['name']}.json", document)
        scenario = {"version": 2, **WORK, **top, "apps": apps}
        plan.write("estate.yaml", yaml.safe_dump(scenario))
        line = f"review --file infra --scenario estate.yaml {flags}"
        return plan.error(line) if error else plan(line)

    return run


def shared(tokens):
    return {**TOKENS, "quota": "gpt", "quotas": {"gpt": {"tokens-per-minute": tokens}}}


def rows(result):
    return {row["name"]: row for row in result["apps"]}


def maximums(result):
    return {name: row["proposal"]["proposed"]["maxReplicas"] for name, row in rows(result).items()}


def test_a_gate_that_passes_searches_nothing(review, plan):
    result = review([worker("a"), worker("b")], {"a": STEADY, "b": STEADY}, **shared("300k"))
    assert (result["passed"], plan.exit_code) == (True, 0)
    assert [row["proposal"] for row in result["apps"]] == [None, None]
    (quota,) = result["quotas"]
    assert (quota["name"], quota["peak"], quota["met"]) == ("gpt", 10 * REPLICA_TOKENS, True)
    flags = "--arrival-rate 1 --duration 30m --concurrency 4 --processing-time 10s"
    alone = plan(f"what-if -f infra/a.json {flags}")["cost"]["monthly"]["total"]
    assert rows(result)["a"]["monthlyCost"] == pytest.approx(alone, abs=0.01)
    assert result["totals"]["monthlyCost"] == pytest.approx(2 * alone, abs=0.01)


def test_proposals_come_on_request_with_the_largest_saving_first(review):
    apps = {"small": {**STEADY, "arrival-rate": "6/min"}, "large": STEADY}
    result = review([worker("small"), worker("large", 20)], apps, "--propose")
    savings = [row["saving"] for row in result["apps"]]
    assert result["passed"] and savings == sorted(savings, reverse=True) and savings[0] > 0
    assert result["totals"]["saving"] == pytest.approx(sum(savings), abs=0.02)
    (rule,) = result["apps"][0]["proposal"]["proposed"]["rules"]
    assert f"target {rule['target']}" in table_of("review", result)[0]["Change"]


def test_a_missed_target_fails_and_only_that_app_is_searched(review, plan):
    result = review([worker("a", 2), worker("b")], {"a": STEADY, "b": STEADY})
    assert (result["passed"], plan.exit_code) == (False, 4)
    a, b = rows(result)["a"], rows(result)["b"]
    assert (a["passed"], b["passed"], b["proposal"]) == (False, True, None)
    assert a["proposal"]["proposed"]["maxReplicas"] > 2
    assert "FAILS" in page_of("review", result)


@pytest.mark.parametrize("simulated", [True, False])
def test_a_broken_app_fails_whether_or_not_it_is_simulated(review, simulated):
    broken = written(app(custom("azure-servicebus", "q", messageCount=5), name="bad"))
    result = review([worker("a"), broken], {"a": STEADY, **({"bad": STEADY} if simulated else {})})
    assert (result["passed"], rows(result)["bad"]["broken"]) == (False, True)
    assert rows(result)["a"]["passed"]
    assert "BROKEN" in page_of("review", result)


def test_an_app_of_the_files_alone_is_listed(review):
    result = review([worker("a"), worker("b")], {"a": STEADY})
    assert (result["passed"], rows(result)["b"]["passed"]) == (True, None)
    assert "not in the scenario" in rows(result)["b"]["reason"]
    assert "1 app was not simulated" in result["summary"]


def test_an_app_of_the_scenario_alone_is_an_error(review):
    code, message = review([worker("a")], {"a": STEADY, "typo": STEADY}, error=True)
    assert (code, "'typo'" in message) == (3, True)


def test_an_app_that_cannot_be_simulated_fails_and_costs_the_others_nothing(review):
    result = review([worker("a"), worker("b")], {"a": STEADY, "b": {"max-wait": "1m"}})
    assert (result["passed"], rows(result)["a"]["passed"]) == (False, True)
    assert "Give a load" in rows(result)["b"]["reason"]


def test_a_file_that_cannot_be_read_is_no_pass(review, plan):
    plan.write("infra/b.json", json.dumps(worker("b"))[:-20])
    result = review([worker("a")], {"a": STEADY})
    assert (result["passed"], plan.exit_code) == (False, 1)


@pytest.mark.parametrize(("limit", "exit_code"), [("300k", 0), ("200k", 4)])
def test_maximums_are_tested_against_a_quota_with_no_load(review, plan, limit, exit_code):
    result = review([worker("a"), worker("b")], {"a": {}, "b": {}}, **shared(limit))
    assert (plan.exit_code, result["quotas"][0]["peak"]) == (exit_code, 10 * REPLICA_TOKENS)
    if exit_code:
        assert 0 < sum(maximums(result).values()) * REPLICA_TOKENS <= 200_000


@pytest.mark.parametrize(("calls", "passed"), [(20, True), (19, False)])
def test_an_app_with_no_load_keeps_to_its_own_limit(review, calls, passed):
    assert review([worker("a")], {"a": {"max-in-flight": calls}})["passed"] is passed


@pytest.mark.sweep
def test_an_app_that_misses_gets_quota_that_another_does_not_need(review):
    apps = {"short": {**STEADY, "arrival-rate": "3/s"}, "rich": {**STEADY, "arrival-rate": "6/min"}}
    result = review([worker("short", 2), worker("rich", 15)], apps, **shared("500k"))
    assert (result["quotas"][0]["met"], result["quotas"][0]["basis"]) == (True, "maximums")
    assert maximums(result)["short"] > maximums(result)["rich"]


def test_a_scenario_with_nothing_to_meet_does_not_pass(review):
    result = review([worker("a")], {"a": {"arrival-rate": "1/s"}})
    assert (result["passed"], "none was tested" in result["summary"]) == (None, True)


def test_an_assumption_that_not_all_apps_share_names_its_app(review):
    result = review([worker("a"), worker("b")], {"a": STEADY, "b": {**STEADY, "startup-time": 5}})
    (message,) = (it["message"] for it in result["assumptions"] if it["flag"] == "--startup-time")
    assert message.startswith("a: ")


SCRIPT = """az containerapp create -n script -g shop --max-replicas 9 --secrets bus=$BUS \\
  --scale-rule-name q --scale-rule-type azure-servicebus --scale-rule-auth connection=bus \\
  --scale-rule-metadata queueName=q messageCount=4
"""
TERRAFORM = """
variable "label" {}
resource "azurerm_container_app" "app" {
  name = "terraform"
  template {
    max_replicas = 9
    container { image = var.label }
    custom_scale_rule {
      name             = "q"
      custom_rule_type = "azure-servicebus"
      metadata         = { queueName = var.label, messageCount = "4" }
      authentication {
        secret_name       = "bus"
        trigger_parameter = "connection"
      }
    }
  }
  secret {
    name  = "bus"
    value = var.label
  }
}
"""


def test_apps_of_every_format_give_the_same_in_other_processes(review, plan, monkeypatch):
    plan.write("infra/deploy.sh", SCRIPT)
    plan.write("infra/main.tf", TERRAFORM)
    plan.write("infra/keda.yaml", (ROOT / "examples/scaledobject.yaml").read_text())
    template = (ROOT / "examples/infra/main.json").read_text()
    plan.write("infra/main.json", template.replace(".servicebus.windows.net", ""))
    names = [name for name, _, _ in plan.limits(flags="-f infra")]
    apps = {name: {} for name in (*names, "a")}
    results = []
    for cores in (1, 2):
        monkeypatch.setattr(os, "cpu_count", lambda cores=cores: cores)
        results.append(review([worker("a")], apps, **shared("500k")))
    assert sum(bool(row["proposal"]) for row in results[0]["apps"]) == 5
    assert results[0] == results[1]


def test_a_quota_is_split_by_need(review, plan):
    apps = {
        "heavy": {**STEADY, "arrival-rate": "3/s"},
        "light": {**STEADY, "arrival-rate": "20/min"},
    }
    result = review([worker("heavy", 16), worker("light", 16)], apps, **shared("500k"))
    (quota,) = result["quotas"]
    assert (plan.exit_code, quota["met"], quota["basis"]) == (4, False, "maximums")
    assert quota["peak"] == 32 * REPLICA_TOKENS
    split = maximums(result)
    assert quota["proposedPeak"] == sum(split.values()) * REPLICA_TOKENS <= 500_000
    assert split["heavy"] >= 3 * split["light"]
    # The gate passes once the proposals are in the files.
    assert review(applied(result), apps, **shared("500k"))["passed"]


def applied(result):
    documents = [worker(name) for name in rows(result)]
    for document in documents:
        scale = rows(result)[document["name"]]["proposal"]["scale"]
        document["properties"]["template"]["scale"] = scale
    return documents


def test_peaks_that_come_apart_share_a_quota_that_no_split_would_do(review):
    apps = {"a": burst("03:00"), "b": burst("09:00"), "c": burst("15:00")}
    documents = [worker(name, 30) for name in apps]
    result = review(documents, apps, **shared("400k"))
    (quota,) = result["quotas"]
    assert (result["passed"], quota["basis"]) == (False, "peaks apart")
    assert quota["proposedPeak"] <= 400_000 < sum(maximums(result).values()) * REPLICA_TOKENS
    for told in (result, *(row["proposal"] for row in result["apps"])):
        assert "peaks-apart" in [item["code"] for item in told["assumptions"]]
    assert review(applied(result), apps, **shared("400k"))["passed"]


def test_peaks_that_coincide_need_more_quota_or_a_slower_app(review):
    apps = {"big": burst("09:00", 3000), "small": burst("09:00")}
    documents = [worker(name, 30) for name in apps]
    result = review(documents, apps, **shared("450k"))
    (quota,) = result["quotas"]
    assert (result["passed"], quota["basis"], quota["slow"]) == (False, "infeasible", ["big"])
    assert [rows(result)[name]["proposal"]["feasible"] for name in apps] == [False, True]
    assert "its share of the quota allows" in rows(result)["big"]["reason"]
    enough = review(documents, apps, **shared(quota["enough"]))
    assert enough["quotas"][0]["basis"] == "maximums"
    assert all(row["proposal"]["feasible"] for row in enough["apps"])


@pytest.mark.parametrize(("percent", "basis"), [(0, "infeasible"), (20, "peaks apart")])
def test_apps_that_accept_some_throttling_share_one_rate_limiter(review, percent, basis):
    apps = {"big": burst("09:00", 3000), "small": burst("09:00")}
    documents = [worker(name, 30) for name in apps]
    (quota,) = review(documents, apps, **shared("505k"), **{"max-throttled": percent})["quotas"]
    assert (quota["basis"], quota["proposedPeak"] > quota["limit"]) == (basis, True)


def test_apps_and_jobs_share_cores(review):
    documents = [worker("a", 30), written(job(bus(4, "b"), name="b", maxExecutions=30))]
    apps = {"a": STEADY, "b": {**STEADY, "arrival-rate": "6/min"}}
    result = review(documents, apps, quota="prod", quotas={"prod": {"core-quota": 20}})
    assert (result["passed"], result["quotas"][0]["peak"]) == (False, 30)
    assert sum(maximums(result).values()) * 0.5 == result["quotas"][0]["proposedPeak"] <= 20


def test_a_quota_at_the_top_is_shared_and_one_of_an_app_is_its_own(review):
    documents = [worker("a"), worker("b")]
    limit = {**TOKENS, "tokens-per-minute": "200k"}
    assert not review(documents, {"a": {}, "b": {}}, **limit)["passed"]
    assert review(documents, {"a": limit, "b": limit})["passed"]


def test_the_baseline_shows_what_a_change_does(review, plan):
    plan.write("main/a.json", worker("a", 4))
    apps = {"a": STEADY, "new": STEADY}
    changed = [worker("a", 8, minReplicas=8), worker("new")]
    result = review(changed, apps, "--baseline main", **shared("900k"))
    a = rows(result)["a"]
    assert a["baseline"]["monthlyCost"] < a["monthlyCost"]
    assert a["baseline"]["waitSeconds"] > a["waitSeconds"] == 0
    assert rows(result)["new"]["baseline"] is None
    assert result["quotas"][0]["baselinePeak"] == 4 * REPLICA_TOKENS
    comment = markdown_text([page_for("review", result)])
    assert "| a | 4 → 8 |" in comment
    assert "on the main branch" in result["summary"]


@pytest.mark.parametrize(
    ("top", "text"),
    [
        ({"quota": "gpt"}, "there is no quota 'gpt'"),
        ({"quotas": {"gpt": {"tokens-per-minute": 5}}}, "no app has `quota: gpt`"),
        ({"quota": "gpt", "quotas": {"gpt": {"max-wait": 5}}}, "takes tokens-per-minute"),
        ({"quota": None}, "quota needs the name"),
        ({"quotas": ["gpt"]}, "is a mapping"),
        ({"max-wiat": 5}, "Did you mean max-wait?"),
        ({"version": 1}, "apps needs `version: 2`"),
    ],
)
def test_a_bad_scenario_is_refused(review, top, text):
    code, message = review([worker("a")], {"a": STEADY}, error=True, **top)
    assert (code, text in message) == (2, True)


@pytest.mark.parametrize(
    ("flags", "text"),
    [("", "Say what to review"), ("-f x", "needs --scenario"), ("-g shop --baseline x", "--file")],
)
def test_flags_that_review_nothing_are_refused(plan, flags, text):
    code, message = plan.error(f"review {flags}")
    assert (code, text in message) == (2, True)


def test_the_table_has_a_row_for_each_app(review):
    table = table_of("review", review([worker("a"), worker("b")], {"a": STEADY}))
    assert [row["App"] for row in table] == ["a", "b"]
    assert list(table[0]) == ["App", "A month", "Proposed", "Saving", "Fit", "Change"]


SEVERAL = "--concurrency 4 --processing-time 10s --tokens-per-message 1000 --tokens-per-minute"


@pytest.fixture
def ids(cloud):
    documents = [app(bus(4, name), name=name, maxReplicas=12) for name in "abc"]
    cloud.reset({document["id"]: document for document in documents})
    return " ".join(document["id"] for document in documents)


@pytest.mark.parametrize(
    "load",
    ["--history none", pytest.param("--arrival-rate 1 --max-wait 5m", marks=pytest.mark.sweep)],
)
def test_propose_does_not_hand_out_one_quota_twice(plan, ids, load):
    results = plan(f"propose --ids {ids} {load} {SEVERAL} 500k")
    assert all(result["feasible"] for result in results)
    total = sum(result["proposed"]["maxReplicas"] for result in results) * REPLICA_TOKENS
    assert 300_000 < total <= 500_000


@pytest.mark.parametrize(("limit", "passed"), [("500k", False), ("1.1M", True)])
def test_what_if_tests_several_apps_against_one_quota(plan, ids, limit, passed):
    results = plan(f"what-if --ids {ids} --queue-depth 2000 {SEVERAL} {limit}")
    assert [result["passed"] for result in results] == [passed] * 3
