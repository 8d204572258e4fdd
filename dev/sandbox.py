"""An az with settings of its own, which leaves the user's login and extensions alone.

python -m dev.sandbox FOLDER install     build the wheel and add it
python -m dev.sandbox FOLDER ARG...      run az
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
AZ = (sys.executable, "-m", "azure.cli")
# Inherited settings that could point az at a real account or cloud.
_ACCOUNT_PREFIXES = ("AZURE_", "ARM_", "MSAL_", "MSI_", "IDENTITY_", "IMDS_", "ACC_")


def variables(home, extension_dir=None):
    """The environment for an az that keeps its settings in `home` and calls nowhere by itself."""
    home.mkdir(parents=True, exist_ok=True)
    # No setting turns off az's first-run version check; a filled cache file does.
    local = {"local": version("azure-cli-core")}
    cache = {
        "versions": {"azure-cli": local, "core": local},
        "update_time": "2999-01-01 00:00:00.000000",
    }
    (home / "versionCheck.json").write_text(json.dumps(cache), encoding="utf-8")
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.upper().startswith(_ACCOUNT_PREFIXES)
    }
    return {
        **inherited,
        "AZURE_CONFIG_DIR": str(home),
        "AZURE_EXTENSION_DIR": str(extension_dir or home / "extensions"),
        "AZURE_CORE_COLLECT_TELEMETRY": "false",
        "AZURE_CORE_SURVEY_MESSAGE": "false",
        "AZURE_EXTENSION_USE_DYNAMIC_INSTALL": "no",
    }


def install(home):
    """Build the wheel and add it with `az extension add`. Returns the extension folder."""
    env = variables(home)
    extension_dir = Path(env["AZURE_EXTENSION_DIR"])
    shutil.rmtree(extension_dir, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        # Built from a copy, since setuptools would ship what an earlier build left behind.
        source = Path(scratch, "source")
        shutil.copytree(ROOT / "azext_scaleplan", source / "azext_scaleplan")
        for name in ("setup.py", "pyproject.toml", "README.md"):
            shutil.copy(ROOT / name, source)
        quietly([sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", scratch, str(source)])
        (wheel,) = Path(scratch).glob("*.whl")
        quietly([*AZ, "extension", "add", "--yes", "--source", str(wheel)], env)
    return extension_dir


def quietly(command, env=None):
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")


if __name__ == "__main__":
    folder, *arguments = sys.argv[1:]
    if arguments == ["install"]:
        install(Path(folder).resolve())
    else:
        sys.exit(subprocess.call([*AZ, *arguments], env=variables(Path(folder).resolve())))
