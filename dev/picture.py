"""Draws docs/report.webp, the top of a report on the example load.

python -m dev.picture
"""

import os
import tempfile
from pathlib import Path

from . import sandbox
from .browser import screenshot

FLAGS = "--file worker.yaml --load orders.csv --processing-time 10s --concurrency 4 --max-wait 30s"
WIDTH, HEIGHT = 1000, 1305

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        home, report = Path(scratch), Path(scratch, "plan.html")
        sandbox.install(home)
        command = ["containerapp", "scale-plan", "propose", *FLAGS.split(), "--report", str(report)]
        os.chdir(sandbox.ROOT / "examples")
        sandbox.quietly([*sandbox.AZ, *command], sandbox.variables(home))
        screenshot(report, sandbox.ROOT / "docs" / "report.webp", WIDTH, HEIGHT)
