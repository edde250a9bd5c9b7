"""A private, real Slurm cluster on loopback, for root or an ordinary user.

    with Slurm() as slurm:
        slurm.drain("n3")
        job = slurm.sbatch("-w", "n3")
        slurm.wait(job, Reason="ReqNodeNotAvail")
        clusters = {"test": slurm.stanza(poll="1s")}

By default there are four nodes of one CPU, with the features `fast` (n1, n2) and `slow` (n3, n4),
and two partitions: `main` (the default, all nodes) and `urgent` (n1, n2, in a higher tier). All of
it lives in one temporary folder, which QWARDEN_KEEP=1 keeps for its logs.
"""

import os
import pwd
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from harness.plugin import Plugin, plugin_path
from harness.slurm_host import Host, as_user, listens, until
from harness.slurm_services import Accounting, Rest

ME = pwd.getpwuid(os.getuid()).pw_name
# Accounts that every Debian has. Only root can submit as them.
OTHER_USER, THIRD_USER = "games", "man"

NODES = {"n1": "Feature=fast", "n2": "Feature=fast", "n3": "Feature=slow", "n4": "Feature=slow"}
PARTITIONS = {"main": "Nodes=ALL Default=YES", "urgent": "Nodes=n[1-2] PriorityTier=10"}
SETTINGS = {
    "ProctrackType": "proctrack/linuxproc",
    "TaskPlugin": "task/none",
    "MpiDefault": "none",
    "MailProg": "/bin/true",
    "SelectType": "select/cons_tres",
    "SelectTypeParameters": "CR_CPU",
    "CommunicationParameters": "NoCtldInAddrAny,NoInAddrAny",
    "SlurmdParameters": "config_overrides",
    "SchedulerParameters": "bf_interval=1,sched_interval=1,batch_sched_delay=0",
    "SlurmdTimeout": "0",
    "ReturnToService": "1",
    "KillWait": "2",
    "MinJobAge": "3600",
}


class Slurm:
    """`nodes` and `partitions` map a name to the rest of its line in slurm.conf; each node gets a
    slurmd. `settings` adds or replaces keys such as MinJobAge, and `lines` adds whole lines.
    `accounting` starts MariaDB and slurmdbd, and `rest` starts slurmrestd."""

    def __init__(self, name: str = "test", *, nodes: Mapping[str, str] = NODES,
                 partitions: Mapping[str, str] | None = None,
                 settings: Mapping[str, str] | None = None, lines: Iterable[str] = (),
                 accounting: bool = False, rest: bool = False) -> None:
        self.name = name
        self.nodes = dict(nodes)
        default = PARTITIONS if nodes is NODES else {"main": PARTITIONS["main"]}
        self.partitions = dict(partitions or default)
        self.settings = SETTINGS | dict(settings or {})
        self.lines = list(lines)
        self._wants_accounting, self._wants_rest = accounting, rest

    def __enter__(self) -> "Slurm":
        self.host = Host()
        try:
            self._start()
        except BaseException:
            self.host.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.host.close()

    def _start(self) -> None:
        host = self.host
        self.dir, self.env = host.dir, host.env
        self.workdir = host.folder("work", 0o1777)
        self.conf = self.dir / "slurm.conf"
        self.munge_socket = self.dir / "munge.socket"
        self._hostname = host.loopback_name()
        self._ports = {name: host.port() for name in ("slurmctld", *self.nodes)}
        banner = subprocess.check_output(["slurmd", "-V"], env=self.env, text=True)
        year, month = re.findall(r"\d+", banner)[:2]
        self.release = (int(year), int(month))
        host.start("munged", [
            "munged", "-F", "--force", f"--socket={self.munge_socket}",
            f"--key-file={host.write('munge.key', os.urandom(128), 0o600)}",
            f"--pid-file={self.dir}/munged.pid", f"--seed-file={self.dir}/munged.seed",
        ], self.munge_socket.exists)
        if self.release >= (24, 5):
            host.write("cgroup.conf", "CgroupPlugin=disabled\n")
        host.write("plugstack.conf", "")
        host.folder("state")
        if self._wants_rest:
            self.rest = Rest(host, self._wants_accounting, self.release)
            self.settings = self.rest.settings | self.settings
        if self._wants_accounting:
            self.accounting = Accounting(host, self._hostname, self.munge_socket,
                                         self.rest.settings if self._wants_rest else {})
            self.settings = self.accounting.settings | self.settings
        self.write_conf()
        if self._wants_accounting:
            self.accounting.create(self.name, [ME, OTHER_USER, THIRD_USER])
        self.start(clean=True)
        for node in self.nodes:
            self.start_node(node)
        until("the nodes to register", lambda: set(self.run(
            "sinfo", "-ahN", "-o%T", "-n", ",".join(self.nodes)).split()) <= {"idle"})
        self._start_rest()

    def _start_rest(self) -> None:
        if self._wants_rest:
            self.rest.start()

    def write_conf(self) -> None:
        """Writes `settings`, `lines` and `partitions` as they are now; restart() applies them."""
        settings = {
            "ClusterName": self.name,
            "SlurmctldHost": f"{self._hostname}(127.0.0.1)",
            "SlurmctldPort": self._ports["slurmctld"],
            "SlurmUser": ME,
            "SlurmdUser": ME,
            "AuthInfo": f"socket={self.munge_socket}",
            "StateSaveLocation": self.dir / "state",
            "SlurmctldPidFile": self.dir / "slurmctld.pid",
            "SlurmctldLogFile": "/dev/null",
            "SlurmdSpoolDir": self.dir / "spool-%n",
            "SlurmdPidFile": self.dir / "%n.pid",
            "SlurmdLogFile": self.dir / "%n-steps.log",
            **self.settings,
        }
        self.host.write("slurm.conf", "\n".join([
            *(f"{key}={value}" for key, value in settings.items()),
            "NodeName=DEFAULT CPUs=1 RealMemory=1000",
            *(f"NodeName={node} NodeAddr=127.0.0.1 Port={self._ports[node]} {rest}"
              for node, rest in self.nodes.items()),
            *self.lines,
            *(f"PartitionName={name} {rest}" for name, rest in self.partitions.items()), ""]))

    def stanza(self, plugin: str = "slurm", **keys: Any) -> dict[str, Any]:
        """This cluster's entry under `clusters:`. `slurmrest` needs rest=True."""
        if plugin == "slurmrest":
            return {"plugin": plugin, "url": self.rest.url,
                    "token_file": str(self.rest.token_file(ME)), **keys}
        return {"plugin": plugin, "env": {"SLURM_CONF": str(self.conf)}, **keys}

    def plugin(self, plugin: str = "slurm", user: str = ME, **options: Any) -> Plugin:
        """That plugin on its own, acting as `user`."""
        if plugin == "slurmrest":
            return Plugin(plugin, {"url": self.rest.url, "token_file": self.rest.token_file(user)},
                          **options)
        program = plugin_path(plugin)
        if user != ME:
            program = str(shutil.copy(program, self.host.folder(f"bin-{user}")))
        return Plugin(program, env={"SLURM_CONF": str(self.conf)}, **as_user(user), **options)

    # The daemons

    @property
    def pid(self) -> int:
        return self.host.pids["slurmctld"]

    def start(self, clean: bool = False) -> None:
        """Starts slurmctld. With `clean` it forgets every job, and ids start again at 1."""
        self.host.start("slurmctld", ["slurmctld", "-D", *(["-c", "-i"] if clean else [])],
                        lambda: listens(self._ports["slurmctld"]) and self._answers())

    def _answers(self) -> bool:
        return " UP" in self.run("scontrol", "ping", check=False)

    def stop(self) -> None:
        self.host.stop("slurmctld")

    def restart(self, clean: bool = False) -> None:
        self.stop()
        self.write_conf()
        if clean:
            for saved in (self.dir / "state").glob("job_state*"):
                saved.unlink()
        self.start(clean)

    def freeze(self) -> None:
        os.kill(self.pid, signal.SIGSTOP)

    def thaw(self) -> None:
        os.kill(self.pid, signal.SIGCONT)

    def start_node(self, node: str, booted: bool = False) -> None:
        """Starts a node's slurmd, which can say that the node has just booted."""
        self.host.folder(f"spool-{node}")
        self.host.start(node, ["slurmd", "-D", "-N", node, *(["-b"] if booted else [])])

    def cpu(self) -> float:
        """Seconds of CPU that this slurmctld has used."""
        return self.host.cpu("slurmctld")

    def rpcs(self) -> dict[str, int]:
        """How many calls of each kind slurmctld has served, as in {"REQUEST_JOB_INFO": 3}."""
        rows = re.findall(r"^\s+([A-Z_]+)\s+\(\s*\d+\) count:(\d+)", self.run("sdiag"), re.M)
        return {name: int(count) for name, count in rows}

    # Commands

    def run(self, *argv: str | bytes, user: str | None = None, cwd: Path | None = None,
            check: bool = True) -> str:
        done = subprocess.run(argv, env=self.env | {"SLURM_BITSTR_LEN": "0"},
                              cwd=cwd or self.workdir, stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, errors="replace", **as_user(user))
        if check and done.returncode:
            raise RuntimeError(f"{argv} exited {done.returncode}: {done.stdout}{done.stderr}")
        return str(done.stdout)

    def sbatch(self, *args: str | bytes, script: str = "sleep 3600", user: str | None = None,
               cwd: Path | None = None) -> str:
        """Submits `script`, with a limit of two hours unless `args` gives one; returns the id."""
        return self.run("sbatch", "--parsable", "-t", "120", *args, "--wrap", script,
                        user=user, cwd=cwd).strip().partition(";")[0]

    def scontrol(self, *args: str | bytes, user: str | None = None) -> str:
        return self.run("scontrol", *args, user=user)

    def scancel(self, *ids: str, user: str | None = None) -> None:
        self.run("scancel", *ids, user=user)

    def rerun_now(self, job_id: str) -> None:
        """Spares a requeued job its two minutes' wait. A node refuses a launch from the second in
        which the last run was ended, and the job then fails."""
        self.wait(job_id, "PENDING", Reason="BeginTime")
        time.sleep(1.1)
        self.scontrol("update", f"JobId={job_id}", "StartTime=now")

    def drain(self, nodes: str, reason: str = "bad disk") -> None:
        self.scontrol("update", f"NodeName={nodes}", "State=DRAIN", f"Reason={reason}")

    def down(self, nodes: str, reason: str = "no power") -> None:
        self.scontrol("update", f"NodeName={nodes}", "State=DOWN", f"Reason={reason}")

    def resume(self, nodes: str) -> None:
        self.scontrol("update", f"NodeName={nodes}", "State=RESUME")

    def job(self, job_id: str) -> dict[str, str]:
        """The first record of `scontrol show job`, each value up to its first blank, or {}."""
        text = self.run("scontrol", "-o", "show", "job", job_id, check=False)
        fields = re.findall(r"(?:^| )([\w/:]+)=(\S*)", text) if text.startswith("JobId=") else []
        return dict(reversed(fields))

    def states(self) -> dict[str, str]:
        """Every job and array task with its state, as in {"15_3": "PENDING"}."""
        rows = self.run("squeue", "-ahr", "-tall", "-o%i %T").splitlines()
        return {row.split()[0]: row.split()[1] for row in rows}

    def wait(self, job_id: str, state: str = "", timeout: float = 90,
             **fields: str) -> dict[str, str]:
        """Waits until the job's state and each of `fields` start with the text given."""
        wanted = {"JobState": state, **fields}

        def reached() -> dict[str, str] | None:
            job = self.job(job_id)
            return job if all(job.get(k, "").startswith(v) for k, v in wanted.items()) else None

        try:
            return until(f"job {job_id} to reach {wanted}", reached, timeout)
        except TimeoutError as error:
            raise TimeoutError(f"{error}; it is {self.job(job_id)}") from None

    def wait_purged(self, job_id: str) -> None:
        """With MinJobAge=2. Slurm purges once a minute at the latest."""
        until(f"job {job_id} to be purged", lambda: not self.job(job_id), timeout=150)

    # Scenes

    def occupy(self, *nodes: str) -> list[str]:
        """Runs a long job on each node, alone, and returns their ids."""
        jobs = [self.sbatch("-J", f"busy-{node}", "--exclusive", "-w", node) for node in nodes]
        for job in jobs:
            self.wait(job, "RUNNING")
        return jobs

    def stage_cori(self, name: str = "cori", user: str | None = None,
                   partition: str = "main") -> tuple[str, list[str]]:
        """Makes a healthy job show ReqNodeNotAvail: n1 and n2 are busy, and an urgent job waits
        for them, while another node of the partition is in service. Returns that job, and the jobs
        whose end lets it run."""
        busy = self.occupy("n1", "n2")
        urgent = self.sbatch("-J", "urgent", "-p", "urgent", "-N2")
        self.wait(urgent, "PENDING", Reason="Resources")
        job = self.sbatch("-J", name, "-p", partition, "-C", "fast", user=user, script="true")
        self.wait(job, "PENDING", Reason="ReqNodeNotAvail")
        return job, [urgent, *busy]

    def clear(self) -> None:
        """Ends every job and reservation, and puts every node and partition back in service."""
        for name in re.findall(r"^ReservationName=(\S+)", self.scontrol("show", "res"), re.M):
            self._end_jobs()
            self.scontrol("delete", f"ReservationName={name}")
        self._end_jobs()
        for row in self.run("sinfo", "-ahN", "-o%N %T", "-n", ",".join(self.nodes)).splitlines():
            if row.split()[1] != "idle":
                self.run("scontrol", "update", f"NodeName={row.split()[0]}", "State=RESUME",
                         check=False)
        for name in self.partitions:
            self.scontrol("update", f"PartitionName={name}", "State=UP")
        until("idle nodes", lambda: set(self.run(
            "sinfo", "-ahN", "-o%T", "-n", ",".join(self.nodes)).split()) <= {"idle"})

    def _end_jobs(self) -> None:
        def ended() -> bool:
            self.run("scancel", "--state=PENDING", check=False)
            live = set(self.run("squeue", "-ah", "-o%F").split())
            if live:
                self.run("scancel", *live, check=False)
            return not live

        until("every job to end", ended)
