"""A scenario's keys are the names of flags, so a renamed flag would break people's files."""

import shlex
from pathlib import Path

from azext_scaleplan.cli.flags import FLAGS
from dev.samples import app, bus

FIRST = Path(__file__).with_name("scenario-1.yaml")
FIRST_KEYS = """
    activation allow-lower-min allow-new-rules arrival-rate at burst calls-per-message concurrency
    concurrent-requests connections cooldown-period core-quota counts-in-flight cpu current-replicas
    date-order decimal-mark drain-within duration emit grace-period headroom history last-active
    live load load-column load-gaps load-interval load-kind load-series max-executions max-in-flight
    max-monthly-cost max-nodes max-replicas max-tokens max-wait measured memory metric
    min-executions min-replicas namespace openai-deployment partitions percentile poll-offset
    polling-interval prices processing-column processing-cv processing-time processing-unit
    prompt-tokens-per-second queue-depth quota-share ramp readings replica-timeout request-rate
    request-timeout requests-per-minute scale-rule-auth scale-rule-http-concurrency
    scale-rule-identity scale-rule-metadata scale-rule-name scale-rule-tcp-concurrency
    scale-rule-type seed sheet startup-time sync-interval sync-offset target time-column time-unit
    time-zone token-columns tokens-per-message tokens-per-minute tokens-per-second
    workload-profile-type
"""


def test_a_scenario_of_the_first_release_still_means_the_same(plan):
    result = plan(f"what-if --scenario {shlex.quote(str(FIRST))}", app(bus()))
    settings, loads = result["definition"], {load["name"]: load for load in result["loads"]}
    assert (settings["maxReplicas"], settings["cooldownPeriod"]) == (30, 120)
    assert settings["rules"][0]["target"] == 8
    assert {
        name: (load["load"]["spanSeconds"], {it["name"]: it["limit"] for it in load["targets"]})
        for name, load in loads.items()
    } == {
        "trickle": (3600, {"maxWait": 120, "tokensPerMinute": 2e6}),
        "morning": (86400, {"drainWithin": 1800, "tokensPerMinute": 2e6}),
        "recorded": (300, {"maxMonthlyCost": 5000, "tokensPerMinute": 2e6}),
    }
    assert (loads["morning"]["messages"], loads["recorded"]["messages"]) == (1500, 150)
    assert loads["trickle"]["days"][0]["percentile"] == 99
    assert {load["load"]["processingSeconds"] for load in loads.values()} == {10}


def test_every_key_of_the_first_release_is_still_a_flag():
    options = {word for flag in FLAGS for word in flag.options}
    assert [key for key in FIRST_KEYS.split() if f"--{key}" not in options] == []
