"""What the simulators share: the jobs, the faults, and the log of calls.

The test and every command are separate processes, which share one JSON file under a lock.
"""

from __future__ import annotations

import fcntl
import json
import os
import pwd
import signal
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

TYPE_CHECKING = False  # Importing typing would double the time that a command takes to start.
if TYPE_CHECKING:
    from typing import Any, Iterable, Iterator, Sequence, TypeVar
    Self = TypeVar("Self", bound="Simulator")

FAULTS = {
    "outage": "the server is down, and a list comes out empty",
    "chatter": "lines about retries come before the answer",
    "hang": "the command never ends, and nor does a child that holds its pipes",
    "cut": "the output stops halfway, with exit status 0",
    "garbage": "a line that belongs nowhere stands in the output",
    "silence": "the command prints nothing, with exit status 0",
    "deaf": "an order reports success and does nothing",
    "denied": "an order, or the reading of history, is refused",
    "race": "a pending job starts just before an order reaches it",
}
GARBAGE = "Segmentation violation in libwhatever"


class Job:
    """One job, array element or step. `state` is the scheduler's own word."""

    id = group = state = name = queue = account = comment = ""
    user = pwd.getpwuid(os.geteuid()).pw_name
    workdir, stdout, stderr = "/tmp", "", ""
    submitted = started = ended = begin = 0
    time_limit = 0  # seconds
    nodes: Sequence[str] = ()
    reasons: Sequence[str] = ()  # the scheduler's wording; to LSF the first is the key reason
    exit_code: int | None = None
    exit_reason = dependency = killed_by = ""
    listed = True  # whether the queue shows it
    in_history = True
    signals: Sequence[str] = ()
    extra: dict[str, str] = {}  # fields to print in addition to, or in place of, the usual ones
    pid = 0  # of a script that really runs

    def __init__(self, **fields: Any) -> None:
        self.set(**fields)

    def set(self, **fields: Any) -> None:
        for key, value in fields.items():
            if not hasattr(Job, key):
                raise TypeError(f"a job has no field {key}")
            setattr(self, key, os.fspath(value) if isinstance(value, Path) else value)


class Reply:
    def __init__(self, out: str = "", err: str = "", status: int = 0) -> None:
        self.out, self.err, self.status = out, err, status


class Simulator:
    """A subclass has a method for each of COMMANDS, which takes the arguments and gives a Reply."""

    PLUGIN: str
    COMMANDS: tuple[str, ...]
    ORDERS: tuple[str, ...]
    PENDING: str
    RUNNING: str
    CHATTER: str

    def __init__(self, folder: Path, create: bool = True) -> None:
        self.folder = Path(folder)
        self.bin_dir = self.folder / "bin"
        self.env: dict[str, str] = {}
        self.options: dict[str, Any] = {"bin_dir": str(self.bin_dir), "history_interval": "0.1s",
                                        "lag": "2s"}
        self.jobs: list[Job] = []
        self.settings: dict[str, Any] = {"next": 100, "faults": []}
        self.active: set[str] = set()
        if create:
            self.bin_dir.mkdir(parents=True)
            (self.folder / "calls").touch()
            self._save()
            self.install(*self.COMMANDS)

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._edit():
            for job in self.jobs:
                self._stop_script(job)

    def cluster(self, **more: Any) -> dict[str, Any]:
        """This cluster's entry in the daemon's configuration."""
        return {"plugin": self.PLUGIN, "privileged": True, "env": self.env, **self.options, **more}

    def job(self, id: str) -> Job:
        """A copy of the newest job with this id."""
        with self._edit():
            return self._find(id)

    def update(self, id: str, **fields: Any) -> None:
        with self._edit():
            self._find(id).set(**fields)

    def start(self, id: str, nodes: Sequence[str] = ("n1",), **fields: Any) -> None:
        self.update(id, **{"state": self.RUNNING, "started": int(time.time()), "reasons": [],
                           "nodes": list(nodes), **fields})

    def run(self, *argv: str) -> str:
        """Runs one of the commands as a user would, and gives its stdout."""
        import subprocess
        return subprocess.run([self.bin_dir / argv[0], *argv[1:]], check=True, text=True,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE).stdout

    def finish(self, id: str, exit_code: int | None = 0, **fields: Any) -> None:
        with self._edit():
            job = self._find(id)
            job.set(**{"state": self._ending(exit_code), "started": job.started or int(time.time()),
                       "ended": int(time.time()), "exit_code": exit_code, **fields})

    def forget(self, id: str, in_history: bool = True) -> None:
        """The job leaves the queue's list."""
        self.update(id, listed=False, in_history=in_history)

    def output(self, id: str) -> Path:
        """The job's stdout file."""
        job = self.job(id)
        return Path(job.workdir, self._fill(job, job.stdout))

    def fault(self, kind: str, *commands: str, times: int = -1) -> None:
        """Switches one of FAULTS on for these commands or for all, so many times or until heal."""
        if kind not in FAULTS:
            raise KeyError(kind)
        with self._edit():
            self.settings["faults"].append({"kind": kind, "commands": commands, "times": times})

    def heal(self) -> None:
        with self._edit():
            self.settings["faults"] = []
        self.install(*(name for name in self.COMMANDS if not (self.bin_dir / name).exists()))

    def install(self, *commands: str) -> None:
        kind = type(self)
        for name in commands:
            draft = self.folder / name
            draft.write_text(
                f"#!{sys.executable} -IS\nimport sys\n"
                f"sys.path.append({str(Path(__file__).parents[1])!r})\n"
                f"from {kind.__module__} import {kind.__name__}\n"
                f"{kind.__name__}({str(self.folder)!r}, create=False).serve({name!r})\n")
            draft.chmod(0o755)
            draft.rename(self.bin_dir / name)

    def remove(self, *commands: str) -> None:
        """The programs are missing until heal."""
        for name in commands:
            (self.bin_dir / name).unlink()

    def calls(self, *commands: str) -> list[list[str]]:
        """The command lines so far, of these commands or of all."""
        lines = [json.loads(line) for line in (self.folder / "calls").read_text().splitlines()]
        return [line for line in lines if not commands or line[0] in commands]

    def hung(self) -> list[int]:
        """The ids of the processes that `hang` has started."""
        return [int(path.suffix[1:]) for path in self.folder.glob("hung.*")]

    def serve(self, name: str) -> None:
        """Is the command `name`."""
        args = sys.argv[1:]
        with self._edit():
            with open(self.folder / "calls", "a") as log:
                log.write(json.dumps([name, *args]) + "\n")
            for fault in self.settings["faults"]:
                if fault["times"] and name in (fault["commands"] or self.COMMANDS):
                    fault["times"] -= 1
                    self.active.add(fault["kind"])
            reply = Reply() if "hang" in self.active else self._answer(name, args)
        if "hang" in self.active:
            os.fork()
            (self.folder / f"hung.{os.getpid()}").touch()
            time.sleep(600)
        sys.stdout.buffer.write(os.fsencode(reply.out))
        sys.stderr.write(reply.err)
        sys.exit(reply.status)

    def _answer(self, name: str, args: list[str]) -> Reply:
        if "race" in self.active and name in self.ORDERS:
            for job in self._select(args[-1:]):
                if job.state == self.PENDING:
                    job.set(state=self.RUNNING, started=int(time.time()), nodes=["n1"], reasons=[])
        reply: Reply = Reply() if "silence" in self.active else getattr(self, name)(args)
        lines = reply.out.splitlines(keepends=True)
        if "cut" in self.active:
            reply.out = reply.out[:len(reply.out) // 2]
        if "garbage" in self.active:
            reply.out = self._spoil(lines)
        if "chatter" in self.active:
            reply.out = self.CHATTER + reply.out
        return reply

    @contextmanager
    def _edit(self) -> Iterator[None]:
        with open(self.folder / "calls") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.settings, jobs = json.loads((self.folder / "state").read_text())
            self.jobs = [Job(**job) for job in jobs]
            yield
            self._save()

    def _save(self) -> None:
        # A command may be killed at any moment.
        draft = self.folder / "state.new"
        draft.write_text(json.dumps([self.settings, [vars(job) for job in self.jobs]]))
        draft.rename(self.folder / "state")

    def _number(self) -> int:
        self.settings["next"] += 1
        return int(self.settings["next"])

    def _add(self, id: str, group: str, fields: dict[str, Any]) -> str:
        job = Job(**{"id": id, "group": group, "state": self.PENDING, "queue": "normal",
                     "name": "job", "submitted": int(time.time()), **fields})
        self.jobs.append(job)
        return job.id

    def _find(self, id: str) -> Job:
        return next(job for job in reversed(self.jobs) if job.id == id)

    def _select(self, ids: Iterable[str]) -> list[Job]:
        """The listed jobs that these ids name, alone or as a group."""
        names = set(ids)
        return [job for job in self.jobs if job.listed and names & {job.id, job.group}]

    def _stop_script(self, job: Job) -> None:
        if job.pid:
            with suppress(ProcessLookupError):
                os.killpg(job.pid, signal.SIGKILL)
        job.pid = 0

    def _fill(self, job: Job, path: str) -> str:
        return path

    def _ending(self, exit_code: int | None) -> str:
        raise NotImplementedError

    def _spoil(self, lines: list[str]) -> str:
        raise NotImplementedError
