import json

import pytest

from dev.sandbox import ROOT

CASES = sorted(path.parent for path in (ROOT / "tests/cases").glob("*/expect.json"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(plan, case):
    expected = json.loads((case / "expect.json").read_text())
    (file,) = case.glob("app.*")
    result = plan(f"check --file {file}")
    found = {(finding["code"], finding["severity"]) for finding in result["findings"]}
    wanted = {(expected["finding"], expected["severity"])} - {(None, None)}
    assert wanted <= found
    assert {severity for _, severity in found - wanted} <= {"info"}
    assert result["passed"] == (expected["severity"] != "error")
    assert plan(f"explain --file {file}")["findings"] == result["findings"]
