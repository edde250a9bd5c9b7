"""A seeded model of a busy queue like Cori's, which knows which jobs will start.

A few times a day a backfill cycle shows every waiting job as ReqNodeNotAvail for up to 15 minutes.
About once a day nodes fail and block some jobs; the repair takes a log-normal time with a median of
two hours, and one in six is never made. A few jobs are doomed, and owners cancel some of the rest.
"""

import math
import random
from bisect import bisect_left
from typing import Any

from harness.past import DAY, HOUR, MINUTE, Past, Step

QUEUES = {"regular": 5 * HOUR, "debug": 15 * MINUTE, "shared": HOUR}  # median waits
USERS = ["amber", "basil", "cedar", "dill", "elm"]


def spells(rng: random.Random, days: float, a_day: float) -> list[float]:
    """The moments of a Poisson process."""
    moments = [rng.expovariate(a_day / DAY)]
    while moments[-1] < days * DAY:
        moments.append(moments[-1] + rng.expovariate(a_day / DAY))
    return moments


def repair(rng: random.Random) -> float:
    return math.inf if rng.random() < 1 / 6 else rng.lognormvariate(math.log(2 * HOUR), 1)


class Cori:
    def __init__(self, seed: int, days: float = 30, jobs_a_day: int = 600,
                 backfills_a_day: float = 6, **past: Any) -> None:
        self.rng = rng = random.Random(seed)
        self.past = Past(days, **past)
        self.backfills: list[tuple[float, float]] = []
        for began in spells(rng, days, backfills_a_day):
            if not self.backfills or began > self.backfills[-1][1] + MINUTE:
                self.backfills.append((began, began + rng.uniform(30, 15 * MINUTE)))
        self.failures = [(began, began + repair(rng)) for began in spells(rng, days, 1)]
        self.hopeless: set[str] = set()  # the jobs that could never have started
        for number, submitted in enumerate(spells(rng, days, jobs_a_day), 1):
            queue = rng.choice(list(QUEUES))
            user = rng.randrange(len(USERS))
            steps = self._life(str(number), submitted, QUEUES[queue])
            self.past.job(str(number), *steps, queue=queue, user=USERS[user], uid=50000 + user,
                          name=f"run{number % 97}",
                          workdir=f"/scratch/{USERS[user]}/{number % 997}")

    def _queued(self, began: float, ended: float) -> list[Step]:
        steps: list[Step] = [(began, "queued")]
        for start, end in self.backfills[bisect_left(self.backfills, (began,)):
                                         bisect_left(self.backfills, (ended,))]:
            steps += [(start, "transient"), (min(end, ended), "queued")]
        return steps

    def _life(self, job_id: str, submitted: float, median: float) -> list[Step]:
        rng = self.rng
        start = submitted + min(rng.lognormvariate(math.log(median), 0.8), 3 * DAY)
        given_up = start + rng.uniform(2 * DAY, 12 * DAY)
        if rng.random() < 0.005:
            self.hopeless.add(job_id)
            return [*self._queued(submitted, start), (start, "doomed"), (given_up, "cancelled")]
        hits = [each for each in self.failures if submitted < each[0] < start]
        steps = self._queued(submitted, start)
        if hits and rng.random() < 0.15:
            failed, repaired = hits[0]
            steps = [*self._queued(submitted, failed), (failed, "blocked", "ReqNodeNotAvail")]
            if repaired == math.inf:
                self.hopeless.add(job_id)
                return [*steps, (given_up, "cancelled")]
            start += repaired - failed
            steps += self._queued(repaired, start)
        if rng.random() < 0.03:
            return [*steps, (start, "cancelled")]
        return [*steps, (start, "running"), (start + rng.uniform(MINUTE, 4 * HOUR),
                                             rng.choice(["completed"] * 8 + ["failed", "timeout"]))]
