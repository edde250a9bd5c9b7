"""Helpers for the tests of notices, metrics and the remote listener."""

import os
import subprocess
from pathlib import Path
from typing import Any

from harness.daemon import QWARDEND, Connection, Daemon
from harness.slurm_host import Host

BLOCKED = {"verdict": "blocked", "reason": "ReqNodeNotAvail", "evidence": "n1 is down."}


def start_munged(host: Host, name: str = "munged") -> Path:
    """Gives its socket. Each name has a key of its own, which a restart keeps."""
    socket, key = host.dir / f"{name}.socket", host.dir / f"{name}.key"
    if not key.exists():
        host.write(key.name, os.urandom(128), 0o600)
    host.start(name, ["munged", "-F", "--force", f"--socket={socket}", f"--key-file={key}",
                      f"--pid-file={host.dir}/{name}.pid", f"--seed-file={host.dir}/{name}.seed"],
               socket.exists)
    return socket


def check(folder: Path, text: str, mode: int = 0o600) -> subprocess.CompletedProcess[str]:
    """Runs `qwardend --check` on a file with one cluster, and this text from its line 2."""
    file = folder / "qwarden.yaml"
    file.write_text("clusters: {a: {plugin: lsf}, b: {plugin: lsf}}\n" + text)
    file.chmod(mode)
    return subprocess.run([QWARDEND, "--config", file, "--check"], capture_output=True, text=True)


def metrics_page(warden: Daemon) -> str:
    connection = Connection(warden.socket)
    try:
        connection.request("GET", "/metrics")
        return connection.getresponse().read().decode()
    finally:
        connection.close()


def metric(warden: Daemon, name: str, **labels: Any) -> float:
    """The sum of the series that have these labels; there must be one."""
    values = [float(line.rpartition(" ")[2]) for line in metrics_page(warden).splitlines()
              if line.startswith((f"qwarden_{name}{{", f"qwarden_{name} "))
              and all(f'{key}="{value}"' in line for key, value in labels.items())]
    assert values, (name, labels)
    return sum(values)
