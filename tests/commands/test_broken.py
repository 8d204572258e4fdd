"""A gate on a definition that Azure or KEDA refuses as a whole."""

import pytest

from azext_scaleplan.views.tables import table_of
from dev.samples import app, bus, custom

WORK = "--arrival-rate 1 --concurrency 4 --processing-time 10s"
CRON = {"timezone": "UTC", "start": "0 25 * * *", "end": "0 18 * * *", "desiredReplicas": "2"}
REFUSED = {
    "target": app(bus("many")),
    "cron": app(bus(), custom("cron", "office", **CRON)),
    "limits": app(bus(), minReplicas=5, maxReplicas=2),
}


@pytest.mark.parametrize("command", ["what-if", "propose"])
@pytest.mark.parametrize("fault", REFUSED)
def test_it_misses_any_target_and_the_error_leads(plan, command, fault):
    line = f"{command} {WORK} --max-wait 1m"
    result = plan(line, REFUSED[fault])
    assert (plan.exit_code, result["passed"], result["feasible"]) == (4, False, False)
    error = result["findings"][0]
    assert result["summary"].startswith(error["message"])
    assert f"[{error['code']}]" in plan.page(line, REFUSED[fault], details=False)
    assert table_of(command, result) == [{"Error": error["message"]}]


@pytest.mark.parametrize("fault", REFUSED)
def test_with_no_target_it_is_bad_input(plan, fault):
    assert plan.error(f"what-if {WORK}", REFUSED[fault])[0] == 1
