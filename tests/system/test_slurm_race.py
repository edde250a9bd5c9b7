"""Cancels race against the scheduler, and no job that has started may die."""

import random
import time
from collections import Counter

import pytest

from harness.slurm_fixtures import fixtures
from harness.slurm_host import until

# Backfill lets go of its locks as often as it can, and goes on with what it had planned.
cluster, slurm, kind, plugin = fixtures(
    nodes={"n1": "CPUs=32", "n2": "CPUs=32"},
    settings={"SchedulerParameters": "bf_interval=1,bf_continue,bf_yield_interval=1,"
              "bf_yield_sleep=10000,sched_interval=1,sched_min_interval=0,batch_sched_delay=0"})

SHAPES = {
    "single": ((), 20, 15),
    "array": (("-a", "1-3"), 10, 10),
    "heterogeneous": (("-n1", ":", "-n1"), 10, 8),
}


def gate(slurm, state):
    slurm.scontrol("update", "PartitionName=main", f"State={state}")


@pytest.mark.parametrize("shape", SHAPES)
def test_no_started_job_is_cancelled(slurm, plugin, shape):
    """Each wave is let in at once, and cancelled one by one until the scheduler gets to it."""
    args, per_wave, waves = SHAPES[shape]
    outcomes, ours, pause = Counter(), set(), 0.01
    while outcomes.total() < per_wave * waves or not (outcomes["sent"] and outcomes["spared"]):
        gate(slurm, "DOWN")
        wave = {slurm.sbatch("-o", "/dev/null", *args, script="sleep 0.1") for _ in range(per_wave)}
        ours |= wave
        jobs = [job for job in plugin.poll().values()
                if job.get("group", job["id"]) in wave and "leader" not in job]
        gate(slurm, "UP")
        results = Counter()
        for job in jobs:
            time.sleep(0 if results["spared"] else random.uniform(0, pause))
            results[plugin.cancel(job)[job["id"]]["outcome"]] += 1
        pause = pause / 1.5 if results["spared"] else pause * 2
        outcomes += results

    slurm.scontrol("update", "PartitionName=main", "State=UP")
    until("the started jobs to end", lambda: not slurm.run("squeue", "-h", "-tR,CG"))
    jobs = [job for job in plugin.poll().values() if job.get("group", job["id"]) in ours]
    print(shape, outcomes, Counter(job["state"] for job in jobs))
    assert not outcomes["failed"]
    assert [job["id"] for job in jobs if job["state"] == "cancelled" and "nodes" in job] == []
