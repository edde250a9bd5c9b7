"""What the loadleveler plugin makes of llq and llsummary, and what it sends."""

import time

import pytest

from harness.plugin import Plugin, PluginError
from simulators.base import GARBAGE, Job
from simulators.canned import can
from simulators.loadleveler import BUSY, NOTHING, LoadLeveler, closing, stanza


@pytest.fixture
def ll(tmp_path):
    return LoadLeveler(tmp_path / "ll")


@pytest.fixture
def plugin(ll):
    with Plugin("loadleveler", ll.options) as plugin:
        yield plugin


STATES = {
    ("pending", "queued"): ["Idle"],
    ("pending", "waiting"): ["Not Queued", "Deferred", "User Hold", "User & System Hold",
                             "User and System Hold"],
    ("pending", "blocked"): ["System Hold"],
    ("pending", "transient"): ["Vacate Pending", "Vacated", "Reject Pending", "Rejected"],
    ("starting", None): ["Pending", "Starting"],
    ("running", None): ["Running", "Complete Pending", "Remove Pending"],
    ("suspended", None): ["Checkpointing", "Preempted", "Preempt Pending", "Resume Pending"],
    ("cancelled", None): ["Canceled", "Cancelled", "Removed", "Not Run"],
    ("failed", None): ["Terminated", "Submission Error"],
    ("unknown", None): ["Completed", "Unexpanded"],
}


def test_every_state(ll, plugin):
    ids = {ll.submit(state=native): (native, *meaning)
           for meaning, natives in STATES.items() for native in natives}
    jobs = plugin.poll()
    assert {id: (job["native_state"], job["state"], job.get("verdict"))
            for id, job in jobs.items()} == ids
    assert {job["native_state"] for job in jobs.values() if "protected" in job} == {
        "Complete Pending", "Remove Pending"}
    assert {job.get("reason", "None") for job in jobs.values()} <= set(plugin.greeting["reasons"])


@pytest.mark.parametrize("code, state, exit_code", [
    ("0", "completed", 0), ("768", "failed", 3), ("9", "failed", None), ("", "unknown", None),
    ("1001", "unknown", None),
])
def test_completed_is_not_success(ll, plugin, code, state, exit_code):
    id = ll.submit()
    ll.finish(id, extra={"Completion Code": code})
    job = plugin.poll()[id]
    assert (job["state"], job.get("exit_code")) == (state, exit_code)


def test_removed_at_its_limit_is_a_timeout(ll, plugin):
    id = ll.submit(time_limit=600)
    ll.finish(id, None, state="Removed", started=int(time.time()) - 601)
    assert plugin.poll()[id]["state"] == "timeout"


def test_a_held_step_that_once_ran_has_not_started(ll, plugin):
    id = ll.submit()
    ll.start(id, state="User Hold")
    assert plugin.poll()[id].keys().isdisjoint({"started", "nodes"})


def test_messages(ll):
    ids = [ll.submit(reasons=lines) for lines in (
        [BUSY], ["Project p7 has no hours left."], ["Project p7 has no hours left.", "Ask again."])]
    later = ll.submit(reasons=["Project p7 has no hours left."], begin=int(time.time()) + 600)
    options = {**ll.options, "reasons": {"Project * has no hours left.": "doomed"}}
    with Plugin("loadleveler", options) as plugin:
        jobs = plugin.poll()
    assert [(jobs[id]["reason"], jobs[id]["verdict"]) for id in (*ids, later)] == [
        ("UserStepLimit", "queued"), ("ProjectHasNoHoursLeft", "doomed"), ("Ask again", "queued"),
        ("Deferred", "waiting")]
    assert jobs[ids[0]]["detail"] == BUSY


@pytest.mark.parametrize("text", [
    "Tue Nov 14 22:13:20 2023", "Tue Nov 14 22:13:20 UTC 2023", "Tue Nov 14 16:13:20 CST 2023",
    "Tue 14 Nov 2023 10:13:20 PM UTC", "Tue 14 Nov 2023 04:13:20 PM CST"])
def test_dates(ll, text):
    id = ll.submit(extra={"Queue Date": text})
    with Plugin("loadleveler", ll.options, {"TZ": "CST6"}) as plugin:
        assert plugin.poll()[id]["submitted"] == 1700000000


@pytest.mark.parametrize("fields", [
    {"submitted": int(time.time()) + 8 * 3600}, {"extra": {"Recurring": "True"}},
    {"extra": {"Submitting Cluster": "east", "Scheduling Cluster": "west"}}])
def test_steps_that_are_only_reported(ll, plugin, fields):
    id = ll.submit(**fields)
    job = plugin.poll()[id]
    assert job["protected"] and plugin.cancel(job)[id]["outcome"] == "spared"


def test_blue_gene(ll, plugin):
    size = {"BG Size Requested": "2048", "BG Status": "Running", "BG Node Board List": ""}
    id = ll.submit(workdir="/w/./", stdout="./o.txt", extra=size)
    assert plugin.poll()[id]["node_count"] == 2048
    block = {**size, "BG Size Allocated": "2048", "BG Error Text": "cable fault",
             "BG Midplane List": "R04-M0,R04-M1,\n" + 21 * " " + "R05-M0,R05-M1"}
    ll.start(id, nodes=["fen1"], extra={**block, "BG Block Status": "Booting"})
    assert plugin.poll()[id]["state"] == "starting"
    ll.update(id, extra={**block, "BG Block Status": "Initialized"})
    job = plugin.poll()[id]
    assert (job["state"], job["nodes"], job["node_count"], job["stdout"], job["detail"]) == (
        "running", "R04-M0,R04-M1,R05-M0,R05-M1", 2048, "/w/o.txt", "cable fault")
    assert "stderr" not in job


def test_the_old_header_and_a_cluster_banner(tmp_path):
    job = Job(id="a-b.site.org.7.0", state="Idle", submitted=1700000000)
    text = stanza(job).replace("=====", 15 * "=")
    can(tmp_path, "llq", f"===== Cluster east =====\n\n{text}{closing([job])}")
    with Plugin("loadleveler", {"bin_dir": tmp_path}) as plugin:
        assert plugin.poll()[job.id]["group"] == "a-b.site.org.7"
        assert not plugin.end["warning"]


@pytest.mark.parametrize("fault, message", [
    ("outage", "2539-463"), ("cut", "cut off"), ("silence", "no sure list"),
    ("garbage", f"Queue Date: {GARBAGE}"),
])
def test_a_bad_answer_fails_the_poll(ll, plugin, fault, message):
    id = ll.submit()
    ll.fault(fault)
    with pytest.raises(PluginError, match=message):
        plugin.poll()
    ll.heal()
    assert id in plugin.poll()


def test_a_missing_step_fails_the_poll(tmp_path):
    job = Job(id="a.7.0", state="Idle", submitted=1700000000)
    can(tmp_path, "llq", stanza(job) + closing([job, job]))
    with Plugin("loadleveler", {"bin_dir": tmp_path}) as plugin:
        pytest.raises(PluginError, plugin.poll).match("printed 1 steps, but counts 2")


def test_a_warning_spoils_an_empty_list_but_not_a_whole_one(ll, plugin):
    assert plugin.poll() == {}
    ll.fault("chatter")
    pytest.raises(PluginError, plugin.poll).match("2539-457")
    assert ll.submit() in plugin.poll()
    assert "2539-457" in plugin.end["warning"]


def forged(id):
    return stanza(Job(id=id, user="ci", state="Completed", exit_code=0, submitted=1700000000))


@pytest.mark.parametrize("field", ["name", "comment", "workdir"])
@pytest.mark.parametrize("text", [
    forged("fen1.101.0"), forged("fen1.103.0"), forged("fen1.999.0"), forged("fen1.x.101.0"),
    forged("fen1.102.0"), f"{'Owner':>19}: ci\n{'Status':>19}: Completed\n{80 * '-'}",
    80 * "-", "===== Job fen1.101 =====", "===== Job Step  =====", closing([]), NOTHING,
], ids=range(11))
def test_a_job_s_text_alters_no_other_record(ll, plugin, field, text):
    first, forger, last = ll.submit(user="ci"), ll.submit(user="eve"), ll.submit(user="ci")
    before = plugin.poll()
    ll.update(forger, **{field: f"/x\n{text}\n"})
    jobs = plugin.poll()
    assert jobs.keys() == before.keys()
    assert (jobs[first], jobs[last]) == (before[first], before[last])
    assert (jobs[forger]["user"], jobs[forger]["state"]) == ("eve", "pending")


def test_steps_of_several_schedds_are_kept_apart(ll, plugin):
    steps = ll.submit_steps(2, host="fen1.site.org")
    namesake = ll.submit(id="fen2.site.org.101.0", group="fen2.site.org.101")
    jobs = plugin.poll()
    assert plugin.cancel({**jobs[steps[0]], "id": "fen1.site.org.101"})["fen1.site.org.101"][
        "outcome"] != "sent"
    assert plugin.cancel(jobs[steps[1]])[steps[1]]["outcome"] == "sent"
    assert ll.calls("llcancel") == [["llcancel", "fen1.site.org.101.1"]]
    assert list(plugin.poll()) == [steps[0], namesake]


def test_a_step_that_starts_at_the_last_moment_runs_on(ll, plugin):
    id = ll.submit()
    job = plugin.poll()[id]
    ll.fault("race")
    assert plugin.cancel(job)[id]["outcome"] == "spared"
    assert ll.calls(*ll.ORDERS) == [["llhold", id], ["llhold", "-r", id]]


def test_a_cancel_that_does_nothing_leaves_no_hold(ll, plugin):
    id = ll.submit()
    job = plugin.poll()[id]
    ll.fault("deaf", "llcancel")
    assert plugin.cancel(job)[id]["outcome"] == "sent"
    assert plugin.poll()[id] == job


def test_a_system_hold_is_never_released(ll, plugin):
    id = ll.submit(state="System Hold")
    job = plugin.poll()[id]
    ll.fault("denied")
    assert "not authorized" in plugin.cancel(job)[id]["text"]
    plugin.look({**job, "intent": int(time.time())})
    assert ll.calls("llhold") == []


def test_history_is_used_where_it_can_be_read(ll):
    steps = ll.submit_steps(2, name="two")
    with Plugin("loadleveler", {**ll.options, "history_file": "/spool/history"}) as plugin:
        jobs = plugin.poll()
        for code, id in enumerate(steps):
            ll.finish(id, code, listed=False)
        assert [job["state"] for job in plugin.look(*jobs.values()).values()] == [
            "completed", "failed"]
        assert ll.calls()[-1] == ["llsummary", "-l", "-j", "fen1.101", "/spool/history"]
        assert plugin.check()["accounting"]["ok"]

        ll.fault("denied")
        asked = len(ll.calls("llsummary"))
        for found in plugin.look(*jobs.values()).values():
            assert found["outcome"] == "absent" and "Permission denied" in found["text"]
        assert len(ll.calls("llsummary")) == asked + 1
        assert not plugin.check()["accounting"]["ok"]
