"""The API's requests as methods."""

from __future__ import annotations

import json
import math
import os
import time
from collections.abc import Callable, Iterator, Mapping
from datetime import timedelta
from typing import Any, TypeVar, cast
from urllib.parse import quote

from .errors import Error, Refused, Unavailable
from .replies import Action, Event, Explained, Job, Outcome
from .transport import Transport
from .values import Ids, id_list, plain, target

T = TypeVar("T")

# A wait is asked for in pieces no longer than this, so that a frozen daemon is noticed.
LONGEST_ASK = 300.0


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


class Client:
    """Finds the daemon as the `qwarden` command does, and may be shared between threads.

    `server` is `[USER@]HOST[:PORT]`, for a daemon on another host that shares this one's MUNGE key.
    Ids are one id or several, as text or numbers. Durations for the daemon are text with a unit,
    or a timedelta; moments are a datetime or epoch seconds. `timeout` is how many seconds the
    daemon may take to answer, and `reconnect` how long `wait` and `events` outlast its absence.
    """

    def __init__(self, socket: str | os.PathLike[str] | None = None, *, server: str | None = None,
                 timeout: float = 60, reconnect: float = 600) -> None:
        self._transport = Transport(None if socket is None else os.fspath(socket), server)
        self._timeout = timeout
        self._reconnect = reconnect

    def request(self, method: str, path: str, parameters: Mapping[str, Any] | None = None,
                body: Mapping[str, Any] | None = None, *, lasting: float = 0) -> Any:
        """Any request of the API. `lasting` is how long it is meant to take."""
        content = b"" if body is None else json.dumps(body, default=plain).encode()
        with self._transport.ask(method, target(path, parameters or {}), content,
                                 lasting + self._timeout) as response:
            return json.loads(response.read())

    def jobs(self, ids: Ids | None = None, **filters: Any) -> list[Job]:
        """These jobs, or those in the queue. Ids that are not known are left out.

        The filters are those of `qwarden status`, as in `state=["pending"], label={"run": "7"}`.
        """
        return cast("list[Job]", self._list("jobs", ids, filters))

    def actions(self, ids: Ids | None = None, **filters: Any) -> list[Action]:
        """What qwarden did or would have done, newest first."""
        return cast("list[Action]", self._list("actions", ids, filters))

    def upcoming(self, **filters: Any) -> list[dict[str, Any]]:
        """The rules whose clocks are running, soonest first."""
        return self._list("upcoming", None, filters)

    def watches(self) -> list[dict[str, Any]]:
        """The caller's watches on unfinished jobs."""
        return self._list("watches", None, {})

    def _list(self, name: str, ids: Ids | None, filters: Mapping[str, Any]) -> list[Any]:
        wanted = None if ids is None else id_list(ids)
        if wanted == []:
            return []
        reply = self.request("GET", f"/v1/{name}", {"id": wanted, **filters})
        if reply.get("more") and filters.get("limit") is None:
            raise Error(f"there are over {len(reply[name])}; narrow the search, or give a limit")
        return list(reply[name])

    def why(self, job_id: str | int, cluster: str | None = None) -> Explained:
        """One job, with its history, actions and clocks, and a sentence in `summary`."""
        path = "/".join(quote(part, safe="") for part in (cluster or "-", *id_list(job_id)))
        return cast(Explained, self.request("GET", f"/v1/jobs/{path}"))

    def health(self) -> dict[str, Any]:
        return dict(self.request("GET", "/v1/health"))

    def watch(self, ids: Ids, *, cluster: str | None = None,
              labels: Mapping[str, str | None] | None = None, **keys: Any) -> dict[str, Any]:
        """Places rules, such as `max_blocked="30m"`, and labels on the caller's own jobs.

        A key that is None is left as it was, and one that is "none" is switched off.
        """
        body = _given(id=id_list(ids), cluster=cluster, labels=labels and dict(labels), **keys)
        return dict(self.request("POST", "/v1/watches", body=body))

    def unwatch(self, ids: Ids, cluster: str | None = None) -> int:
        """Removes the caller's rules, and gives the number of watches that had some."""
        reply = self.request("DELETE", "/v1/watches", {"id": id_list(ids), "cluster": cluster})
        return int(reply["removed"])

    def wait(self, ids: Ids, *, timeout: float | None = None, cluster: str | None = None,
             on_change: Callable[[Job], object] | None = None, **keys: Any) -> Outcome:
        """Places a watch with `keys`, and returns when all the jobs have ended.

        After `timeout` seconds it returns with `done` false, and leaves the jobs alone.
        `on_change` is called with each job whose state, reason, verdict or staleness is new.
        """
        wanted = id_list(ids)
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        try:
            self._persist(lambda: self.watch(wanted, cluster=cluster, **keys), deadline)
        except Refused as refusal:
            # An admin may wait for a job that only its owner can watch.
            if refusal.status != 403 or _given(**keys):
                raise
        asked: dict[str, Any] = {"id": wanted, "cluster": cluster, "seen": 0}
        shown: dict[tuple[str | None, str], object] = {}

        def ask() -> Outcome:
            left = min(max(deadline - time.monotonic(), 0.001), LONGEST_ASK)
            return cast(Outcome, self.request(
                "GET", "/v1/wait", {**asked, "timeout": timedelta(seconds=left)}, lasting=left))

        while True:
            outcome = self._persist(ask, deadline)
            asked.update(since=outcome["since"], seen=outcome["version"] if on_change else None)
            for job in outcome["jobs"]:
                standing = job["attempt"], job["state"], job["reason"], job["verdict"], job["stale"]
                if on_change and shown.get((job["cluster"], job["id"])) != standing:
                    shown[job["cluster"], job["id"]] = standing
                    on_change(job)
            if outcome["done"] or time.monotonic() >= deadline:
                return outcome

    def events(self, after: int | None = None, follow: bool = True) -> Iterator[Event]:
        """Each change after number `after`, or from the first `next()` on, with none lost.

        Raises Refused with status 410 if some of them are no longer kept.
        """
        began = None
        while True:
            try:
                path = target("/v1/events", {"after": after, "follow": None if follow else 0})
                with self._transport.ask("GET", path, b"", None) as stream:
                    began, rest = None, b""
                    if after is None:
                        after = int(stream.headers["Qwarden-After"])
                    # Unlike readline, read1 tells a stream that was cut from one that ended.
                    while piece := stream.read1():
                        *lines, rest = (rest + piece).split(b"\n")
                        for line in filter(None, lines):
                            event: Event = json.loads(line)
                            after = event["seq"]
                            yield event
                if not follow:
                    return
                raise Unavailable("the stream of events broke off")
            except Unavailable as error:
                began = self._endure(error, began, math.inf)

    def _persist(self, attempt: Callable[[], T], deadline: float) -> T:
        began = None
        while True:
            try:
                return attempt()
            except Unavailable as error:
                began = self._endure(error, began, deadline)

    def _endure(self, error: Unavailable, began: float | None, deadline: float) -> float:
        """Sleeps a little and gives the start of this outage, or raises its error."""
        now = time.monotonic()
        began = began or now
        if not self._transport.answered or now >= min(deadline, began + self._reconnect):
            raise error
        time.sleep(min(0.05 + (now - began) / 4, 1))
        return began
