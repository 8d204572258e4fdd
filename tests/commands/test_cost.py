import pytest

from dev.samples import app, bus, cron, http, job

MONTH = 730 * 3600
# Of a replica with 0.5 vCPU and 1 GiB, for a second.
ACTIVE, IDLE = 0.5 * 0.000024 + 0.000003, 0.5 * 0.000003 + 0.000003
BACKLOG = "what-if --queue-depth 10 --concurrency 2 --processing-cv 0 --processing-time 10s"


def changed(document, **properties):
    return {**document, "properties": {**document["properties"], **properties}}


def totals(result):
    return [result["cost"][key]["total"] for key in ("atFloor", "atMaximum")]


def test_a_run_shows_quantity_price_and_amount(plan):
    bill = plan(BACKLOG, app(bus()))["cost"]["run"]
    keys = ("name", "quantity", "unit", "unitPrice", "amount")
    assert [[item[key] for key in keys] for item in bill["items"]] == [
        ["vCPU, active", 180, "vCPU-seconds", 0.000024, 0.00432],
        ["Memory, active", 360, "GiB-seconds", 0.000003, 0.00108],
    ]
    assert bill["total"] == 0.0054


@pytest.mark.parametrize(
    ("document", "flags", "floor", "maximum"),
    [
        (app(bus()), "", 0, 50 * ACTIVE * MONTH),
        (app(bus(), minReplicas=2), "", 2 * IDLE * MONTH, 50 * ACTIVE * MONTH),
        (app(bus()), "--cpu 2 --max-replicas 1", 0, 4 * ACTIVE * MONTH),
        ({**app(bus(), maxReplicas=1), "location": "West Europe"}, "", 0, 0.000021 * MONTH),
        (job(bus(), minExecutions=1, parallelism=2), "", 2 * ACTIVE * MONTH, 100 * ACTIVE * MONTH),
        (
            app(bus(), minReplicas=1, maxReplicas=2),
            "--workload-profile-type Consumption-GPU-NC8as-T4",
            (ACTIVE + 0.000073) * MONTH,
            2 * (ACTIVE + 0.000073) * MONTH,
        ),
        # Seven replicas fit on a node, so 50 need eight.
        (changed(app(bus()), workloadProfileName="D4"), "", 73, 730 * (8 * 0.307956 + 0.1)),
        (app(bus(), maxReplicas=2), "--workload-profile-type NC24-A100", 73, 730 * 8.9152),
        (app(bus(), maxReplicas=1), "--workload-profile-type Flex", 73, 73 + ACTIVE * MONTH),
    ],
)
def test_a_month_at_the_floor_and_at_the_maximum(plan, document, flags, floor, maximum):
    assert totals(plan(f"explain {flags}", document)) == pytest.approx([floor, maximum])


def test_the_free_grant_is_shown_apart(plan):
    cost = plan("explain", app(bus()))["cost"]
    assert (cost["atFloor"]["freeGrant"], cost["atMaximum"]["freeGrant"]) == (0, 5.4)


@pytest.mark.parametrize(
    ("document", "flag"),
    [
        (changed(app(bus()), workloadProfileName="big"), "--workload-profile-type"),
        (app(bus())["properties"]["template"]["scale"], "--cpu, --memory"),
    ],
)
def test_an_unknown_cost_is_null(plan, document, flag):
    result = plan(BACKLOG, document)
    assert result["cost"]["run"]["total"] is None
    assert flag in [item["flag"] for item in result["assumptions"]]
    line = "what-if --arrival-rate 1 --processing-time 1 --max-monthly-cost 5"
    assert plan.error(line, document)[0] == 1


def test_only_a_replica_at_the_minimum_with_no_work_is_idle(plan):
    flags = "what-if --arrival-rate 0.02 --processing-time 10 --duration 2d"
    warm = plan(flags, app(bus(), minReplicas=1))["cost"]["monthly"]["total"]
    assert warm == pytest.approx(MONTH * (0.2 * ACTIVE + 0.8 * IDLE), rel=0.02)
    awake = plan(f"{flags} --cooldown-period 1d", app(bus()))["cost"]["monthly"]["total"]
    assert awake == pytest.approx(MONTH * ACTIVE)


def test_a_month_repeats_neither_the_backlog_nor_the_start(plan):
    flags = "what-if --arrival-rate 10 --processing-time 10 --concurrency 4"
    plain, on_top = (
        plan(f"{flags} {more}", app(bus(4)))["cost"]["monthly"] for more in ("", "--queue-depth 9k")
    )
    assert plain == on_top
    long = plan(f"{flags} --duration 12h", app(bus(4)))["cost"]["monthly"]
    assert plain["total"] == pytest.approx(long["total"], rel=0.03)


def test_a_late_burst_is_paid_for_in_full(plan):
    flags = "what-if --processing-time 10 --processing-cv 0 --burst 9k@"
    early, late = (plan(flags + clock, app(bus()))["cost"] for clock in ("07:00", "23:59"))
    assert late["monthly"] == early["monthly"]
    assert early["monthly"]["total"] == pytest.approx(early["run"]["total"] * 730 / 24)


def test_a_month_has_the_cron_window_in_it(plan):
    result = plan("what-if --arrival-rate 1/d --processing-time 1", app(bus(), cron()))
    assert result["cost"]["monthly"]["total"] == pytest.approx(
        5 * ACTIVE * MONTH * 50 / 168, rel=0.02
    )


def test_only_requests_from_outside_are_billed(plan):
    document = app(http(), ingress="Auto")
    flags = "what-if --request-rate 10 --processing-time 0.1"
    requests = plan(flags, document)["cost"]["monthly"]["items"][-1]
    assert requests["amount"] == pytest.approx(10 * MONTH / 1e6 * 0.4, rel=0.02)
    document["properties"]["configuration"]["ingress"]["external"] = False
    assert len(plan(flags, document)["cost"]["monthly"]["items"]) == 2


def test_the_monthly_limit(plan):
    flags = (
        "what-if --arrival-rate 0.05 --processing-time 10 --cooldown-period 1h --max-monthly-cost"
    )
    assert plan(f"{flags} 40", app(bus()))["passed"]
    assert "$39.42 a month, $0.42 over" in plan(f"{flags} '$39'", app(bus()))["summary"]


def item(meter, price, unit="1 Second", **more):
    return {
        "meterName": meter,
        "retailPrice": price,
        "unitOfMeasure": unit,
        "currencyCode": "USD",
        "armRegionName": "northeurope",
        "type": "Consumption",
        **more,
    }


VCPU = "Standard vCPU Active Usage"


@pytest.mark.parametrize(
    ("content", "each"),
    [
        ("vcpuActiveSecond: 0.00004", 0.000023),
        ("currency: eur\nvcpu-active-second: 4e-5\ngibActiveSecond: 0", 0.00002),
        ({"currency": "EUR", "vcpuActiveSecond": 0.00004}, None),
        ({"Items": [item(VCPU, 0.00004), item("Standard Memory Active Usage", 0)]}, 0.000023),
        ([item(VCPU.replace(" ", "\xa0"), 0.00004, currencyCode=" USD ")], 0.000023),
        ([item(VCPU, 0.144, "1 Hour")], 0.000023),
        ({"Items": [item(VCPU, 9, armRegionName="eastus"), item(VCPU, 0.00004)]}, 0.000023),
        ({"Items": [item(VCPU, 0.00004), item(VCPU, 1, type="Reservation")]}, 0.000023),
        (
            {
                "Items": [
                    item(VCPU, p, tierMinimumUnits=n) for p, n in ((0, 0), (4e-5, 9), (1e-5, 99))
                ]
            },
            0.000023,
        ),
        (
            {
                "Items": [
                    item(VCPU, p, effectiveStartDate=d) for p, d in ((4e-5, "2026"), (1, "2024"))
                ]
            },
            0.000023,
        ),
    ],
)
def test_prices_from_a_file(plan, content, each):
    result = plan(f"{BACKLOG} --prices {plan.write('prices', content)}", app(bus()))
    assert result["cost"]["run"]["total"] == (each and pytest.approx(360 * each))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("vcpu: 1", "The keys are"),
        ("vcpuActiveSecond: 0,5", "not a number"),
        ("vcpuActiveSecond: -1", "not a number"),
        ("just text", "neither"),
        ({"Items": []}, "no price"),
        ({"Items": [item(VCPU, 1, "1 Fortnight")]}, "unit"),
        ({"Items": [item(VCPU, 1, armRegionName=name) for name in ("a", "b")]}, "several regions"),
    ],
)
def test_prices_that_cannot_be_used(plan, content, words):
    code, message = plan.error(f"explain --prices {plan.write('prices', content)}", app(bus()))
    assert code == 1
    assert words in message
