"""The rules of docs/plugin-protocol.md for one job record."""

import re
import time

from harness.plugin import FINAL

STATES = ("pending", "starting", "running", "suspended", "unknown", *FINAL)
VERDICTS = ("queued", "transient", "waiting", "blocked", "doomed")
TYPES = {
    **dict.fromkeys(("id", "state", "native_state", "user", "account", "queue", "qos", "name",
                     "workdir", "cancelled_by", "nodes", "stdout", "stderr", "group", "tasks",
                     "leader", "protected", "reason", "detail", "verdict", "evidence"), str),
    **dict.fromkeys(("uid", "submitted", "started", "ended", "attempt", "time_limit", "exit_code",
                     "node_count", "task"), int),
    "expected_start": bool,
}


def check_record(record):
    job = {key: value for key, value in record.items() if value not in (None, "")}
    for key in job.keys() & TYPES.keys():
        assert type(job[key]) is TYPES[key], f"{key} has the wrong type in {job}"
    assert re.fullmatch(r"(?!-)[!-.0-~]{1,255}", job["id"]), job
    assert job["state"] in STATES, job
    assert job.get("verdict", "queued") in VERDICTS, job
    assert "user" in job or "uid" in job, job
    for key in job.keys() & {"stdout", "stderr"}:
        assert job[key].startswith("/"), f"{key} is not absolute in {job}"
    for key in job.keys() & {"submitted", "started", "ended"}:
        assert 10**9 < job[key] < time.time() + 600, f"{key} is no time that has been in {job}"
    if job["state"] not in FINAL:
        assert "ended" not in job, job
    if job["state"] == "completed":
        assert job.get("exit_code", 0) == 0, job
