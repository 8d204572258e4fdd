import json

import pytest

from dev import sandbox
from dev.fake_arm import FakeArm


@pytest.fixture(scope="session")
def extension_dir(tmp_path_factory):
    """The built wheel, added by the real az."""
    return sandbox.install(tmp_path_factory.mktemp("az"))


@pytest.fixture(scope="session")
def _logged_in(extension_dir):
    with FakeArm({}, extension_dir=extension_dir) as env:
        yield env


class Azure:
    """The real az, logged in to a loopback Azure Resource Manager."""

    def __init__(self, env):
        self.env = env

    def serve(self, *documents, **routes):
        self.env.reset({**{document["id"]: document for document in documents}, **routes})

    def run(self, *words, **options):
        before = len(self.env.requests)
        done = self.env.az("containerapp", "scale-plan", *words, **options)
        assert {request.method for request in self.env.requests[before:]} <= {"GET"}
        assert "Traceback" not in done.stderr
        return done

    def result(self, *words, **options):
        done = self.run(*words, **options)
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)

    def error(self, *words):
        done = self.run(*words)
        (line,) = done.stderr.splitlines()
        assert done.stdout == ""
        return done.returncode, line


@pytest.fixture
def azure(_logged_in):
    original = dict(_logged_in)
    _logged_in.reset({})
    yield Azure(_logged_in)
    _logged_in.clear()
    _logged_in.update(original)
    assert _logged_in.blocked == []
