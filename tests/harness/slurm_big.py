"""A cluster of Cori's size, for benchmarks.

    with BigSlurm() as slurm:
        slurm.change(500)
        wall, cpu = slurm.bare_load()

Its four real nodes are busy, so every other job waits. The rest are down and have no slurmd.
"""

import os
import shutil
import statistics
from pathlib import Path
from typing import Any

from harness.slurm import ME, OTHER_USER, Slurm

SETTINGS = {
    "MaxJobCount": "1000000",
    "MessageTimeout": "100",
    "SlurmctldDebug": "error",
    "SchedulerType": "sched/builtin",
    "SchedulerParameters": "defer,interval=3600",
}


class BigSlurm(Slurm):
    """`ids` are the queued jobs, and `other_ids` those of them that belong to `other_user`, which
    is the caller unless that is root. Other arguments are those of Slurm."""

    def __init__(self, jobs: int = 50_000, node_count: int = 11_000, others: int = 100,
                 **options: Any) -> None:
        options["settings"] = SETTINGS | options.get("settings", {})
        super().__init__(**{"rest": True, **options})
        self._sizes = jobs, node_count, others
        self._changes = 0
        self.other_user = OTHER_USER if os.getuid() == 0 else ME

    def _start(self) -> None:
        jobs, node_count, others = self._sizes
        quiet = self.settings["SchedulerParameters"]
        self.settings["SchedulerParameters"] = "sched_interval=1"
        super()._start()
        build = Path(os.environ.get("QWARDEN_BUILD", Path(__file__).parents[2] / "build"))
        self._tool = str(shutil.copy(build / "tests/tools/slurm-load", self.dir))
        self.wait(self.sbatch("-N", str(len(self.nodes)), "-t", "1440", script="sleep 86400"),
                  "RUNNING")
        self.settings["SchedulerParameters"] = quiet
        self.restart()
        # A submission costs time for each node, so the nodes come last.
        self.ids = self.run(self._tool, "submit", str(jobs - others)).split()
        self.other_ids = self.run(self._tool, "submit", str(others), user=self.other_user).split()
        self.ids += self.other_ids
        self.lines.append(f"NodeName=nid[00001-{node_count - len(self.nodes):05}] "
                          "NodeAddr=127.0.0.1 Port=1 State=DOWN")
        self.restart()

    def _start_rest(self) -> None:
        """Left to whoever needs slurmrestd, which takes gigabytes here."""

    def change(self, count: int) -> list[str]:
        """Renames this many jobs, others each time, and returns their ids."""
        self._changes += 1
        stride = len(self.ids) // count
        ids = self.ids[self._changes % stride::stride][:count]
        self.run(self._tool, "rename", f"changed-{self._changes}", *ids)
        return ids

    def bare_load(self, rounds: int = 5) -> tuple[float, float]:
        """The median wall and CPU seconds of slurm_load_jobs in a process that does no more."""
        rows = [row.split() for row in self.run(self._tool, "load", str(rounds)).splitlines()]
        return (statistics.median(float(row[1]) for row in rows),
                statistics.median(float(row[2]) for row in rows))
