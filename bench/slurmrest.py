"""Reading 50,000 jobs from a real slurmrestd."""

import time
from urllib.request import ProxyHandler, Request, build_opener

from bench.core import Bench, cpu, mebibytes, seconds, timed
from harness.slurm import ME
from harness.slurm_big import BigSlurm

MOST_MEMORY = 80


def reply_size(slurm: BigSlurm) -> int:
    """Fetches the list and throws it away."""
    token = slurm.rest.token_file(ME).read_text().strip().partition("=")[2]
    version = 38 if slurm.release < (23, 11) else 42
    request = Request(f"{slurm.rest.url}/slurm/v0.0.{version}/jobs",
                      headers={"X-SLURM-USER-NAME": ME, "X-SLURM-USER-TOKEN": token})
    size = 0
    with build_opener(ProxyHandler({})).open(request) as reply:
        while piece := reply.read(1 << 20):
            size += len(piece)
    return size


def run(bench: Bench) -> None:
    slurm = bench.slurm
    slurm.rest.start()
    try:
        began = time.perf_counter()
        size = reply_size(slurm)
        bench.note(f"slurmrestd's reply of {size / 1e6:.0f} MB, thrown away",
                   seconds(time.perf_counter() - began))
        with slurm.plugin("slurmrest", timeout=600) as plugin:
            pid = plugin.process.pid
            if not set(slurm.ids) <= set(plugin.poll()):
                raise RuntimeError("the poll lacks jobs")
            slurm.change(len(slurm.ids) // 100)
            ours, theirs = cpu(pid), slurm.host.cpu("slurmrestd")
            bench.note("a whole poll with 1% changed, nodes included", seconds(timed(plugin.poll)))
            bench.faster("CPU of the plugin reading, against slurmrestd writing", cpu(pid) - ours,
                         slurm.host.cpu("slurmrestd") - theirs, 1)
            bench.at_most("plugin memory at its peak", mebibytes(pid, "VmHWM"), MOST_MEMORY, "MiB")
            peak = mebibytes(slurm.host.pids["slurmrestd"], "VmHWM")
            bench.note("slurmrestd's memory at its peak", f"{peak:.0f} MiB")
    finally:
        slurm.rest.stop()
