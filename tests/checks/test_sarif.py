import json

import pytest

from azext_scaleplan.views.sarif import sarif_text
from dev.samples import app


@pytest.mark.parametrize(("file", "uri"), [(None, "azure/worker"), ("~lock.yaml", "~lock.yaml")])
def test_every_result_has_a_physical_location(plan, file, uri):
    result = plan("check", app())
    result["findings"][0] |= {"file": file, "line": None}
    (run,) = json.loads(sarif_text(result))["runs"]
    assert run["results"][0]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": uri},
        "region": {"startLine": 1},
    }
