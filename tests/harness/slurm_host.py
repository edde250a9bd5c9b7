"""The folder, ports and processes of a private cluster, apart from what runs on them."""

import os
import pwd
import random
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from harness.slurm_keeper import Keeper

T = TypeVar("T")

PATH = os.environ.get("PATH", "/usr/bin:/bin") + ":/usr/sbin:/sbin"
# Below the ephemeral range, so that no outgoing connection takes a port between two starts.
PORTS = range(20000, 32000)
LOCALHOST_SHIM = """
#include <string.h>
int gethostname(char *name, size_t size) { strncpy(name, "localhost", size); return 0; }
"""


def until(what: str, condition: Callable[[], T | None], timeout: float = 90) -> T:
    """Returns the first true value of `condition`."""
    deadline, pause = time.monotonic() + timeout, 0.02
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g} s for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.5)
    return value


def as_user(user: str | None) -> dict[str, Any]:
    """Arguments for subprocess. Only root can name another user."""
    if user is None or pwd.getpwnam(user).pw_uid == os.getuid():
        return {}
    return {"user": user, "group": pwd.getpwnam(user).pw_gid, "extra_groups": []}


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Host:
    def __init__(self) -> None:
        self.dir = Path(tempfile.mkdtemp(prefix="qw-slurm-", dir="/tmp"))
        self.dir.chmod(0o755)
        self.pids: dict[str, int] = {}
        self.env = {"PATH": PATH, "LC_ALL": "C", "SLURM_CONF": str(self.dir / "slurm.conf")}
        self._keeper = Keeper(self.dir)
        self._claims: list[socket.socket] = []

    def close(self) -> None:
        self._keeper.close()
        for claim in self._claims:
            claim.close()

    def loopback_name(self) -> str:
        """Slurm listens where the host's name resolves. If that is not 127.0.0.1, the cluster's
        programs are told that the host is called localhost."""
        name = socket.gethostname().partition(".")[0]
        try:
            if socket.gethostbyname(socket.gethostname()) == "127.0.0.1":
                return name
        except OSError:
            pass
        shim = self.env["LD_PRELOAD"] = str(self.dir / "localhost.so")
        subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-o", shim, "-"], check=True,
                       input=LOCALHOST_SHIM, text=True)
        return "localhost"

    def port(self) -> int:
        """A free port, claimed against other clusters by an abstract socket of its name."""
        for port in random.SystemRandom().sample(PORTS, 1000):
            claim = socket.socket(socket.AF_UNIX)
            try:
                claim.bind(f"\0qwarden-port-{port}")
                with socket.socket() as probe:
                    probe.bind(("127.0.0.1", port))
            except OSError:
                claim.close()
                continue
            self._claims.append(claim)
            return port
        raise RuntimeError("no free port")

    def write(self, name: str, content: str | bytes, mode: int = 0o644) -> Path:
        path = self.dir / name
        fresh = path.with_name(path.name + ".new")
        fresh.write_bytes(content.encode() if isinstance(content, str) else content)
        fresh.chmod(mode)
        return fresh.replace(path)

    def folder(self, name: str, mode: int = 0o755) -> Path:
        path = self.dir / name
        path.mkdir(exist_ok=True)
        path.chmod(mode)
        return path

    def start(self, name: str, argv: list[str], ready: Callable[[], object] = lambda: True,
              env: dict[str, str] | None = None, user: str | None = None) -> None:
        argv = [shutil.which(argv[0], path=PATH) or argv[0], *argv[1:]]
        self.pids[name] = self._keeper.spawn(argv, self.env | (env or {}),
                                             self.dir / f"{name}.log", as_user(user))
        until(f"{name} to start", lambda: ready() or not self.alive(name), timeout=180)
        if not self.alive(name):
            raise RuntimeError(f"{name} did not start:\n{self.log(name)[-3000:]}")

    def alive(self, name: str) -> bool:
        return name in self.pids and Path(f"/proc/{self.pids[name]}").exists()

    def stop(self, name: str, how: int = signal.SIGTERM) -> None:
        if self.alive(name):
            os.kill(self.pids[name], signal.SIGCONT)
            os.kill(self.pids[name], how)
            until(f"{name} to stop", lambda: not self.alive(name), timeout=180)
        self.pids.pop(name, None)

    def log(self, name: str) -> str:
        return (self.dir / f"{name}.log").read_text(errors="replace")

    def cpu(self, name: str) -> float:
        """Seconds of CPU used so far, by threads that have ended too."""
        return time.clock_gettime(~self.pids[name] << 3 | 2)
