import json

import pytest

AZD = """\
api-version: 2024-02-02-preview
location: {{ .Env.AZURE_LOCATION }}
{{/* A comment
over two lines */}}
properties:
  configuration:
    {{- if .Env.PUBLIC }}
    ingress:
      targetPort: {{ targetPortOrDefault 8080 }}
    {{- end }}
    secrets:
      {{ range $name := .Secrets }}
      - name: {{ $name }}
        value: "{{ securedParameter "hunter2" }}"
      {{ end }}
  template:
    containers:
      - image: {{ .Registry }}/api:{{ .Tag }}
        env:
          - name: A
            value: b
          {{- toYaml .Values.env | nindent 10 }}
    scale:
      {{ if eq .Env.STAGE "prod" }}
      minReplicas: 1
      maxReplicas: 20
      {{ else }}
      minReplicas: 1
      maxReplicas: 2
      {{ end }}
      rules:
        - name: cache
          custom:
            type: redis
            metadata:
              addressFromEnv: CACHE
              listName: work
              listLenght: "7"
            auth:
              - secretRef: cache-key
                triggerParameter: password
"""


def test_what_all_branches_agree_on_is_known(plan):
    result = plan("check", AZD)
    assert plan.limits(AZD) == [(None, 1, None)]
    assert [(item["code"], item["line"]) for item in result["findings"]] == [
        ("value-unknown", 26),
        ("ignored-metadata-key", 38),
    ]
    assert "hunter2" not in json.dumps(result)


@pytest.mark.parametrize(
    ("lines", "maximum"),
    [
        ("{{ if a }}|maxReplicas: 5|{{ end }}", None),
        ("{{ if a }}|maxReplicas: 5|{{ else if b }}|maxReplicas: 5|{{ end }}", None),
        ("{% if a %}|maxReplicas: 5|{% else %}|maxReplicas: 5|{% endif %}", 5),
        (
            "{{ if a }}|{{ if b }}|maxReplicas: 5|{{ else }}|maxReplicas: 6|{{ end }}"
            "|{{ else }}|maxReplicas: 5|{{ end }}",
            None,
        ),
        ("{{ include 'limits' . }}", None),
        ("maxReplicas: {{ if a }}5{{ else }}6{{ end }}", None),
    ],
)
def test_branches(plan, lines, maximum):
    text = "minReplicas: 1\n" + lines.replace("|", "\n")
    assert plan.limits(text) == [(None, 1, maximum)]


def test_a_whole_manifest_behind_a_condition(plan):
    text = """\
{{- if .Values.keda.enabled }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ include "shop.name" . }}-worker
  labels:
    {{- include "shop.labels" . | nindent 4 }}
spec:
  maxReplicaCount: 8
  triggers:
    {{- toYaml .Values.triggers | nindent 4 }}
{{- end }}
"""
    assert plan.limits(text) == [("<include>-worker", 0, 8)]
    assert plan.found(text) == ["warning value-unknown"]


@pytest.mark.parametrize("placeholder", ["${MAX}", "{{ max }}", "<MAX>", "#{max}#", "$(max)"])
def test_a_bare_placeholder_in_json(plan, placeholder):
    assert plan.limits(f'{{"minReplicas": 1, "maxReplicas": {placeholder}}}') == [(None, 1, None)]


def test_too_many_branches_are_refused(plan):
    text = "".join(f"{{{{ if a }}}}\nk{n}: 1\n{{{{ end }}}}\n" for n in range(1000))
    assert "past the limit of 1,000,000" in plan.error("check", text)[1]


def test_two_conditions_that_each_write_a_key(plan):
    text = "{{ if a }}|maxReplicas: 5|{{ end }}|{{ if not a }}|maxReplicas: 6|{{ end }}"
    assert plan.limits(f"minReplicas: 1|{text}".replace("|", "\n")) == [(None, 1, None)]
