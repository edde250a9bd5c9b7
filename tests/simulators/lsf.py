"""IBM LSF 10.1, or with `volclava` its open relative. The traps are kept: to bkill, 0 means every
job and an array's id every element, and with mbatchd down bjobs prints a valid, empty list."""

from __future__ import annotations

import os
import sys
import time
from pathlib import Path

from simulators import lsf_output as output
from simulators.base import GARBAGE, TYPE_CHECKING, Job, Reply, Simulator
from simulators.lsf_output import ENDED, WAITING

if TYPE_CHECKING:
    from typing import Any, Callable, Iterable

DOOMED = "Dependency condition invalid or never satisfied"
BLOCKED = "Closed by LSF administrator: 4 hosts"
BUSY = "Job slot limit reached: 2 hosts"
HELD = "Job was suspended by the user while pending"

DOWN = "Failed in an LSF library call: Connection refused by server\n"
HEADER = "JOBID   USER    STAT  QUEUE      FROM_HOST   EXEC_HOST   JOB_NAME   SUBMIT_TIME\n"
BSUB_FIELDS = {"-J": "name", "-q": "queue", "-P": "account", "-o": "stdout", "-oo": "stdout",
               "-e": "stderr", "-eo": "stderr", "-w": "dependency", "-cwd": "workdir"}


def split(args: list[str], valued: Iterable[str]) -> tuple[dict[str, str], list[str]]:
    """The options, and the arguments that follow them."""
    options, rest = {}, list(args)
    while rest and rest[0].startswith("-"):
        option = rest.pop(0)
        options[option] = rest.pop(0) if option in valued and rest else ""
    return options, rest


class Lsf(Simulator):
    PLUGIN = "lsf"
    ORDERS = ("bkill", "brequeue", "bstop", "bresume")
    COMMANDS = ("bjobs", "bhist", "bparams", "bsub", *ORDERS)
    PENDING, RUNNING = "PEND", "RUN"
    CHATTER = 2 * "Cannot connect to LSF. Please wait ...\n"

    def __init__(self, folder: Path, create: bool = True, volclava: bool = False) -> None:
        super().__init__(folder, create)
        self.env["LSF_ENVDIR"] = str(folder)
        if volclava:
            self.options.update(dialect="volclava", requeue_window="1s")
        if create:
            (self.folder / "lsf.conf").write_text("LSB_STDOUT_DIRECT=Y\n")
            self.configure(volclava=volclava, unknown_fields=[], bsub_reasons=[])

    def configure(self, **settings: Any) -> None:
        """`unknown_fields` are refused by bjobs; with `bsub_reasons`, bsub's jobs stay pending."""
        with self._edit():
            self.settings.update(settings)

    def submit(self, id: str = "", **fields: Any) -> str:
        with self._edit():
            id = id or str(self._number())
            return self._add(id, id, {"reasons": [BUSY], **fields})

    def submit_array(self, indexes: Iterable[int], **fields: Any) -> list[str]:
        """Gives the elements' ids."""
        with self._edit():
            group = str(self._number())
            return [self._add(f"{group}[{index}]", group, {"reasons": [BUSY], **fields})
                    for index in indexes]

    def bjobs(self, args: list[str]) -> Reply:
        options, ids = split(args, ("-u", "-o", "-q"))
        volclava = self.settings["volclava"]
        if volclava and not options.keys().isdisjoint(("-X", "-p0", "-noheader")):
            return Reply(err="Usage: bjobs [-h] [-V] [-w |-l |-UF] [-a] [-d] [-p]\n", status=255)
        wanted = [name.partition(":")[0] for name in options.get("-o", "").split()]
        valid = output.fields(Job(), volclava).keys() - self.settings["unknown_fields"]
        for name in wanted:
            if name not in valid:
                return Reply(err=f"<{name}> in the format string is not a valid field name.\n",
                             status=99)
        if "outage" in self.active:
            return Reply(output.document([]) if "-json" in options else "", DOWN, 255)

        user = options.get("-u", Job.user)
        jobs = self._select(ids) if ids else [
            job for job in self.jobs
            if job.listed and user in ("all", job.user) and options.get("-q") in (None, job.queue)
            and ("-a" in options or job.state not in ENDED)]
        known = {name for job in jobs for name in (job.id, job.group)}
        missing = [id for id in ids if id not in known]
        records = []
        for job in jobs if wanted else ():
            values = output.fields(job, volclava)
            records.append({name.upper(): values[name] for name in wanted})
        if "-json" in options:
            errors = [{"JOBID": id.partition("[")[0], "ERROR": f"Job <{id}> is not found"}
                      for id in missing]
            return Reply(output.document(records + errors), status=255 * (volclava and not jobs))

        reasons = "-p0" in options or "-p" in options
        jobs = [job for job in jobs if job.state in WAITING or not reasons]
        if wanted:
            text = "".join(" ".join(record.values()) + "\n" for record in records)
        elif "-UF" in options:
            text = "".join(map(output.unformatted, jobs))
        else:
            text = "".join(output.row(job, reasons) for job in jobs)
            text = text if "-noheader" in options or not text else HEADER + text
        err = "".join(f"Job <{id}> is not found\n" for id in missing)
        if not jobs and not missing:
            return Reply(err="No pending job found\n" if reasons else "No job found\n",
                         status=254 * volclava)
        return Reply(text, err, 255 * bool(missing))

    def bhist(self, args: list[str]) -> Reply:
        if "denied" in self.active:
            return Reply(err="lsb.events: Permission denied\n", status=255)
        ids = set(split(args, ("-n",))[1])
        text = "".join(output.history(job) for job in self.jobs
                       if job.in_history and not ids.isdisjoint((job.id, job.group)))
        return Reply(text) if text else Reply(err="No matching job found\n", status=255)

    def bparams(self, args: list[str]) -> Reply:
        return Reply("\tMBD_SLEEP_TIME = 10\n\tCLEAN_PERIOD = 3600\n")

    def _order(self, ids: list[str], doing: str, act: Callable[[Job], object]) -> Reply:
        if "outage" in self.active:
            return Reply(err=DOWN, status=255)
        reply = Reply()
        for id in ids or [self.jobs[-1].id]:
            jobs = [job for job in self.jobs if job.listed] if id == "0" else self._select([id])
            live = [job for job in jobs if job.state not in ENDED]
            refusal = ("No matching job found" if not jobs else
                       "Job has already finished" if not live else
                       "User permission denied" if "denied" in self.active else "")
            if refusal:
                reply.err, reply.status = reply.err + f"Job <{id}>: {refusal}\n", 255
                continue
            for job in () if "deaf" in self.active else live:
                act(job)
            reply.out += f"Job <{id}> is being {doing}\n"
        return reply

    def _kill(self, job: Job) -> None:
        self._stop_script(job)
        reason = ("TERM_OWNER: job killed by owner" if job.user == Job.user else
                  "TERM_ADMIN: job killed by root or an administrator")
        if job.state != "UNKWN":
            job.set(state="EXIT", ended=int(time.time()), exit_code=130 if job.started else None,
                    killed_by=Job.user, exit_reason="" if self.settings["volclava"] else reason)

    def bkill(self, args: list[str]) -> Reply:
        options, ids = split(args, ("-s", "-u", "-q", "-J"))
        if "-s" in options:
            return self._order(ids, "signaled",
                               lambda job: job.set(signals=[*job.signals, options["-s"]]))
        return self._order(ids, "terminated", self._kill)

    def brequeue(self, args: list[str]) -> Reply:
        def requeue(job: Job) -> None:
            self._stop_script(job)
            job.set(state="PEND", started=0, nodes=[], reasons=["Requeue the job for the next run"])
        return self._order(args, "requeued", requeue)

    def bstop(self, args: list[str]) -> Reply:
        def stop(job: Job) -> None:
            if job.state == "PEND":
                job.set(state="PSUSP", reasons=[HELD, *job.reasons])
            elif job.state == "RUN":
                job.state = "USUSP"
        return self._order(args, "stopped", stop)

    def bresume(self, args: list[str]) -> Reply:
        return self._order(args, "resumed", lambda job: job.set(
            state={"PSUSP": "PEND", "USUSP": "RUN"}.get(job.state, job.state),
            reasons=[reason for reason in job.reasons if reason != HELD]))

    def bsub(self, args: list[str]) -> Reply:
        """Takes a command, or a script with #BSUB lines on stdin, and starts it at once."""
        import shlex
        valued = (*BSUB_FIELDS, "-W", "-n", "-R", "-nnodes", "-M")
        options, command = split(args, valued)
        script = " ".join(command) or sys.stdin.read()
        for line in script.splitlines():
            if line.startswith("#BSUB "):
                options = {**split(shlex.split(line)[1:], valued)[0], **options}
        fields: dict[str, Any] = {"workdir": os.getcwd(), "reasons": self.settings["bsub_reasons"]}
        fields.update({BSUB_FIELDS[key]: value for key, value in options.items()
                       if key in BSUB_FIELDS})
        hours, _, minutes = options.get("-W", "0").rpartition(":")
        fields["time_limit"] = 60 * (60 * int(hours or 0) + int(minutes))
        id = str(self._number())
        job = self._find(self._add(id, id, fields))
        if "-H" in options:
            job.set(state="PSUSP", reasons=[HELD])
        elif not job.reasons:
            self._launch(job, script)
        return Reply(f"Job <{id}> is submitted to queue <{job.queue}>.\n")

    def _launch(self, job: Job, script: str) -> None:
        import subprocess
        path = self.folder / f"script.{job.id}"
        path.write_text(script if script.startswith("#!") else "#!/bin/sh\n" + script)
        path.chmod(0o755)
        keeper = (f"import subprocess, sys; sys.path.append({str(Path(__file__).parents[1])!r})\n"
                  "from simulators.lsf import Lsf\n"
                  f"Lsf({str(self.folder)!r}, create=False)"
                  f".finish({job.id!r}, subprocess.call({str(path)!r}), pid=0)")
        out, err = (Path(job.workdir, self._fill(job, name or job.stdout or os.devnull))
                    for name in (job.stdout, job.stderr))
        with open(out, "a") as stdout, open(err, "a") as stderr:
            process = subprocess.Popen(
                [sys.executable, "-IS", "-c", keeper], stdin=subprocess.DEVNULL, stdout=stdout,
                stderr=stderr, cwd=job.workdir, start_new_session=True,
                env={**os.environ, "LSB_JOBID": job.id, "LSB_HOSTS": "n1"})
        job.set(state="RUN", started=int(time.time()), nodes=["n1"], pid=process.pid)

    def _fill(self, job: Job, path: str) -> str:
        return path.replace("%J", job.group).replace("%I", output.index(job))

    def _ending(self, exit_code: int | None) -> str:
        return "DONE" if exit_code == 0 else "EXIT"

    def _spoil(self, lines: list[str]) -> str:
        return "".join([*lines[:5], GARBAGE + "\n", *lines[5:]])
