"""Reading history, with 10 million changes stored against 100,000.

Both are a month of the same model of Cori, with an action for each job that was hopeless. In the
large one each of the model's jobs is submitted ten times."""

import json
import sqlite3
import subprocess
import tempfile
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from bench.core import Bench, mebibytes, median_time, seconds, timed
from harness.cori import Cori
from harness.daemon import QWARDEN, Connection, Daemon
from harness.fake import Fake

CHANGES_A_JOB, DAYS = 11.4, 30
RULES = {"name": "site", "action": "cancel", "max_transient": "30m", "max_blocked": "6h",
         "max_doomed": "1h", "max_pending": "7d"}


def multiply(database: Path, copies: int) -> None:
    """Puts that many rows, with numbers of their own, in the place of each."""
    with closing(sqlite3.connect(database)) as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -200000;"
                         "CREATE TEMP TABLE copies (copy INTEGER PRIMARY KEY)")
        db.executemany("INSERT INTO copies VALUES (?)", [(n,) for n in range(copies)])
        for table in "jobs", "changes", "actions":
            columns = [f"{name} * {copies} + copy" if name in ("seq", "job", "family", "id")
                       else name for _, name, *_ in db.execute(f"PRAGMA table_info({table})")]
            db.executescript(f"CREATE TEMP TABLE old AS SELECT * FROM {table}; DELETE FROM {table};"
                             f"INSERT INTO {table} SELECT {', '.join(columns)} "
                             "FROM old CROSS JOIN copies; DROP TABLE old")
        db.executescript(f"UPDATE polls SET seq = (seq + 1) * {copies} - 1;"
                         "PRAGMA journal_mode = WAL")


class Site:
    """A daemon with a history of about `changes` times `copies` changes."""

    def __init__(self, stack: ExitStack, changes: int, copies: int) -> None:
        self.fake = Fake(stack.enter_context(tempfile.TemporaryDirectory()))
        config = {"clusters": {"live": self.fake.stanza(poll="1s")}}
        self.warden = stack.enter_context(Daemon(config))
        month = Cori(changes, DAYS, int(changes / CHANGES_A_JOB / DAYS), backfills_a_day=48)
        for first, job, _ in month.past.jobs:
            if job["id"] in month.hopeless:
                month.past.action(job, month.past.moments[first])
        self.warden.stop()
        month.past.write(self.warden.database)
        multiply(self.warden.database, copies)
        self.warden.start()
        self.acted_on = int(month.past.actions[len(month.past.actions) // 2]["of"]["id"]) * copies
        self.config = self.warden.dir / "new.yaml"
        self.config.write_text(json.dumps({"clusters": {"cori": self.fake.stanza()},
                                           "policies": [RULES]}))

    def number(self, query: str) -> int:
        with closing(sqlite3.connect(f"file:{self.warden.database}?mode=ro", uri=True)) as db:
            return int(db.execute(query).fetchone()[0])

    def bare_read(self) -> None:
        self.number("SELECT sum(time + clock + c.attempt + c.state + c.reason + c.verdict + "
                    "expected_start + length(user)) FROM jobs CROSS JOIN changes c USING (job)")

    def command(self, line: str) -> None:
        words = line.format(id=self.acted_on, config=self.config).split()
        subprocess.run([QWARDEN, *words], env=self.warden.env, stdout=subprocess.DEVNULL,
                       stderr=subprocess.DEVNULL, check=True)

    def request(self, target: str) -> None:
        with closing(Connection(self.warden.socket)) as connection:
            connection.request("GET", f"/v1/{target}")
            reply = connection.getresponse()
            assert reply.status == 200
            while reply.read(1 << 20):
                pass


def fair_time(call: Callable[[], object]) -> float:
    first = timed(call)
    return first if first > 0.5 else median_time(call, 3 if first > 0.05 else 11)


def disk(bench: Bench, site: Site) -> None:
    stored = site.number("SELECT count(*) FROM changes")
    size = site.number("SELECT sum(pgsize) FROM dbstat "
                       "WHERE name LIKE 'changes%' OR name = 'polls'")
    bench.at_most("disk for a change, with its index and the polls", size / stored, 64, "bytes")
    rest = site.warden.database.stat().st_size - size
    bench.note("disk for a job, besides", f"{rest / site.number('SELECT count(*) FROM jobs'):.0f} "
               "bytes")

    ids = [str(10**8 + n) for n in range(5000)]
    pages = []
    for flip in range(11):
        reason = ["Priority", "ReqNodeNotAvail"][flip % 2]
        site.fake.put(*ids, reason=reason, verdict=["queued", "transient"][flip % 2])
        site.warden.until_job(ids[-1], reason=reason)
        site.warden.post("pause")  # answers once all is on disk
        pages.append(site.number("PRAGMA page_count"))
    grown = (pages[-1] - pages[0]) * site.number("PRAGMA page_size")
    bench.at_most("growth of the file as a plugin flips 5,000 reasons", grown / (10 * len(ids)),
                  64, "bytes a change")


def beside_a_long_read(bench: Bench, site: Site) -> None:
    why = partial(site.request, f"jobs/cori/{site.acted_on}")
    idle = sorted(timed(why) for _ in range(500))
    long_read = threading.Thread(target=site.command, args=("stats --since 7d",))
    long_read.start()
    busy = []
    while long_read.is_alive():
        busy.append(timed(why))
    bench.note("99th percentile of a job's history: idle, and during stats",
               f"{seconds(idle[495])}, {seconds(sorted(busy)[len(busy) * 99 // 100])}")


def run(bench: Bench) -> None:
    with ExitStack() as stack:
        small, large = Site(stack, 100_000, 1), Site(stack, 1_000_000, 10)
        for site in small, large:
            bench.note(f"{site.number('SELECT count(*) FROM changes'):,} changes",
                       f"{site.number('SELECT count(*) FROM jobs'):,} jobs, "
                       f"{site.number('SELECT count(*) FROM actions'):,} actions, "
                       f"{site.warden.database.stat().st_size / 2**20:.0f} MiB")

        for line in ["why {id}", "history {id}", "history --limit 20"]:
            ours, base = (median_time(partial(site.command, line), 101) for site in (large, small))
            bench.within(line.format(id="ID"), ours, base, 2)
        for line in ["history", "history --since 24h --user amber", "status {id}",
                     "status --since 1h", "status --since 24h --state failed",
                     "status --name run7 --user amber", "status --workdir /scratch/none",
                     "status --label none", "nodes --since 7d", "report --since 24h",
                     "report --since 30d --html", "stats --since 7d", "stats",
                     "replay --config {config} --since 7d", "replay --config {config}", "backup -"]:
            times = (fair_time(partial(site.command, line)) for site in (small, large))
            bench.note(line.format(id="ID", config="FILE"), ", then ".join(map(seconds, times)))
        bench.note("one SQL sum over each job's changes, for scale",
                   ", then ".join(seconds(fair_time(site.bare_read)) for site in (small, large)))
        for name, back in [("the last 100 events", 100), ("the last 90,000 events", 90_000)]:
            times = (fair_time(partial(site.request, "events?follow=0&after=" + str(
                max(site.number("SELECT max(seq) FROM changes") - back, 0))))
                for site in (small, large))
            bench.note(name, ", then ".join(map(seconds, times)))
        beside_a_long_read(bench, large)
        bench.note("the daemon's peak memory", f"{mebibytes(large.warden.pid, 'VmHWM'):.0f} MiB")
        disk(bench, large)
