"""`--emit patch` as `propose` and `review` take it."""

import yaml

from dev.samples import app, bus, written

SCENARIO = """
    version: 2
    concurrency: 4
    processing-time: 2s
    burst: 200@07:00
    drain-within: 10m
    quotas:
      gpt: {requests-per-minute: 1200}
    apps:
      one: {quota: gpt}
      two: {quota: gpt}
      three: {requests-per-minute: 600}
    """
REVIEW = "review --file apps --scenario scenario.yaml --emit patch"


def estate(repository):
    repository.write("scenario.yaml", SCENARIO)
    for name in ("one", "two", "three"):
        document = {**written(app(bus())), "name": name}
        repository.write(f"apps/{name}.yaml", yaml.safe_dump(document))


def test_a_review_patches_every_app(plan, repository):
    estate(repository)
    result = plan(REVIEW)
    repository.git("apply", text=result["snippet"].encode())
    for row in result["apps"]:
        patched = yaml.safe_load((repository.folder / row["file"]).read_text())
        assert row["proposal"]["changes"]
        assert patched["properties"]["template"]["scale"] == row["proposal"]["scale"]


def test_the_apps_of_one_quota_are_patched_all_or_none(plan, repository, caplog):
    estate(repository)
    repository.write(
        "apps/one.yaml", (repository.folder / "apps/one.yaml").read_text().encode("utf-16")
    )
    diff = plan(REVIEW)["snippet"]
    assert [line for line in diff.splitlines() if line[:3] == "+++"] == ["+++ b/apps/three.yaml"]
    first, second = caplog.messages
    assert "one is not patched" in first
    assert second.startswith("two is not patched, as it shares a quota with an app that is not.\n#")


def test_a_patch_needs_a_file(plan):
    code, message = plan.error("propose -n worker -g shop --max-replicas 3 --emit patch")
    assert (code, message[:25]) == (2, "--emit patch needs --file")
    assert plan.error(REVIEW.replace("patch", "bicep"))[0] == 2
