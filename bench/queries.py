"""Asking qwarden against asking a real Slurm, with 50,000 jobs and 11,000 nodes."""

import random
import statistics
from collections.abc import Callable
from functools import partial

from bench.clients import fetch, spawn
from bench.core import Bench, median_time, seconds
from harness.daemon import QWARDEN, Daemon
from qwarden import Client

POLICY = {"name": "all", "max_blocked": "30d", "max_pending": "30d"}


def compare(bench: Bench, warden: Daemon) -> None:
    slurm = bench.slurm
    own = slurm.ids[:-len(slurm.other_ids)]
    few, many = random.sample(own, 8), random.sample(own, 1000)

    def squeue(*args: str) -> float:
        return median_time(partial(spawn, ["squeue", *args], slurm.env), 7)

    def qwarden(*args: str, times: int = 51) -> float:
        return median_time(partial(spawn, [str(QWARDEN), *args], warden.env), times)

    for_many = squeue("-j", ",".join(many))
    bench.faster("qwarden status, 8 ids, against squeue -j", qwarden("status", *few),
                 squeue("-j", ",".join(few)), 25)
    query = partial(fetch, warden.socket, "jobs?id=" + ",".join(many))
    bench.faster("socket query, 1,000 ids, against squeue -j", median_time(query, 51), for_many, 40)
    client = Client(str(warden.socket))
    bench.faster("Python client, 1,000 ids, against squeue -j",
                 median_time(partial(client.jobs, many)), for_many, 1)
    bench.faster("qwarden status, 1,000 ids, against squeue -j", qwarden("status", *many, times=11),
                 for_many, 1)
    bench.faster("qwarden status, all jobs, against squeue", qwarden("status", times=5),
                 squeue(), 1)
    for args in (["why", few[0]], ["health"], ["upcoming"], ["history"], ["watch", few[0]]):
        bench.note(f"qwarden {args[0]}", seconds(qwarden(*args, times=11)))
    bench.note("qwarden watch, 1,000 ids",
               seconds(qwarden("watch", *many, "--label", "a=b", times=5)))


def own_jobs(bench: Bench) -> None:
    slurm = bench.slurm

    def cost(call: Callable[[], object]) -> float:
        """The median, since slurmctld's own housekeeping takes a second now and then."""
        costs = []
        for _ in range(21):
            before = slurm.cpu()
            call()
            costs.append(slurm.cpu() - before)
        return statistics.median(costs)

    theirs = cost(partial(spawn, ["squeue", "-j", ",".join(slurm.other_ids)], slurm.env))
    stanza = slurm.stanza(poll="0.5s", users=[slurm.other_user])
    with Daemon({"clusters": {"big": stanza}}) as warden:
        warden.polls(2)
        ours = cost(partial(warden.polls, 0))
    bench.within("slurmctld CPU for one user's 100 jobs, against squeue -j", ours, theirs, 0.1)


def run(bench: Bench) -> None:
    stanza = bench.slurm.stanza(poll="5s")
    with Daemon({"clusters": {"big": stanza}, "policies": [POLICY]}) as warden:
        compare(bench, warden)
    own_jobs(bench)
