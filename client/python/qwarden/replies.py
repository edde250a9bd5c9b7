"""The shapes of replies, which are plain dictionaries. Times are UTC epoch seconds."""

from __future__ import annotations

from enum import IntEnum
from typing import Any, TypedDict


class Exit(IntEnum):
    """How a job ended: the exit status of `qwarden wait`."""

    COMPLETED = 0
    FAILED = 1
    CANCELLED_PENDING = 10
    CANCELLED_RUNNING = 11
    TIMEOUT = 12
    INTERRUPTED = 13
    CANCELLED_BY_OTHER = 14
    LOST = 15
    NOT_ENDED = 124


class Ending(TypedDict):
    exit: int
    text: str


class Finding(TypedDict):
    kind: str
    text: str


class Job(TypedDict):
    cluster: str | None
    id: str
    group: str | None
    attempt: int | None
    user: str | None
    account: str | None
    queue: str | None
    qos: str | None
    name: str | None
    workdir: str | None
    state: str
    native_state: str | None
    reason: str | None
    detail: str | None
    verdict: str | None
    evidence: str | None
    submitted: int | None
    started: int | None
    ended: int | None
    time_limit: int | None
    exit_code: int | None
    nodes: str | None
    node_count: int | None
    labels: dict[str, str]
    findings: list[Finding]
    stale: bool
    ending: Ending | None


class Change(TypedDict):
    time: int
    attempt: int
    state: str
    reason: str | None
    verdict: str | None


class Event(Change):
    seq: int
    cluster: str
    id: str
    user: str | None


class Action(TypedDict):
    time: int
    cluster: str
    id: str
    attempt: int
    user: str | None
    name: str | None
    policy: str
    rule: str
    limit: float
    elapsed: float
    action: str
    evidence: str | None
    outcome: str
    note: str | None
    tries: int
    settled: int | None


class Explained(Job):
    summary: str
    history: list[Change]
    actions: list[Action]
    clocks: dict[str, float]
    rules: list[dict[str, Any]]
    exempt: str | None
    parts: list[Job]
    run: dict[str, Any] | None
    fatal_lines: list[dict[str, Any]]


class Result(Ending):
    id: str
    parts: int


class Outcome(TypedDict):
    done: bool
    exit: int
    since: int
    version: str
    jobs: list[Job]
    results: list[Result]
