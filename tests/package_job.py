"""The main job, as an admin would do it with an installed qwarden: usage: package_job.py ETC

It changes the machine that it runs on, so tests/package.sh runs it in a throw-away one. Under
systemd it uses the unit; without, it gives the daemon the unit's account and capabilities.
"""

import json
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness.slurm import OTHER_USER, THIRD_USER, Slurm
from harness.slurm_host import as_user, until

BOOTED = Path("/run/systemd/system").exists()
POWERS = "+setuid,+setgid"
POLICIES = """
notify:
  - {command: [/usr/bin/tee, -a, /var/lib/qwarden/told], every: 1s}
policies:
  - {name: stuck, max_blocked: 3s, warn_before: 1s, action: cancel}
  - {name: hung, fatal_output: barrier failed, fatal_grace: 1s, action: cancel}
"""


def qwarden(*args: str, user: str | None = None) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["qwarden", *args], capture_output=True, text=True, timeout=600,
                          **as_user(user))


def show(status: int, *args: str, user: str | None = None) -> str:
    result = qwarden(*args, user=user)
    print(f"$ qwarden {' '.join(args)}\n{result.stdout}{result.stderr}", flush=True)
    assert result.returncode == status, result.returncode
    return result.stdout


@contextmanager
def service(file: Path, slurm: Slurm) -> Iterator[Any]:
    """Gives the call that reloads it."""
    if BOOTED:
        drop_in = Path("/run/systemd/system/qwarden.service.d")
        drop_in.mkdir()
        (drop_in / "slurm.conf").write_text(f"[Service]\nBindReadOnlyPaths={slurm.dir}\n")
        subprocess.run(["systemctl", "daemon-reload"], check=True)
        subprocess.run(["systemctl", "restart", "qwarden"], check=True)
        yield lambda: subprocess.run(["systemctl", "reload", "qwarden"], check=True)
        subprocess.run(["systemctl", "stop", "qwarden"], check=True)
        assert subprocess.run(["systemctl", "is-failed", "--quiet", "qwarden"]).returncode != 0
        return
    for folder in "/run/qwarden", "/var/lib/qwarden":
        Path(folder).mkdir(exist_ok=True)
        shutil.chown(folder, "qwarden")
    daemon = subprocess.Popen([
        "setpriv", "--reuid=qwarden", "--regid=qwarden", "--init-groups", "--no-new-privs",
        f"--inh-caps={POWERS}", f"--ambient-caps={POWERS}", f"--bounding-set=-all,{POWERS}",
        "qwardend", "--config", file])
    try:
        yield lambda: daemon.send_signal(signal.SIGHUP)
    finally:
        daemon.terminate()
    assert daemon.wait(60) == 0


def main(file: Path, slurm: Slurm) -> None:
    slurm.run("sacctmgr", "-i", "add", "account", "services")
    slurm.run("sacctmgr", "-i", "add", "user", "qwarden", "account=services", "adminlevel=Operator")
    shipped = file.read_text().replace(
        "poll: 30s", f"poll: 1s\n    env: {json.dumps(slurm.stanza()['env'])}")
    file.write_text(shipped)
    home = Path("/home") / OTHER_USER
    home.mkdir(mode=0o700, exist_ok=True)
    shutil.chown(home, OTHER_USER)
    slurm.drain("n3")
    stuck = slurm.sbatch("-w", "n3", user=OTHER_USER)
    healthy = slurm.sbatch("--hold", user=THIRD_USER)

    with service(file, slurm) as reload:
        until("the verdict", lambda: "blocked" in qwarden("status", stuck).stdout, 600)
        show(0, "doctor")
        show(1, "status", stuck, user=THIRD_USER)
        assert json.loads(qwarden("history", "--json").stdout)["actions"] == []

        file.write_text(shipped.replace("privileged: false", "privileged: true")
                        .partition("\npolicies:")[0] + POLICIES)
        reload()
        show(10, "wait", stuck, user=OTHER_USER)
        hung = slurm.sbatch(f"--output={home}/out", user=OTHER_USER,
                            script="echo barrier failed; sleep 3600")
        show(11, "wait", hung, user=OTHER_USER)
        assert "policy stuck" in show(0, "why", stuck)
        show(0, "history")
        show(0, "doctor", "--notify")
        assert "Unless things change" in Path("/var/lib/qwarden/told").read_text()
    slurm.wait(stuck, JobState="CANCELLED")
    slurm.wait(healthy, JobState="PENDING")
    print("The main job is done.")


if __name__ == "__main__":
    with Slurm(accounting=True) as cluster:
        main(Path(sys.argv[1]) / "qwarden/qwarden.yaml", cluster)
