"""Endings that the controller has forgotten, with a real slurmdbd and without one."""

import os
import signal
import time
from contextlib import contextmanager

import pytest

from harness.slurm import ME, OTHER_USER, Slurm
from harness.slurm_fixtures import KINDS, as_root, fixtures
from harness.slurm_host import until

cluster, slurm, kind, plugin = fixtures(accounting=True, settings={"MinJobAge": "2"})


def gated(slurm, name, then):
    """A script that waits for a file, and the call that makes that file."""
    path = slurm.workdir / f"{name}-{time.time_ns()}"
    return f"until [ -e {path} ]; do sleep 0.1; done; {then}", path.touch


def test_what_ended_while_the_daemon_was_down_is_recovered(slurm, kind, daemon):
    script, go = gated(slurm, "down", "exit ${SLURM_ARRAY_TASK_ID:-3}")
    failed, requeued = slurm.sbatch(script=script), slurm.sbatch(script=script)
    array = slurm.sbatch("-a", "0-4%1", script=script)
    parts = slurm.sbatch("-H", "-n1", ":", "-n1", script="true")
    cancelled, dropped = slurm.sbatch("-H"), slurm.sbatch("-H", "-a", "1-3")
    warden = daemon(slurm.stanza(kind, poll="0.2s"))
    for job in (failed, requeued, f"{array}_0"):
        warden.until_job(job, state="running")
    warden.stop()

    slurm.scancel(cancelled, dropped, f"{array}_[2-3]")
    slurm.scontrol("release", parts)
    slurm.scontrol("requeue", requeued)
    slurm.rerun_now(requeued)
    go()
    until("every job to be purged", lambda: not slurm.states(), timeout=200)

    warden.start()
    assert warden.until_job(failed, state="failed")["exit_code"] in exit_codes(slurm, kind, 3)
    warden.until_job(requeued, state="failed", attempt=2)
    warden.until_job(cancelled, state="cancelled", started=None)
    assert f"by {ME}" in warden.cli("why", cancelled).stdout
    warden.until_job(f"{dropped}_2", state="cancelled")
    warden.until_job(f"{parts}+1", state="completed")
    for task, state in enumerate(["completed", "failed", "cancelled", "cancelled", "failed"]):
        warden.until_job(f"{array}_{task}", state=state)


def test_one_look_recovers_many_endings(slurm):
    ids = [slurm.sbatch("-H") for _ in range(60)]
    with slurm.plugin() as plugin:
        jobs = [job for key, job in plugin.poll().items() if key in ids]
    slurm.scancel(*ids)
    for job in ids:
        slurm.wait_purged(job)
        slurm.accounting.wait(job, "CANCELLED")
    for kind in KINDS:
        with slurm.plugin(kind) as plugin:
            states = {key: answer.get("state") for key, answer in plugin.look(*jobs).items()}
            assert states == dict.fromkeys(ids, "cancelled")


def exit_codes(slurm, kind, code):
    """Old slurmrestd gives 0 for every exit code in accounting."""
    return [None] if kind == "slurmrest" and slurm.release < (23, 11) else [code]


def test_an_outage_of_accounting_shows_in_health_and_loses_nothing(slurm, kind, daemon):
    script, go = gated(slurm, "outage", "true")
    job = slurm.sbatch(script=script)
    warden = daemon(slurm.stanza(kind, poll="0.2s"))
    warden.until_job(job, state="running")
    warden.stop()
    slurm.accounting.stop()
    try:
        go()
        slurm.wait_purged(job)
        warden.start()
        until("the warning", lambda: "Accounting is down" in (warden.cluster()["warning"] or ""))
        warden.until_job(slurm.sbatch(), state="running")
        warden.until_job(job, state="unknown")
        assert not warden.cluster()["stale"]
    finally:
        slurm.accounting.start()
    warden.until_job(job, state="completed", exit_code=0)
    until("the warning to go", lambda: not warden.cluster()["warning"])


@as_root
def test_accounting_that_does_not_know_the_daemon_s_user_is_not_down(slurm, kind):
    with slurm.plugin(kind, "news") as plugin:
        assert plugin.check()["accounting"]["text"] == "Accounting answers."


def test_a_frozen_slurmdbd_does_not_hold_up_the_poll(slurm):
    job = slurm.sbatch("-H")
    os.kill(slurm.host.pids["slurmdbd"], signal.SIGSTOP)
    try:
        with slurm.plugin(timeout=10) as plugin:
            assert job in plugin.poll() and "no answer" in plugin.end["warning"]
    finally:
        os.kill(slurm.host.pids["slurmdbd"], signal.SIGCONT)


def test_a_job_of_days_ago_is_found(slurm, plugin):
    job = plugin.until(slurm.sbatch(script="sleep 1"), state="running")
    slurm.wait_purged(job["id"])
    slurm.accounting.wait(job["id"], "COMPLETED")
    ago = 3 * 86400
    shifts = ", ".join(f"time_{name} = time_{name} - {ago}"
                       for name in ("submit", "start", "end"))
    slurm.accounting.sql(f"UPDATE test_job_table SET {shifts} WHERE id_job = {job['id']}")
    old = {**job, "submitted": job["submitted"] - ago}
    found = plugin.look(old)[job["id"]]
    assert (found["state"], found["started"]) == ("completed", job["started"] - ago)


def test_a_row_without_its_uid_is_known_by_its_association(slurm, plugin):
    owner = OTHER_USER if os.getuid() == 0 else ME
    job = plugin.until(slurm.sbatch("-H", user=owner), state="pending")
    slurm.scancel(job["id"])
    slurm.wait_purged(job["id"])
    slurm.accounting.wait(job["id"], "CANCELLED")
    slurm.accounting.sql(f"UPDATE test_job_table SET id_user = 0 WHERE id_job = {job['id']}")
    assert plugin.look(job)[job["id"]]["state"] == "cancelled"
    assert "outcome" in plugin.look({**job, "user": "root", "uid": 0})[job["id"]]


@contextmanager
def half_written(slurm, job, state):
    """The job's row as it is between a late start record and the completion record."""
    slurm.accounting.wait(job, state)
    slurm.accounting.sql(f"""
        CREATE TABLE whole_{job} SELECT * FROM test_job_table WHERE id_job = {job};
        UPDATE test_job_table SET time_end = 0, exit_code = 0, kill_requid = NULL
        WHERE id_job = {job}""")
    yield
    slurm.accounting.sql(f"REPLACE test_job_table SELECT * FROM whole_{job}")


def test_a_half_written_row_is_no_ending(slurm, kind, plugin):
    script, go = gated(slurm, "half", "exit 3")
    job = plugin.until(slurm.sbatch(script=script), state="running")
    go()
    slurm.wait_purged(job["id"])
    with half_written(slurm, job["id"], "FAILED"):
        assert "outcome" in plugin.look(job)[job["id"]]
    found = plugin.look(job)[job["id"]]
    assert found["state"] == "failed" and found["ended"] >= job["started"]
    assert found.get("exit_code") in exit_codes(slurm, kind, 3)


def test_who_cancelled_is_learnt_though_a_poll_meets_a_half_written_row():
    with Slurm(accounting=True, rest=True) as slurm:
        for kind in KINDS:
            job = slurm.sbatch("-H")
            slurm.scancel(job)
            with slurm.plugin(kind) as plugin:
                with half_written(slurm, job, "CANCELLED"):
                    assert "cancelled_by" not in plugin.poll()[job]
                plugin.until(job, within=20, cancelled_by=ME)


def test_a_row_of_another_job_with_the_same_id_is_not_this_job_s():
    with Slurm(accounting=True, rest=True) as slurm:
        job = slurm.sbatch(script="true")
        with slurm.plugin() as plugin:
            old = plugin.until(job, state="completed")
        slurm.accounting.wait(job, "COMPLETED")
        until("the next second", lambda: time.time() > old["submitted"] + 1)
        slurm.restart(clean=True)
        assert slurm.sbatch("-H") == job
        for kind in KINDS:
            with slurm.plugin(kind) as plugin:
                new = plugin.poll()[job]
                assert plugin.look(new)[job]["state"] == "pending"
                recovered = until("an answer", lambda: plugin.look(
                    {**old, "state": "running"})[job].get("state"))
                assert recovered == "completed" and plugin.poll()[job] == new
                for other in ({**new, "submitted": new["submitted"] + 60},
                              {**old, "submitted": old["submitted"] - 60},
                              {**old, "user": OTHER_USER, "uid": 5}):
                    assert "outcome" in plugin.look(other)[job]


@pytest.mark.parametrize("kind", KINDS)
def test_without_accounting_an_ending_that_nobody_saw_is_lost(kind, daemon):
    with Slurm(rest=True, settings={"MinJobAge": "2"}) as slurm:
        job = slurm.sbatch("-H", script="true")
        warden = daemon(slurm.stanza(kind, poll="0.2s"))
        warden.stop()
        slurm.scontrol("release", job)
        slurm.wait_purged(job)
        warden.start()
        assert warden.cli("wait", job).returncode == 15
        assert warden.job(job)["exit_code"] is None and not warden.cluster()["warning"]
        warden.stop()
