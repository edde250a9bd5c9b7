"""The cases that running jobs went wrong in, each on its own scheduler, with time scaled."""

import csv
import io
import json
import random
import time

import pytest

from harness.output import (DT, FATAL, append, dt_lines, findings, until_finding, until_note,
                            until_read, until_steps)
from harness.slurm import Slurm
from harness.slurm_host import until
from simulators.loadleveler import LoadLeveler
from simulators.lsf import Lsf

HANG = {"fatal_output": FATAL, "fatal_grace": "3s", "action": "cancel"}


@pytest.fixture(scope="module")
def slurm():
    with Slurm() as cluster:
        yield cluster


@pytest.fixture
def bluegene(tmp_path):
    with LoadLeveler(tmp_path / "ll") as simulator:
        yield simulator


@pytest.fixture
def lsf(tmp_path):
    with Lsf(tmp_path / "lsf") as simulator:
        yield simulator


def launch(simulator, folder, text="", nodes=("n1",), **fields):
    job = simulator.submit(workdir=folder, **fields)
    simulator.start(job, nodes=nodes)
    append(simulator.output(job), text)
    return job


def test_blue_gene_is_cancelled_though_the_line_repeats(daemon, bluegene, tmp_path):
    job = launch(bluegene, tmp_path, "# tmLQCD\n", stdout="hmc.out")
    warden = daemon(bluegene.cluster(poll="1s"), HANG)
    until_read(warden, job)
    polls = []

    def cancelled():
        append(bluegene.output(job), f"{FATAL} returned rc = 1\n")
        polls.append(warden.cluster()["polled"])
        return bluegene.calls("llcancel")

    until("the cancel", cancelled)
    # Counted in polls, which load only makes rarer: those in the grace, and three more.
    assert len(set(polls)) - 1 <= 3 + 3
    assert [call[-1] for call in bluegene.calls("llcancel")] == [job]
    assert warden.until_action(job, "done")["elapsed"] >= 3
    assert warden.cli("wait", job).returncode == 11


def test_blue_gene_spares_a_job_that_exits_and_its_rerun(daemon, bluegene, tmp_path):
    first = launch(bluegene, tmp_path, f"{FATAL}\n", stdout="hmc.out")
    warden = daemon(bluegene.cluster(poll="0.3s"), HANG | {"fatal_grace": "1h"})
    until("the grace to run", lambda: warden.get("upcoming")["upcoming"])
    bluegene.finish(first, exit_code=1)
    rerun = launch(bluegene, tmp_path, "# tmLQCD again\n", stdout="hmc.out")
    warden.until_job(first, state="failed")
    warden.config["policies"][0]["fatal_grace"] = "0s"
    assert warden.reload()
    until_read(warden, rerun)
    warden.polls(6)
    assert warden.actions() == [] and bluegene.calls("llcancel") == []


def test_a_hang_on_slurm_is_signalled_requeued_and_then_left(daemon, slurm):
    script = ("trap 'echo checkpoint' USR1; echo attempt ${SLURM_RESTART_COUNT:-0}; "
              f'[ -z "$SLURM_RESTART_COUNT" ] && echo {FATAL}; while :; do sleep 1 & wait; done')
    warden = daemon(slurm.stanza(poll="0.5s"))
    job = slurm.sbatch("--requeue", "--open-mode=append", "-o", "hang-%x-%j.out", script=script)
    assert warden.cli("watch", job, "--fatal-output", FATAL, "--fatal-grace", "1s", "--action",
                      "requeue", "--signal", "USR1", "--signal-delay", "2s").returncode == 0
    warden.until_job(job, attempt=2, state="pending")
    out = slurm.workdir / f"hang-wrap-{job}.out"
    assert "checkpoint" in out.read_text()
    slurm.rerun_now(job)
    until("the second attempt", lambda: "attempt 1" in out.read_text(), 200)
    until_read(warden, job)
    warden.polls(6)
    assert [(each["action"], each["outcome"]) for each in warden.actions(job)] == [
        ("requeue", "done"), ("signal", "done")]
    slurm.scancel(job)


def test_silence_on_slurm_is_cancelled_and_a_shared_file_is_not(daemon, slurm):
    silent = slurm.sbatch("-e", "%j.err", script="echo hello; sleep 3600")
    array = slurm.sbatch("-a", "1-2", "-o", "all.out", script="echo hello; sleep 3600")
    slurm.wait(f"{array}_1", "RUNNING")
    slurm.wait(f"{array}_2", "RUNNING")
    warden = daemon(slurm.stanza(poll="0.5s"), {"max_silence": "2s", "action": "cancel"})
    assert warden.until_action(silent, "done")["rule"] == "max_silence"
    until_note(warden, f"{array}_1", "max_silence", "another job")
    assert len(warden.actions()) == 1
    slurm.scancel(array)


def test_frontier_has_its_gaps_and_overrun_reported(daemon, slurm):
    minute = 60 / 119  # Slurm's shortest limit stands for the 119 minutes.
    script = (f"echo Building; sleep {30 * minute}; for n in 1 2 3; do echo \"$n/7: case\"; "
              "[ $n = 3 ] && sleep 3600; "
              f"for i in 1 2 3; do sleep {minute}; echo step; done; sleep {14.25 * minute}; done")
    warden = daemon(slurm.stanza(poll="0.2s"),
                    {"progress": r"^(?<done>\d+)/(?<total>\d+): ", "max_silence": "1h",
                     "action": "cancel"})
    job = slurm.sbatch("-t", "1", script=script)
    steps = until_steps(warden, job, 3)["steps"]
    overrun, gaps = until_finding(warden, job, "overrun"), until_finding(warden, job, "gaps")
    print(overrun["projected"] / minute, gaps["length"] / minute, overrun["text"], gaps["text"])
    # A loaded machine stretches the job, so the forecast is held against its real pace.
    period = (steps[1]["seconds"] + steps[2]["seconds"]) / 2
    assert overrun["projected"] == pytest.approx(overrun["start_up"] + 7 * period, rel=0.05)
    assert overrun["projected"] / minute > 135 and overrun["start_up"] / minute > 25
    assert gaps["count"] == 2 and 0.6 < gaps["length"] / period < 0.95
    assert overrun["shards"] == 2 and "2 shards" in overrun["text"]
    assert warden.actions() == []
    slurm.scancel(job)


def test_edison_is_flagged_at_its_second_step(daemon, slurm):
    folder = slurm.host.folder("e3sm", 0o777)
    warden = daemon(slurm.stanza(poll="0.3s"), {"progress": DT, "output": "cpl.log.*"})

    def run(*times):
        job = slurm.sbatch("-J", "e3sm", "-N", "2", cwd=folder,
                           script="until [ -e end.$SLURM_JOB_ID ]; do sleep 0.1; done")
        warden.until_job(job, state="running")
        warden.polls(1)
        append(folder / f"cpl.log.{job}", dt_lines(*times))
        until_steps(warden, job, len(times))
        warden.polls(2)
        return job

    def end(job):
        (folder / f"end.{job}").touch()
        warden.until_job(job, state="completed")
        until("the second after it", lambda: time.time() > warden.job(job)["ended"] + 1)
        return job

    fast = [end(run(28.44, 28.1, 28.9)), end(run(28.44, 68.3, 28.44, 28.2))]
    assert [findings(warden, job) for job in fast] == [{}, {}]
    slow = []
    for _ in range(3):  # More slow runs than fast ones do not become the usual.
        job = run(241.59)
        assert findings(warden, job) == {}
        append(folder / f"cpl.log.{job}", dt_lines(510.71))
        finding = until_finding(warden, job, "slow")
        assert (finding["baseline"], finding["baseline_from"], finding["step"]) == (
            28.44, "history", 1)
        assert "2 earlier healthy runs" in finding["text"] and finding["factor"] > 8
        slow.append(end(job))

    text = warden.cli("report", slow[-1]).stdout
    print(text)
    head, slow_part, fast_part = text.split("runs of the same name and size")
    assert "2 nodes" in head and "28s a step, from earlier healthy runs" in head
    assert [line.split()[0] for line in slow_part.splitlines()[2:5]] == slow[::-1]
    assert [line.split()[0] for line in fast_part.splitlines()[2:]] == fast[::-1]
    rows = list(csv.DictReader(io.StringIO(warden.cli("report", slow[-1], "--csv").stdout)))
    assert [(row["step"], row["seconds"]) for row in rows] == [("1", "241.59"), ("2", "510.71")]
    assert warden.actions() == []


def test_summit_has_its_slow_nodes_named(daemon, lsf, tmp_path):
    chance = random.Random(1)
    nodes = [f"{chr(97 + n // 500)}{n // 20 % 25:02}n{n % 20:02}" for n in range(4000)]
    planted = set(chance.sample(nodes, 3))
    warden = daemon(lsf.cluster(poll="0.5s"), {"progress": r"took (?<seconds>[\d.]+)"})
    assert "too thin" in warden.cli("nodes").stdout
    with lsf._edit():  # One edit, since 200 would each write every job.
        for number in range(1000, 1200):
            own = chance.sample(nodes, 32 << chance.randrange(6))
            seconds = chance.uniform(90, 110) * (3 if planted & set(own) else 1)
            lsf._add(str(number), str(number), {
                "state": "RUN", "started": int(time.time()), "nodes": own, "name": "entk",
                "workdir": tmp_path, "stdout": "run.%J.out"})
            (tmp_path / f"run.{number}.out").write_text(f"task took {seconds}\n" * 3)
    until("all runs to be read", lambda: warden.get("nodes")["runs"] == 200)
    shown = warden.cli("nodes").stdout
    print(shown)
    assert {line.split()[0] for line in shown.splitlines()[2:]} == planted
    assert all(node["slow"] == node["total"] > node["expected"]
               for node in warden.get("nodes")["nodes"])

    assert warden.cli("watch", "1003", "1150", "--label", "session=re.0042").returncode == 0
    lsf.finish("1003")
    assert warden.cli("report", "--label", "session=re.0042").stdout.startswith(
        "Job ids     1003 1150\n")
    found = json.loads(warden.cli("report", "--workdir", tmp_path, "--json").stdout)["jobs"]
    assert len(found) == 200


def test_slow_tasks_within_one_job_name_their_node(daemon, lsf, tmp_path):
    chance, nodes = random.Random(2), [f"h{n:02}" for n in range(60)]
    tasks = [chance.sample(nodes, 2) for _ in range(600)]
    text = "".join(f"task on {a}.summit,{b},secret took {300 if 'h17' in (a, b) else 100}\n"
                   for a, b in tasks)
    launch(lsf, tmp_path, text, nodes, stdout="%J.out")
    warden = daemon(lsf.cluster(poll="0.5s"),
                    {"progress": r"on (?<nodes>\S+) took (?<seconds>\d+)"})
    [node] = until("a suspect", lambda: warden.get("nodes")["nodes"])
    count = sum("h17" in task for task in tasks)
    assert (node["node"], node["slow"], node["total"]) == ("h17", count, count)
    assert "on 60 nodes" in warden.get("nodes")["summary"]


def test_lsf_output_that_is_spooled_is_not_silence(daemon, lsf, tmp_path):
    """LSF gives its times in minutes, so the earlier job's file seems to be this one's."""
    (tmp_path / "run.out").write_text(f"an earlier job: {FATAL}\n")
    spooled = lsf.submit(workdir=tmp_path, stdout="run.out")
    lsf.start(spooled)
    direct = launch(lsf, tmp_path, "hello\n", stdout="%J.out")
    warden = daemon(lsf.cluster(poll="0.3s"), HANG | {"max_silence": "1s", "fatal_grace": "0s"})
    warden.until_action(direct, "done")
    until_note(warden, spooled, "max_silence", "written in this attempt")
    assert len(warden.actions()) == 1
