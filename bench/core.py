"""What the benchmarks share. Each figure stands beside a baseline from the same run."""

import statistics
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from harness.slurm_big import BigSlurm


class Bench:
    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self.missed: list[str] = []

    @cached_property
    def slurm(self) -> BigSlurm:
        """One real Slurm with 50,000 jobs and 11,000 nodes, for every benchmark that asks."""
        slurm = BigSlurm()
        self._stack.enter_context(slurm)
        return slurm

    def note(self, what: str, text: str) -> None:
        print(f"  {what:<58} {text}", flush=True)

    def _judge(self, what: str, text: str, met: bool) -> None:
        self.missed += [] if met else [what]
        self.note(what, text + ("" if met else "  MISSED"))

    def faster(self, what: str, ours: float, theirs: float, target: float) -> None:
        """Times in seconds; ours should be at least `target` times faster."""
        self._judge(what, f"{seconds(ours)} against {seconds(theirs)}: {theirs / ours:.3g} times "
                    f"faster (target {target:g})", theirs / ours >= target)

    def within(self, what: str, ours: float, base: float, target: float, unit: str = "") -> None:
        """Times in seconds, or amounts of `unit`; ours should be at most `target` times base."""
        pair = [f"{value:.4g} {unit}" if unit else seconds(value) for value in (ours, base)]
        self._judge(what, f"{pair[0]} against {pair[1]}: {ours / base:.3g} times "
                    f"(target {target:g})", ours / base <= target)

    def at_most(self, what: str, ours: float, target: float, unit: str) -> None:
        self._judge(what, f"{ours:.3g} {unit} (target {target:.3g})", ours <= target)


def seconds(value: float) -> str:
    return f"{value:.3g} s" if value >= 1 else f"{value * 1000:.3g} ms"


def timed(call: Callable[[], object]) -> float:
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def median_time(call: Callable[[], object], times: int = 11) -> float:
    """After one call to warm up."""
    call()
    return statistics.median(timed(call) for _ in range(times))


def cpu(*pids: int) -> float:
    """Seconds of CPU that these processes' live threads have used."""
    return sum(int(stat.read_text().split()[0]) for pid in pids
               for stat in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def mebibytes(pid: int, field: str = "VmRSS") -> float:
    """Resident memory now, or with VmHWM at its peak."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split(f"{field}:")[1].split()[0]) / 1024
