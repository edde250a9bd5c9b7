"""The LSF and LoadLeveler plugins on lists of 5,000 and 50,000 simulated jobs.

The commands only print a file, so the time is the plugin's own.
"""

import os
import random
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from bench.core import Bench, cpu, mebibytes, seconds
from harness.plugin import Plugin
from simulators import loadleveler, lsf, lsf_output
from simulators.base import Job
from simulators.canned import can

SMALL, LARGE = 5_000, 50_000
WAITS = [[lsf.BUSY], [lsf.BLOCKED, lsf.BUSY], [lsf.BLOCKED], [lsf.DOOMED],
         ["Job dependency condition not satisfied"], ["Resource limit defined on queue has been "
                                                      "reached (Resource: slots, Limit Value: 64)"]]


def invent(count: int, form: str, states: tuple[str, str, str],
           waits: list[list[str]]) -> list[Job]:
    """Of ten jobs, seven wait, two run and one has ended."""
    dice, now, jobs = random.Random(count), int(time.time()), []
    for number in range(100_000, 100_000 + count):
        user, kind = f"user{dice.randrange(300)}", dice.choices(range(3), (7, 2, 1))[0]
        job = Job(id=form.format(number), group=str(number), user=user, state=states[kind],
                  queue=dice.choice(("batch", "debug", "killable")), account=f"proj{user[4:]}",
                  name=f"case-{dice.getrandbits(40):x}", time_limit=60 * dice.randrange(10, 1440),
                  workdir=f"/gpfs/scratch/{user}/runs/{dice.getrandbits(32):x}",
                  stdout=f"logs/{number}.out", stderr=f"logs/{number}.err",
                  submitted=now - dice.randrange(7200, 10**6), reasons=dice.choice(waits))
        if kind:
            job.set(started=now - 3600, reasons=[],
                    nodes=[f"n{dice.randrange(4600)}" for _ in range(2 ** dice.randrange(5))])
        if kind == 2:
            job.set(ended=now - 600, exit_code=0)
        jobs.append(job)
    return jobs


def write(path: Path, parts: Iterable[str]) -> Path:
    with open(path, "w") as file:
        file.writelines(parts)
    return path


def stage_lsf(folder: Path, count: int, volclava: bool) -> list[Path]:
    jobs = invent(count, "{}", ("PEND", "RUN", "DONE"), WAITS)
    listing = write(folder / "json", [lsf_output.document([
        {key.upper(): value for key, value in lsf_output.fields(job, volclava).items()}
        for job in jobs])])
    more = write(folder / "more", map(lsf_output.unformatted, jobs) if volclava else
                 (lsf_output.row(job, True) for job in jobs if job.state == "PEND"))
    can(folder, "bjobs", more, variants={"-json": listing})
    return [listing, more]


def stage_loadleveler(folder: Path, count: int) -> list[Path]:
    jobs = invent(count, "fen1.{}.0", ("Idle", "Running", "Completed"), [[], [loadleveler.BUSY]])
    listing = write(folder / "long", [*map(loadleveler.stanza, jobs), loadleveler.closing(jobs)])
    can(folder, "llq", listing)
    return [listing]


def splitting_time(files: list[Path]) -> float:
    """The CPU time that awk takes just to split the same lines in two."""
    awk = subprocess.Popen(["awk", "-F:", "{ n += NF }", *files])
    usage = os.wait4(awk.pid, 0)[2]
    awk.returncode = 0
    return float(usage.ru_utime + usage.ru_stime)


def measure(bench: Bench, title: str, program: str, options: dict[str, str],
            stage: Callable[[Path, int], list[Path]]) -> None:
    times = {}
    for count in (SMALL, LARGE):
        with tempfile.TemporaryDirectory() as folder:
            files = stage(Path(folder), count)
            with Plugin(program, {"bin_dir": folder, **options}, {"LSB_STDOUT_DIRECT": "Y"},
                        timeout=600) as plugin:
                pid, spent = plugin.process.pid, []
                for _ in range(6):
                    before = cpu(pid)
                    assert len(plugin.poll()) == count
                    spent.append(cpu(pid) - before)
                times[count], peak = min(spent[1:]), mebibytes(pid, "VmHWM")
            size, awk = sum(file.stat().st_size for file in files), splitting_time(files)
    bench.note(f"{title}: CPU for {LARGE:,} jobs ({size / 1e6:.0f} MB)",
               f"{seconds(times[LARGE])} a poll, {seconds(spent[0])} the first; "
               f"awk splits its lines in {seconds(awk)}")
    bench.within(f"{title}: CPU per job, against {SMALL:,} jobs", times[LARGE] / LARGE * 1e6,
                 times[SMALL] / SMALL * 1e6, 1.5, "us")
    bench.at_most(f"{title}: peak memory", peak, 100, "MiB")


def run(bench: Bench) -> None:
    measure(bench, "lsf", "lsf", {}, lambda folder, count: stage_lsf(folder, count, False))
    measure(bench, "volclava", "lsf", {"dialect": "volclava"},
            lambda folder, count: stage_lsf(folder, count, True))
    measure(bench, "loadleveler", "loadleveler", {}, stage_loadleveler)
