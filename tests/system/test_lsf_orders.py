"""What the lsf plugin sends to LSF, what it finds in bhist, and how it runs commands."""

import time
from pathlib import Path

import pytest

from harness.plugin import Plugin, PluginError
from harness.slurm_host import until
from simulators.canned import can
from simulators.lsf import BLOCKED, BUSY, HELD, Lsf
from simulators.lsf_output import document


@pytest.fixture
def lsf(tmp_path):
    return Lsf(tmp_path / "lsf")


@pytest.fixture
def plugin(lsf):
    with Plugin("lsf", lsf.options, lsf.env) as plugin:
        yield plugin


def cancel(plugin, job):
    return plugin.cancel(job)[job["id"]]


def test_each_order_names_one_exact_id(lsf, plugin):
    ids = [lsf.submit(name="same"), *lsf.submit_array(range(1, 31), name="same")]
    jobs = plugin.poll()
    results = plugin.cancel(*(jobs[id] for id in ids[1:-1]))
    assert {result["outcome"] for result in results.values()} == {"sent"}
    assert lsf.calls("bkill") == [["bkill", id] for id in ids[1:-1]]
    assert [lsf.job(id).state for id in (ids[0], ids[-1])] == ["PEND", "PEND"]


@pytest.mark.parametrize("id", ["0", "101", "101[0]", "101[]", "101[1-2]", "4294967296", "-a"])
def test_no_order_names_many_jobs(lsf, plugin, id):
    [element] = lsf.submit_array([1])
    try:
        assert cancel(plugin, {**plugin.poll()[element], "id": id})["outcome"] != "sent"
    except PluginError:
        assert id == "-a"
    assert lsf.calls(*lsf.ORDERS) == []


def test_the_full_reasons_are_read_again_before_a_cancel(lsf, plugin):
    id = lsf.submit(reasons=[BLOCKED])
    job = plugin.poll()[id]
    lsf.update(id, reasons=[BLOCKED, BUSY])
    assert "more hopeful" in cancel(plugin, job)["text"]
    assert lsf.calls(*lsf.ORDERS) == []


def test_a_job_that_its_owner_has_just_held_is_left_held(lsf, plugin):
    id = lsf.submit()
    job = plugin.poll()[id]
    lsf.run("bstop", id)
    assert cancel(plugin, job)["outcome"] == "spared"
    assert plugin.poll()[id]["native_state"] == "PSUSP"


def test_a_job_that_starts_at_the_last_moment_runs_on(lsf, plugin):
    id = lsf.submit()
    job = plugin.poll()[id]
    lsf.fault("race", times=-1)
    assert cancel(plugin, job) == {"id": id, "outcome": "spared", "text": "It has started."}
    assert lsf.calls(*lsf.ORDERS) == [["bstop", id], ["bresume", id]]
    assert lsf.job(id).state == "RUN"


@pytest.mark.parametrize("fault, outcome", [("deaf", "sent"), ("denied", "failed")])
def test_a_cancel_that_does_nothing_leaves_no_hold(lsf, plugin, fault, outcome):
    id = lsf.submit(reasons=[BLOCKED])
    job = plugin.poll()[id]
    lsf.fault(fault, "bkill")
    assert cancel(plugin, job)["outcome"] == outcome
    assert plugin.poll()[id] == job


def test_a_release_is_tried_until_it_works(lsf, plugin):
    id = lsf.submit()
    job = plugin.poll()[id]
    lsf.fault("denied", "bkill", "bresume")
    assert "permission denied" in cancel(plugin, job)["text"]
    assert plugin.poll()[id]["native_state"] == "PSUSP"
    assert "not yet released" in plugin.end["warning"]
    lsf.heal()
    assert plugin.poll()[id] == job and not plugin.end["warning"]


def test_a_hold_that_a_crash_left_is_undone(lsf, plugin):
    now = int(time.time())
    held, stopped = lsf.submit(state="PSUSP", reasons=[HELD, BUSY]), lsf.submit()
    lsf.start(stopped, state="USUSP", started=now - 3600)
    jobs = plugin.poll()
    assert plugin.look(jobs[held])[held]["native_state"] == "PSUSP"
    found = plugin.look(*({**job, "intent": now} for job in jobs.values()))
    assert [found[id]["native_state"] for id in (held, stopped)] == ["PEND", "USUSP"]


@pytest.mark.parametrize("way", ["option", "missing", "denied"])
def test_a_cancel_works_without_a_hold(lsf, way):
    id = lsf.submit()
    if way == "missing":
        lsf.remove("bstop")
    lsf.fault("denied", "bstop")
    with Plugin("lsf", {**lsf.options, "hold": str(way != "option")}) as plugin:
        assert cancel(plugin, plugin.poll()[id])["outcome"] == "sent"
    assert len(lsf.calls("bstop")) == (way == "denied")
    assert lsf.job(id).state == "EXIT"


@pytest.mark.parametrize("reply, outcome", [
    ("Operation is in progress", "sent"), ("Job has already finished", "spared"),
    ("No matching job found", "spared"), ("User permission denied", "failed"),
])
def test_bkill_s_replies(lsf, plugin, reply, outcome):
    id = lsf.submit()
    lsf.start(id)
    can(lsf.bin_dir, "bkill", err=f"Job <{id}>: {reply}\n", status=255)
    assert cancel(plugin, plugin.poll()[id])["outcome"] == outcome


def test_a_job_on_an_unreachable_host_is_never_forced(lsf, plugin):
    id = lsf.submit()
    lsf.start(id, state="UNKWN")
    cancel(plugin, plugin.poll()[id])
    assert lsf.calls(*lsf.ORDERS) == [["bkill", id]]
    assert plugin.poll()[id]["state"] == "unknown"


def test_requeue_and_signal_need_the_same_run(lsf, plugin):
    id = lsf.submit()
    assert plugin.requeue(plugin.poll()[id])[id]["outcome"] == "failed"
    lsf.start(id, started=int(time.time()) - 600)
    job = plugin.poll()[id]
    assert plugin.signal("USR1", job)[id]["outcome"] == "sent"
    pytest.raises(PluginError, plugin.signal, "-r", job)
    lsf.start(id)
    assert plugin.requeue(job)[id]["outcome"] == "spared"
    assert lsf.calls(*lsf.ORDERS) == [["bkill", "-s", "USR1", id]]


def test_missing_commands_fail_a_cancel(lsf, plugin):
    job = plugin.until(lsf.submit())
    lsf.remove("bjobs", "bkill")
    assert "no program bjobs" in cancel(plugin, job)["text"]
    checks = plugin.check()
    assert not checks["reachable"]["ok"] and not checks["cancel"]["ok"]


def test_a_forgotten_id_does_not_block_the_others(lsf, plugin):
    ids = [lsf.submit(), lsf.submit(), lsf.submit()]
    jobs = plugin.poll()
    lsf.finish(ids[1], 2, nodes=["a", "b"])
    lsf.forget(ids[1])
    lsf.forget(ids[2], in_history=False)
    found = plugin.look(*jobs.values())
    assert [found[id].get("state") or found[id]["outcome"] for id in ids] == [
        "pending", "failed", "absent"]
    assert (found[ids[1]]["exit_code"], found[ids[1]]["nodes"]) == (2, "a,b")


def test_an_error_about_one_job_is_no_absence(tmp_path):
    job = {"user": "ci", "state": "pending", "submitted": 1699999980}
    can(tmp_path, "bjobs", document([
        {"JOBID": "5", "ERROR": "Remote cluster is not available"},
        {"JOBID": "6", "USER": "ci", "STAT": "RUN", "SUBMIT_TIME": "Nov 14 22:13 2023"}]))
    with Plugin("lsf", {"bin_dir": tmp_path}) as plugin:
        found = plugin.look({**job, "id": "5[2]", "group": "5"}, {**job, "id": "6"})
    assert (found["5[2]"]["outcome"], found["6"]["state"]) == ("unsure", "running")


def test_an_empty_answer_about_an_id_leads_to_history(lsf, plugin):
    job = plugin.until(lsf.submit())
    lsf.run("bkill", job["id"])
    lsf.fault("silence", "bjobs")
    last = plugin.look(job)[job["id"]]
    assert (last["state"], last["cancelled_by"]) == ("cancelled", job["user"])


def test_history_of_a_recycled_id(lsf, plugin):
    past = int(time.time()) - 9 * 86400
    lsf.submit(id="5", submitted=past, state="DONE", ended=past + 9, listed=False)
    job = plugin.until(lsf.submit(id="5"))
    lsf.forget("5")
    assert plugin.look(job)["5"]["outcome"] == "absent"
    lsf.finish("5", 4)
    lsf.submit(id="5", user="daemon")
    assert plugin.look(job)["5"]["exit_code"] == 4


@pytest.mark.parametrize("events, state", [
    (["Signal <REQUEUE_PEND> requested by user or administrator <ci>",
      "Exited with exit code 130"], None),
    (["Exited with exit code 9", "Pending: Job has been requeued"], None),
    (["Exited with exit code 9", "Pending: Job has been requeued", "Dispatched to <b>",
      "Done successfully", "Post job process failed"], "completed"),
    (["Exited with exit code 140", "Completed <exit>; TERM_RUNLIMIT: job killed"], "timeout"),
])
def test_in_history_the_last_attempt_decides(tmp_path, events, state):
    can(tmp_path, "bjobs", err="Job <5> is not found\n")
    can(tmp_path, "bhist", "Job <5>, User <ci>, Project <default>, Command <x>\n" + "".join(
        f"Tue Nov 14 22:13:{20 + n} 2023: {event};\n" for n, event in enumerate(
            ["Submitted from host <a>", "Dispatched to <a>", *events])))
    with Plugin("lsf", {"bin_dir": tmp_path}) as plugin:
        found = plugin.look({"id": "5", "user": "ci", "state": "running", "submitted": 1699999980})
    assert found["5"].get("state") == state


@pytest.mark.parametrize("forger", ["ci", "other"])
def test_history_cannot_be_forged(lsf, plugin, forger):
    when = time.strftime("%a %b %e %T", time.gmtime(now := int(time.time())))
    lsf.submit(id="5", user="ci", submitted=now)
    lsf.submit(id="6", user=forger)
    jobs = plugin.poll()
    lsf.finish("5", 3, listed=False)
    lsf.finish("6", 0, listed=False)
    script = (lsf.bin_dir / "bhist").rename(lsf.folder / "bhist.true")
    forged = (f"Job <5>, User <ci>, Project <a>, Command <b>\n{when}: Submitted from host <a>;\n"
              f"{when}: Done successfully;")
    (lsf.bin_dir / "bhist").write_text(
        f'#!/bin/sh\n{script} "$@"\ncase "$*" in *6) echo "{forged}";; esac\n')
    (lsf.bin_dir / "bhist").chmod(0o755)
    assert plugin.look(*jobs.values())["5"]["state"] == "failed"


def test_history_is_asked_in_batches_and_at_a_limited_rate(lsf):
    lsf.submit_array(range(1, 2501))
    with Plugin("lsf", {**lsf.options, "history_interval": "1h"}, timeout=600) as plugin:
        jobs = plugin.poll()
        can(lsf.bin_dir, "bjobs", err="No job found\n")
        outcomes = [found["outcome"] for found in plugin.look(*jobs.values()).values()]
    assert len(lsf.calls("bhist")) == 10
    assert (outcomes.count("absent"), outcomes.count("unsure")) == (2000, 500)


@pytest.mark.parametrize("fault, outcome", [("denied", "absent"), ("hang", "unsure")])
def test_history_that_cannot_be_read(lsf, fault, outcome):
    id = lsf.submit()
    with Plugin("lsf", lsf.options, timeout=10) as plugin:
        job = plugin.poll()[id]
        lsf.forget(id)
        lsf.fault(fault, "bhist")
        assert plugin.look(job)[id]["outcome"] == outcome


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def test_the_deadline_kills_a_command_and_its_child(lsf):
    id = lsf.submit()
    lsf.fault("hang", times=1)
    with Plugin("lsf", lsf.options, timeout=10) as plugin:
        with pytest.raises(PluginError, match="bjobs did not finish in time"):
            plugin.poll()
        assert len(lsf.hung()) == 2
        until("both to end", lambda: not any(map(is_alive, lsf.hung())))
        assert id in plugin.poll()


def test_no_command_outlives_a_killed_plugin(lsf):
    lsf.fault("hang")
    with Plugin("lsf", lsf.options, timeout=600) as plugin:
        plugin.send("poll")
        until("the command to hang", lambda: len(lsf.hung()) == 2)
        plugin.kill()
    until("both to end", lambda: not any(map(is_alive, lsf.hung())))


@pytest.mark.parametrize("script, message", [
    ("kill -SEGV $$", "killed by signal 11"),
    ("head -c 40000000 /dev/zero | tr '\\0' x", "more than 16 MiB"),
    ("yes noise | head -n 200000 >&2; exit 3", "exit status 3"),
    ("sleep 600 & echo 'No job found'", None),
    ('[ "$LSB_NTRIES,${LSB_BJOBS_FORMAT-none},$LSF_ENVDIR" = 1,none,/e ] && echo No job found',
     None),
])
def test_unruly_commands(tmp_path, script, message):
    (tmp_path / "bjobs").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "bjobs").chmod(0o755)
    env = {"PATH": f"{tmp_path}:/usr/bin:/bin", "LSB_NTRIES": "99", "LSB_BJOBS_FORMAT": "id",
           "LSF_ENVDIR": "/e"}
    with Plugin("lsf", env=env) as plugin:
        if message:
            pytest.raises(PluginError, plugin.poll).match(message)
        else:
            assert plugin.poll() == {}
