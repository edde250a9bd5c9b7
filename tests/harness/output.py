"""A running job of the scripted scheduler, and the file that it writes."""

import os
import shutil
import time
from pathlib import Path
from typing import Any

from harness.daemon import BUILD, Daemon
from harness.fake import Fake
from harness.programs import make
from harness.slurm_host import until

FATAL = "MUSPI_GIBarrierPollWithTimeout failed"
DT = r"avg dt = *[\d.]+ dt = *(?<seconds>[\d.]+)"


def append(path: Path, text: str | bytes) -> None:
    with open(path, "ab") as file:
        file.write(text if isinstance(text, bytes) else text.encode())


def dt_lines(*times: float) -> str:
    """As E3SM's coupler prints them."""
    return "".join(f" tStamp_write: model date = 10102 0 avg dt = 376.15 dt ={each:.2f}\n"
                   for each in times)


def start(fake: Fake, job_id: str, folder: Path, text: str | None = "", **fields: Any) -> Path:
    """Starts a job whose new stdout holds `text`; with None, the file is left as it is."""
    path = Path(fields.pop("stdout", folder / f"{job_id}.out"))
    fields = {"started": int(time.time()) - 1, "nodes": "n[1-4]", "node_count": 4, **fields}
    if text is not None:
        path.write_text(text)
        if "user" in fields:
            shutil.chown(path, fields["user"])
    fake.put(job_id, state="running", reason="None", workdir=str(folder), stdout=str(path),
             **fields)
    return path


def shimmed(folder: Path) -> dict[str, str]:
    """The environment of a daemon whose reader meets the faults of tests/tools/bad-files.c."""
    real, libexec = BUILD / "install/libexec/qwarden", folder / "libexec"
    libexec.mkdir()
    shutil.copy(make("tests/tools/bad-files.so"), libexec / "bad.so")
    shutil.copy(real / "reader", libexec / "real")
    (libexec / "reader").write_text(
        f"#!/bin/sh\nexport LD_PRELOAD={libexec}/bad.so ASAN_OPTIONS=verify_asan_link_order=0\n"
        f'exec {libexec}/real "$@"\n')
    (libexec / "reader").chmod(0o755)
    return {"QWARDEN_LIBEXEC": str(libexec)}


def age(path: Path) -> None:
    os.utime(path, (time.time() - 3600,) * 2)


def rule(warden: Daemon, job_id: str, name: str, policy: str | None = None) -> Any:
    return next(each for each in warden.why(job_id)["rules"]
                if each["rule"] == name and policy in (None, each["policy"]))


def until_note(warden: Daemon, job_id: str, name: str, words: str) -> None:
    try:
        until(f"'{words}'", lambda: words in (rule(warden, job_id, name)["note"] or ""), 60)
    except TimeoutError as error:
        raise TimeoutError(f"{error}; the rule is {rule(warden, job_id, name)}") from None


def until_read(warden: Daemon, job_id: str) -> None:
    """Returns once a read has found no fatal line, and nothing wrong."""
    warden.until_job(job_id, state="running")
    until_note(warden, job_id, "fatal_output", "no line of its output has matched")


def findings(warden: Daemon, job_id: str) -> dict[str, Any]:
    return {each["kind"]: each for each in warden.job(job_id).get("findings", [])}


def until_finding(warden: Daemon, job_id: str, kind: str) -> Any:
    return until(f"job {job_id} to have a {kind} finding",
                 lambda: findings(warden, job_id).get(kind))


def run_of(warden: Daemon, job_id: str) -> Any:
    status, reply = warden.call("GET", "runs", id=job_id)
    return reply["jobs"][0]["run"] if status == 200 else None


def until_steps(warden: Daemon, job_id: str, number: float) -> Any:
    """Returns the run once that step has been judged."""
    def reached() -> Any:
        run = run_of(warden, job_id)
        return run if run and run["steps"] and run["steps"][-1]["step"] >= number else None

    return until(f"step {number} of job {job_id}", reached)
