"""Patches to an app's own YAML or JSON, and the bytes that they keep."""

import json
import os

import pytest

from dev.samples import app, bus, job

CRON = {
    "rule": "warm",
    "rule_type": "cron",
    "metadata": {
        "timezone": "UTC",
        "start": "0 8 * * *",
        "end": "0 9 * * *",
        "desiredReplicas": "3",
    },
}
WORKER = """\
name: worker  # né 😀
properties:
  template:
    containers:
      - name: worker
        resources: {cpu: 0.5, memory: 1Gi}
    scale:
      maxReplicas: 10  # for now
      rules:
        - name: orders
          custom:
            type: azure-servicebus
            metadata:
              queueName: orders
              messageCount: '5'"""
PATCHED = (
    WORKER.replace("10  # for now", "20  # for now\n      cooldownPeriod: 60").replace("'5'", "'8'")
    + "\n              activationMessageCount: '2'"
)
WANTED = {"high": 20, "cooldown": 60, "target": 8, "activation": 2}


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("last", ["", "\n", "\n\n# The end.\n"])
def test_every_other_byte_stays(repository, mark, line_end, last):
    def saved(text):
        return (mark + text + last).replace("\n", line_end).encode()

    repository.write("my app.yaml", saved(WORKER))
    repository.applied("my app.yaml", **WANTED)
    assert (repository.folder / "my app.yaml").read_bytes() == saved(PATCHED)


def test_paths_are_from_the_working_folder(repository):
    repository.write("infra/apps/app.yaml", WORKER)
    os.chdir("infra")
    assert repository.applied(str(repository.folder / "infra/apps/app.yaml"), high=3).startswith(
        "apps/app.yaml\n"
    )
    assert "maxReplicas: 3 " in (repository.folder / "infra/apps/app.yaml").read_text("utf-8")


def test_a_file_outside_the_working_folder_is_named(repository):
    repository.write("app.yaml", WORKER)
    repository.write("src/empty", "")
    os.chdir("src")
    assert "../app.yaml, line 8: worker is not patched" in repository.refusal("../app.yaml", high=3)


def test_utf_16_is_named_as_the_cause(repository):
    repository.write("app.yaml", WORKER.encode("utf-16"))
    assert "is not UTF-8" in repository.refusal("app.yaml", high=3)


def test_a_new_rule_the_grace_period_and_the_size(repository):
    repository.write("app.yaml", WORKER + "\n")
    assert repository.applied("app.yaml", **CRON, grace_seconds=90, cpu=1.0, memory="2Gi") == (
        "app.yaml\n"
        "-        resources: {cpu: 0.5, memory: 1Gi}\n"
        "+        resources: {cpu: 1, memory: 2Gi}\n"
        "+        - name: warm\n"
        "+          custom:\n"
        "+            type: cron\n"
        "+            metadata:\n"
        "+              timezone: UTC\n"
        "+              start: '0 8 * * *'\n"
        "+              end: '0 9 * * *'\n"
        "+              desiredReplicas: '3'\n"
        "+    terminationGracePeriodSeconds: 90\n"
    )


@pytest.mark.parametrize("empty", ["", " null", " []", " ~"])
def test_nulls_are_filled_in(repository, empty):
    text = f"scale:\n  cooldownPeriod: null\n  minReplicas:\n  rules:{empty}  # none\n"
    text += "  maxReplicas: 4\n"
    repository.write("app.yaml", text)
    repository.applied("app.yaml", low=1, cooldown=60, **CRON)
    patched = (repository.folder / "app.yaml").read_text()
    assert patched.startswith(
        "scale:\n  cooldownPeriod: 60\n  minReplicas: 1\n  rules:  # none\n    - name: warm\n"
    )


def test_a_missing_scale_block_is_added(repository):
    repository.write(
        "app.yaml", "properties:\n    template:\n        containers:\n        - name: a\n"
    )
    assert repository.applied("app.yaml", high=3) == (
        "app.yaml\n+        scale:\n+            maxReplicas: 3\n"
    )


def test_a_template_of_azd(repository):
    text = WORKER.replace("worker  #", "{{ .Env.NAME }}  #").replace(
        "    scale:", "    {{ if .Env.X }}\n    revisionSuffix: a\n    {{ end }}\n    scale:"
    )
    repository.write("app.tmpl.yaml", text)
    assert "+      maxReplicas: 3  # for now" in repository.applied("app.tmpl.yaml", high=3)


def test_a_token_of_a_pipeline_is_not_overwritten(repository):
    repository.write("app.yaml", WORKER.replace("10", "${MAX}"))
    assert "line 8" in repository.refusal("app.yaml", high=3)


SHARED = """
    - name: one
      properties: {template: {scale: &usual {maxReplicas: &most 10}}}
    - name: two
      properties:
        template:
          scale:
            <<: *usual
            minReplicas: 1
    """


def test_an_anchor_that_another_app_uses_stays(repository):
    repository.write("apps.yaml", SHARED)
    assert repository.refusal("apps.yaml", "one", high=3) == (
        "apps.yaml, line 2: one is not patched: maxReplicas cannot be set, as that would change "
        "two too."
    )
    assert repository.applied("apps.yaml", "two", high=3) == "apps.yaml\n+        maxReplicas: 3\n"


@pytest.mark.parametrize("indent", [2, 4, "\t", None])
@pytest.mark.parametrize("document", [app(bus()), job(bus())], ids=["app", "job"])
def test_json_stays_as_its_writer_would_have_it(repository, indent, document):
    repository.write("app.json", json.dumps(document, indent=indent).encode())
    repository.applied("app.json", high=20, polling=5, target=8, activation=2)
    repository.applied("app.json", **CRON)
    text = (repository.folder / "app.json").read_text()
    assert '"activationMessageCount": "2"' in text
    assert indent is None or text == json.dumps(json.loads(text), indent=indent)


def test_a_comma_goes_before_a_comment(repository):
    repository.write("app.jsonc", '{\n  "scale": {\n    "maxReplicas": 4 // enough\n  }\n}\n')
    assert repository.applied("app.jsonc", low=1) == (
        'app.jsonc\n-    "maxReplicas": 4 // enough\n+    "maxReplicas": 4, // enough\n'
        '+    "minReplicas": 1\n'
    )


def test_a_script_gets_its_line_and_the_snippet(repository):
    repository.write(
        "deploy.sh", "set -e\naz containerapp create -n api -g shop --max-replicas 4\n"
    )
    (unplaced,) = repository.patch("deploy.sh", high=3).unplaced
    assert unplaced.message.startswith("deploy.sh, line 2: api is not patched: scripts")
    assert "maxReplicas: 3" in unplaced.snippet


SECRETS = [
    "connection: Endpoint=sb://a.net/;SharedAccessKey=Zm9vYmFy",
    "password: Zm9vYmFy",
    "connectionFromEnv: Zm9vYmFy",
    "somethingElse: Zm9vYmFy",
    "# the password was Zm9vYmFy",
    "# Zm9vYmFy",
]


@pytest.mark.parametrize("secret", SECRETS)
def test_no_credential_is_quoted(repository, secret):
    line = f"              {secret}\n"
    above = WORKER.replace("              messageCount", f"{line}              messageCount")
    repository.write("app.yaml", above + "\n")
    assert "Zm9v" not in repository.patch("app.yaml", **WANTED).diff
    repository.applied("app.yaml", **WANTED)
    repository.write("app.yaml", f"{WORKER}\n{line}")
    patch = repository.patch("app.yaml", target=8)
    assert "Zm9v" not in repr(patch)
    assert "may hold a credential" in patch.unplaced[0].message


def test_a_new_key_keeps_away_from_a_credential(repository):
    document = app(bus())
    document["properties"]["template"]["scale"]["rules"][0]["custom"]["metadata"]["pass"] = "hunter"
    repository.write("app.json", json.dumps(document, indent=2))
    assert "hunter" not in repository.patch("app.json", activation=2).diff
    assert '"activationMessageCount": "2",' in repository.applied("app.json", activation=2)


def test_one_line_with_a_secret_is_not_quoted(repository):
    document = app(bus())
    document["properties"]["configuration"]["secrets"] = [{"name": "bus", "value": "hunter"}]
    repository.write("app.json", json.dumps(document))
    assert "may hold a credential" in repository.refusal("app.json", high=3)


@pytest.mark.parametrize(
    "text",
    [
        '{\n\t"é": "😀 \\ud83d\\ude00", // most\n\t"scale": {\n\t\t"maxReplicas": 10\n\t}\n}',
        '```json\n{"scale": {"maxReplicas": 10, /* x */ "rules": [],}}\n```',
    ],
)
def test_json_as_people_save_it(repository, text):
    repository.write("app.json", text.encode())
    repository.applied("app.json", high=3)
    assert (repository.folder / "app.json").read_bytes() == text.replace("10", "3").encode()
