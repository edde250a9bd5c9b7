"""Plays the daemon's part in docs/plugin-protocol.md, for a test of one plugin program.

    with Plugin("lsf", options={"bin_dir": folder}) as plugin:
        job = plugin.poll()["15"]
        assert plugin.cancel(job)["15"]["outcome"] == "sent"

An `error` answer raises PluginError, and one that breaks the protocol raises ProtocolError.
"""

from __future__ import annotations

import json
import os
import select
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Callable, Dict, Iterable, Mapping

Record = Dict[str, Any]

INHERITED = ("PATH", "HOME", "TZ", "SLURM_CONF", "SLURM_CONF_SERVER")
SANITIZERS = ("ASAN_OPTIONS", "UBSAN_OPTIONS", "LSAN_OPTIONS")
WHY = ("reason", "detail", "verdict", "evidence", "expected_start")
FINAL = ("completed", "failed", "timeout", "interrupted", "cancelled")


class PluginError(Exception):
    """The plugin answered `error`; `answer` is that whole line."""

    def __init__(self, answer: Record) -> None:
        super().__init__(answer["error"])
        self.answer = answer


class ProtocolError(Exception):
    """The plugin did something for which the daemon would kill it or refuse its answer."""


def plugin_path(name: str) -> str:
    """A path as it is, or the program of that name in the build."""
    if "/" in name:
        return name
    build = os.environ.get("QWARDEN_BUILD", Path(__file__).parents[2] / "build")
    return f"{build}/install/libexec/qwarden/{name}"


class Plugin:
    """One plugin process. `jobs` is the list so far; `lines` and `end` are the last answer."""

    def __init__(self, program: str, options: Mapping[str, Any] | None = None,
                 env: Mapping[str, str] | None = None, *, cluster: str = "test",
                 privileged: bool = True, users: Iterable[str] = (), timeout: int = 60,
                 hello: bool = True, **popen: Any) -> None:
        inherited = {key: os.environ[key] for key in INHERITED + SANITIZERS if key in os.environ}
        self.process = subprocess.Popen(
            [plugin_path(program)], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0,
            env={**inherited, "LC_ALL": "C", **(env or {})}, start_new_session=True, **popen)
        self.timeout = timeout
        self.jobs: dict[str, Record] = {}
        self.lines: list[Record] = []
        self.end: Record = {}
        self.greeting: Record = {}
        self._unread = b""
        self._hello = {"protocol": 1, "cluster": cluster, "privileged": privileged,
                       "timeout": timeout, "users": list(users), "options": options or {}}
        if hello:
            try:
                self.hello()
            except BaseException:
                self.kill()
                raise

    def __enter__(self) -> Plugin:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure or self.process.returncode is not None:
            self.kill()
        elif self.close() != 0:
            raise ProtocolError(f"the plugin exited with status {self.process.returncode}")

    def close(self) -> int:
        """Closes stdin, and gives the exit status."""
        assert self.process.stdin
        self.process.stdin.close()
        try:
            return self.process.wait(self.timeout)
        finally:
            self.kill()

    def kill(self) -> None:
        """Does what the daemon does to a plugin that has passed its deadline."""
        if self.process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
        with self.process:
            pass

    def send(self, op: str, **fields: Any) -> None:
        assert self.process.stdin
        data = memoryview(json.dumps({"op": op, **fields}, default=os.fspath).encode() + b"\n")
        while data:
            data = data[os.write(self.process.stdin.fileno(), data):]

    def receive(self) -> list[Record]:
        """The lines of one answer, without its `end`."""
        assert self.process.stdout
        # The slack is for a loaded machine: a test of deadlines has no business here.
        deadline = time.monotonic() + self.timeout + 60
        self.lines = []
        while True:
            if not select.select([self.process.stdout], [], [],
                                 max(0, deadline - time.monotonic()))[0]:
                raise ProtocolError("the plugin did not answer")
            data = os.read(self.process.stdout.fileno(), 1 << 20)
            if not data:
                raise ProtocolError(f"the plugin exited with status {self.process.wait()}")
            *whole, self._unread = (self._unread + data).split(b"\n")
            self.lines += [json.loads(line.decode()) for line in whole]
            if self.lines and not self.lines[-1].keys().isdisjoint(("end", "error")):
                last = self.lines.pop()
                if "error" in last:
                    raise PluginError(last)
                self.end = last["end"]
                return self.lines

    def request(self, op: str, **fields: Any) -> list[Record]:
        self.send(op, **fields)
        return self.receive()

    def hello(self, **changes: Any) -> Record:
        self.request("hello", **{**self._hello, **changes})
        self.greeting = self.end
        return self.end

    def poll(self, full: bool = False) -> dict[str, Record]:
        """Every listed job by id. As in the daemon, a poll that fails changes nothing."""
        lines = self.request("poll", full=full)
        if full and not self.end.get("full"):
            raise ProtocolError("a full list was asked for")
        jobs = {} if self.end.get("full") else dict(self.jobs)
        for line in lines:
            if "job" in line:
                jobs[line["job"]["id"]] = line["job"]
            unknown = [id for id in line.get("ids", line.get("gone", ())) if id not in jobs]
            if unknown:
                raise ProtocolError(f"{unknown} were never listed")
            for id in line.get("ids", ()):
                jobs[id] = {**{k: v for k, v in jobs[id].items() if k not in WHY}, **line["why"]}
            for id in line.get("gone", ()):
                del jobs[id]
        if self.end.get("jobs") != len(jobs):
            raise ProtocolError(f"the plugin counts {self.end.get('jobs')} jobs, not {len(jobs)}")
        self.jobs = jobs
        return jobs

    def until(self, id: str, test: Callable[[Record], object] | None = None,
              within: float = 90, **fields: Any) -> Record:
        """Polls until the job is listed, has these fields and passes `test`."""
        deadline = time.monotonic() + within
        while True:
            job = self.poll().get(id)
            if job and all(job.get(k) == v for k, v in fields.items()) and (not test or test(job)):
                return job
            if time.monotonic() > deadline:
                raise AssertionError(f"job {id} did not come to {fields or test}: {job}")
            time.sleep(0.2)

    def _by_id(self, op: str, jobs: Iterable[Record], **fields: Any) -> dict[str, Record]:
        lines = self.request(op, jobs=list(jobs), **fields)
        answers = [line[key] for line in lines for key in ("job", "result") if key in line]
        return {answer["id"]: answer for answer in answers}

    def look(self, *jobs: Record) -> dict[str, Record]:
        """By id, each fresh record, or a result, which is what has an `outcome`."""
        return self._by_id("look", jobs)

    def act(self, op: str, *jobs: Record, **fields: Any) -> dict[str, Record]:
        """The results by id."""
        return self._by_id(op, ({"intent": int(time.time()), **job} for job in jobs), **fields)

    def cancel(self, *jobs: Record) -> dict[str, Record]:
        return self.act("cancel", *jobs)

    def requeue(self, *jobs: Record) -> dict[str, Record]:
        return self.act("requeue", *jobs)

    def signal(self, name: str, *jobs: Record) -> dict[str, Record]:
        return self.act("signal", *jobs, signal=name)

    def check(self, poll: int = 30) -> dict[str, Record]:
        """The checks by name."""
        lines = self.request("check", poll=poll)
        return {line["check"]["name"]: line["check"] for line in lines if "check" in line}
