"""Only what this extension wrote is replaced."""

import json
import os
import shlex

import pytest

from dev.samples import app, bus

BODY = "what-if --queue-depth 5 --cooldown-period 60 --body-file"
OUTPUTS = [
    pytest.param(BODY, "out.json", id="body"),
    pytest.param("what-if --queue-depth 5 --report", "out.md", id="markdown"),
    pytest.param("what-if --queue-depth 5 --report", "out.html", id="html"),
    pytest.param("check --report", "out.sarif", id="sarif"),
]
OTHER_SARIF = {"tool": {"driver": {"name": "other"}}}
OUR_SARIF = {"tool": {"driver": {"name": "az containerapp scale-plan"}}}
FOREIGN = [
    '{"parameters": {"maxReplicas": {"value": 5}}}',
    json.dumps({"properties": {"template": {"scale": {"maxReplicas": 5}}}}, indent=2),
    "name: upload sarif\nrun: az containerapp scale-plan check --report scale.sarif\n",
    json.dumps({"version": "2.1.0", "runs": [OTHER_SARIF]}),
    json.dumps({"version": "2.1.0", "runs": [OUR_SARIF, OTHER_SARIF]}),
    "Reports start with <!-- az containerapp scale-plan report -->",
    "[]",
]


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("text", FOREIGN)
@pytest.mark.parametrize(("line", "name"), OUTPUTS)
def test_another_file_is_kept(plan, line, name, text):
    plan.write(name, text)
    code, message = plan.error(f"{line} {name}", app(bus()))
    assert (code, "is not an earlier" in message) == (2, True)
    assert (plan.folder / name).read_text() == text


@pytest.mark.parametrize(("line", "name"), OUTPUTS)
def test_an_earlier_output_is_replaced(plan, line, name):
    plan(f"{line} {name}", app(bus(), maxReplicas=7))
    first = (plan.folder / name).read_text()
    plan(f"{line} {name}", app(bus(activationMessageCount=3), maxReplicas=9))
    assert (plan.folder / name).read_text() != first


def test_no_body_is_written_if_its_rollback_would_replace_a_file(plan):
    plan.write("out.rollback.json", "{}")
    assert plan.error(f"{BODY} out.json", app(bus()))[0] == 2
    assert not (plan.folder / "out.json").exists()
    assert (plan.folder / "out.rollback.json").read_text() == "{}"


@pytest.mark.parametrize("name", ["out.json", "out.rollback.json"])
def test_an_earlier_body_is_kept_while_it_is_the_input(plan, name):
    plan(f"{BODY} out.json", app(bus()))
    before = (plan.folder / name).read_text()
    line = f"what-if -f {name} --queue-depth 5 --cooldown-period 90 --body-file out.json"
    assert "already uses" in plan.error(line)[1]
    assert (plan.folder / name).read_text() == before


@pytest.mark.skipif(os.name == "nt", reason="needs links and named pipes")
@pytest.mark.parametrize(("line", "name"), OUTPUTS)
class TestSpecialFiles:
    def test_a_link_is_followed(self, plan, line, name):
        (plan.folder / "real").mkdir()
        (plan.folder / name).symlink_to("real/target")
        for _ in range(2):
            plan(f"{line} {name}", app(bus()))
        assert (plan.folder / name).is_symlink()
        assert (plan.folder / "real/target").stat().st_size > 100

    def test_a_link_to_another_file_is_refused(self, plan, line, name):
        plan.write("mine", "mine")
        (plan.folder / name).symlink_to("mine")
        assert plan.error(f"{line} {name}", app(bus()))[0] == 2
        assert (plan.folder / "mine").read_text() == "mine"

    def test_a_pipe_is_written_into(self, plan, line, name):
        os.mkfifo(pipe := plan.folder / name)
        # Opened without waiting, so that a command which never writes cannot hang the test.
        reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
        with os.fdopen(reader, "rb") as received:
            plan(f"{line} {name}", app(bus()))
            assert len(received.read()) > 100
        assert pipe.is_fifo()


@pytest.mark.parametrize(("line", "name"), OUTPUTS)
def test_a_folder_is_refused(plan, line, name):
    (plan.folder / name).mkdir()
    assert "it is a folder" in plan.error(f"{line} {name}", app(bus()))[1]


@pytest.mark.parametrize("path", [".", "..", "/", "new/"])
def test_a_body_file_needs_a_name(plan, path):
    assert plan.error(f"{BODY} {path}", app(bus()))[0] == 2


@pytest.mark.parametrize(("line", "name"), OUTPUTS)
def test_a_name_may_start_with_a_tilde(plan, line, name):
    plan(f"{line} {shlex.quote(f'~{name}')}", app(bus()))
    assert (plan.folder / f"~{name}").exists()


@pytest.mark.parametrize("flag", ["--load", "--readings", "--scenario", "--prices"])
def test_a_second_input_is_refused(plan, flag):
    code, message = plan.error(f"what-if {flag} a.csv {flag} b.csv", app(bus()))
    assert (code, message.startswith(f"{flag}: it is given twice")) == (2, True)
