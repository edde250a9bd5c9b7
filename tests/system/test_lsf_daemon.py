"""LSF's jobs through the daemon and the command: policies, wait and history."""

import json

import pytest

from harness.slurm_host import until
from simulators.lsf import BLOCKED, BUSY, DOOMED, HELD, Lsf

POLL = "0.3s"


@pytest.fixture
def lsf(tmp_path):
    return Lsf(tmp_path / "lsf")


@pytest.mark.parametrize("volclava", [False, True])
def test_a_policy_cancels_the_hopeless_and_spares_the_rest(daemon, tmp_path, volclava):
    lsf = Lsf(tmp_path / "lsf", volclava=volclava)
    doomed = lsf.submit(name="rfm_a", reasons=[DOOMED], dependency="done(1)")
    elements = lsf.submit_array([1, 2, 3], name="rfm_b")
    lsf.start(elements[0])
    lsf.update(elements[1], reasons=[BLOCKED])
    spared = [elements[0], elements[2], lsf.submit(name="other", reasons=[DOOMED]),
              lsf.submit(name="rfm_held", state="PSUSP", reasons=[BLOCKED]),
              lsf.submit(name="rfm_busy", reasons=[BLOCKED, BUSY]),
              lsf.submit(name="rfm_new", reasons=["Some new wording"]),
              lsf.submit(name="rfm_odd", state="INVENTED")]
    warden = daemon(lsf.cluster(poll=POLL),
                    {"match": {"name": ["rfm_*"]}, "max_blocked": "1s", "action": "cancel"})
    assert warden.cli("wait", doomed).returncode == 10
    assert warden.cli("wait", elements[1]).returncode == 10
    warden.polls(5)
    assert sorted(lsf.calls("bkill")) == [["bkill", doomed], ["bkill", elements[1]]]
    assert not any(lsf.job(id).ended for id in spared)

    actions = json.loads(warden.cli("history", "--json").stdout)["actions"]
    assert {(action["id"], action["outcome"]) for action in actions} == {
        (doomed, "done"), (elements[1], "done")}
    assert DOOMED in warden.cli("why", doomed).stdout
    assert [(row["state"], row["reason"]) for row in warden.why(doomed)["history"]] == [
        ("pending", "DependencyNeverSatisfied"), ("cancelled", None)]


def test_two_jobs_of_one_name_and_one_watch(daemon, lsf):
    watched, namesake = lsf.submit(name="same"), lsf.submit(name="same")
    warden = daemon(lsf.cluster(poll=POLL))
    assert warden.cli("wait", watched, "--max-pending", "1s").returncode == 10
    assert lsf.calls("bkill") == [["bkill", watched]]
    assert warden.job(namesake)["state"] == "pending"


def test_wait_tells_the_endings_apart(daemon, lsf):
    endings = {0: {}, 1: {"exit_code": None},
               12: {"exit_code": 140, "exit_reason": "TERM_RUNLIMIT"},
               13: {"exit_code": None, "exit_reason": "TERM_PREEMPT"},
               14: {"exit_code": 130, "exit_reason": "TERM_OWNER"}}
    ids = {status: lsf.submit() for status in endings}
    elements = lsf.submit_array([1, 2])
    warden = daemon(lsf.cluster(poll=POLL))
    for status, id in ids.items():
        lsf.finish(id, **endings[status])
    assert {status: warden.cli("wait", id).returncode for status, id in ids.items()} == {
        status: status for status in ids}
    assert warden.job(ids[1])["exit_code"] is None

    array = lsf.job(elements[0]).group
    lsf.finish(elements[0])
    assert warden.cli("wait", array, "--timeout", "1s").returncode == 124
    lsf.finish(elements[1])
    assert warden.cli("wait", array).returncode == 0


def test_missing_commands_change_nothing_and_the_cancel_is_made_afresh(daemon, lsf):
    doomed, running = lsf.submit(reasons=[DOOMED]), lsf.submit()
    lsf.start(running)
    lsf.remove("bkill")
    warden = daemon(lsf.cluster(poll=POLL), {"max_doomed": "2s", "action": "cancel"})
    lsf.remove("bjobs")
    until("the fault to show", lambda: "no program bjobs" in (warden.cluster()["error"] or ""))
    assert [(job["state"], job["stale"]) for job in map(warden.job, (doomed, running))] == [
        ("pending", True), ("running", True)]
    lsf.install("bjobs")
    until("a failed cancel", lambda: "no program bkill" in warden.log)
    lsf.install("bkill")
    # On a slow machine, the three tries may all be spent by now.
    until("the last word", lambda: any(
        action["outcome"] == "done" or (action["outcome"], action["tries"]) == ("failed", 3)
        for action in warden.actions(doomed)))
    assert lsf.job(doomed).state in ("EXIT", "PEND")
    assert warden.job(running)["attempt"] == 1


@pytest.mark.parametrize("fault, words", [("outage", "Connection refused"), ("cut", "cut off"),
                                          ("garbage", "Segmentation violation")])
def test_a_bad_answer_shows_in_health_and_ends_no_job(daemon, lsf, fault, words):
    id = lsf.submit()
    warden = daemon(lsf.cluster(poll=POLL))
    lsf.fault(fault)
    until("the fault to show", lambda: words in warden.cli("health").stdout)
    lsf.heal()
    warden.until_job(id, stale=False)
    assert [row["state"] for row in warden.why(id)["history"]] == ["pending"]


def test_a_job_that_is_listed_late_and_one_that_never_is(daemon, lsf):
    id = lsf.submit(listed=False, in_history=False)
    warden = daemon(lsf.cluster(poll=POLL, unseen_grace="1s", lag="20s"))
    assert warden.cli("watch", id, "--max-pending", "1h").returncode == 0
    warden.polls(5)
    assert warden.job(id)["state"] == "unseen"
    lsf.update(id, listed=True)
    warden.until_job(id, state="pending")
    lsf.finish(id)
    assert warden.cli("wait", id).returncode == 0
    assert warden.cli("wait", "999").returncode == 15


def test_endings_that_aged_out_while_the_daemon_was_down(daemon, lsf):
    known, forgotten, moved = lsf.submit(), lsf.submit(), lsf.submit()
    warden = daemon(lsf.cluster(poll=POLL))
    warden.stop()
    lsf.finish(known, 3, listed=False)
    lsf.finish(forgotten, 0, listed=False, in_history=False)
    lsf.finish(moved, 0, queue="another")
    warden.start()
    assert warden.until_job(known, state="failed")["exit_code"] == 3
    assert warden.until_job(moved, state="completed")["queue"] == "another"
    assert warden.cli("wait", forgotten).returncode == 15


def test_a_requeue_is_a_new_attempt_and_a_recycled_id_a_new_job(daemon, lsf):
    id = lsf.submit()
    lsf.start(id)
    warden = daemon(lsf.cluster(poll=POLL))
    lsf.finish(id, 130, exit_reason="TERM_REQUEUE_OWNER: job killed and requeued by owner")
    warden.until_job(id, state="unknown")
    lsf.update(id, state="PEND", started=0, ended=0, exit_code=None, exit_reason="")
    assert warden.until_job(id, state="pending")["attempt"] == 2
    lsf.finish(id)
    warden.until_job(id, state="completed")
    lsf.forget(id)
    lsf.submit(id=id, submitted=lsf.job(id).submitted + 120, state="PSUSP", reasons=[HELD])
    assert warden.until_job(id, state="pending")["attempt"] == 1
    assert len(warden.why(id)["history"]) == 1


def test_a_cancel_that_does_nothing_is_never_called_done(daemon, lsf):
    id = lsf.submit(reasons=[DOOMED])
    lsf.fault("deaf", "bkill")
    warden = daemon(lsf.cluster(poll=POLL), {"max_doomed": "1s", "action": "cancel"})
    until("a failed cancel", lambda: "nothing happened" in warden.log)
    assert warden.actions(id, outcome="done") == []
    assert [row["verdict"] for row in warden.why(id)["history"]] == ["doomed"]


def test_a_job_that_starts_at_the_last_moment_is_spared(daemon, lsf):
    id = lsf.submit()
    lsf.fault("race")
    warden = daemon(lsf.cluster(poll=POLL), {"max_pending": "1s", "action": "cancel"})
    warden.until_action(id, "spared")
    warden.until_job(id, state="running")
    assert lsf.calls("bkill") == []


def test_the_configuration_knows_the_plugin_s_keys_and_codes(daemon, lsf):
    id = lsf.submit(reasons=["Project is frozen"])
    stanza = lsf.cluster(poll=POLL, hold=False, reasons={"Project is frozen": "transient"})
    warden = daemon(stanza, {"blocked_reasons": ["ProjectIsFrozen"], "max_blocked": "1s"})
    warden.until_action(id, "reported")
    stanza["reasons"] = {"Project is frozen": "blokced"}
    assert not warden.reload()
    assert "did you mean 'blocked'" in warden.log
    assert lsf.calls(*lsf.ORDERS) == []
