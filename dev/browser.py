"""Headless Chromium, for the browser test and the README's picture."""

import os
import shutil
import subprocess
import tempfile

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
# It would otherwise call home. No name resolves, and only loopback is reached by address.
_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --hide-scrollbars --disable-lcd-text"
)
_NO_NAMES = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


def chromium(url, *flags, dark=False):
    """Opens the page, and returns what Chromium prints."""
    if not CHROMIUM:
        raise SystemExit("Install Chromium, and put it on the PATH.")
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [
            CHROMIUM,
            *_FLAGS.split(),
            _NO_NAMES,
            *["--no-sandbox"] * as_root,
            f"--user-data-dir={profile}",
            f"--blink-settings=preferredColorScheme={int(not dark)}",
            *flags,
            url,
        ]
        return subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()


def screenshot(page, picture, width, height, dark=False):
    size = f"--window-size={width},{height}"
    chromium(page.resolve().as_uri(), f"--screenshot={picture}", size, dark=dark)
