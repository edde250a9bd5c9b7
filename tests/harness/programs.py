"""The test programs of tests/local.mk, which an ordinary build leaves out."""

import fcntl
import subprocess
from pathlib import Path

from harness.daemon import BUILD

SOURCE = Path(__file__).parents[2]


def make(target: str | Path, *settings: str) -> Path:
    """Brings it up to date, one test at a time, and gives its path."""
    with open(BUILD / "tests.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        done = subprocess.run(["make", "-s", "-j2", "-C", BUILD, *settings, target],
                              capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"cannot make {target}:\n{done.stdout}{done.stderr}")
    return BUILD / target
