"""Writes weeks of history straight into a stopped daemon's database.

    past = Past(days=7)
    past.job("15", (0, "blocked"), (3600, "queued"), (4000, "running"), (5000, "completed"))
    past.load(warden)

Moments are seconds from the first poll, and a change shows at the first poll at or after it. Its
cluster, `cori`, is one that only the database knows, so nothing is added to it.
"""

import sqlite3
import time
from bisect import bisect_left
from contextlib import closing
from pathlib import Path
from typing import Any

from harness.daemon import Daemon

STATES = ["unseen", "pending", "starting", "running", "suspended", "unknown", "completed", "failed",
          "timeout", "interrupted", "cancelled", "lost"]
VERDICTS = ["", "queued", "waiting", "transient", "blocked", "doomed"]
USUAL_REASON = {"queued": "Priority", "waiting": "JobHeldUser", "transient": "ReqNodeNotAvail",
                "blocked": "PartitionDown", "doomed": "DependencyNeverSatisfied"}
MINUTE, HOUR, DAY = 60, 3600, 86400

# A moment, then a state or a pending job's verdict, then perhaps its reason and attempt.
Step = tuple[Any, ...]


class Past:
    """`outages` are pairs of moments between which no poll was good."""

    def __init__(self, days: float, poll: int = 30,
                 outages: tuple[tuple[int, int], ...] = ()) -> None:
        length = int(days * DAY)
        self.began = int(time.time()) - length
        self.moments = [moment for moment in range(0, length + 1, poll)
                        if not any(start < moment < end for start, end in outages)]
        self.clocks = [0]
        for before, moment in zip(self.moments, self.moments[1:]):
            self.clocks.append(self.clocks[-1] + (poll * 1000 if moment - before == poll else 0))
        self.jobs: list[tuple[int, dict[str, Any], list[tuple[int, ...]]]] = []
        self.actions: list[dict[str, Any]] = []
        self.reasons = {"": 1}

    def job(self, job_id: str, *steps: Step, **columns: Any) -> dict[str, Any]:
        """`columns` are those of the jobs table. A range is given `dissolved=MOMENT`."""
        seen: dict[int, tuple[int, ...]] = {}
        for moment, word, *rest in steps:
            code = rest[0] if rest and rest[0] else USUAL_REASON.get(word, "")
            reason = self.reasons.setdefault(code, len(self.reasons) + 1)
            poll = bisect_left(self.moments, moment)
            if poll < len(self.moments):
                pending = word in USUAL_REASON
                seen[poll] = (rest[1] if rest[1:] else 1, 1 if pending else STATES.index(word),
                              reason, VERDICTS.index(word) if pending else 0)
        changes: list[tuple[int, ...]] = []
        for poll, change in seen.items():
            if not changes or changes[-1][1:] != change:
                changes.append((poll, *change))
        row = {"id": job_id, **columns}
        if changes:
            self.jobs.append((changes[0][0], row, changes))
        return row

    def action(self, job: dict[str, Any], moment: int, **columns: Any) -> None:
        self.actions.append({"of": job, "time": self.began + moment, **columns})

    def _job_rows(self) -> list[dict[str, Any]]:
        self.jobs.sort(key=lambda job: job[0])
        families: dict[str, int] = {}
        for number, (first, row, changes) in enumerate(self.jobs, 1):
            poll, attempt, state, _, _ = changes[-1]
            over = row.get("dissolved") or (self.moments[poll] if state >= 6 else None)
            group = row.get("group_id")
            row.update({"job": number, "cluster": "cori", "user": "root", "uid": 0, "name": "job",
                        "queue": "regular", "task": -1, "exit_code": -1, "attempt": attempt,
                        "state": state, "live": over is None, "submitted": self.began + first,
                        "closed": 0 if over is None else self.began + int(over),
                        "family": families.setdefault(group, number) if group else number} | row)
            row["dissolved"] = bool(row.get("dissolved"))
        return [row for _, row, _ in self.jobs]

    def _write_changes(self, db: sqlite3.Connection) -> None:
        by_poll: list[list[tuple[int, ...]]] = [[] for _ in self.moments]
        for _, row, changes in self.jobs:
            for change in changes:
                by_poll[change[0]].append((row["job"], *change))
        seq = 0
        for poll, (moment, clock) in enumerate(zip(self.moments, self.clocks)):
            now = self.began + moment
            if poll and clock == self.clocks[poll - 1]:
                db.execute("INSERT INTO outages VALUES ('cori', ?, ?, ?, 'slurmctld is down')",
                           (now, clock, (moment - self.moments[poll - 1]) * 1000))
            db.execute("INSERT INTO polls VALUES (NULL, 'cori', ?, ?, ?)", (clock, now, seq))
            db.executemany(f"INSERT INTO changes VALUES (NULL, ?1, {now}, {clock}, ?3, ?4, ?5, ?6, "
                           "0, 0)", by_poll[poll])
            seq += len(by_poll[poll])

    def write(self, database: Path) -> None:
        """Into a database that has no jobs yet."""
        with closing(sqlite3.connect(database)) as db, db:
            db.execute("INSERT INTO clusters VALUES ('cori', ?, ?)",
                       (self.clocks[-1], (self.began + self.moments[-1]) * 1000))
            db.execute("DELETE FROM polls")
            db.executemany("INSERT INTO reasons (code, reason) VALUES (?, ?)", self.reasons.items())
            insert(db, "jobs", self._job_rows())
            self._write_changes(db)
            insert(db, "actions", [
                {"seq": None, "policy": "site", "rule": "max_blocked", "action": "cancel",
                 "outcome": "done"} | action["of"] | action for action in self.actions])

    def load(self, warden: Daemon) -> Daemon:
        warden.stop()
        self.write(warden.database)
        warden.start()
        return warden


def insert(db: sqlite3.Connection, table: str, rows: list[dict[str, Any]]) -> None:
    """A column that a row leaves out is NULL, 0 or empty."""
    blanks = {name: None if not required else 0 if kind == "INTEGER" else ""
              for _, name, kind, required, _, _ in db.execute(f"PRAGMA table_info({table})")}
    db.executemany(f"INSERT INTO {table} VALUES ({', '.join(':' + name for name in blanks)})",
                   (blanks | row for row in rows))
