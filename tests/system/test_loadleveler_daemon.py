"""LoadLeveler's steps through the daemon and the command, and all three schedulers in one."""

import json

import pytest

from harness.slurm import Slurm
from harness.slurm_host import until
from simulators.loadleveler import BUSY, LoadLeveler
from simulators.lsf import DOOMED, Lsf

POLL = "0.3s"


@pytest.fixture
def ll(tmp_path):
    return LoadLeveler(tmp_path / "ll")


@pytest.mark.parametrize("accounting", [True, False])
def test_a_policy_cancels_one_step(daemon, ll, accounting):
    steps = ll.submit_steps(3, host="fen1.site.org", state="Not Queued")
    ll.start(steps[0])
    ll.update(steps[1], state="Idle", reasons=[BUSY])
    for state in ("User Hold", "Deferred", "Pending", "Invented"):
        ll.submit(state=state)
    if not accounting:
        ll.remove("llsummary")
    # Without accounting, the cancel's commands must fit between two polls on a busy machine too.
    warden = daemon(ll.cluster(poll=POLL if accounting else "4s"),
                    {"max_pending": "1s", "action": "cancel"})
    assert warden.cli("wait", steps[1]).returncode == 10
    warden.polls(5)
    assert ll.calls("llcancel") == [["llcancel", steps[1]]]
    [action] = json.loads(warden.cli("history", "--json").stdout)["actions"]
    assert (action["id"], action["rule"], action["outcome"]) == (steps[1], "max_pending", "done")
    assert [(row["state"], row["reason"]) for row in warden.why(steps[1])["history"]] == [
        ("pending", "UserStepLimit"), ("cancelled", None)]


def test_wait_takes_the_id_that_llsubmit_prints(daemon, ll):
    steps = ll.submit_steps(2, host="fen1.site.org")
    warden = daemon(ll.cluster(poll=POLL))
    ll.finish(steps[0])
    assert warden.cli("wait", "fen1.site.org.101", "--timeout", "1s").returncode == 124
    ll.finish(steps[1], 3, listed=False)
    assert warden.cli("wait", "fen1.site.org.101").returncode == 1
    assert [warden.job(id)["exit_code"] for id in steps] == [0, 3]


def test_the_short_ids_of_plain_llq_will_do(daemon, ll, tmp_path):
    other = LoadLeveler(tmp_path / "other")
    other.submit(host="fen1.elsewhere.org", id="fen1.elsewhere.org.7.0")
    id = ll.submit(host="fen1.site.org")
    warden = daemon(None, clusters={"a": other.cluster(poll=POLL), "b": ll.cluster(poll=POLL)})
    assert warden.job("fen1.101.0")["id"] == warden.job("fen1.101")["id"] == id
    assert warden.job("fen2.101.0") == {}
    assert warden.cli("wait", "fen1.101", "--max-pending", "1s").returncode == 10
    assert id in warden.cli("why", "fen1.101.0").stdout
    assert ll.calls("llcancel") == [["llcancel", id]]


def test_a_job_that_no_poll_saw_is_found_in_history(daemon, ll):
    warden = daemon(ll.cluster(poll=POLL))
    id = ll.submit(listed=False, submitted=int(warden.cluster()["polled"]) + 60)
    ll.finish(id)
    assert warden.cli("wait", ll.job(id).group).returncode == 0


def test_a_step_that_vanishes_is_lost_and_never_completed(daemon, ll):
    id = ll.submit()
    ll.start(id)
    ll.fault("denied", "llsummary")
    warden = daemon(ll.cluster(poll=POLL))
    ll.finish(id, listed=False)
    assert warden.cli("wait", id).returncode == 15
    assert "Permission denied" in warden.cli("why", id).stdout


@pytest.mark.parametrize("fault, words", [("outage", "2539-463"), ("cut", "cut off"),
                                          ("garbage", "Queue Date: Segmentation violation")])
def test_a_bad_answer_shows_in_health_and_ends_no_step(daemon, ll, fault, words):
    id = ll.submit()
    warden = daemon(ll.cluster(poll=POLL))
    ll.fault(fault)
    until("the fault to show", lambda: words in warden.cli("health").stdout)
    ll.heal()
    warden.until_job(id, stale=False)
    assert [row["state"] for row in warden.why(id)["history"]] == ["pending"]


def test_three_schedulers_in_one_daemon(daemon, ll, tmp_path):
    lsf = Lsf(tmp_path / "lsf")
    with Slurm() as slurm:
        healthy = slurm.sbatch()
        hopeless = {"cori": slurm.sbatch("-d", "afterok:" + slurm.sbatch(script="false")),
                    "summit": lsf.submit(id=healthy, reasons=[DOOMED]),
                    "juqueen": ll.submit(state="System Hold")}
        warden = daemon(None, {"max_blocked": "1s", "action": "cancel"}, clusters={
            "cori": slurm.stanza(poll=POLL), "summit": lsf.cluster(poll=POLL),
            "juqueen": ll.cluster(poll=POLL)})
        for cluster, id in hopeless.items():
            assert warden.cli("wait", "--cluster", cluster, id).returncode == 10
        actions = json.loads(warden.cli("history", "--json").stdout)["actions"]
        assert {action["cluster"]: action["id"] for action in actions} == hopeless
        assert "name the cluster" in warden.cli("why", healthy).stderr
        slurm.wait(healthy, "RUNNING")

        lsf.fault("hang")
        until("bjobs to hang", lsf.hung)
        step = ll.submit()
        ll.finish(step)
        slurm.scancel(healthy)
        assert warden.cli("wait", "--cluster", "juqueen", step).returncode == 0
        assert warden.cli("wait", "--cluster", "cori", healthy).returncode == 14
