"""What the daemon makes of polls: identity, history, clocks and endings."""

import pytest

from harness.slurm_host import until

BLOCKED = {"verdict": "blocked", "reason": "ReqNodeNotAvail"}


def history(warden, job_id, *fields):
    return [tuple(row[field] for field in fields) for row in warden.why(job_id)["history"]]


def array(fake, tasks, **fields):
    fake.put("9_[]", group="9", tasks=tasks, **fields)


def ids(warden, job_id):
    return [(job["id"], job["state"]) for job in warden.get("jobs", id=job_id)["jobs"]]


def test_history_gains_a_row_for_a_reason_and_not_for_wording(daemon, fake):
    fake.put("1", detail="one")
    warden = daemon(fake.stanza())
    fake.put("1", detail="two", expected_start=True)
    warden.until_job("1", detail="two")
    fake.put("1", reason="Resources")
    warden.until_job("1", reason="Resources")
    fake.put("1", state="failed", exit_code=3, reason=None)
    job = warden.until_job("1", state="failed")
    assert history(warden, "1", "state", "reason", "verdict") == [
        ("pending", "Priority", "queued"), ("pending", "Resources", "queued"),
        ("failed", None, None)]
    assert job["ending"] == {"exit": 1, "text": "Not qwarden: it failed with exit code 3."}


def test_a_restart_with_the_scheduler_down_shows_the_last_reason(daemon, fake):
    fake.put("1", evidence="It waits its turn.")
    warden = daemon(fake.stanza())
    fake.put("1", reason="Licenses", evidence="It waits for a licence.")
    warden.until_job("1", reason="Licenses")
    fake.set(poll="error")
    warden.stop()
    warden.start(polled=False)
    job = warden.job("1")
    assert (job["reason"], job["evidence"], job["stale"]) == ("Licenses", None, True)


@pytest.mark.parametrize("fault", ["error", "exit", "garbage", "cut", "hang"])
def test_a_bad_poll_changes_no_job(daemon, fake, fault):
    fake.put("1", "2")
    warden = daemon(fake.stanza(timeout="3s"))
    with fake.state() as state:
        state["poll"] = fault
        state["jobs"]["1"]["state"] = "completed"
        del state["jobs"]["2"]
    until("the fault", lambda: "is stale" in warden.log)
    assert warden.cluster()["stale"] and not warden.get("health")["ok"]
    assert ids(warden, "1,2") == [("1", "pending"), ("2", "pending")]
    fake.set(poll=None)
    warden.until_job("1", state="completed", stale=False)


def test_one_hung_cluster_holds_up_no_other(daemon, fake, tmp_path):
    other = type(fake)(tmp_path, "other")
    fake.put("100")
    other.put("100", **BLOCKED)
    warden = daemon(None, {"max_blocked": "0.2s", "action": "cancel"}, polled=False,
                    clusters={"a": fake.stanza(), "b": other.stanza()})
    until("both jobs", lambda: len(ids(warden, "100")) == 2)
    fake.set(poll="hang")
    warden.until_job("100;b", state="cancelled")
    assert warden.job("100", cluster="a")["state"] == "pending"
    status, reply = warden.call("GET", "jobs/-/100")
    assert status == 409 and "both a and b" in reply["error"]


def test_clocks_stand_still_in_an_outage_and_survive_a_restart(daemon, fake):
    fake.put("1", **BLOCKED)
    warden = daemon(fake.stanza())
    warden.polls(5)
    fake.set(poll="error")
    until("the outage", lambda: warden.cluster()["stale"])
    before = warden.why("1")["clocks"]
    assert before["blocked"] == before["pending"] > 0
    warden.kill()
    warden.start(polled=False)
    until("a failed poll", lambda: warden.cluster()["error"] == "the scheduler is down")
    assert warden.why("1")["clocks"] == before


def test_a_missing_job_is_lost_only_after_good_looks(daemon, fake):
    fake.put("1", state="running")
    warden = daemon(fake.stanza())
    fake.set(missing="unsure")
    fake.remove("1")
    warden.until_job("1", state="unknown")
    warden.polls(15)
    assert warden.job("1")["ending"] is None
    fake.set(missing="absent")
    assert warden.until_job("1", state="lost")["ending"]["exit"] == 15
    fake.put("1", state="running")
    assert warden.until_job("1", state="running")["attempt"] == 1
    assert history(warden, "1", "state") == [("running",), ("unknown",), ("lost",), ("running",)]


def test_accounting_gives_the_ending_unless_it_is_another_jobs(daemon, fake):
    fake.put("1", "2", state="running", workdir="/scratch")
    warden = daemon(fake.stanza())
    ended = {"state": "completed", "exit_code": 0, "workdir": ""}
    fake.set(accounting={"1": fake.job("1") | ended, "2": fake.job("2") | ended | {"submitted": 5}})
    fake.remove("1", "2")
    assert warden.until_job("1", state="completed")["workdir"] == "/scratch"
    warden.until_job("2", state="unknown")


def test_a_recycled_id_is_another_job(daemon, fake):
    fake.put("1", **BLOCKED)
    warden = daemon(fake.stanza())
    warden.post("watches", id="1", max_pending="1d", labels={"run": "old"})
    fake.put("1", submitted=1700009999, reason="Priority", verdict="queued")
    assert warden.until_job("1", submitted=1700009999)["labels"] == {}
    assert history(warden, "1", "reason") == [("Priority",)] and warden.why("1")["rules"] == []
    assert [job["state"] for job in warden.get("jobs", label="run=old")["jobs"]] == ["lost"]


@pytest.mark.parametrize("counted", [{"attempt": 2, "submitted": 1700009999}, {}])
def test_a_requeue_reopens_the_job_with_fresh_clocks(daemon, fake, counted):
    fake.put("1", **BLOCKED)
    warden = daemon(fake.stanza())
    warden.polls(3)
    fake.put("1", state="failed", started=1700000100)
    warden.until_job("1", state="failed")
    assert warden.why("1")["clocks"]["pending"] > 0
    fake.put("1", state="pending", verdict="waiting", started=None, **counted)
    assert warden.until_job("1", state="pending")["ending"] is None
    assert history(warden, "1", "attempt") == [(1,), (1,), (2,)]
    assert warden.why("1")["clocks"]["pending"] == 0


def test_an_unknown_state_is_kept_and_triggers_nothing(daemon, fake):
    fake.put("1", state="EXPEDITING", verdict="doomed")
    warden = daemon(fake.stanza(), {"max_doomed": "1ms", "max_pending": "1ms", "action": "cancel"})
    warden.polls(4)
    job = warden.job("1")
    assert (job["state"], job["native_state"], job["verdict"]) == ("unknown", "EXPEDITING", None)
    assert warden.actions() == []


def test_tasks_leave_a_range_with_its_watch_until_it_dissolves(daemon, fake):
    array(fake, "1-3")
    warden = daemon(fake.stanza())
    warden.post("watches", id="9", labels={"run": "7"})
    assert ids(warden, "9_2") == ids(warden, "9_[1-3]") == [("9_[1-3]", "pending")]
    with fake.state() as state:
        record = state["jobs"].pop("9_[]")
        for task in (1, 2, 3):
            state["jobs"][f"9_{task}"] = record | {"id": f"9_{task}", "task": task, "tasks": "",
                                                   "state": "completed"}
    assert warden.get("wait", id="9")["exit"] == 0
    assert ids(warden, "9") == [(f"9_{task}", "completed") for task in (1, 2, 3)]
    assert ids(warden, "9_[2-3]") == [("9_2", "completed"), ("9_3", "completed")]
    assert warden.job("9_3")["labels"] == {"run": "7"}


def test_tasks_that_leave_a_range_unseen_are_not_taken_as_completed(daemon, fake):
    array(fake, "1-4")
    warden = daemon(fake.stanza())
    warden.stop()
    fake.remove("9_[]")
    fake.put("9_4", group="9", task=4, state="completed")
    warden.start()
    assert warden.get("wait", id="9")["exit"] == 15
    assert ids(warden, "9") == [("9_4", "completed"), ("9_[1-3]", "lost")]


def test_accounting_fills_in_tasks_that_left_a_range(daemon, fake):
    array(fake, "1-3")
    warden = daemon(fake.stanza())
    task = fake.job("9_[]") | {"id": "9_1", "task": 1, "tasks": "", "state": "failed"}
    fake.set(accounting={"9_[1]": task})
    array(fake, "2-3")
    warden.until_job("9_1", state="failed")
    assert ids(warden, "9") == [("9_1", "failed"), ("9_[2-3]", "pending")]


def test_a_watch_on_one_task_never_cancels_its_range(daemon, fake):
    array(fake, "1-3", **BLOCKED)
    warden = daemon(fake.stanza(unseen_grace="0.1s"))
    watch, = warden.post("watches", id="9_2", max_blocked="1ms")["watches"]
    assert not watch["bound"] and "watch the whole array" in watch["note"]
    assert "watch the whole array" in warden.cli("watch", "9_3", "--max-blocked", "1h").stderr
    assert warden.post("watches", id="10", max_blocked="1h")["watches"][0]["note"] is None
    warden.polls(6)
    assert fake.asked("cancel") == []
    with fake.state() as state:
        state["jobs"]["9_2"] = state["jobs"]["9_[]"] | {"id": "9_2", "task": 2, "tasks": ""}
        state["jobs"]["9_[]"]["tasks"] = "1,3"
    warden.until_job("9_2", state="cancelled")
    assert fake.asked("cancel") == ["9_2"]


def test_jobs_that_have_left_memory_are_found_in_the_store(daemon, fake):
    fake.put("1", name="rfm_a", workdir="/work/a/b", state="completed")
    array(fake, "1-3", state="cancelled")
    warden = daemon(fake.stanza())
    warden.post("watches", id="1", labels={"run": "7"})
    warden.until_job("1", labels={"run": "7"}, state="completed")
    fake.remove("1", "9_[]")
    until("an empty queue", lambda: not warden.get("jobs")["jobs"])
    assert ids(warden, "9_2") == ids(warden, "9") == [("9_[1-3]", "cancelled")]
    for query in ({"name": "rfm_*"}, {"workdir": "/work/a/"}, {"label": "run=7"}, {"label": "run"},
                  {"state": "completed"}, {"since": 1, "name": "rfm_a"}, {"id": "1"}):
        assert [job["id"] for job in warden.get("jobs", **query)["jobs"]] == ["1"], query
    for query in ({"name": "rfm"}, {"workdir": "/work/a/bc"}, {"label": "run=8"}, {"id": "19"},
                  {"since": 2 ** 33}):
        assert warden.get("jobs", **query)["jobs"] == [], query
    assert warden.get("jobs", since=0, limit=1)["more"]
    assert warden.get("wait", id="1")["exit"] == 0


def test_dropping_a_user_invents_no_ending(daemon, fake):
    fake.put("1", user="nobody", state="running")
    warden = daemon(fake.stanza())
    warden.stop()
    warden.config["clusters"]["test"]["users"] = "daemon"
    fake.remove("1")
    warden.start()
    assert "no longer among" in warden.until_job("1", state="unknown")["evidence"]


def test_a_watch_waits_for_its_job_and_merges_key_by_key(daemon, fake):
    warden = daemon(fake.stanza())
    warden.post("watches", id="1", max_pending="1d", max_doomed="1h", labels={"a": "1", "b": "2"})
    warden.post("watches", id="1", max_pending="none", labels={"a": None})
    warden.restart()
    assert (warden.job("1")["state"], warden.job("1")["labels"]) == ("unseen", {"b": "2"})
    assert warden.get("watches")["watches"][0]["labels"] == {"b": "2"}
    fake.put("1")
    assert warden.until_job("1", state="pending")["labels"] == {"b": "2"}
    assert [rule["rule"] for rule in warden.why("1")["rules"]] == ["max_doomed"]
