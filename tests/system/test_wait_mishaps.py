"""`qwarden wait` on a real Slurm that preempts, fails to launch, or forgets quickly."""

import pytest

from harness.command import begin
from harness.slurm import Slurm


@pytest.mark.parametrize("mode, status", [("REQUEUE", 0), ("CANCEL", 13)])
def test_preemption_is_an_ending_only_without_a_requeue(daemon, mode, status):
    with Slurm(settings={"PreemptType": "preempt/partition_prio", "PreemptMode": mode}) as slurm:
        warden = daemon(slurm.stanza(poll="0.2s"))
        job = slurm.sbatch("-w", "n1", script='test -n "$SLURM_RESTART_COUNT" || sleep 3600')
        with begin(warden, "wait", job) as wait:
            wait.says("is running")
            slurm.wait(slurm.sbatch("-p", "urgent", "-w", "n1", script="true"), "COMPLETED")
            if mode == "REQUEUE":
                wait.says("attempt 2")
                slurm.rerun_now(job)
            assert wait.status() == status


def test_a_job_held_after_a_failed_prolog_is_said_to_need_a_person(daemon):
    with Slurm(settings={"Prolog": "/bin/false"}) as slurm:
        warden = daemon(slurm.stanza(poll="0.2s"))
        job = slurm.sbatch(script="true")
        with begin(warden, "wait", job) as wait:
            wait.says("blocked), attempt 2")
            warden.polls(10)
            assert wait.running
            assert warden.cli("wait", job, "--max-blocked", "0.5s").returncode == 10
            assert wait.status() == 10


def test_a_job_purged_while_the_daemon_was_away_is_no_success(daemon):
    with Slurm(settings={"MinJobAge": "2"}) as slurm:
        warden = daemon(slurm.stanza(poll="0.2s"))
        job = slurm.sbatch("--hold", script="exit 3")
        with begin(warden, "wait", job) as wait:
            wait.says("JobHeld")
            warden.stop()
            slurm.scontrol("release", job)
            slurm.wait_purged(job)
            warden.start()
            assert wait.status() == 15
