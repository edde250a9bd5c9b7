"""A disk that is full, or fails, at each write and sync from a job's first sight to its cancel."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from harness.churn import FULL, Churn, program
from harness.slurm_host import until

FAULTS = ["fails once", "is full for a while", "is full until a crash"]


def on_bad_disk(at=0, full=False):
    warden = Churn({"LD_PRELOAD": str(program("tests/tools/bad-disk.so")),
                    "ASAN_OPTIONS": "verify_asan_link_order=0", "BAD_DISK_MARK": "/churn",
                    "BAD_DISK_AT": str(at), "BAD_DISK_FULL": "1" if full else ""},
                   poll="50ms", jobs=1)
    warden.env |= {"BAD_DISK_FLAG": str(warden.dir / "flag"),
                   "BAD_DISK_LOG": str(warden.dir / "calls")}
    return warden


def query(warden, sql):
    with closing(sqlite3.connect(f"file:{warden.database}?mode=ro", uri=True)) as db:
        return db.execute(sql).fetchall()


@pytest.fixture(scope="module")
def calls():
    """Those of a cancel on a sound disk, and perhaps of a few polls after it."""
    with closing(on_bad_disk()) as warden:
        warden.start()
        warden.until_action("1", "done")
        made = (warden.dir / "calls").read_text().split()
    assert made.count("write") > 30 and made.count("sync") >= 5
    return made


def ride_out(warden, fault):
    flag = warden.dir / "flag"
    warden.start(polled=False)
    until("the fault", flag.exists)
    if fault != "fails once":
        until("the daemon to stand still",
              lambda: "cannot be written" in (warden.cluster()["error"] or ""))
        assert warden.get("health")["database_error"]
        assert warden.call("POST", "watches", {"id": "1", "max_pending": "1d"})[0] == 503
        assert not warden.cancels or query(warden, "SELECT tries FROM actions") == [(1,)]
        if fault == "is full until a crash":
            warden.kill()
        flag.unlink()
        if not warden.process:
            warden.env["BAD_DISK_AT"] = "0"
            warden.start()
    until("the cancel to be done", lambda: query(warden, "SELECT outcome FROM actions")
          == [("done",)])
    warden.stop()
    assert warden.cancels == {"1": 1}
    assert query(warden, "PRAGMA integrity_check") == [("ok",)]
    assert query(warden, "SELECT seq FROM changes") == [(1,), (2,)]
    assert query(warden, "SELECT claim IS NOT NULL FROM jobs") == [(1,)]


@pytest.mark.parametrize("fault", FAULTS)
def test_the_job_is_cancelled_once_and_never_before_its_record(calls, fault):
    def fail_at(at):
        with closing(on_bad_disk(at, fault != "fails once")) as warden:
            try:
                ride_out(warden, fault)
            except Exception as error:
                raise AssertionError(f"the disk {fault} at call {at}:\n{warden.log}") from error

    # A short run shares the writes out among the faults, and gives each of them every sync.
    chosen = [at for at, call in enumerate(calls, 1)
              if FULL or call == "sync" or FAULTS[at % len(FAULTS)] == fault]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(fail_at, chosen))
    print(f"{len(chosen)} of {len(calls)} calls")
