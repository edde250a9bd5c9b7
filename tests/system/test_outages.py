"""The daemon on a real Slurm, while the controller, the plugin or the daemon itself fails."""

import os
import signal
import sqlite3
import sys
from contextlib import closing

import pytest

from harness.plugin import plugin_path
from harness.slurm import Slurm
from harness.slurm_host import until

CANCEL = {"max_blocked": "2s", "action": "cancel"}

# Stands between the daemon and the real plugin, and kills the daemon at its first cancel.
TRIPWIRE = """#!{python}
import os, pathlib, signal, subprocess, sys
plugin = subprocess.Popen([{plugin!r}], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
tripped = pathlib.Path(__file__ + ".tripped")
for request in sys.stdin:
    trip = request.startswith('{{"op":"cancel"') and not tripped.exists()
    if not trip or {sent}:
        print(request, end="", file=plugin.stdin, flush=True)
        for line in plugin.stdout:
            if not trip:
                print(line, end="", flush=True)
            if line.startswith('{{"end"') or '"error":' in line:
                break
    if trip:
        tripped.touch()
        os.kill(os.getppid(), signal.SIGKILL)
        break
"""


@pytest.fixture(scope="module")
def cluster():
    with Slurm(settings={"MessageTimeout": "5"}) as running:
        yield running


@pytest.fixture
def slurm(cluster):
    yield cluster
    cluster.thaw()
    cluster.clear()


def test_a_dead_partition_trips_the_breaker_and_keeps_its_queue(daemon, slurm):
    slurm.occupy("n1", "n2")
    jobs = [slurm.sbatch("-p", "urgent") for _ in range(6)]
    warden = daemon(slurm.stanza(poll="0.5s"), CANCEL | {"max_actions": 3})
    warden.post("pause")
    slurm.scontrol("update", "PartitionName=urgent", "State=DOWN")
    until("all to be due", lambda: len(warden.actions(outcome="withheld")) == 6)
    warden.post("resume")
    until("the breaker", lambda: warden.get("health")["breakers"])
    warden.restart()
    until("the backlog", lambda: warden.get("health")["breakers"][0]["backlog"] == 6)
    warden.polls(4)
    assert {slurm.states()[job] for job in jobs} == {"PENDING"}
    assert warden.log.count("has tripped:") == 1

    assert all(job in warden.cli("resume").stdout for job in jobs)
    assert warden.cli("resume", "--release", "5").returncode != 0
    assert warden.cli("resume", "--release", "6").returncode == 0
    for job in jobs:
        slurm.wait(job, "CANCELLED")


@pytest.mark.parametrize("fault", ["frozen", "frozen past the deadline", "stopped"])
def test_a_controller_that_does_not_answer_changes_no_job(daemon, slurm, fault):
    [running] = slurm.occupy("n1")
    slurm.drain("n3")
    blocked = slurm.sbatch("-w", "n3")
    warden = daemon(slurm.stanza(poll="0.5s", timeout="3s" if "deadline" in fault else "60s"),
                    {"max_blocked": "1h"})
    warden.until_job(blocked, verdict="blocked")
    slurm.stop() if fault == "stopped" else slurm.freeze()
    until("a failed poll", lambda: "is stale" in warden.log)
    clocks = warden.why(blocked)["clocks"]
    assert warden.cluster()["stale"]
    assert ("was killed" in warden.cluster()["error"]) == ("deadline" in fault)
    assert warden.get("wait", id=[running, blocked], timeout="2s")["exit"] == 124
    assert warden.why(blocked)["clocks"] == clocks
    slurm.start() if fault == "stopped" else slurm.thaw()
    warden.until_job(running, stale=False, state="running")
    assert [row["state"] for row in warden.why(running)["history"]] == ["running"]


def test_a_killed_plugin_is_started_again(daemon, slurm):
    [job] = slurm.occupy("n1")
    warden = daemon(slurm.stanza(poll="0.5s"))
    [plugin] = until("only the plugin", lambda: len(warden.children()) == 1 and warden.children())
    os.kill(plugin, signal.SIGKILL)
    until("the loss", lambda: "killed by signal 9" in warden.log)
    slurm.scancel(job)
    assert warden.until_job(job, state="cancelled")["ending"]["exit"] == 14
    assert plugin not in warden.children()


@pytest.mark.parametrize("sent, repaired", [(True, False), (False, False), (False, True)])
def test_an_intent_is_settled_after_the_daemon_is_killed(daemon, slurm, tmp_path, sent, repaired):
    tripwire = tmp_path / "tripwire"
    tripwire.write_text(
        TRIPWIRE.format(python=sys.executable, plugin=plugin_path("slurm"), sent=sent))
    tripwire.chmod(0o755)
    slurm.drain("n3")
    warden = daemon(slurm.stanza(poll="0.5s") | {"plugin": str(tripwire)}, CANCEL)
    job = slurm.sbatch("-w", "n3")
    assert warden.process.wait(90) == -signal.SIGKILL
    with closing(sqlite3.connect(warden.database)) as db:
        [(outcome, evidence)] = db.execute("SELECT outcome, evidence FROM actions")
    assert outcome == "sent" and "n3" in evidence
    assert slurm.states()[job] == ("CANCELLED" if sent else "PENDING")
    if repaired:
        slurm.resume("n3")
        slurm.wait(job, "RUNNING")

    warden.start()
    action = warden.until_action(job, "spared" if repaired else "done")
    assert len(warden.actions()) == 1 and action["tries"] == (1 if sent or repaired else 2)
    assert slurm.states()[job] == ("RUNNING" if repaired else "CANCELLED")


def test_a_hostile_name_stays_text_and_touches_no_other_job(daemon, slurm):
    slurm.drain("n3")
    name = b'a\n{"gone":["1"]}\n\x1b[2J\xff\xc2\x9b"\\'
    hostile, plain = slurm.sbatch("-w", "n3", "-J", name), slurm.sbatch("-H", "-J", "plain")
    warden = daemon(slurm.stanza(poll="0.5s"), CANCEL)
    job = warden.until_job(hostile, state="cancelled")
    assert job["name"] == name.decode(errors="replace")
    assert warden.job(plain)["name"] == "plain" and warden.job(plain)["verdict"] == "waiting"
    shown = warden.log + "".join(warden.cli(*args).stdout for args in (
        ["status", hostile], ["why", hostile], ["history"], ["status", "--json"]))
    assert not set(shown) & {"\x1b", "\x9b", "\udcff"} and '\n{"gone' not in shown
