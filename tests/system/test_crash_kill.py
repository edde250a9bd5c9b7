"""kill -9 at random moments under load. Whatever anyone has been told must be on disk."""

import itertools
import json
import os
import random
import shutil
import signal
import sqlite3
import time
from collections import Counter
from contextlib import closing, suppress

import pytest

from harness.churn import BLOCKED_EVERY, FULL, Churn, clients
from harness.slurm_host import until

# Each round has a database of its own, small enough to be checked whole after every kill.
ROUNDS, KILLS_EACH = (25, 40) if FULL else (1, 40)
RATE = 4


class Promises:
    """Clients that note what the daemon tells them."""

    def __init__(self, warden):
        self.warden = warden
        self.watches, self.events = [], []
        self.serial = itertools.count()

    def watch(self):
        """Some ids are yet to come, so that their watches bind later."""
        job_id = str(max(1, self.warden.tick * RATE + random.randint(-60, 60)))
        label = f"w{next(self.serial)}"
        body = {"id": job_id, "max_pending": "1d", "labels": {label: "x"}}
        if self.warden.call("POST", "watches", body)[0] == 200:
            self.watches.append((job_id, label))

    def follow(self):
        last = self.events[-1]["seq"] if self.events else 0
        with suppress(json.JSONDecodeError):
            status, events = self.warden.call("GET", "events", after=last, follow=0)
            assert status == 200, events
            self.events += events

    def check(self, copy):
        """The daemon is dead, and a copy leaves the recovery of the original to its successor."""
        watches, events, cancels = self.watches[:], self.events[:], self.warden.cancels
        for ending in ("", "-wal"):
            with suppress(FileNotFoundError):
                shutil.copy(f"{self.warden.database}{ending}", f"{copy}{ending}")
        with closing(sqlite3.connect(copy)) as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            kept = {(job_id, label) for job_id, labels in db.execute(
                "SELECT id, labels FROM jobs WHERE watch LIKE '%max_pending%' UNION ALL "
                "SELECT id, labels FROM unbound_watches") for label in json.loads(labels)}
            assert set(watches) - kept == set()
            assert [(each["seq"], each["id"], each["reason"]) for each in events] == db.execute(
                "SELECT seq, id, code FROM changes c JOIN jobs USING (job) JOIN reasons r "
                "ON r.reason = c.reason ORDER BY seq LIMIT ?", (len(events),)).fetchall()
            tries = Counter(dict(db.execute("SELECT id, sum(tries) FROM actions GROUP BY id")))
            assert cancels - tries == Counter()
        assert all(int(job_id) % BLOCKED_EVERY == 1 and count <= 3
                   for job_id, count in cancels.items())


def kill_daemon(warden, promises, copy):
    warden.kill()
    promises.check(copy)
    warden.start(polled=False)


def kill_plugin(warden, promises, copy):
    def killed():
        for pid in warden.plugins():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
                return True

    until("a plugin to kill", killed)


@pytest.mark.parametrize("round_number", range(ROUNDS))
@pytest.mark.parametrize("kill", [kill_daemon, kill_plugin])
def test_nothing_that_was_promised_is_lost(tmp_path, kill, round_number):
    with Churn(poll="2ms", rate=RATE) as warden:
        promises = Promises(warden)
        with clients(promises.watch, promises.follow, daemon_may_die=kill is kill_daemon):
            for _ in range(KILLS_EACH):
                time.sleep(random.uniform(0, 0.08))
                kill(warden, promises, tmp_path / "copy.db")
            until("a watch, an event and a cancel",
                  lambda: promises.watches and promises.events and warden.cancels)

        cancels = warden.cancels
        for job_id in cancels:
            until(f"job {job_id} to end", lambda: warden.job(job_id)["ending"])
            done = warden.job(job_id)["state"] == "cancelled"
            until(f"the action on job {job_id} to be settled",
                  lambda: not warden.actions(job_id, outcome="sent"))
            assert len(warden.actions(job_id, outcome="done")) == done
        assert warden.get("jobs", state="lost")["jobs"] == []
        warden.kill()
        promises.check(tmp_path / "copy.db")
        print(f"kills {KILLS_EACH} watches {len(promises.watches)} events {len(promises.events)} "
              f"cancels {len(cancels)}")
