"""The programs that `make check-platforms` builds, and how each is started here."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
BUILDS = ROOT / "build-platforms"
# Wine names files by the locale.
ENVIRONMENT = os.environ | {
    "WINEPREFIX": str(BUILDS / "wine"),
    "WINEDEBUG": "-all",
    "LC_ALL": "C.UTF-8",
}
QEMU = ["qemu-aarch64", "-L", BUILDS / "arm-root"]
GROWMLP = {
    "linux": [ROOT / "build/bin/growmlp"],
    "arm": [*QEMU, BUILDS / "arm/bin/growmlp"],
    "windows": ["wine", BUILDS / "windows/bin/growmlp.exe"],
}


def run(*command, status=0, env=None, **how):
    """Its output, with line ends as they were written, and its errors if it is to fail."""
    result = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        env=ENVIRONMENT | (env or {}),
        timeout=600,
        **how,
    )
    text = (result.stdout + result.stderr).decode()
    assert result.returncode == status, text[-3000:]
    return text if status else result.stdout.decode()
