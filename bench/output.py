"""Following running jobs' output: many quiet files, and one busy one."""

import json
import os
import pwd
import random
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from bench.core import Bench, cpu, mebibytes
from harness.daemon import BUILD, Daemon
from harness.fake import Fake
from harness.output import DT, FATAL, dt_lines
from harness.slurm_host import until

QUIET_FILES = 5000
ROUNDS = 8
BUSY_MIB = 256
PATTERNS = [("fatal", FATAL), ("fatal", r"(?i)segmentation fault|MPI_Abort|\bNaN\b"),
            ("fatal", r"^\s*error\s+\d+:"), ("progress", DT)]


def daemon_cost(fake: Fake, policies: list[dict[str, object]]) -> tuple[float, int]:
    """Seconds of CPU for each poll, in the daemon and its readers, and how many those are."""
    with Daemon({"clusters": {"test": fake.stanza(poll="2s")}, "policies": policies}) as warden:
        warden.polls(2)
        pids = [warden.pid, *(pid for pid in warden.children()
                              if Path(f"/proc/{pid}/comm").read_text() == "reader\n")]
        if policies:
            until("the last file",
                  lambda: bool(warden.why(str(QUIET_FILES))["rules"][1]["elapsed"]))
        warden.polls(0)
        before = cpu(*pids)
        warden.polls(ROUNDS - 1)
        return (cpu(*pids) - before) / ROUNDS, len(pids) - 1


def quiet(bench: Bench, folder: Path) -> None:
    fake = Fake(folder)
    owners = pwd.getpwall() if os.getuid() == 0 else [pwd.getpwuid(os.getuid())]
    with fake.state() as state:
        for number in range(1, QUIET_FILES + 1):
            owner, path = owners[number % len(owners)], folder / f"{number}.out"
            state["jobs"][str(number)] = {
                "id": str(number), "user": owner.pw_name, "uid": owner.pw_uid, "state": "running",
                "submitted": 1700000000, "started": int(time.time()) - 1, "stdout": str(path)}
            path.write_text(dt_lines(*[28.44] * 20))
            os.chown(path, owner.pw_uid, -1)
    bare, _ = daemon_cost(fake, [])
    cost, readers = daemon_cost(fake, [{"name": "all", "fatal_output": FATAL, "progress": DT,
                                        "max_silence": "1d"}])
    bench.at_most(f"{QUIET_FILES} quiet files, {readers} owners, at poll: 30s",
                  (cost - bare) / 30 * 100, 2, "% of a core")


def write_log(path: Path, size_mib: int) -> None:
    chance = random.Random(1)
    block = "".join(
        dt_lines(chance.uniform(20, 40)) if number % 200 == 0 else
        f" rank {chance.randrange(4096):4} MPI iteration {number} of CG solver: residual = "
        f"{chance.random():.8e}, memory used {chance.randrange(9999)} MB\n"
        for number in range(12000)).encode()
    with open(path, "wb") as file:
        while file.tell() < size_mib << 20:
            file.write(block)


def read(path: Path, key: str, pattern: str) -> float:
    """Has a reader scan the whole file, and gives its peak memory."""
    request = {"files": [str(path)], "marks": [True], "started": 1,
               key: [pattern] if key == "fatal" else pattern}
    with subprocess.Popen([BUILD / "install/libexec/qwarden/reader", str(os.getuid()), "self"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as reader:
        assert reader.stdin and reader.stdout
        print('{"budget": 999000}', json.dumps(request), sep="\n", file=reader.stdin, flush=True)
        assert path.stat().st_size in json.loads(reader.stdout.readline())["marks"][1]
        return mebibytes(reader.pid, "VmHWM")


def child_cpu(call: Callable[[], object]) -> float:
    """The reader is niced, so on a busy machine only CPU time compares."""
    costs = []
    for _ in range(3):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        call()
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        costs.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return sorted(costs)[1]


def busy(bench: Bench, folder: Path) -> None:
    small, large = folder / "small.log", folder / "large.log"
    write_log(small, 4)
    write_log(large, BUSY_MIB)
    for key, pattern in PATTERNS:
        grep = child_cpu(lambda: subprocess.run(["grep", "-acP", pattern, large],
                                                stdout=subprocess.PIPE, env={"LC_ALL": "C"}))
        bench.faster(f"{BUSY_MIB} MiB against grep -P '{pattern[:26]}'",
                     child_cpu(lambda: read(large, key, pattern)), grep, 0.5)
    bench.within(f"the reader's memory for {BUSY_MIB} MiB against 4 MiB",
                 read(large, "progress", DT), read(small, "progress", DT), 1.2, "MiB")
    large.write_bytes(b"x" * (BUSY_MIB << 20))
    bench.within("... and for one line of that size", read(large, "fatal", FATAL),
                 read(small, "fatal", FATAL), 1.2, "MiB")


def run(bench: Bench) -> None:
    with tempfile.TemporaryDirectory(prefix="qwarden-") as name:
        os.chmod(name, 0o755)
        quiet(bench, Path(name))
        busy(bench, Path(name))
