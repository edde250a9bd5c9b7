"""The private cluster stays on loopback, and leaves nothing behind."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness.slurm_host import until

OWNER = """
import time
from harness.slurm import Slurm
with Slurm(accounting=True, rest=True) as slurm:
    slurm.occupy("n1")
    print(slurm.dir, slurm.pid, flush=True)
    time.sleep(600)
"""


def family(pid):
    children = [int(child) for task in Path(f"/proc/{pid}/task").glob("*/children")
                for child in task.read_text().split()]
    return [pid, *(member for child in children for member in family(child))]


def listening_addresses(pids):
    sockets = {str(link.readlink()) for pid in pids for link in Path(f"/proc/{pid}/fd").iterdir()}
    rows = [row.split() for table in Path("/proc/net").glob("tcp*")
            for row in table.read_text().splitlines()[1:]]
    return {row[1].partition(":")[0] for row in rows
            if row[3] == "0A" and f"socket:[{row[9]}]" in sockets}


def steady(call):
    """Processes and their files come and go while /proc is read."""
    def attempt():
        try:
            return call()
        except OSError:
            return None

    return until("a steady view of /proc", attempt)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_the_owner(ending):
    with subprocess.Popen([sys.executable, "-c", OWNER], cwd=Path(__file__).parents[1], text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as owner:
        try:
            folder, controller = owner.stdout.readline().split()
            assert steady(lambda: listening_addresses(family(owner.pid))) == {"0100007F"}
            pids = steady(lambda: family(owner.pid))[2:]
            assert int(controller) in pids
        finally:
            owner.send_signal(ending)
    until("every process to end", lambda: not any(Path(f"/proc/{pid}").exists() for pid in pids))
    until("the folder to go", lambda: not Path(folder).exists())
