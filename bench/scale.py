"""500,000 live jobs against 50,000, from a synthetic plugin."""

import statistics
import time

from bench.core import Bench, cpu, mebibytes, timed
from harness.daemon import BUILD, Daemon

POLICY = {"name": "all", "max_blocked": "30d", "max_pending": "30d"}


def until_saved(warden: Daemon) -> None:
    warden.start(polled=False)
    while warden.cluster()["took"] is None:
        time.sleep(0.02)


def measure(jobs: int) -> dict[str, float]:
    stanza = {"plugin": str(BUILD / "bench/synthetic"), "jobs": jobs, "poll": "2s"}
    warden = Daemon({"clusters": {"big": stanza}, "policies": [POLICY]})
    try:
        figures = {"first start, until the poll is on disk": timed(lambda: until_saved(warden))}
        costs = []
        for _ in range(3):
            warden.polls(0)
            time.sleep(0.8)
            before = cpu(warden.pid)
            warden.polls(0)
            time.sleep(0.8)
            costs.append(cpu(warden.pid) - before)
        figures["daemon CPU for a poll with 1% changed"] = statistics.median(costs)
        figures["memory while polling"] = mebibytes(warden.pid)
        peak = mebibytes(warden.pid, "VmHWM")
        warden.stop()
        figures["restart, until the poll is on disk"] = timed(lambda: until_saved(warden))
        figures["peak memory"] = max(peak, mebibytes(warden.pid, "VmHWM"))
    finally:
        warden.close()
    return figures


def run(bench: Bench) -> None:
    runs = [measure(50_000) for _ in range(5)]
    small = {what: statistics.median(figures[what] for figures in runs) for what in runs[0]}
    large = measure(500_000)
    for what in small:
        bench.within(what, large[what], small[what], 12, "MiB" if "memory" in what else "")
    for jobs, figures in ((50_000, small), (500_000, large)):
        for what in "memory while polling", "peak memory":
            bench.at_most(f"{what} with {jobs:,} jobs", figures[what], 20 + jobs / 1024, "MiB")
