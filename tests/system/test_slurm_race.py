"""Cancels race against the scheduler, and no job that has started may die."""

import os
import random
import signal
import time
from collections import Counter

import pytest

from harness.slurm import Slurm
from harness.slurm_fixtures import fixtures
from harness.slurm_host import until

# Backfill lets go of its locks as often as it can, and goes on with what it had planned.
cluster, slurm, kind, plugin = fixtures(
    nodes={"n1": "CPUs=32", "n2": "CPUs=32"},
    settings={"SchedulerParameters": "bf_interval=1,bf_continue,bf_yield_interval=1,"
              "bf_yield_sleep=10000,sched_interval=1,sched_min_interval=0,batch_sched_delay=0"})

STALLS = 10
SHAPES = {
    "single": ((), 20, 15),
    "array": (("-a", "1-3"), 10, 10),
    "heterogeneous": (("-n1", ":", "-n1"), 10, 8),
}


def gate(slurm, state):
    slurm.scontrol("update", "PartitionName=main", f"State={state}")


def submit(slurm, plugin, args, count, ours):
    """Adds the new ids to `ours`, and returns the records to cancel."""
    wave = {slurm.sbatch("-o", "/dev/null", *args, script="sleep 2") for _ in range(count)}
    ours |= wave
    return [job for job in plugin.poll().values()
            if job.get("group", job["id"]) in wave and "leader" not in job]


def killed(slurm, plugin, ours):
    """The jobs that were cancelled after they had been given nodes."""
    until("the started jobs to end", lambda: not slurm.run("squeue", "-h", "-tR,CG"))
    return [job["id"] for job in plugin.poll().values() if job.get("group", job["id"]) in ours
            and job["state"] == "cancelled" and "nodes" in job]


@pytest.mark.parametrize("shape", SHAPES)
def test_no_started_job_is_cancelled(slurm, plugin, shape):
    """Each wave is let in at once, and cancelled one by one until the scheduler gets to it."""
    args, per_wave, waves = SHAPES[shape]
    outcomes, ours, pause = Counter(), set(), 0.01
    while outcomes.total() < per_wave * waves or not (outcomes["sent"] and outcomes["spared"]):
        gate(slurm, "DOWN")
        jobs = submit(slurm, plugin, args, per_wave, ours)
        gate(slurm, "UP")
        results = Counter()
        for job in jobs:
            time.sleep(0 if results["spared"] else random.uniform(0, pause))
            results[plugin.cancel(job)[job["id"]]["outcome"]] += 1
        pause = pause / 1.5 if results["spared"] else pause * 2
        outcomes += results

    assert not outcomes["failed"] and killed(slurm, plugin, ours) == []


@pytest.mark.parametrize("shape", SHAPES)
def test_nor_when_the_plugin_stalls_in_the_middle_of_a_cancel(slurm, plugin, shape):
    """The scheduler gets its chance at a different moment of each cancel."""
    ours, took = set(), 0
    for step in range(STALLS + 1):
        gate(slurm, "DOWN")
        job, = submit(slurm, plugin, SHAPES[shape][0], 1, ours)
        began = time.monotonic()
        plugin.send("cancel", jobs=[job])
        if step:
            time.sleep(took * step / STALLS)
            os.kill(plugin.process.pid, signal.SIGSTOP)
            gate(slurm, "UP")
            time.sleep(1.2 if shape == "heterogeneous" else 0.3)
            os.kill(plugin.process.pid, signal.SIGCONT)
        plugin.receive()
        took = took or time.monotonic() - began
    assert killed(slurm, plugin, ours) == []


def test_a_heterogeneous_job_that_backfill_has_planned_is_left_to_start(kind):
    """A long pass starts it at its end, whatever has become of its begin time since."""
    slow = "bf_interval=1,bf_continue,bf_yield_interval=1,bf_yield_sleep=200000,sched_interval=1"
    with Slurm(rest=True, settings={"SchedulerParameters": slow}) as slurm:
        if slurm.release >= (24, 5):
            pytest.skip("this release cancels atomically")
        slurm.occupy("n1")
        for _ in range(15):
            slurm.sbatch("-w", "n1", "--nice=1000")
        job = slurm.sbatch("-x", "n1", ":", "-x", "n1")
        with slurm.plugin(kind) as plugin:
            leader = {**plugin.poll()[f"{job}+0"], "state": "pending"}
            slurm.wait(str(int(job) + 1), StartTime="2")
            result, = plugin.cancel(leader).values()
            assert (result["outcome"], slurm.states()[f"{job}+0"]) == ("spared", "RUNNING")
