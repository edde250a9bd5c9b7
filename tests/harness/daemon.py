"""Runs the installed qwardend, and talks to it as its users do.

    with Daemon({"clusters": {"test": slurm.stanza(poll="0.2s")}}) as daemon:
        daemon.until_job("15", state="cancelled")
        assert daemon.actions("15")[0]["outcome"] == "done"
        assert "blocked" in daemon.cli("why", "15").stdout

The socket and the database are filled in. They lie in a temporary folder that others can enter.
"""

import http.client
import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from harness.slurm_host import as_user, until

BUILD = Path(os.environ.get("QWARDEN_BUILD", Path(__file__).parents[2] / "build"))
QWARDEND = BUILD / "install/bin/qwardend"
QWARDEN = BUILD / "install/bin/qwarden"


class Connection(http.client.HTTPConnection):
    def __init__(self, path: Path | str, timeout: float = 120) -> None:
        super().__init__("localhost", timeout=timeout)
        self.path = str(path)

    def connect(self) -> None:
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.connect(self.path)
        self.sock.settimeout(self.timeout)


class Daemon:
    """`config` may be changed, and takes effect at start() or reload(). `prefix` is a command to
    run the daemon under, and `popen` goes to subprocess.Popen."""

    def __init__(self, config: Mapping[str, Any], env: Mapping[str, str] | None = None,
                 prefix: tuple[str, ...] = (), **popen: Any) -> None:
        self.dir = Path(tempfile.mkdtemp(prefix="qwarden-"))
        self.dir.chmod(0o755)
        self.socket = self.dir / "qwarden.sock"
        self.database = self.dir / "qwarden.db"
        self.file = self.dir / "qwarden.yaml"
        self.config = {"socket": str(self.socket), "database": str(self.database), **config}
        self.env = {**os.environ, **(env or {}), "QWARDEN_SOCKET": str(self.socket)}
        self.env.pop("JOURNAL_STREAM", None)
        self.prefix, self.popen = prefix, popen
        self.process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> "Daemon":
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        try:
            self.stop()
        finally:
            if not os.environ.get("QWARDEN_KEEP"):
                shutil.rmtree(self.dir)

    # The process

    def write_config(self) -> None:
        self.file.write_text(json.dumps(self.config, indent=1, ensure_ascii=False))

    def start(self, polled: bool = True) -> None:
        """Returns once it listens, and with `polled` once every cluster has had a good poll."""
        self.write_config()
        with open(self.dir / "log", "ab") as log:
            self.process = subprocess.Popen(
                [*self.prefix, QWARDEND, "--config", self.file, "--verbose"], env=self.env,
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self.popen)

        def ready() -> bool:
            if self.process is None or self.process.poll() is not None:
                self.process = None
                raise RuntimeError(f"qwardend has exited:\n{self.log}")
            try:
                clusters = self.get("health")["clusters"]
            except OSError:
                return False
            return not (polled and any(cluster["stale"] for cluster in clusters))

        until("qwardend to be ready", ready)

    @property
    def pid(self) -> int:
        assert self.process
        return self.process.pid

    @property
    def log(self) -> str:
        return (self.dir / "log").read_text(errors="surrogateescape")

    def children(self) -> list[int]:
        text = Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text()
        return [int(pid) for pid in text.split()]

    def stop(self) -> None:
        """Raises unless the daemon was well, and ends well."""
        process, self.process = self.process, None
        if process:
            process.terminate()
            try:
                process.wait(60)
            finally:
                process.kill()
            if process.returncode != 0:
                raise RuntimeError(f"qwardend ended with {process.returncode}:\n{self.log}")

    def kill(self) -> None:
        process, self.process = self.process, None
        assert process and process.poll() is None, self.log
        process.kill()
        process.wait()

    def restart(self) -> None:
        self.stop()
        self.start()

    def reload(self, text: str | bytes | None = None) -> bool:
        """Writes `config`, or that text, and says whether the daemon took it."""
        def counts() -> tuple[int, int]:
            return self.log.count("is reloaded"), self.log.count("stays in force")

        before = counts()
        if text is None:
            self.write_config()
        else:
            self.file.write_bytes(text.encode() if isinstance(text, str) else text)
        os.kill(self.pid, signal.SIGHUP)
        until("the reload", lambda: counts() != before)
        return counts()[0] > before[0]

    # The API; `path` is what follows /v1/

    def call(self, method: str, path: str, body: Any = None, **query: Any) -> tuple[int, Any]:
        connection = Connection(self.socket)
        try:
            target = f"/v1/{quote(path)}" + (f"?{urlencode(query, doseq=True)}" if query else "")
            connection.request(method, target, None if body is None else json.dumps(body))
            reply = connection.getresponse()
            text = reply.read().decode()
            if reply.getheader("Content-Type") == "application/x-ndjson":
                return reply.status, [json.loads(line) for line in text.splitlines()]
            return reply.status, json.loads(text)
        finally:
            connection.close()

    def _good(self, method: str, path: str, body: Any, query: Mapping[str, Any]) -> Any:
        status, reply = self.call(method, path, body, **query)
        if status != 200:
            raise RuntimeError(f"{method} {path} gave {status}: {reply}")
        return reply

    def get(self, path: str, **query: Any) -> Any:
        return self._good("GET", path, None, query)

    def post(self, path: str, **body: Any) -> Any:
        return self._good("POST", path, body, {})

    def delete(self, path: str, **query: Any) -> Any:
        return self._good("DELETE", path, None, query)

    def job(self, job_id: str, **query: Any) -> dict[str, Any]:
        """The first job that the id means, or {}."""
        jobs = self.get("jobs", id=job_id, **query)["jobs"]
        return dict(jobs[0]) if jobs else {}

    def why(self, job_id: str, cluster: str = "-") -> Any:
        return self.get(f"jobs/{cluster}/{job_id}")

    def actions(self, job_id: str | None = None, **query: Any) -> Any:
        return self.get("actions", **query, **({"id": job_id} if job_id else {}))["actions"]

    def cluster(self, index: int = 0) -> Any:
        return self.get("health")["clusters"][index]

    def until_job(self, job_id: str, timeout: float = 90, **fields: Any) -> dict[str, Any]:
        def reached() -> dict[str, Any] | None:
            job = self.job(job_id)
            return job if job and all(job[key] == fields[key] for key in fields) else None

        try:
            return until(f"job {job_id} to have {fields}", reached, timeout)
        except TimeoutError as error:
            raise TimeoutError(f"{error}; it is {self.job(job_id)}\n{self.log}") from None

    def until_action(self, job_id: str, outcome: str, timeout: float = 90) -> Any:
        try:
            return until(f"job {job_id} to have an action that is {outcome}",
                         lambda: self.actions(job_id, outcome=outcome), timeout)[0]
        except TimeoutError as error:
            raise TimeoutError(f"{error}; it has {self.actions(job_id)}\n{self.log}") from None

    def polls(self, count: int = 1, index: int = 0) -> None:
        """Returns once a cluster has had this many good polls that began after the call."""
        for _ in range(count + 1):
            last = self.cluster(index)["polled"]
            until("a good poll", lambda: self.cluster(index)["polled"] != last)

    # The command

    def cli(self, *args: str | bytes, user: str | None = None,
            **run: Any) -> subprocess.CompletedProcess[str]:
        return subprocess.run([self.program(user), *args], capture_output=True, text=True,
                              **{"env": self.env, "timeout": 200, **as_user(user), **run})

    def program(self, user: str | None = None) -> Path:
        """The command, from a place that this user can reach."""
        copy = self.dir / "qwarden"
        if user and not copy.exists():
            shutil.copy(QWARDEN, copy)
        return copy if user else QWARDEN
