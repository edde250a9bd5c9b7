"""Scheduler backends for ReFrame: `qwarden` for Slurm and `qwarden-lsf` for LSF.

Import this module in ReFrame's configuration file. Jobs are submitted as before, and polled through
the daemon in one call. A job ends only when the daemon says so, or ReFrame itself cancels it: while
the daemon is away or its cluster is stale, every job stays as it was. `poll` never raises, since
that would end the whole session.
"""

from __future__ import annotations

import math
import shlex
import time
from dataclasses import dataclass
from datetime import timedelta
from http import HTTPStatus
from itertools import islice
from typing import Any

from reframe.core.backends import register_scheduler
from reframe.core.exceptions import JobBlockedError, JobError, JobSchedulerError
from reframe.core.logging import WARNING
from reframe.core.runtime import runtime
from reframe.core.schedulers.lsf import LsfJobScheduler
from reframe.core.schedulers.slurm import SlurmJobScheduler, slurm_state_completed
from reframe.utility.osext import run_command

from .client import Client
from .errors import Error, Refused
from .replies import Exit, Job, Outcome, Result

WARN_EVERY = 60

SLURM_STATES = {"unseen": "PENDING", "starting": "CONFIGURING", "interrupted": "CANCELLED",
                "lost": "FAILED"}
ERRORS = {Exit.CANCELLED_PENDING.value: JobBlockedError,
          Exit.CANCELLED_RUNNING.value: JobBlockedError, Exit.LOST.value: JobError}


@dataclass
class _Tracking:
    since: int | None = None  # set once the watch is placed
    ended: bool = False


class _Polling:
    """What both backends share. It comes before ReFrame's scheduler among the bases."""

    get_option: Any
    log: Any

    def __init__(self) -> None:
        super().__init__()
        self._keys = {**(runtime().get_option("systems/0/sched_options/qwarden") or {}),
                      **(self.get_option("qwarden") or {})}
        self._client = Client(self._keys.pop("socket", None), server=self._keys.pop("server", None))
        self._reached = False
        self._warned = -math.inf

    def submit(self, job: Any) -> None:
        if not self._reached:
            try:
                self._client.health()
            except Error as error:
                raise JobSchedulerError(f"qwarden: {error}") from None
            self._reached = True
        super().submit(job)  # type: ignore[misc]
        job._qwarden = _Tracking()
        try:
            self._watch(job)
        except Error as error:
            if not isinstance(error, Refused) or error.status == HTTPStatus.TOO_MANY_REQUESTS:
                self._warn(str(error))
                return
            # The test fails here, and nothing would follow its job.
            self.cancel(job)
            raise JobSchedulerError(f"qwarden: {error}") from None

    def _watch(self, job: Any) -> None:
        keys = dict(self._keys)
        if job.max_pending_time:
            keys["max_pending"] = timedelta(seconds=job.max_pending_time)
        reply = self._client.watch(job.jobid, **keys)
        job._qwarden.since = reply["since"]
        if reply["watches"][0]["note"]:
            self._warn(reply["watches"][0]["note"])

    def _warn(self, sentence: str) -> None:
        if time.monotonic() - self._warned >= WARN_EVERY:
            self._warned = time.monotonic()
            self.log(sentence, WARNING)

    def _ask(self, jobs: list[Any]) -> Outcome:
        for job in jobs:
            if job._qwarden.since is None:
                self._watch(job)
        outcome: Outcome = self._client.request("GET", "/v1/wait", {
            "id": [job.jobid for job in jobs], "since": [job._qwarden.since for job in jobs],
            "cluster": self._keys.get("cluster"), "seen": 0})
        return outcome

    def poll(self, *jobs: Any) -> None:
        live = [job for job in jobs if job is not None and not job._qwarden.ended]
        if not live:
            return
        try:
            outcome = self._ask(live)
        except Error as error:
            self._warn(f"{error}; the jobs are left as they are")
            return
        if any(part["stale"] for part in outcome["jobs"]):
            self._warn("the scheduler does not answer the daemon; the jobs are left as they are")
        parts = iter(outcome["jobs"])
        for job, result in zip(live, outcome["results"]):
            self._update(job, result, list(islice(parts, result["parts"])))

    def _update(self, job: Any, result: Result, parts: list[Job]) -> None:
        if result["exit"] == Exit.NOT_ENDED:
            # A part that looks ended may be an older job with the same id.
            self._show(job, [part for part in parts if not part["ending"]])
            return
        job._qwarden.ended = True
        job._state = "FAILED"
        self._show(job, parts)
        job._exitcode = max((part["exit_code"] for part in parts if part["exit_code"] is not None),
                            default=None)
        job._completion_time = max((part["ended"] or 0 for part in parts), default=0) or None
        if result["exit"] in ERRORS:
            job._exception = ERRORS[result["exit"]](result["text"], job.jobid)

    def _show(self, job: Any, parts: list[Job]) -> None:
        """Sets the job's state and nodes in its scheduler's terms."""
        raise NotImplementedError

    def cancel(self, job: Any) -> None:
        """ReFrame awaits each job before it cancels the next, which must not take a poll each."""
        if not job._qwarden.ended:
            self._kill(job)
            job._qwarden.ended, job._state = True, "CANCELLED"

    def _kill(self, job: Any) -> None:
        raise NotImplementedError

    def finished(self, job: Any) -> bool:
        return bool(job._qwarden.ended)


def _slurm_state(part: Job) -> str:
    native = part["native_state"] or ""
    if part["ending"] and slurm_state_completed(native):
        return native
    return SLURM_STATES.get(part["state"], part["state"].upper())


def _nodes(parts: list[Job]) -> str:
    return ",".join(dict.fromkeys(part["nodes"] for part in parts if part["nodes"]))


@register_scheduler("qwarden")
class SlurmScheduler(_Polling, SlurmJobScheduler):  # type: ignore[misc]
    def _show(self, job: Any, parts: list[Job]) -> None:
        job._state = ",".join(map(_slurm_state, parts)) or job.state
        job._nodespec = shlex.quote(_nodes(parts))

    def _kill(self, job: Any) -> None:
        self.cancel_many([job])
        job._nodespec = job._nodespec or shlex.quote("")


@register_scheduler("qwarden-lsf")
class LsfScheduler(_Polling, LsfJobScheduler):  # type: ignore[misc]
    def _show(self, job: Any, parts: list[Job]) -> None:
        job._state = ",".join(part["state"].upper() for part in parts) or job.state
        job._nodelist = list(dict.fromkeys(filter(None, _nodes(parts).split(","))))

    def _kill(self, job: Any) -> None:
        """ReFrame's LSF scheduler inherits PBS's qdel. bkill fails for a job that has ended."""
        run_command(["bkill", job.jobid], timeout=self._submit_timeout)
        job._cancelled = True
