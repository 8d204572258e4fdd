import pytest

from dev.samples import app, http


@pytest.mark.parametrize("name", ["~nobody-here.json", "~$app.json", "~root"])
def test_a_name_that_starts_with_a_tilde(plan, monkeypatch, name):
    monkeypatch.chdir(plan.folder)
    assert plan.error("explain --file '~nobody-here/x.json'") == (
        1,
        "Cannot read ~nobody-here/x.json: No such file or directory.",
    )
    plan.write(name, app(http()))
    assert plan(f"explain --file '{name}'")["definition"]["maxReplicas"] == 50
