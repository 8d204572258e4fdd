"""A pytest fixture that answers the extension's requests without az, a socket or a login.

    from dev.in_process import cloud

    def test_it(plan, cloud):
        cloud.reset(working())                       # the same routes as FakeArm takes
        assert plan("explain -n worker -g shop --live")["live"]["replicas"] == 30
        assert cloud.requests

The SDK's retries and time-outs and the pacing of reads are left out, so those need the real az.
"""

import json
import shlex
from contextlib import contextmanager
from types import SimpleNamespace
from unittest.mock import patch
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest

from azext_scaleplan.live import client
from azext_scaleplan.live.throttling import ReadBudget

from .fake_arm import SUBSCRIPTION, Request, Routes


class Cloud(Routes):
    url = "https://management.invalid"

    def __init__(self, plan):
        super().__init__({})
        self._plan = plan

    def result(self, *words):
        return self._plan(shlex.join(words))

    def error(self, *words):
        return self._plan.error(shlex.join(words))

    def connect(self, _cli_ctx, subscription):
        return client.Connection(subscription or SUBSCRIPTION, self.url, 1, self._send)

    def _send(self, request, raw_response_hook, **_options):
        assert request.method == "GET"
        assert request.url.startswith(f"{self.url}/")
        url = urlsplit(request.url)
        asked = Request("GET", unquote(url.path), dict(parse_qsl(url.query)), None)
        status, document, *headers = self.answer(asked)
        text = json.dumps(document)
        response = SimpleNamespace(
            request=request,
            status_code=status,
            headers=headers[0] if headers else {},
            json=lambda: json.loads(text),
        )
        raw_response_hook(SimpleNamespace(http_response=response))
        return response


@contextmanager
def connected(plan):
    """Yield the cloud that answers the commands which `plan` runs."""
    served = Cloud(plan)
    with patch.object(client, "connect", served.connect), patch.object(ReadBudget, "spend"):
        yield served


@pytest.fixture
def cloud(plan):
    with connected(plan) as served:
        yield served
