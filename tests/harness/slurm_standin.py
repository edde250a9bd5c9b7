"""A stand-in for slurmrestd on loopback, for replies that a real one cannot be made to give."""

import json
import ssl
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

from harness.plugin import Plugin

TOKEN = "eyJhbGciOiJIUzI1NiJ9.eyJzdW4iOiJyb290In0.c2VjcmV0LXNpZ25hdHVyZS1vZi10aGUtdGVzdA"
SUBMITTED = 1700000000


def job(job_id: int, **fields: Any) -> dict[str, Any]:
    return {"job_id": job_id, "job_state": ["PENDING"], "state_reason": "Priority", "user_id": 0,
            "user_name": "root", "partition": "main", "submit_time": SUBMITTED, "node_count": 1,
            "time_limit": 60, "priority": 1, **fields}


class StandIn:
    """`jobs`, `nodes`, `partitions` and `rows` (of accounting; None for none) are what it lists.
    `answers` maps the end of a path to a status and a body, or to a call that writes the reply."""

    def __init__(self, folder: Path, tls: ssl.SSLContext | None = None) -> None:
        self.api, self.release, self.unrecorded = 45, "26.05.3", 0
        self.accounting_takes = 0.0
        self.jobs: list[dict[str, Any]] = []
        self.nodes: list[dict[str, Any]] = []
        self.partitions: list[dict[str, Any]] = []
        self.rows: list[dict[str, Any]] | None = None
        self.answers: dict[str, tuple[int, Any] | Callable[[BaseHTTPRequestHandler], None]] = {}
        self.calls: list[tuple[str, str, dict[str, str], bytes]] = []
        self.token_file = folder / "token"
        self.token_file.write_text(f"SLURM_JWT={TOKEN}\n")
        serve = self._serve

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                serve(self)

            do_POST = do_DELETE = do_GET

            def log_message(self, *_: Any, **__: Any) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> "StandIn":
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def stanza(self) -> dict[str, Any]:
        return {"plugin": "slurmrest", "url": self.url, "token_file": str(self.token_file),
                "poll": "0.1s", "privileged": True}

    def plugin(self, env: dict[str, str] | None = None, **options: Any) -> Plugin:
        return Plugin("slurmrest", {"url": self.url, "token_file": self.token_file, **options}, env)

    def _steps(self, query: str) -> list[str]:
        """The ids in a query, as this release of the real server reads them."""
        steps = parse_qs(query).get("step", [""])
        if self.api < 40:
            return steps[-1].split(",")
        return steps if [int(n) for n in self.release.split(".")] >= [23, 11, 5] else steps[-1:]

    def _usual(self, path: str) -> tuple[int, Any]:
        _, service, version, what, *subject = path.partition("?")[0].split("/")
        if version != f"v0.0.{self.api}" or (service == "slurmdb" and self.rows is None):
            return 404, b"Unable to find requested URL."
        if service == "slurmdb":
            time.sleep(self.accounting_takes)
            wanted = subject or self._steps(path.partition("?")[2])
            return 200, {"users": [], "qos": [], "jobs": [
                row for row in self.rows or () if str(row["job_id"]) in wanted]}
        if what == "job":
            found = [each for each in self.jobs if [str(each["job_id"])] == subject]
            return (200, {"jobs": found}) if found else (404, {"errors": [{"error_number": 2017}]})
        return 200, {
            "ping": {"meta": {"slurm": {"release": self.release, "cluster": "test"}}},
            "diag": {"statistics": {"req_time": SUBMITTED, "bf_active": False,
                                    "dbd_agent_queue_size": self.unrecorded}},
        }.get(what) or {what: getattr(self, what, []), "errors": [], "warnings": []}

    def _serve(self, request: BaseHTTPRequestHandler) -> None:
        sent = request.rfile.read(int(request.headers.get("Content-Length", 0)))
        self.calls.append((request.command, request.path, dict(request.headers), sent))
        answer = next((answer for end, answer in list(self.answers.items())
                       if request.path.endswith(end)), None) or self._usual(request.path)
        if callable(answer):
            answer(request)
        else:
            self.reply(request, *answer)

    @staticmethod
    def reply(request: BaseHTTPRequestHandler, status: int, body: Any) -> None:
        data = body if isinstance(body, bytes) else json.dumps(body, indent=2).encode()
        request.send_response(status)
        request.send_header("Content-Length", str(len(data)))
        request.end_headers()
        request.wfile.write(data)
