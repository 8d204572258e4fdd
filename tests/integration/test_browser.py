"""An HTML report in Chromium."""

import json
import os
import re
import threading
from functools import partial
from html import unescape
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from dev import sandbox
from dev.browser import CHROMIUM, chromium
from dev.samples import app, bus

NAME = "<img src=leak><script>document.title='ran'</script>"
# The report has no script, so a page around it measures it.
PROBE = """<!doctype html><link rel="icon" href="data:,">
<iframe src="plan.html" width="WIDTH" height="800"></iframe><output></output>
<script>onload = () => {
  const view = frames[0], page = view.document, all = query => [...page.querySelectorAll(query)];
  all("details").forEach(part => part.open = true);
  document.querySelector("output").textContent = JSON.stringify({
    heading: page.querySelector("h1").innerText,
    foreign: all("img, script").length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    paper: view.getComputedStyle(page.querySelector("header")).backgroundColor,
    inks: all("h1, .row > b, .x, .key").map(part => view.getComputedStyle(part).color),
    charts: all("figure").filter(figure => figure.querySelector("path.main")).map(figure => {
      const [line, box] = ["path.main", "svg"].map(
        query => figure.querySelector(query).getBoundingClientRect());
      const title = figure.querySelector("b").innerText;
      return [title, line.width / box.width, line.height / box.height];
    }),
  });
}</script>"""


@pytest.fixture
def served(tmp_path):
    """The address of tmp_path, and the paths that were asked for."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def luminance(colour):
    """As WCAG defines it."""
    channels = [int(part) / 255 for part in re.findall(r"\d+", colour)]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="needs chromium on the PATH")
@pytest.mark.parametrize(("dark", "width"), [(False, 1100), (True, 375)])
def test_the_report_in_a_browser(azure, tmp_path, served, dark, width):
    scenario = str(sandbox.ROOT / "examples" / "scenario.yaml")
    flags = ("-f", "-", "--scenario", scenario, "--max-replicas", "22", "--report", "plan.html")
    azure.result("what-if", *flags, input=json.dumps(app(bus(), name=NAME)), cwd=tmp_path)
    (tmp_path / "probe.html").write_text(PROBE.replace("WIDTH", str(width)))
    address, asked = served
    document = chromium(f"{address}/probe.html", "--dump-dom", dark=dark)
    seen = json.loads(unescape(re.search("<output>(.*)</output>", document)[1]))

    assert asked == ["/probe.html", "/plan.html"]
    assert (seen["heading"], seen["foreign"]) == (f"Passed what-if for {NAME}", 0)
    assert seen["overflow"] == 0
    assert [title for title, *_ in seen["charts"]] == ["Load", "Backlog", "Replicas", "Wait"] * 2
    for _, across, up in seen["charts"]:
        assert across == pytest.approx(1, abs=0.02)
        assert 0.3 < up < 1.05
    paper = luminance(seen["paper"])
    assert (paper < 0.5) == dark
    for ink in map(luminance, seen["inks"]):
        assert (max(ink, paper) + 0.05) / (min(ink, paper) + 0.05) >= 4.5
