"""What notices, /metrics and MUNGE cost, with 50,000 jobs from a synthetic plugin."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from bench.core import Bench, cpu, mebibytes, median_time
from harness.daemon import BUILD, QWARDEN, Daemon
from harness.receivers import Webhook
from harness.service import metrics_page, start_munged
from harness.slurm_host import Host, until

JOBS = 50_000
STANZA = {"plugin": str(BUILD / "bench/synthetic"), "jobs": JOBS, "poll": "2s", "privileged": True}
FLOODS = {"reports": {"max_pending": "1s"},
          "warnings": {"max_pending": "1d", "warn_before": "1d", "action": "cancel"}}


@contextmanager
def big(policy: dict[str, str], **top: Any) -> Iterator[Daemon]:
    with Daemon({"clusters": {"big": STANZA}, "policies": [{"name": "all", **policy}],
                 **top}) as warden:
        yield warden


def floods(bench: Bench, hook: Webhook) -> None:
    with big(FLOODS["reports"]) as warden:
        warden.polls(4)
        quiet, peak = cpu(warden.pid), mebibytes(warden.pid, "VmHWM")
    for what, policy in FLOODS.items():
        hook.messages.clear()
        with big(policy, notify=[hook.entry()]) as warden:
            warden.polls(4)
            until("the message", lambda: hook.messages)
            time.sleep(0.5)
            count = sum(hook.messages[0]["counts"].values())
            bench.within(f"daemon CPU, {count:,} {what} sent, against unsent reports",
                         cpu(warden.pid), quiet, 2)
            bench.within("peak memory meanwhile", mebibytes(warden.pid, "VmHWM"), peak, 1.2, "MiB")


def queries(bench: Bench, host: Host) -> None:
    address, munge = f"127.0.0.1:{host.port()}", str(start_munged(host))
    with big({"max_blocked": "30d"}, remote={"listen": address, "munge_socket": munge}) as warden:
        def status(*flags: str) -> float:
            return median_time(lambda: subprocess.run(
                [QWARDEN, "health", *flags], env=warden.env | {"QWARDEN_MUNGE_SOCKET": munge},
                check=True, stdout=subprocess.DEVNULL), 51)

        bare = median_time(lambda: subprocess.run(["munge", "-n", "-S", munge], check=True,
                                                  stdout=subprocess.DEVNULL), 51)
        bench.within("a command over TCP, against the socket plus munge -n",
                     status("--server", f"{os.getuid()}@{address}"), status() + bare, 1.5)
        bench.within("/metrics against a query that finds no job",
                     median_time(lambda: metrics_page(warden)),
                     median_time(lambda: warden.get("jobs", verdict="doomed")), 3)


def run(bench: Bench) -> None:
    with closing(Host()) as host:
        hook = Webhook(host.port())
        hook.start()
        try:
            floods(bench, hook)
        finally:
            hook.stop()
        queries(bench, host)
