"""The cost of polling a real Slurm with 50,000 jobs and 11,000 nodes, at poll: 5s."""

import sqlite3
import statistics
import time
from contextlib import closing
from functools import partial

from bench.clients import fetch
from bench.core import Bench, cpu, mebibytes, seconds, timed
from harness.daemon import Daemon

POLL = 5
POLICY = {"name": "all", "max_blocked": "30d", "max_pending": "30d"}


def sleep_past_poll(warden: Daemon) -> None:
    """Without asking the daemon meanwhile, which would count as its work."""
    time.sleep(POLL - warden.cluster()["age"] + 1)


def one_percent(bench: Bench, warden: Daemon) -> None:
    costs, bare, took = [], [], []
    pids = [warden.pid, *warden.children()]
    for _ in range(7):
        sleep_past_poll(warden)
        bare.append(bench.slurm.bare_load(3)[1])
        ids = bench.slurm.change(len(bench.slurm.ids) // 100)
        before = cpu(*pids)
        sleep_past_poll(warden)
        costs.append(cpu(*pids) - before)
        took.append(warden.cluster()["took"])
        if not warden.job(ids[-1])["name"].startswith("changed"):
            raise RuntimeError("the poll did not bring the change")
    bench.at_most("slowest poll with 1% changed, until on disk", max(took), POLL, "s")
    bench.within("CPU of daemon and plugin, against slurm_load_jobs", statistics.median(costs),
                 statistics.median(bare), 1.3)


def ask_until(warden: Daemon, job: str, end: float) -> list[tuple[float, float]]:
    """When each query for one job began, and how long it took, at about 1,000 a second."""
    query, samples = partial(fetch, warden.socket, f"jobs?id={job}"), []
    while (now := time.time()) < end:
        samples.append((now, timed(query)))
        time.sleep(0.001)
    return samples


def percentile(values: list[float]) -> float:
    return statistics.quantiles(values, n=100)[98]


def changes(warden: Daemon) -> int:
    with closing(sqlite3.connect(f"file:{warden.database}?mode=ro", uri=True)) as db:
        return int(db.execute("SELECT max(seq) FROM changes").fetchone()[0])


def flips(bench: Bench, warden: Daemon) -> None:
    """Taking the partition down and up changes every job's verdict, and so its history."""
    slurm = bench.slurm
    idle, busy, took, bare = [], [], [], []
    for state in ("DOWN", "UP") * 3:
        sleep_past_poll(warden)
        bare.append(slurm.bare_load(3)[0])
        idle += [spent for _, spent in ask_until(warden, slurm.ids[7], time.time() + 0.5)]
        before = changes(warden)
        slurm.scontrol("update", "PartitionName=main", f"State={state}")
        samples = ask_until(warden, slurm.ids[7], warden.cluster()["polled"] + POLL + 1.5)
        cluster = warden.cluster()
        if changes(warden) - before < len(slurm.ids):
            raise RuntimeError(f"only {changes(warden) - before} jobs changed")
        took.append(cluster["took"])
        busy += [spent for began, spent in samples
                 if abs(began - cluster["polled"]) < cluster["took"] / 2]
    bench.within("all 50,000 flip: on disk, against slurm_load_jobs", statistics.median(took),
                 statistics.median(bare), 2)
    bench.within("99th percentile of one-job queries meanwhile, against idle", percentile(busy),
                 percentile(idle), 10)
    bench.note("the slowest of them", seconds(max(busy)))


def run(bench: Bench) -> None:
    stanza = bench.slurm.stanza(poll=f"{POLL}s")
    with Daemon({"clusters": {"big": stanza}, "policies": [POLICY]}) as warden:
        sleep_past_poll(warden)
        one_percent(bench, warden)
        flips(bench, warden)
        budget = 20 + len(bench.slurm.ids) / 1024
        bench.at_most("daemon memory at its peak", mebibytes(warden.pid, "VmHWM"), budget, "MiB")
