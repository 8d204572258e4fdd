"""Runs the real az on a pseudo-terminal."""

import os
import select
import signal
import subprocess
from contextlib import suppress

from . import sandbox

_PATIENCE_SECONDS = 120


def on_a_terminal(env, words, interrupt_at=None):
    """The exit code, and all that was shown. Ctrl-C is pressed once `interrupt_at` shows."""
    primary, secondary = os.openpty()
    command, shown = [*sandbox.AZ, "containerapp", "scale-plan", *words], b""
    with subprocess.Popen(
        command,
        env=env,
        stdin=secondary,
        stdout=secondary,
        stderr=secondary,
        # A program that is started in the background would inherit an ignored Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(secondary)
        # Linux reports the end of a terminal as an error.
        with suppress(OSError):
            while select.select([primary], [], [], _PATIENCE_SECONDS)[0]:
                if not (more := os.read(primary, 65536)):
                    break
                shown += more
                if interrupt_at and interrupt_at.encode() in shown:
                    process.send_signal(signal.SIGINT)
                    interrupt_at = None
            else:
                process.kill()
        os.close(primary)
    return process.returncode, shown.decode().replace("\r\n", "\n")
