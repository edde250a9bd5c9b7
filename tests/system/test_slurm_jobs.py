"""What the plugins say of real jobs: endings, paths, arrays, heterogeneous jobs and requeues."""

import os
import shutil
import time
from pathlib import Path

import pytest

from harness.plugin import Plugin, PluginError
from harness.slurm import ME, OTHER_USER
from harness.slurm_fixtures import as_root, fixtures
from harness.slurm_host import until

cluster, slurm, kind, plugin = fixtures(settings={"ScronParameters": "enable"})


def test_endings_need_no_accounting(slurm, plugin):
    good, bad = slurm.sbatch(script="true"), slurm.sbatch(script="exit 3")
    crashed = slurm.sbatch(script="kill -SEGV $$")
    running, held = slurm.sbatch(), slurm.sbatch("-H")
    done = plugin.until(good, state="completed", exit_code=0, user=ME, attempt=1, time_limit=7200)
    assert done["submitted"] <= done["started"] <= done["ended"] and "verdict" not in done
    plugin.until(bad, state="failed", exit_code=3, reason="NonZeroExitCode")
    plugin.until(crashed, state="failed", exit_code=128 + 11)
    assert not {"ended", "exit_code"} & plugin.until(running, state="running").keys()
    slurm.scancel(running, held)
    assert plugin.until(running, state="cancelled").get("exit_code") != 0
    never_ran = plugin.until(held, state="cancelled")
    assert not {"started", "nodes", "exit_code", "reason"} & never_ran.keys()
    assert plugin.end["name"] == "test" and not plugin.end["warning"]


def test_a_node_failure_interrupts_and_a_suspension_does_not(slurm, plugin):
    job = slurm.sbatch("--no-requeue", "-w", "n2")
    plugin.until(job, state="running", nodes="n2")
    slurm.scontrol("suspend", job)
    plugin.until(job, state="suspended")
    slurm.scontrol("resume", job)
    slurm.down("n2")
    plugin.until(job, state="interrupted", native_state="NODE_FAIL")


@pytest.mark.parametrize("args", [
    (), ("-o", "%x-%u-%j.%5j.out", "-e", "%A.%s.%n.%t.err"), ("-a", "7", "-o", "%A_%3a.%j"),
    ("-a", "7")])
def test_output_paths_are_the_files_that_slurm_writes(slurm, plugin, args):
    job = slurm.sbatch("-J", "my job", *args, script="echo out; echo err >&2")
    found = plugin.until(job + "_7" if "-a" in args else job, state="completed")
    assert "out" in Path(found["stdout"]).read_text()
    assert "err" in Path(found["stderr"]).read_text()


def test_odd_text_stays_in_its_own_job(slurm, plugin):
    folder = slurm.workdir / "a|b"
    folder.mkdir(exist_ok=True)
    names = [b"a|b", b'x\n{"job":"\\"}]', b"\x1b[2Jred", b"bad\xffbyte", "größe".encode()]
    jobs = [slurm.sbatch("-H", b"--job-name=" + name, "--comment=one\ntwo", cwd=folder)
            for name in names]
    listed = plugin.poll()
    for job, name in zip(jobs, names):
        assert listed[job]["name"] == name.decode(errors="replace")
        assert (listed[job]["workdir"], listed[job]["verdict"]) == (str(folder), "waiting")


def test_a_throttled_array_ends_when_every_task_has(slurm, kind, daemon):
    warden = daemon(slurm.stanza(kind, poll="0.2s"), {"max_blocked": "1s", "action": "cancel"})
    array = slurm.sbatch("-a", "1-5:2,20%2", script="sleep 1")
    assert warden.cli("wait", array).returncode == 0
    tasks = warden.get("jobs", id=array)["jobs"]
    assert {task["id"]: task["state"] for task in tasks} == {
        f"{array}_{index}": "completed" for index in (1, 3, 5, 20)}


def test_running_tasks_outlive_the_cancel_of_their_array(slurm, kind, daemon):
    array = slurm.sbatch("-a", "1-9", "-C", "slow")
    for task in (1, 2):
        slurm.wait(f"{array}_{task}", "RUNNING")
    warden = daemon(slurm.stanza(kind, poll="0.2s"), {"max_blocked": "1s", "action": "cancel"})
    slurm.drain("n[3-4]")
    warden.until_job(f"{array}_9", state="cancelled")
    until("the cancel to be confirmed", lambda: warden.actions(outcome="done"))
    assert warden.job(f"{array}_3")["state"] == "cancelled"
    assert [slurm.states()[f"{array}_{task}"] for task in (1, 2)] == ["RUNNING"] * 2


def test_a_range_keeps_its_id_and_all_of_its_tasks(slurm, plugin):
    tasks = ",".join(str(n * n) for n in range(2, 31))
    array = slurm.sbatch("-H", "-a", tasks)
    found = plugin.poll()[f"{array}_[]"]
    assert (found["tasks"], found["group"]) == (tasks, array)
    assert plugin.cancel({**found, "tasks": "4,9"})[found["id"]]["outcome"] == "sent"
    plugin.until(found["id"], state="pending", tasks=tasks.removeprefix("4,9,"))
    assert plugin.cancel(found)[found["id"]]["outcome"] == "sent"
    assert plugin.until(found["id"], state="cancelled").get("tasks", "") == ""


def test_a_cut_task_list_is_never_acted_on(slurm):
    slurm.rest.stop()
    slurm.rest.start(env={"SLURM_BITSTR_LEN": "64"})
    try:
        array = slurm.sbatch("-H", "-a", ",".join(str(n * n) for n in range(2, 31)))
        with slurm.plugin("slurmrest") as plugin:
            found = plugin.poll()[f"{array}_[]"]
            assert "SLURM_BITSTR_LEN" in found["protected"] and found["tasks"].startswith("4,9,")
            assert plugin.cancel(found)[found["id"]]["outcome"] == "failed"
        assert list(slurm.states().values()).count("PENDING") == 29
    finally:
        slurm.rest.stop()
        slurm.rest.start()


def test_tasks_that_their_owner_cancels_are_seen_as_cancelled(slurm, daemon):
    array = slurm.sbatch("-H", "-a", "1-9")
    warden = daemon(slurm.stanza(poll="0.2s"))
    slurm.scancel(f"{array}_[3-4]")
    warden.until_job(f"{array}_3", state="cancelled")
    assert warden.job(f"{array}_5")["state"] == "pending"


def test_a_heterogeneous_job_is_one_job(slurm, kind, daemon):
    slurm.drain("n[3-4]")
    half, dead = (slurm.sbatch("-w", "n3", ":", "-w", other) for other in ("n1", "n4"))
    warden = daemon(slurm.stanza(kind, poll="0.2s"), {"max_blocked": "1s", "action": "cancel"})
    assert warden.cli("wait", dead).returncode == 10
    assert [action["id"] for action in warden.actions()] == [f"{dead}+0"]
    assert {slurm.states()[f"{dead}+{part}"] for part in (0, 1)} == {"CANCELLED"}
    assert "another part" in warden.job(f"{half}+0")["evidence"]
    slurm.scancel(half)
    good = slurm.sbatch("-n1", ":", "-n1", script="true")
    assert warden.cli("wait", good).returncode == 0
    assert [job["id"] for job in warden.get("jobs", id=good)["jobs"]] == [f"{good}+0", f"{good}+1"]


def test_a_requeue_is_a_new_attempt(slurm, plugin):
    job = slurm.sbatch()
    first = plugin.until(job, state="running", attempt=1)
    slurm.scontrol("requeue", job)
    seen = []
    second = plugin.until(job, lambda now: seen.append(now) or now.get("reason") == "BeginTime",
                          attempt=2)
    assert {found["state"] for found in seen} == {"pending"} and "started" not in second
    assert plugin.cancel(first)[job]["outcome"] == "spared"
    assert plugin.look(first)[job]["attempt"] == 2


def test_requeue_and_signal_reach_a_running_job(slurm, plugin, kind):
    job = slurm.sbatch(script="trap 'echo caught' USR1; echo ready; while :; do sleep 0.1; done")
    found = plugin.until(job, state="running")
    output = Path(found["stdout"])
    until("the trap", lambda: output.exists() and "ready" in output.read_text())
    assert plugin.signal("USR1", found)[job]["outcome"] == "sent"
    until("the signal", lambda: "caught" in output.read_text())
    result = plugin.requeue(found)[job]
    if kind == "slurmrest" and slurm.release < (26, 5):
        assert result["outcome"] == "failed" and "v0.0.45" in result["text"]
    else:
        assert result["outcome"] == "sent"
        plugin.until(job, state="pending", attempt=2)


def test_a_watched_id_binds_only_to_a_new_job_of_its_owner(slurm, plugin):
    array = slurm.sbatch("-H", "-a", "1-3")
    watch = {"id": array, "user": ME, "state": "unseen", "after": int(time.time()) - 600}
    assert plugin.look(watch)[f"{array}_[]"]["tasks"] == "1-3"
    for change in ({"user": OTHER_USER}, {"after": int(time.time()) + 600}, {"id": "999999"},
                   {"id": "1;rm"}):
        assert [a["outcome"] for a in plugin.look({**watch, **change}).values()] == ["absent"]


@pytest.mark.skipif(not shutil.which("scrontab"), reason="this Slurm comes without scrontab")
def test_a_cron_job_is_never_cancelled(slurm, plugin, kind):
    table = slurm.host.write("crontab", "0 0 1 1 * sleep 1\n")
    slurm.run("scrontab", str(table))
    try:
        job, = [found for found in plugin.poll().values() if found["state"] == "pending"]
        assert "cron" in job.get("protected", "") or (kind, slurm.release) == ("slurmrest", (22, 5))
        assert plugin.cancel(job)[job["id"]]["outcome"] == "failed"
        assert slurm.states()[job["id"]] == "PENDING"
    finally:
        slurm.run("scrontab", "-r")


@as_root
def test_users_limits_the_list_and_the_calls(slurm, kind):
    mine, theirs = slurm.sbatch("-H"), slurm.sbatch("-H", user=OTHER_USER)
    with slurm.plugin(kind, users=[OTHER_USER, "no-such-user"]) as plugin:
        before = slurm.rpcs()
        listed = plugin.poll()
        assert theirs in listed and mine not in listed
        if kind == "slurm":
            after = slurm.rpcs()
            assert after.get("REQUEST_JOB_INFO") == before.get("REQUEST_JOB_INFO")
            assert after["REQUEST_JOB_USER_INFO"] == before.get("REQUEST_JOB_USER_INFO", 0) + 1


def test_a_poll_makes_two_calls_however_many_jobs_wait(slurm):
    slurm.occupy("n1")
    jobs = [slurm.sbatch("-w", "n1") for _ in range(20)]
    with slurm.plugin() as plugin:
        plugin.until(jobs[-1], state="pending")
        before = slurm.rpcs()
        for _ in range(10):
            plugin.poll()
    calls = {name: count - before.get(name, 0) for name, count in slurm.rpcs().items()
             if name.endswith("_INFO") and name != "REQUEST_STATS_INFO"}
    assert {name: count for name, count in calls.items() if count} == {
        "REQUEST_JOB_INFO": 10, "REQUEST_NODE_INFO": 10}


def test_the_environment_of_slurms_commands_changes_nothing(slurm, kind, daemon):
    job = slurm.sbatch("-H")
    noise = {"SQUEUE_STATES": "RUNNING", "SQUEUE_FORMAT": "%i", "SLURM_TIME_FORMAT": "relative",
             "SLURM_BITSTR_LEN": "8", "SCANCEL_INTERACTIVE": "1", "SLURM_CLUSTERS": "other"}
    stanza = slurm.stanza(kind, poll="0.2s")
    warden = daemon({**stanza, "env": {**stanza.get("env", {}), **noise}})
    assert warden.job(job)["reason"] == "JobHeldUser"


def test_a_controller_that_is_away_is_an_error_and_not_an_empty_queue(slurm, kind, plugin):
    job = slurm.sbatch("-H")
    plugin.poll()
    slurm.stop()
    try:
        with pytest.raises(PluginError):
            plugin.poll()
    finally:
        slurm.start()
    assert plugin.poll()[job]["state"] == "pending"
    # slurmrestd does not say who SlurmUser is, so only root is known to have every right.
    unproven = {"cancel"} if kind == "slurmrest" and os.getuid() != 0 else set()
    assert {name for name, check in plugin.check().items() if not check["ok"]} == unproven


@pytest.mark.parametrize("content, words", [(None, "cannot be read"), ("Nonsense\n", "It says")])
def test_a_bad_slurm_conf_is_a_sentence(tmp_path, content, words):
    conf = tmp_path / "slurm.conf"
    if content:
        conf.write_text(content)
    with Plugin("slurm", env={"SLURM_CONF": os.fspath(conf)}) as plugin:
        with pytest.raises(PluginError, match=words):
            plugin.poll()
        assert not plugin.check()["reachable"]["ok"]
