import pytest

from azext_scaleplan.files.documents import parse
from dev.samples import app, http


@pytest.mark.parametrize(
    "text",
    [
        '{\n\t"é": "😀", // most\n\t"scale": {"max": 10, "rules": ["a", "b"]}\n}',
        '```json\n{"scale": {"max": 10, /* x */ "rules": ["a", "b"],}}\n```',
        '# é😀\nscale:\n  max: 10  # most\n  rules:\n    - a\n    - "b"\n',
    ],
)
def test_the_span_of_each_value(text):
    source = parse(text, "file")
    scale = source.documents[0]["scale"]
    spans = source.span(scale, "max"), source.span(scale["rules"], 1)
    assert [text[span.start : span.end] for span in spans] == ["10", '"b"']
    assert source.span(scale, "min") is None


def test_a_text_template_has_no_spans():
    source = parse("a: {{ x }}/b\nmax: 10\n", "file")
    assert source.documents[0]["max"] == 10
    assert source.span(source.documents[0], "max") is None


@pytest.mark.parametrize("name", ["~nobody-here.json", "~$app.json", "~root"])
def test_a_name_that_starts_with_a_tilde(plan, monkeypatch, name):
    monkeypatch.chdir(plan.folder)
    assert plan.error("explain --file '~nobody-here/x.json'") == (
        1,
        "Cannot read ~nobody-here/x.json: No such file or directory.",
    )
    plan.write(name, app(http()))
    assert plan(f"explain --file '{name}'")["definition"]["maxReplicas"] == 50
