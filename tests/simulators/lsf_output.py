"""How LSF 10.1 and volclava 2.2 print a job."""

from __future__ import annotations

import json
import os
import time

from simulators.base import Job

ENDED = ("DONE", "EXIT")
WAITING = ("PEND", "PSUSP")
VOLCLAVA_FIELDS = ("jobid user stat queue from_host exec_host job_name submit_time proj_name "
                   "cpu_used mem swap pids start_time finish_time").split()


def date(form: str, when: int) -> str:
    return time.strftime(form, time.localtime(when)) if when else ""


def index(job: Job) -> str:
    return job.id.partition("[")[2].rstrip("]") or "0"


def full_name(job: Job) -> str:
    return job.name + job.id[len(job.group):]


def fields(job: Job, volclava: bool = False) -> dict[str, str]:
    """Every field of `bjobs -o`."""
    form = "%b %e %H:%M"
    if os.environ.get("LSB_DISPLAY_YEAR") == "y" and not volclava:
        form += " %Y"
    forecast = job.started + job.time_limit if job.started and job.time_limit else 0
    finish = date(form, job.ended or forecast)
    values = {
        "jobid": job.group, "jobindex": index(job), "stat": job.state, "user": job.user,
        "queue": job.queue, "proj_name": job.account or "default", "job_name": full_name(job),
        "submit_time": date(form, job.submitted), "start_time": date(form, job.started),
        "finish_time": finish + " L" if finish and job.time_limit else finish,
        "specified_start_time": date(form, job.begin), "estimated_start_time": "",
        "pend_reason": job.reasons[0] + ";" if job.reasons and job.state in WAITING else "",
        "dependency": job.dependency, "exit_code": str(job.exit_code or ""),
        "exit_reason": job.exit_reason, "from_host": "login1", "exec_host": ":".join(job.nodes),
        "runtimelimit": f"{job.time_limit / 60:.1f}" if job.time_limit else "",
        "sub_cwd": job.workdir, "exec_cwd": job.workdir if job.started else "", "exec_home": "",
        "output_dir": "", "output_file": job.stdout, "error_file": job.stderr,
    }
    if volclava:
        values.update(start_time=date("%m/%d-%T", job.started) or "-",
                      finish_time=date("%m/%d-%T", job.ended) or "-",
                      exec_host="".join(job.nodes[:1]))
        values = {key: values.get(key, "-") for key in VOLCLAVA_FIELDS}
    return {**values, **job.extra}


def document(records: list[dict[str, str]]) -> str:
    body = {"COMMAND": "bjobs", "JOBS": len(records), "RECORDS": records}
    return json.dumps(body, indent=2, separators=(",", ":"), ensure_ascii=False) + "\n"


def row(job: Job, reasons: bool) -> str:
    name = full_name(job)
    name = name if len(name) <= 10 else "*" + name[-9:]
    line = (f"{job.group:<7} {job.user:<7.7} {job.state:<5} {job.queue:<10.10} login1      "
            f"{''.join(job.nodes[:1]):<11} {name:<10} {date('%b %e %H:%M', job.submitted)}\n")
    return line + "".join(f" {reason};\n" for reason in job.reasons if reasons)


def _items(*pairs: tuple[str, str]) -> str:
    return "".join(f", {label} <{value}>" for label, value in pairs if value)


def _submission(job: Job, queue: str) -> str:
    return "Submitted from host <login1>" + _items(
        ("to Queue", queue), ("Specified Start Time", date("%a %b %e %T", job.begin)),
        ("CWD", job.workdir), ("Output File", job.stdout), ("Error File", job.stderr),
        ("Dependency Condition", job.dependency))


def _ending(job: Job) -> str:
    if job.state == "DONE":
        return "Done successfully. The CPU time used is 0.1 seconds"
    return f"Exited with exit code {job.exit_code}. The CPU time used is 0.1 seconds" \
        if job.exit_code else "Exited"


def _header(job: Job, *more: tuple[str, str]) -> str:
    return f"Job <{job.id}>" + _items(("Job Name", full_name(job)), ("User", job.user),
                                      ("Project", job.account or "default"), *more,
                                      ("Command", job.comment or "./run"))


def _hosts(job: Job) -> str:
    return f"{len(job.nodes)} Task(s) on Host(s) " + " ".join(f"<{node}>" for node in job.nodes)


def _dated(events: list[tuple[int, str]]) -> list[str]:
    return [f"{date('%a %b %e %T', when)}: {text};" for when, text in events if when]


def _wrapped(line: str) -> str:
    parts = [line[:79]] + [line[at:at + 58] for at in range(79, len(line), 58)]
    return ("\n" + 21 * " ").join(parts)


def history(job: Job) -> str:
    """A record of `bhist -l`."""
    ended = job.ended if job.state in ENDED else 0
    events = _dated([
        (job.submitted, _submission(job, job.queue)),
        (job.started, f"Dispatched {_hosts(job)}, Effective RES_REQ <select[type == local] >"),
        (job.started, f"Running with execution home </home/{job.user}>, "
                      f"Execution CWD <{job.workdir}>, Execution Pid <4242>"),
        (ended if job.killed_by else 0,
         f"Signal <KILL> requested by user or administrator <{job.killed_by}>"),
        (ended, _ending(job)),
        (ended if job.exit_reason else 0, f"Completed <exit>; {job.exit_reason}"),
    ])
    return "\n".join(["", *map(_wrapped, [_header(job), *events]), "",
                      "Summary of time in seconds spent in various states by  "
                      + date("%a %b %e %T", ended or int(time.time())),
                      "  PEND     PSUSP    RUN      USUSP    SSUSP    UNKWN    TOTAL",
                      "  1        0        5        0        0        0        6", 78 * "-", ""])


def unformatted(job: Job) -> str:
    """A record of volclava's `bjobs -UF`."""
    lines = ["", _header(job, ("Status", job.state), ("Queue", job.queue)), *_dated([
        (job.submitted, _submission(job, "")),
        (job.started, f"Started {_hosts(job)}, Execution CWD <{job.workdir}>"),
        (job.ended, _ending(job)),
    ])]
    if job.state in WAITING:
        lines += [" PENDING REASONS:", *(
            f" {reason};" if "host" in reason.rpartition(":")[2] and ":" in reason
            else f" {reason}: 1 host;" for reason in job.reasons)]
    if job.time_limit:
        lines += ["", " RUNLIMIT", f" {job.time_limit / 60:.1f} min"]
    return "\n".join([*lines, "", " SCHEDULING PARAMETERS:", "           r15s   r1m  r15m",
                      " loadSched   -     -     -", "", 78 * "-", ""])
