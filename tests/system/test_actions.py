"""The steps that stand before an action, against a scripted scheduler."""

import time

import pytest

from harness.slurm_host import until

BLOCKED = {"verdict": "blocked", "reason": "ReqNodeNotAvail", "evidence": "n1 is down."}
CANCEL = {"max_blocked": "0.3s", "action": "cancel"}


def outcomes(warden, job_id):
    return [action["outcome"] for action in warden.actions(job_id)]


def test_a_blocked_job_is_cancelled_with_its_record(daemon, fake):
    fake.put("1", **BLOCKED)
    fake.put("2")
    warden = daemon(fake.stanza(), CANCEL)
    job = warden.until_job("1", state="cancelled")
    assert job["ending"]["exit"] == 10
    assert "policy p1 (max_blocked 0.3s)" in job["ending"]["text"]
    [action] = warden.actions("1")
    assert (action["outcome"], action["rule"], action["tries"]) == ("done", "max_blocked", 1)
    assert action["evidence"] == "n1 is down." and action["elapsed"] > 0.3
    assert [change["state"] for change in action["history"]] == ["pending", "cancelled"]
    assert fake.asked("cancel") == ["1"]


def test_nothing_is_cancelled_without_a_policy(daemon, fake):
    fake.put("1", verdict="doomed")
    warden = daemon(fake.stanza())
    warden.polls(5)
    assert warden.actions() == [] and warden.why("1")["rules"] == []


def test_a_report_is_recorded_once_even_over_a_restart(daemon, fake):
    fake.put("1", **BLOCKED)
    warden = daemon(fake.stanza(), {"max_blocked": "0.2s"})
    warden.until_action("1", "reported")
    warden.restart()
    warden.polls(8)
    assert outcomes(warden, "1") == ["reported"]
    assert fake.asked("cancel") == fake.asked("look") == []


@pytest.mark.parametrize("change", [{"state": "running"}, {"verdict": "queued"},
                                    {"state": "completed"}, {"submitted": 1700009999}])
def test_the_fresh_look_spares_a_job_that_has_changed(daemon, fake, change):
    fake.put("1", **BLOCKED)
    fake.set(on_look={"1": change}, outcome="spared")
    warden = daemon(fake.stanza(), CANCEL)
    assert "fresh look" in warden.until_action("1", "spared")["note"]
    assert "submitted" in change or fake.asked("cancel") == []


@pytest.mark.parametrize("fault", ["error", "exit", "garbage", "cut"])
def test_a_failed_look_sends_nothing(daemon, fake, fault):
    fake.put("1", **BLOCKED)
    fake.set(look=fault)
    warden = daemon(fake.stanza(), CANCEL)
    until("three looks", lambda: len(fake.asked("look")) >= 3)
    assert fake.asked("cancel") == [] and warden.actions() == []
    fake.set(look=None)
    warden.until_job("1", state="cancelled")


@pytest.mark.parametrize("conduct", [{"outcome": "ignored"}, {"outcome": "failed"},
                                     {"cancel": "exit"}, {"cancel": "error"}])
def test_a_cancel_that_does_nothing_is_tried_three_times_in_one_record(daemon, fake, conduct):
    fake.put("1", **BLOCKED)
    fake.set(**conduct)
    warden = daemon(fake.stanza(), CANCEL)
    until("the last try", lambda: [a for a in warden.actions("1", outcome="failed")
                                   if a["tries"] == 3])
    warden.restart()
    warden.polls(10)
    assert fake.asked("cancel") == ["1"] * 3
    assert outcomes(warden, "1") == ["failed"]
    assert warden.why("1")["rules"][0]["note"] == "it has been tried 3 times"


def test_a_cancel_whose_reply_is_lost_is_confirmed_by_a_poll(daemon, fake):
    fake.put("1", **BLOCKED)
    fake.set(cancel="cut")
    warden = daemon(fake.stanza(), CANCEL)
    warden.until_action("1", "done")
    assert fake.asked("cancel") == ["1"]


def test_a_job_that_vanishes_after_an_accepted_cancel_was_cancelled(daemon, fake):
    fake.put("1", **BLOCKED)
    fake.set(outcome="ignored")
    warden = daemon(fake.stanza(lag="60"), CANCEL)
    until("the cancel", lambda: fake.asked("cancel"))
    fake.remove("1")
    assert warden.until_job("1", state="cancelled")["ending"]["exit"] == 10


@pytest.mark.parametrize("fields, stanza, policy, note", [
    ({"protected": "it is a cron job"}, {}, {}, "cron"),
    ({"user": "nobody"}, {"privileged": False}, {}, "not privileged"),
    ({"queue": "main,long"}, {}, {"match": {"queue": "main"}}, "only some of its queues"),
])
def test_some_jobs_are_only_reported(daemon, fake, fields, stanza, policy, note):
    fake.put("1", **BLOCKED, **fields)
    warden = daemon(fake.stanza(**stanza), CANCEL | policy)
    assert note in warden.until_action("1", "reported")["note"]
    assert fake.asked("cancel") == []


def test_an_owner_with_no_name_may_be_the_one_that_is_ignored(daemon, fake):
    fake.put("1", **BLOCKED, user=None, uid=54321)
    warden = daemon(fake.stanza(), {"match": {"user": "operator"}, "action": "ignore"}, CANCEL)
    assert "no name" in warden.until_action("1", "reported")["note"]
    assert warden.job("1")["user"] == "54321"


def test_a_pause_withholds_over_a_restart_until_it_is_lifted(daemon, fake):
    warden = daemon(fake.stanza(), CANCEL)
    warden.post("pause", note="maintenance")
    warden.post("pause", **{"for": "0.1s"})
    warden.restart()
    fake.put("1", **BLOCKED)
    warden.until_action("1", "withheld")
    assert warden.get("health")["pauses"][0]["note"] == "maintenance"
    assert warden.call("POST", "resume", {"cluster": "test"})[0] == 409
    assert fake.asked("cancel") == []
    assert warden.post("resume")["resumed"] == 1
    warden.until_job("1", state="cancelled")
    assert outcomes(warden, "1") == ["done", "withheld"]


def test_an_exemption_holds_against_the_site_and_the_owner(daemon, fake):
    fake.put("1")
    warden = daemon(fake.stanza(), CANCEL)
    warden.post("exemptions", id="1", note="a demo")
    warden.post("watches", id="1", max_blocked="0.1s")
    warden.restart()
    fake.put("1", **BLOCKED)
    until("both rules", lambda: outcomes(warden, "1") == ["withheld"] * 2)
    assert "a demo" in warden.why("1")["exempt"] and fake.asked("cancel") == []
    assert warden.delete("exemptions", id="1")["removed"] == 1
    warden.until_job("1", state="cancelled")


def test_the_breaker_counts_the_last_hour_over_a_restart(daemon, fake):
    fake.put("1", "2", **BLOCKED)
    warden = daemon(fake.stanza(), CANCEL | {"max_actions": 3})
    warden.until_job("2", state="cancelled")
    warden.restart()
    fake.put("3", "4", **BLOCKED)
    warden.until_action("4", "withheld")
    assert fake.asked("cancel") == ["1", "2"]
    fake.put("3", "4", verdict="queued")
    warden.until_job("4", verdict="queued")
    assert warden.get("health")["breakers"][0]["backlog"] == 0
    assert warden.post("resume")["breakers"] == []


@pytest.mark.parametrize("restart", [False, True])
def test_the_breaker_counts_each_job_that_had_the_same_id(daemon, fake, restart):
    fake.put("1", **BLOCKED)
    warden = daemon(fake.stanza(), CANCEL | {"max_actions": 1})
    warden.until_job("1", state="cancelled")
    if restart:
        warden.restart()
    fake.put("1", state="pending", submitted=1700009999, **BLOCKED)
    warden.until_action("1", "withheld")
    assert fake.asked("cancel") == ["1"]


def test_a_release_approves_the_backlog_and_no_later_job(daemon, fake):
    fake.put("1", "2", **BLOCKED)
    warden = daemon(fake.stanza(), CANCEL | {"max_actions": 1})
    warden.until_action("2", "withheld")
    assert warden.call("POST", "resume", {"release": 1})[0] == 409
    assert warden.post("resume", release=5)["released"] == 2
    fake.put("3", "4", **BLOCKED)
    warden.until_action("4", "withheld")
    warden.until_job("2", state="cancelled")
    assert fake.asked("cancel") == ["1", "2"]


def test_an_array_counts_once_and_a_watch_not_at_all(daemon, fake):
    for task in range(4):
        fake.put(f"7[{task}]", group="7", task=task, **BLOCKED)
    fake.put("8", "9")
    warden = daemon(fake.stanza(), CANCEL | {"max_actions": 1})
    warden.post("watches", id=["8", "9"], max_pending="0.2s")
    until("six cancels", lambda: len(warden.actions(outcome="done")) == 6)
    assert warden.get("health")["breakers"] == []


def test_a_heterogeneous_job_goes_through_its_leader(daemon, fake):
    fake.put("5+0", group="5")
    fake.put("5+1", group="5", leader="5+0")
    warden = daemon(fake.stanza(), CANCEL)
    warden.post("exemptions", id="5+1")
    fake.put("5+0", "5+1", **BLOCKED)
    assert "5+1 is exempt" in warden.until_action("5+0", "withheld")["note"]
    warden.delete("exemptions", id="5")
    assert warden.until_job("5+1", state="cancelled")["ending"]["exit"] == 10
    assert fake.asked("cancel") == ["5+0"]
    assert "done" in [action["outcome"] for action in warden.why("5+1")["actions"]]


def test_a_watch_cannot_weaken_the_site(daemon, fake):
    fake.put("1")
    warden = daemon(fake.stanza(), CANCEL)
    warden.post("watches", id="1", max_blocked="none", transient_reasons="ReqNodeNotAvail",
                action="report")
    fake.put("1", **BLOCKED)
    assert warden.until_action("1", "done")["policy"] == "p1"


def test_upcoming_lists_the_soonest_first(daemon, fake):
    fake.put("1")
    fake.put("2", **BLOCKED)
    fake.put("3", verdict="waiting")
    warden = daemon(fake.stanza(), {"max_blocked": "1h", "max_pending": "2d"})
    rows = warden.get("upcoming")["upcoming"]
    assert [(row["id"], row["rule"]) for row in rows] == [
        ("2", "max_blocked"), ("1", "max_pending"), ("2", "max_pending")]
    assert 3500 < rows[0]["due_in"] <= 3600 and rows[0]["note"] == "its action is report"


def test_a_job_that_vanishes_unwatched_after_a_cancel_is_lost(daemon, fake):
    fake.put("1", **BLOCKED)
    fake.set(outcome="ignored")
    warden = daemon(fake.stanza(lag="2"), CANCEL)
    until("the cancel", lambda: fake.asked("cancel"))
    warden.stop()
    fake.remove("1")
    warden.start()
    assert warden.until_job("1", state="lost")["ending"]["exit"] == 15
    assert outcomes(warden, "1") == ["failed"]


def test_a_job_that_vanishes_while_a_slow_cancel_holds_up_the_polls_is_lost(daemon, fake):
    """The scheduler may have ignored the cancel, and run the job meanwhile."""
    fake.put("1", **BLOCKED)
    fake.set(outcome="ignored", delay=3)
    warden = daemon(fake.stanza(lag="2"), CANCEL)
    until("the cancel", lambda: fake.asked("cancel"))
    fake.remove("1")
    assert warden.cli("wait", "1").returncode == 15


@pytest.mark.parametrize("fault", ["failed", "late"])
def test_a_job_that_vanishes_in_an_outage_after_a_cancel_is_lost(daemon, fake, fault):
    fake.put("1", **BLOCKED)
    fake.set(outcome="ignored")
    warden = daemon(fake.stanza(lag="6"), CANCEL)
    until("the cancel", lambda: fake.asked("cancel"))
    warden.polls(2)
    fake.set(poll="error" if fault == "failed" else None)
    until("the outage", lambda: fault == "late" or warden.cluster()["error"])
    with fake.state() as state:  # This holds up the next poll.
        until("the outage", lambda: warden.cluster()["stale"])
        state.update(jobs={}, poll=None)
    assert warden.until_job("1", state="lost")["ending"]["exit"] == 15


def test_a_watch_that_outlasts_a_stop_never_binds_to_a_later_job(daemon, fake):
    warden = daemon(fake.stanza())
    warden.post("watches", id="1", cancel=True)
    warden.stop()
    fake.put("1", "2", submitted=int(time.time()) + 3600)
    warden.start()
    warden.polls(5)
    assert warden.get("watches")["watches"] == [] and fake.asked("cancel") == []
    assert warden.post("watches", id="2")["watches"][0]["bound"]
