import time

import pytest

from azext_scaleplan.definition.errors import InputError
from azext_scaleplan.definition.places import Namespaces
from azext_scaleplan.definition.reader import read_definition
from azext_scaleplan.definition.resource import Address
from azext_scaleplan.live.client import Arm
from azext_scaleplan.live.observation import observe, present_moment
from azext_scaleplan.live.resources import fetch_resource
from azext_scaleplan.live.threads import attempt_each
from azext_scaleplan.simulation import progress
from dev.running import USAGES, failing, working
from dev.samples import APPS


def test_a_wait_for_retry_after_is_announced_from_any_thread(cloud):
    cloud.reset({"/busy": failing(429, **{"Retry-After": "20"})})
    token = progress.current.set(shown := progress.Progress())
    (outcome,) = attempt_each(Arm(None).get, ["/busy"])
    progress.current.reset(token)
    assert isinstance(outcome, InputError)
    assert shown.waits_until - time.monotonic() == pytest.approx(20, abs=2)


@pytest.mark.parametrize(("readable", "nothing"), [([], True), ([USAGES], False)])
def test_an_observation_says_whether_every_read_failed(cloud, readable, nothing):
    readable = [f"{APPS}/worker", *readable]
    cloud.reset({path: it if path in readable else failing(403) for path, it in working().items()})
    arm = Arm(None)
    definition = read_definition(fetch_resource(arm, Address(group="shop", name="worker")))
    assert observe(arm.optional, definition, Namespaces(), present_moment()).nothing_read is nothing
