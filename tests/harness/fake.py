#!/usr/bin/python3 -I
"""A scripted scheduler and its plugin, for what a real one cannot be made to do on demand.

    fake = Fake(tmp_path)
    fake.put("15", verdict="blocked", reason="ReqNodeNotAvail")  # adds or changes a job
    config = {"clusters": {"fake": fake.stanza()}}

`set` changes its conduct:
    poll, look, cancel, requeue, signal   "error", "hang", "exit", "garbage" or "cut"
    outcome     the result of an action; with "ignored" it says `sent` and does nothing
    delay       the seconds for which a cancel's answer is held back
    on_look     {id: fields} that a look applies first, as if the job had just changed
    accounting  {id: record} for jobs that have left; `missing` is the result for the others
"""

import fcntl
import json
import os
import pwd
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

REASONS = ["None", "Priority", "Resources", "ReqNodeNotAvail", "PartitionDown", "JobHeldUser",
           "DependencyNeverSatisfied", "Licenses"]


class Fake:
    def __init__(self, folder: Path | str, name: str = "fake") -> None:
        self.file = Path(folder) / f"{name}.json"
        self.file.touch()

    @contextmanager
    def state(self) -> Iterator[dict[str, Any]]:
        """All that changes within one `with` is seen by one poll."""
        with open(self.file, "r+") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            before = file.read()
            state = json.loads(before or '{"jobs": {}, "requests": []}')
            yield state
            if json.dumps(state) != before:
                file.seek(0)
                file.truncate()
                file.write(json.dumps(state))

    def stanza(self, **keys: Any) -> dict[str, Any]:
        return {"plugin": str(Path(__file__).resolve()), "poll": "0.1s", "privileged": True,
                "file": str(self.file), **keys}

    def put(self, *ids: str, **fields: Any) -> None:
        """A new job is the caller's, and pending. A field that is None is taken out."""
        user = pwd.getpwnam(fields["user"]) if fields.get("user") else pwd.getpwuid(os.getuid())
        with self.state() as state:
            for job_id in ids:
                job = state["jobs"].get(job_id) or {
                    "id": job_id, "user": user.pw_name, "uid": user.pw_uid, "state": "pending",
                    "submitted": 1700000000, "name": "job", "queue": "main", "reason": "Priority"}
                state["jobs"][job_id] = {k: v for k, v in (job | fields).items() if v is not None}

    def remove(self, *ids: str) -> None:
        with self.state() as state:
            for job_id in ids:
                del state["jobs"][job_id]

    def set(self, **conduct: Any) -> None:
        with self.state() as state:
            state.update(conduct)

    def job(self, job_id: str) -> Any:
        with self.state() as state:
            return state["jobs"][job_id]

    def asked(self, op: str) -> list[str]:
        """The ids of every such request so far."""
        with self.state() as state:
            return [job["id"] for request in state["requests"] if request["op"] == op
                    for job in request["jobs"]]


def look(state: dict[str, Any], job_id: str) -> Any:
    if job_id in state["jobs"]:
        state["jobs"][job_id].update(state.get("on_look", {}).get(job_id, {}))
        return {"job": state["jobs"][job_id]}
    if job_id in state.get("accounting", {}):
        return {"job": state["accounting"][job_id]}
    return {"result": {"id": job_id, "outcome": state.get("missing", "absent")}}


def act(state: dict[str, Any], op: str, job_id: str) -> Any:
    outcome = state.get("outcome") or "sent"
    for job in state["jobs"].values():
        if outcome == "sent" and job_id in (job["id"], job.get("leader")):
            if op == "cancel":
                job["state"] = "cancelled"
            elif op == "requeue":
                job.update(state="pending", started=0, attempt=job.get("attempt", 1) + 1)
    return {"result": {"id": job_id, "outcome": outcome.replace("ignored", "sent"),
                       "text": "the script says so"}}


def answer(state: dict[str, Any], request: dict[str, Any]) -> list[Any]:
    op = request["op"]
    if op == "poll":
        return [*({"job": job} for job in state["jobs"].values()),
                {"end": {"full": True, "jobs": len(state["jobs"])}}]
    if op == "check":
        return [*({"check": check} for check in state.get("checks", [])), {"end": {}}]
    ids = [job["id"] for job in request["jobs"]]
    return [*(look(state, i) if op == "look" else act(state, op, i) for i in ids), {"end": {}}]


def serve() -> None:
    options = json.loads(input())["options"]
    file = Path(options["file"])
    numbers = {name: int(options.get(name, 0)) for name in ("lag", "grain")}
    print(json.dumps({"end": {"protocol": 1, "options": ["file", *numbers], "reasons": REASONS,
                              **numbers}}), flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        with Fake(file.parent, file.stem).state() as state:
            fault = state.get(request["op"])
            if "jobs" in request:
                state["requests"].append(request)
            lines = answer(state, request) if fault in (None, "cut") else []
        if request["op"] == "cancel":
            time.sleep(state.get("delay", 0))
        if fault == "hang":
            print("hanging", file=sys.stderr, flush=True)
            sys.stdin.read()
        elif fault == "garbage":
            print("LSF is down. Please wait", flush=True)
            time.sleep(1)
        lines = [{"error": "the scheduler is down"}] if fault == "error" else lines
        print("".join(json.dumps(each) + "\n" for each in lines[:-1 if fault == "cut" else None]),
              end="", flush=True)
        if fault not in (None, "error"):
            sys.exit(1)


if __name__ == "__main__":
    serve()
