"""`qwarden wait` on a real Slurm: every exit status, and jobs with several parts."""

import json
import signal

import pytest

from harness.command import begin
from harness.slurm import ME, OTHER_USER, THIRD_USER, Slurm
from harness.slurm_fixtures import as_root, fixtures

cluster, slurm = fixtures()[:2]


@pytest.fixture
def warden(daemon, slurm):
    return daemon(slurm.stanza(poll="0.3s", privileged=True, unseen_grace="1s"))


def ending(warden, *args, **run):
    done = warden.cli("wait", *args, **run)
    print(done.stderr)
    return done.returncode, done.stdout


def test_completed_and_failed(slurm, warden):
    good, bad = slurm.sbatch(script="true"), slurm.sbatch(script="exit 3")
    assert ending(warden, good) == (0, f"{good}: It completed.\n")
    assert ending(warden, good, bad) == (
        1, f"{good}: It completed.\n{bad}: Not qwarden: it failed with exit code 3.\n")


def test_a_wrong_call_a_timeout_and_no_daemon_leave_the_job(slurm, warden):
    job = slurm.sbatch("--hold")
    assert ending(warden, job, "--blocked-reasons", "JobHeldUsr", "--cancel") == (2, "")
    status, text = ending(warden, job, "--timeout", "3s", "--max-pending", "0.1s")
    assert status == 124 and job in text
    warden.stop()
    assert ending(warden, job, "--cancel") == (3, "")
    assert slurm.job(job)["JobState"] == "PENDING"


def test_cancelled_while_pending_with_the_evidence(slurm, warden):
    slurm.down("n3")
    blocked = slurm.sbatch("-w", "n3")
    doomed = slurm.sbatch("-d", "afterok:" + slurm.sbatch(script="sleep 1; false"))
    status, text = ending(warden, blocked, doomed, "--max-blocked", "1s")
    assert status == 10 and "n3" in text.splitlines()[0] and "depend" in text.splitlines()[1]
    assert slurm.job(blocked)["JobState"] == slurm.job(doomed)["JobState"] == "CANCELLED"


def test_the_cori_case_is_waited_out(slurm, warden):
    job, obstacles = slurm.stage_cori()
    with begin(warden, "wait", job, "--max-blocked", "0.5s") as wait:
        wait.says("ReqNodeNotAvail")
        warden.polls(10)
        slurm.scancel(*obstacles)
        assert wait.status() == 0


def test_cancelled_while_running_when_the_runner_is_stopped(slurm, warden):
    job = slurm.sbatch()
    with begin(warden, "wait", job, "--cancel-on-signal") as wait:
        wait.says("is running")
        wait.process.terminate()
        assert wait.status() == -signal.SIGTERM
    assert ending(warden, job)[0] == 11 and slurm.job(job)["JobState"] == "CANCELLED"


def test_a_silent_job_that_overruns_with_a_step(slurm, warden):
    job = slurm.sbatch(script="srun sleep 3600")
    slurm.wait(job, "RUNNING")
    slurm.scontrol("update", f"JobId={job}", "EndTime=now+3")
    status, text = ending(warden, job)
    assert status == 12 and "Not qwarden: it hit its" in text


def test_a_dead_node_interrupts_one_job_and_requeues_another(slurm, warden):
    lost, requeued = slurm.sbatch("--no-requeue", "-w", "n1"), slurm.sbatch("-w", "n2")
    slurm.wait(lost, "RUNNING")
    slurm.wait(requeued, "RUNNING")
    with begin(warden, "wait", requeued) as wait:
        wait.says("is running")
        slurm.down("n[1-2]")
        assert ending(warden, lost)[0] == 13
        wait.says("attempt 2")
        assert wait.running
        slurm.scancel(requeued)
        assert wait.status() == 14


def test_cancelled_by_someone_else(slurm, warden):
    job = slurm.sbatch("--hold")
    with begin(warden, "wait", job, "--max-blocked", "1h") as wait:
        wait.says("JobHeld")
        slurm.scancel(job)
        assert wait.status() == 14 and "Not qwarden: it was cancelled" in wait.out


def test_an_id_that_never_appears(warden):
    assert ending(warden, "999999") == (15, "999999: The scheduler never listed such a job.\n")


@pytest.mark.parametrize("tasks, count", [("0-1%1", 2), ("1-9:2,20%2", 6)])
def test_a_throttled_array_ends_when_every_task_has(slurm, warden, tasks, count):
    job = slurm.sbatch(f"--array={tasks}", script="sleep 1")
    status, text = ending(warden, job, "--max-blocked", "0.5s", "--json")
    assert status == 0 and [part["state"] for part in json.loads(text)["jobs"]] == [
        "completed"] * count


def test_one_task_of_an_array(slurm, warden):
    job = slurm.sbatch("--array=1-3%1", script='test "$SLURM_ARRAY_TASK_ID" != 2')
    assert ending(warden, f"{job}_3")[0] == 0
    status, text = ending(warden, job)
    assert status == 1 and f"Part {job}_2" in text


def test_a_heterogeneous_job(slurm, warden):
    job = slurm.sbatch("-n1", ":", "-n1", "-t", "5", script="sleep 1")
    assert ending(warden, job) == (0, f"{job}: All of its 2 parts completed.\n")


def test_a_frozen_controller_ends_no_wait(daemon, slurm):
    warden = daemon(slurm.stanza(poll="0.3s", timeout="5s", unseen_grace="1s"))
    job = slurm.sbatch("--hold", script="true")
    with begin(warden, "wait", job) as wait:
        wait.says("JobHeld")
        slurm.freeze()
        try:
            wait.says("the cluster is stale")
            assert ending(warden, job, "--timeout", "8s")[0] == 124
        finally:
            slurm.thaw()
        slurm.scontrol("release", job)
        assert wait.status() == 0


@as_root
def test_only_the_owner_can_have_a_job_cancelled(slurm, warden):
    job = slurm.sbatch("--hold", user=OTHER_USER)
    assert ending(warden, job, "--cancel", user=THIRD_USER)[0] == 15
    assert ending(warden, job, "--cancel", user=ME)[0] == 3
    assert slurm.job(job)["JobState"] == "PENDING"
    assert ending(warden, job, "--cancel", user=OTHER_USER)[0] == 10


def test_a_controller_that_forgets_loses_its_jobs_and_reuses_their_ids(daemon):
    with Slurm() as slurm:
        warden = daemon(slurm.stanza(poll="0.3s"))
        old, forgotten = slurm.sbatch(script="true"), slurm.sbatch("--hold")
        assert ending(warden, old)[0] == 0
        with begin(warden, "wait", forgotten) as wait:
            wait.says("JobHeld")
            slurm.restart(clean=True)
            assert slurm.sbatch(script="sleep 2; exit 4") == old
            assert ending(warden, old) == (1, f"{old}: Not qwarden: it failed with exit code 4.\n")
            assert wait.status() == 15
