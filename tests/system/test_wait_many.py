"""What waiting costs a real Slurm: a thousand clients, and a user's own daemon."""

import json
import os
import shutil
import subprocess
from collections import Counter
from contextlib import ExitStack

import pytest

from harness.command import Background
from harness.daemon import BUILD, QWARDEN
from harness.slurm import ME, OTHER_USER, Slurm
from harness.slurm_host import as_user, until

CLIENTS = 1000
POLLS = 5

# The real plugin, which gets a poll only for each line that the test writes to a FIFO.
GATE = """#!/bin/sh
while read -r line; do
    case $line in *'"op":"poll"'*) read -r _ <&3;; esac
    printf '%s\\n' "$line"
done 3< "$0.fifo" | {plugin}
"""


@pytest.fixture
def slurm():
    with Slurm() as cluster:
        yield cluster


def calls(slurm):
    return Counter({name: count for name, count in slurm.rpcs().items()
                    if name.startswith("REQUEST") and "STATS" not in name})


def test_a_thousand_clients_cost_nothing_and_return_within_one_poll(daemon, slurm, tmp_path):
    slurm.run("sh", "-c", f"for i in $(seq {CLIENTS}); do sbatch -Q --hold --wrap true; done")
    ids = list(slurm.states())
    gate, log = tmp_path / "gate", tmp_path / "log"
    gate.write_text(GATE.format(plugin=BUILD / "install/libexec/qwarden/slurm"))
    gate.chmod(0o755)
    os.mkfifo(f"{gate}.fifo")
    with ExitStack() as stack:
        turns = stack.enter_context(open(f"{gate}.fifo", "r+b", 0))
        warden = daemon(slurm.stanza(str(gate), poll="0.2s", timeout="10m"), polled=False)

        def poll(count):
            for _ in range(count):
                last = warden.cluster()["polled"]
                turns.write(b"\n")
                until("a poll", lambda: warden.cluster()["polled"] != last)

        poll(2)
        start = calls(slurm)
        poll(POLLS)
        middle = calls(slurm)
        errors = stack.enter_context(open(log, "a"))
        clients = [subprocess.Popen([QWARDEN, "wait", job, "--max-blocked", "1h"], env=warden.env,
                                    stdout=subprocess.DEVNULL, stderr=errors) for job in ids]
        for client in clients:
            stack.callback(client.wait)
            stack.callback(client.kill)
        until("every client", lambda: len({line.split()[3] for line in log.read_text().splitlines()
                                           if " is pending" in line}) == CLIENTS)
        poll(POLLS)
        alone, crowded = middle - start, calls(slurm) - middle
        print(alone, crowded)
        assert alone and crowded <= alone

        slurm.scancel(*ids)
        assert [client.poll() for client in clients] == [None] * CLIENTS
        poll(1)
        assert [client.wait(100) for client in clients] == [14] * CLIENTS


def test_a_user_needs_neither_root_nor_a_file(slurm):
    user = OTHER_USER if os.getuid() == 0 else ME
    home = slurm.host.folder("home", 0o777)
    install = shutil.copytree(BUILD / "install", home / "install")
    env = {"HOME": str(home), "PATH": os.defpath, "SLURM_CONF": str(slurm.conf),
           "QWARDEN_LIBEXEC": str(install / "libexec/qwarden")}
    slurm.drain("n3")
    own, blocked = slurm.sbatch(script="true", user=user), slurm.sbatch("-w", "n3", user=user)
    others = slurm.sbatch("--hold")
    slurm.wait(blocked, Reason="ReqNodeNotAvail")
    before = calls(slurm)

    def qwarden(*args):
        return subprocess.run([install / "bin/qwarden", *args], env=env, capture_output=True,
                              text=True, **as_user(user))

    with Background([install / "bin/qwardend"], env=env, **as_user(user)) as warden:
        socket = home / f".local/state/qwarden/{os.uname().nodename}.sock"
        until("the daemon", lambda: qwarden("health", "--socket", socket).returncode == 0)
        listed = {job["id"] for job in json.loads(qwarden("status", "--json").stdout)["jobs"]}
        assert listed == {own, blocked, *([others] if user == ME else [])}
        polled = calls(slurm) - before
        assert polled["REQUEST_JOB_USER_INFO"] and not polled["REQUEST_JOB_INFO"]
        done = qwarden("wait", own, blocked, "--max-blocked", "1s")
        assert done.returncode == 10 and done.stdout.startswith(f"{own}: It completed.")
        warden.process.terminate()
        assert warden.status() == 0
    assert socket.with_suffix(".db").exists()
