"""Poll after poll with jobs, clients and reloads coming and going: nothing may pile up."""

import os
import random
import re
import socket
import statistics
from pathlib import Path

import pytest

from harness.churn import FULL, Churn, clients
from harness.slurm_host import until

POLLS, STAGES = (100_000, 20) if FULL else (2400, 6)
KIB = 1024
GROWTH_ALLOWED, READERS = 1024 * KIB, 4


def memory(pid):
    return KIB * int(re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def growth(sizes):
    """A leak shows at every stage. A seldom used reader may fill its cache of 2 MiB at any one."""
    assert sizes[-1] - sizes[0] < READERS * 2048 * KIB + GROWTH_ALLOWED
    return statistics.median(b - a for a, b in zip(sizes, sizes[1:])) * (len(sizes) - 1)


def descriptors(pid):
    """SQLite opens a reader's files when that reader is first needed, so they are counted apart."""
    names = []
    for link in Path(f"/proc/{pid}/fd").iterdir():
        try:
            names.append(os.readlink(link))
        except FileNotFoundError:
            pass
    stored = sum("qwarden.db" in name for name in names)
    assert stored <= 20
    return len(names) - stored


def chores(warden):
    def some_id():
        return str(max(1, warden.tick - random.randint(-5, 200)))

    def ask():
        path, query = random.choice([
            ("jobs", {}), ("jobs", {"id": some_id()}), ("jobs", {"label": "run", "limit": 5}),
            (f"jobs/-/{some_id()}", {}), ("actions", {"limit": 5}), ("upcoming", {}),
            ("health", {}), ("watches", {}), ("jobs", {"nonsense": 1}),
            ("wait", {"id": some_id(), "timeout": "20ms"})])
        assert warden.call("GET", path, **query)[0] in (200, 400, 404)

    def tell():
        job_id = some_id()
        warden.post("watches", id=job_id, max_pending="1d", labels={"run": job_id})
        if random.random() < 0.2:
            warden.delete("watches", id=job_id)
            warden.call("POST", "exemptions", {"id": job_id})

    def walk_away():
        with socket.socket(socket.AF_UNIX) as client:
            client.connect(str(warden.socket))
            client.sendall(random.choice([
                b"GET /v1/events HTTP/1.1\r\n\r\n", b"GET /v1/wait?id=99999999 HTTP/1.1\r\n\r\n",
                b"GET /v1/jobs HTTP/1.1\r\n\r\n", b"POST /v1/pause HTTP/1.1\r\nConte", b"?\n"]))
            client.settimeout(0.01)
            try:
                client.recv(100)
            except TimeoutError:
                pass

    return ask, tell, walk_away


@pytest.mark.timeout(3600 if FULL else 300)
def test_memory_and_descriptors_stay_flat():
    with Churn(poll="1ms") as warden:
        idle = min(descriptors(warden.pid) for _ in range(20))
        samples, reloads = [], 0
        for stage in range(1, STAGES + 1):
            with clients(*chores(warden)):
                while warden.tick < stage * POLLS // STAGES:
                    goal = warden.tick + 200
                    until("more polls", lambda: warden.tick >= goal)
                    reloads += 1
                    warden.policy["max_doomed"] = f"{reloads}h"
                    # This restarts the plugin; the last one is left to age.
                    if stage <= STAGES // 2:
                        warden.stanza["env"] = {"GENERATION": str(reloads // 4)}
                    assert warden.reload()
                    assert not warden.reload("clusters: [")
            until("every client's descriptor to be closed", lambda: descriptors(warden.pid) <= idle)
            plugin = until("the plugin", warden.plugins)[0]
            samples.append((memory(warden.pid), memory(plugin)))
            print(f"polls {warden.tick} daemon {samples[-1][0] // KIB} KiB plugin "
                  f"{samples[-1][1] // KIB} KiB descriptors {descriptors(warden.pid)} "
                  f"reloads {reloads}")
        assert len(warden.cancels) > POLLS // 100
        # ASan holds on to what is freed. It reports any leak itself, when the daemon stops.
        if "libasan" not in Path(f"/proc/{warden.pid}/maps").read_text():
            # A short run ends before SQLite's cache is full.
            cached = 0 if FULL else warden.database.stat().st_size
            for sizes in zip(*samples[STAGES // 2:]):
                assert growth(sizes) < GROWTH_ALLOWED + cached
