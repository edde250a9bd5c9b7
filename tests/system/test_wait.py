"""`qwarden wait` through what a real scheduler cannot be made to do on demand."""

import json
import os
import signal
import subprocess
import threading

import pytest

from harness.command import Background, begin
from harness.daemon import QWARDEN
from harness.slurm import ME
from harness.slurm_host import until

BLOCKED = {"verdict": "blocked", "reason": "ReqNodeNotAvail", "evidence": "n1 is down."}
RUNNING = {"state": "running", "started": 1700000100, "reason": None, "verdict": None,
           "evidence": None}


def record(job_id, state, **fields):
    return {"id": job_id, "user": ME, "uid": os.getuid(), "submitted": 1700000000, "state": state,
            **fields}


def test_it_shows_changes_and_ends_with_a_sentence_for_each_job(daemon, fake):
    fake.put("1", "2", "3")
    warden = daemon(fake.stanza())
    with begin(warden, "wait", "1", "2", "3") as wait:
        wait.says("1 is pending (Priority, queued)")
        fake.put("1", **BLOCKED)
        wait.says("1 is pending (ReqNodeNotAvail, blocked): n1 is down.")
        fake.put("3", state="failed", exit_code=3)
        fake.put("2", state="timeout")
        wait.says("2 is timeout")
        assert wait.running and wait.out == ""
        fake.put("1", **RUNNING | {"state": "completed"})
        assert wait.status() == 12
        assert wait.out.splitlines() == [
            "1: It completed.", "2: Not qwarden: it hit its time limit.",
            "3: Not qwarden: it failed with exit code 3."]
        assert wait.err.count("2 is pending") == 1


def test_a_timeout_leaves_the_job_and_another_client_takes_over(daemon, fake):
    fake.put("1")
    warden = daemon(fake.stanza())
    done = warden.cli("wait", "1", "--timeout", "0.3s", "--cancel-on-signal", "--quiet")
    assert (done.returncode, done.stderr) == (124, "") and "1: It is pending" in done.stdout
    with begin(warden, "wait", "1", "--json") as wait:
        wait.says("1 is pending")
        fake.put("1", state="completed")
        assert wait.status() == 0 and json.loads(wait.out)["done"]
    assert fake.asked("cancel") == []


def test_an_id_that_is_listed_late_gets_its_watch(daemon, fake):
    warden = daemon(fake.stanza())
    with begin(warden, "wait", "1", "--max-blocked", "0.2s") as wait:
        wait.says("1 is unseen")
        warden.polls(5)
        fake.put("1", **BLOCKED)
        assert wait.status() == 10 and "n1 is down." in wait.out


def test_a_job_that_came_and_went_between_polls_is_found_in_accounting(daemon, fake):
    fake.set(accounting={"1": record("1", "failed", exit_code=7, submitted=4000000000)})
    done = daemon(fake.stanza()).cli("wait", "1")
    assert done.returncode == 1 and "exit code 7" in done.stdout


@pytest.mark.parametrize("still_listed", [True, False])
def test_an_older_job_with_the_same_id_never_answers(daemon, fake, still_listed):
    fake.put("1", state="completed")
    warden = daemon(fake.stanza())
    if not still_listed:
        fake.remove("1")
        warden.polls(3)
    fake.set(poll="error")
    until("a stale cluster", lambda: warden.cluster()["error"])
    fake.put("1", state="pending", submitted=1800000000, **BLOCKED)
    with begin(warden, "wait", "1", "--max-blocked", "0.2s") as wait:
        wait.says("1 is unseen")
        fake.set(poll=None)
        assert wait.status() == 10


@pytest.mark.parametrize("fault", ["error", "cut", "exit"])
def test_failed_polls_end_no_wait(daemon, fake, fault):
    fake.put("1", **RUNNING)
    warden = daemon(fake.stanza(unseen_grace="0.2s"))
    with begin(warden, "wait", "1") as wait:
        wait.says("1 is running")
        with fake.state() as state:
            job = state["jobs"].pop("1")
            state["poll"] = fault
        wait.says("the cluster is stale")
        assert warden.cli("wait", "1", "9", "--timeout", "2s", "--json").stdout.count(":124") == 3
        with fake.state() as state:
            state.update(jobs={"1": job | {"state": "completed"}}, poll=None)
        assert wait.status() == 0


def test_a_job_that_vanishes_is_lost_and_never_a_success(daemon, fake):
    fake.put("1", **RUNNING)
    warden = daemon(fake.stanza())
    with begin(warden, "wait", "1") as wait:
        wait.says("1 is running")
        fake.remove("1")
        assert wait.status() == 15 and "nothing shows how it ended" in wait.out


def test_it_waits_for_accounting_that_is_down(daemon, fake):
    fake.put("1", **RUNNING)
    fake.set(missing="unsure")
    warden = daemon(fake.stanza())
    with begin(warden, "wait", "1") as wait:
        wait.says("1 is running")
        fake.remove("1")
        until("several looks", lambda: len(fake.asked("look")) >= 4)
        assert wait.running
        fake.set(accounting={"1": record("1", "failed", exit_code=1)})
        assert wait.status() == 1


def test_a_requeue_is_not_an_ending(daemon, fake):
    fake.put("1", **RUNNING, attempt=1)
    warden = daemon(fake.stanza())
    with begin(warden, "wait", "1") as wait:
        wait.says("1 is running")
        fake.put("1", state="pending", attempt=2, started=None)
        wait.says("attempt 2")
        fake.put("1", state="completed")
        assert wait.status() == 0


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_it_rides_out_a_restart_and_its_watch_does_too(daemon, fake, end):
    fake.put("1", "2")
    warden = daemon(fake.stanza())
    with begin(warden, "wait", "1", "2", "--max-blocked", "0.2s") as wait:
        wait.says("2 is pending")
        getattr(warden, end)()
        wait.says("trying again")
        fake.put("1", state="completed")
        fake.put("2", **BLOCKED)
        warden.start()
        assert wait.status() == 10 and wait.out.startswith("1: It completed.\n2: ")


@pytest.mark.parametrize("flag, status", [("--reconnect=0.2s", 3), ("--timeout=10s", 124)])
def test_a_daemon_that_stays_away(daemon, fake, flag, status):
    fake.put("1")
    warden = daemon(fake.stanza())
    with begin(warden, "wait", "1", flag) as wait:
        wait.says("1 is pending")
        warden.stop()
        assert wait.status() == status and wait.out == ""


def test_it_stays_with_the_daemon_that_first_answered(daemon, fake, tmp_path):
    fake.put("1")
    first, second = daemon(fake.stanza()), daemon(fake.stanza())
    (tmp_path / "qwarden").mkdir()
    (tmp_path / "qwarden/qwarden.sock").symlink_to(first.socket)
    (tmp_path / f"qwarden/{os.uname().nodename}.sock").symlink_to(second.socket)
    env = {"XDG_RUNTIME_DIR": str(tmp_path), "XDG_STATE_HOME": str(tmp_path)}
    with Background([QWARDEN, "wait", "1", "--reconnect", "2s"], env=env) as wait:
        wait.says("1 is pending")
        first.stop()
        fake.put("1", state="completed")
        assert wait.status() == 3


def default_signals():
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_cancels_the_unfinished_jobs_if_asked(daemon, fake, number):
    fake.put("1", state="completed")
    fake.put("2", **RUNNING)
    fake.put("3", "4")
    warden = daemon(fake.stanza())
    with begin(warden, "wait", "1,2,3", "--cancel-on-signal", "--action", "report",
               preexec_fn=default_signals) as wait:
        wait.says("1 is completed")
        wait.process.send_signal(number)
        assert wait.status() == -number
    assert warden.cli("wait", "2").returncode == 11 and warden.cli("wait", "3").returncode == 10
    assert sorted(fake.asked("cancel")) == ["2", "3"]


def test_a_signal_cancels_nothing_otherwise(daemon, fake):
    fake.put("1")
    warden = daemon(fake.stanza())
    with begin(warden, "wait", "1") as wait:
        wait.says("1 is pending")
        wait.process.terminate()
        assert wait.status() == -signal.SIGTERM
    warden.polls(5)
    assert warden.actions() == []


def test_a_signal_during_a_restart_still_cancels(daemon, fake):
    fake.put("1")
    warden = daemon(fake.stanza())
    with begin(warden, "wait", "1", "--cancel-on-signal") as wait:
        wait.says("1 is pending")
        warden.stop()
        wait.says("trying again")
        wait.process.terminate()
        wait.says("not cancelled")
        warden.start()
        assert wait.status() == -signal.SIGTERM
    warden.until_job("1", state="cancelled")


def test_the_death_of_the_runner_cancels_though_its_pipes_are_gone(daemon, fake):
    fake.put("1")
    warden = daemon(fake.stanza())
    with subprocess.Popen(["sh", "-c", '"$0" wait 1 --cancel-on-signal; exit', QWARDEN],
                          env=warden.env, stderr=subprocess.PIPE) as runner:
        assert b"pending" in runner.stderr.readline()
        runner.stderr.close()
        fake.put("1", **RUNNING)
        warden.until_job("1", state="running")
        runner.kill()
    warden.until_job("1", state="cancelled")


def test_neither_an_ignored_signal_nor_the_end_of_the_starting_thread_cancels(daemon, fake):
    fake.put("1")
    warden = daemon(fake.stanza())
    started = []

    def start():
        started.append(Background(["nohup", QWARDEN, "wait", "1", "--cancel-on-signal"],
                                  env=warden.env))
        started[0].says("1 is pending")

    thread = threading.Thread(target=start)
    thread.start()
    thread.join()
    with started[0] as wait:
        wait.process.send_signal(signal.SIGHUP)
        warden.polls(5)
        fake.put("1", state="completed")
        assert wait.status() == 0 and "trying again" not in wait.err
    assert warden.actions() == []
