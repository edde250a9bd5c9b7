"""IBM LoadLeveler. Its traps are kept: users' text is printed as it is, a job's id without the
step means every step, a cancelled step just vanishes, and an outage can look like an empty queue.
"""

from __future__ import annotations

import time

from simulators.base import GARBAGE, TYPE_CHECKING, Job, Reply, Simulator

if TYPE_CHECKING:
    from typing import Any, Callable

BUSY = "User = ci has reached the maximum number of job steps allowed running in class normal."
NOTHING = "llq: There is currently no job status to report.\n"
DOWN = 'llq: 2539-463 Cannot connect to cm1 "LoadL_negotiator" on port 9614. errno = 111\n'
CODES = {"Idle": "I", "Running": "R", "Starting": "ST", "Pending": "P", "User Hold": "H",
         "System Hold": "S", "User & System Hold": "HS", "Not Queued": "NQ", "Deferred": "D",
         "Completed": "C", "Removed": "RM", "Canceled": "CA", "Not Run": "NR"}
ENDED = ("Completed", "Removed", "Canceled", "Not Run")
RULE = 80 * "-" + "\n"

# The labels that the plugin has no use for, so that a step is as long as a real one.
FILLER = {
    **dict.fromkeys(("Reservation ID", "Requested Res. ID", "Flexible Res. ID", "Sending Cluster",
                     "Requested Cluster", "Schedd History", "Outbound Schedds", "Submitting User",
                     "Ckpt Start Time", "Good Ckpt Time/Date", "Fail Ckpt Time/Date", "Env", "Args",
                     "Checkpoint File", "Ckpt Execute Dir", "Task Affinity", "Resources",
                     "Data Stg Dependency", "Node Resources", "Step Resources", "Requirements",
                     "Preferences", "Job Queue Key", "Adapter Requirement", "Network Usages"), ""),
    **dict.fromkeys(("Favored Job", "Large Page", "Trace", "Coschedule", "MetaCluster Job",
                     "Checkpointable", "Restart From Ckpt", "Restart Same Nodes", "Restart",
                     "Preemptable", "Bulk Transfer", "Topology Requirement"), "no"),
    **dict.fromkeys(("User Priority", "user_sysprio", "class_sysprio", "group_sysprio", "q_sysprio",
                     "System Priority", "Previous q_sysprio", "Preempt Wait Count", "Step Cpus",
                     "Cpus Per Core", "Parallel Threads", "Step Virtual Memory", "Step Real Memory",
                     "Step Large Page Mem", "Ckpt Elapse Time", "Ckpt Accum Time"), "0"),
    **{f"{what} {kind} Limit": "undefined" for kind in ("Hard", "Soft") for what in (
        "Ckpt", "Cpu", "Data", "As", "Nproc", "Memlock", "Locks", "Nofile", "Core", "File",
        "Stack", "Rss", "Step Cpu")},
}


def _labelled(values: dict[str, str]) -> str:
    return "".join(f"{label:>19}: {value}\n" for label, value in values.items())


def _date(when: int) -> str:
    return time.asctime(time.localtime(when)) if when else ""


def _fields(job: Job) -> dict[str, str]:
    return {
        "Job Step Id": job.id, "Job Name": job.name, "Step Name": job.id.rpartition(".")[2],
        "Owner": job.user, "Queue Date": _date(job.submitted), "Status": job.state,
        "Recurring": "False", "Dispatch Time": _date(job.started),
        "Completion Date": _date(job.ended),
        "Completion Code": "" if job.exit_code is None else str(job.exit_code << 8),
        "Hold Job Until": _date(job.begin), "In": "/dev/null", "Out": job.stdout or "/dev/null",
        "Err": job.stderr or "/dev/null", "Initial Working Dir": job.workdir,
        "Dependency": job.dependency, "Class": job.queue,
        **({"Step Type": "General Parallel"} if len(job.nodes) > 1 else
           {"Step Type": "Serial", "Allocated Host": "".join(job.nodes)}),
        "Wall Clk Hard Limit": "{:02}:{:02}:{:02} ({} seconds)".format(
            job.time_limit // 3600, job.time_limit // 60 % 60, job.time_limit % 60, job.time_limit)
        if job.time_limit else "undefined",
        "Comment": job.comment, "Account": job.account,
        "Negotiator Messages": "\n".join(job.reasons), **job.extra,
    }


FILLER_TEXT = _labelled(FILLER)


def stanza(job: Job) -> str:
    """One step of `llq -l`."""
    text = f"===== Job Step {job.id} =====\n{_labelled(_fields(job))}{FILLER_TEXT}"
    if len(job.nodes) < 2:
        return text
    hosts = ("\n" + 19 * " " + "+ ").join(f"{node}::" for node in job.nodes)
    tasks = "".join(f"      Task Instance: {node}:{n}:,\n" for n, node in enumerate(job.nodes))
    return (f"{text}{RULE}Node\n----\n\n   Name            : \n"
            f"   Node minimum    : {len(job.nodes)}\n   Allocated Hosts : {hosts}\n\n"
            f"   Task\n   ----\n\n{tasks}{RULE}")


def closing(jobs: list[Job]) -> str:
    codes = [CODES.get(job.state) for job in jobs]
    return (f"\n{len(jobs)} job step(s) in query, {codes.count('I')} waiting, "
            f"{codes.count('ST')} pending, {codes.count('R')} running, "
            f"{sum(map(codes.count, ('H', 'S', 'HS', 'NQ')))} held, 0 preempted\n")


class LoadLeveler(Simulator):
    PLUGIN = "loadleveler"
    ORDERS = ("llcancel", "llhold")
    COMMANDS = ("llq", "llsummary", *ORDERS)
    PENDING, RUNNING = "Idle", "Running"
    CHATTER = "06/19 09:51:45 llq: 2539-457 Cannot gethostbyname for machine: n7.example.org\n"

    def submit(self, host: str = "fen1", **fields: Any) -> str:
        """Gives the id of the job's one step."""
        return self.submit_steps(1, host, **fields)[0]

    def submit_steps(self, count: int, host: str = "fen1", **fields: Any) -> list[str]:
        with self._edit():
            group = f"{host}.{self._number()}"
            return [self._add(f"{group}.{step}", group, fields) for step in range(count)]

    def _named(self, ids: list[str]) -> list[Job]:
        """A host's short name will do."""
        def short(job: Job) -> str:
            return job.group.partition(".")[0] + job.group[job.group.rindex("."):]
        return [job for job in self.jobs if job.listed and not set(ids).isdisjoint(
            (job.id, job.group, short(job), short(job) + job.id[len(job.group):]))]

    def llq(self, args: list[str]) -> Reply:
        lists: dict[str, list[str]] = {"-l": [], "-u": [], "-r": []}
        option = "-l"
        for arg in args:
            if arg in lists:
                option = arg
            else:
                lists[option].append(arg)
        jobs = self._named(lists["-l"]) if lists["-l"] else [
            job for job in self.jobs if job.listed and job.user in (lists["-u"] or [job.user])]
        if "outage" in self.active:
            return Reply(NOTHING, DOWN)
        if not jobs:
            return Reply(NOTHING)
        if lists["-r"]:
            return Reply("".join("!".join(
                {"%id": job.id, "%o": job.user, "%st": CODES.get(job.state, "?")}[code]
                for code in lists["-r"]) + "\n" for job in jobs))
        return Reply("".join(map(stanza, jobs)) + closing(jobs))

    def llsummary(self, args: list[str]) -> Reply:
        if "denied" in self.active:
            return Reply("", "llsummary: Cannot open the history file: Permission denied\n", 1)
        group, text = args[args.index("-j") + 1], ""
        for job in self.jobs:
            if job.group == group and job.in_history and job.state in ENDED:
                values = _fields(job)
                shared = {label: values.pop(label) for label in ("Job Name", "Owner")}
                text = text or f"{18 * '='} Job {group} {18 * '='}\n{_labelled(shared)}"
                text += f"{18 * '-'} Step {job.id} {18 * '-'}\n{_labelled(values)}"
        return Reply(text)

    def _order(self, name: str, args: list[str], act: Callable[[Job], object]) -> Reply:
        if "outage" in self.active:
            return Reply(err=DOWN.replace("llq", name), status=1)
        if "denied" in self.active:
            return Reply(err=f"{name}: You are not authorized to act on this job step.\n", status=1)
        for job in () if "deaf" in self.active else self._named(args):
            if job.state not in ENDED:
                act(job)
        return Reply(f"{name}: {name[2:].title()} command has been sent to the central manager.\n")

    def llcancel(self, args: list[str]) -> Reply:
        return self._order("llcancel", args, lambda job: job.set(
            state="Removed", ended=int(time.time()), listed=False))

    def llhold(self, args: list[str]) -> Reply:
        change = {"User Hold": "Idle"} if "-r" in args else {"Idle": "User Hold"}
        return self._order("llhold", args,
                           lambda job: job.set(state=change.get(job.state, job.state)))

    def _ending(self, exit_code: int | None) -> str:
        return "Completed"

    def _spoil(self, lines: list[str]) -> str:
        return "".join(f"{'Queue Date':>19}: {GARBAGE}\n" if "Queue Date:" in line else line
                       for line in lines)
