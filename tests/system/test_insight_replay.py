"""`qwarden replay`, against what the live daemon did and on histories whose truth is known."""

import json
import random

import pytest

from harness.command import example
from harness.past import DAY, HOUR, MINUTE, Past
from harness.slurm_host import until

CANCEL = {"name": "site", "max_blocked": "10m", "action": "cancel"}


@pytest.fixture
def replay(daemon, fake):
    """replay(past) gives a function that replays policies on it."""
    def load(past):
        warden = past.load(daemon(fake.stanza()))

        def run(*policies, stanza=None, **query):
            config = {"clusters": {"cori": fake.stanza(**stanza or {})}, "policies": policies,
                      "notify": [{"command": "/bin/true"}]}
            return warden.post("replay", config=json.dumps(config), cluster="cori", **query)
        return run
    return load


def due(result, field="fate"):
    return {job["id"]: job[field] for job in result["jobs"]}


def stir(fake, rng, ids):
    with fake.state() as state:
        for job_id in rng.sample(ids, 12):
            job = state["jobs"][job_id]
            if job["state"] == "running":
                job.update(state="pending", attempt=job.get("attempt", 1) + 1)
            elif job["state"] == "pending" and rng.random() < 0.1:
                job.update(state="running")
            job.update(verdict=rng.choice(["queued", "waiting", "transient", "blocked", "doomed"]),
                       reason=rng.choice(["Priority", "Licenses", "ReqNodeNotAvail"]),
                       expected_start=rng.random() < 0.2)


@pytest.mark.parametrize("seed", [1, 2])
def test_it_finds_what_the_live_daemon_found_at_the_same_polls(daemon, fake, seed):
    rng = random.Random(seed)
    ids = [str(n) for n in range(1, 121)]
    for kind, name in enumerate(["skip", "strict", "job"]):
        fake.put(*ids[kind::3], name=name)
    warden = daemon(
        fake.stanza(), {"match": {"name": "skip"}, "action": "ignore"},
        {"match": {"name": "strict"}, "max_blocked": "1.2s", "blocked_reasons": ["Licenses"],
         "action": "cancel", "max_actions": "none", "max_transient": "none",
         "max_doomed": "none", "max_pending": "none"},
        {"max_transient": "0.4s", "max_blocked": "0.7s", "max_doomed": "0.3s", "max_pending": "3s"})
    for turn in range(30):
        stir(fake, rng, ids)
        if turn % 10 == 4:
            fake.set(poll="error")
            until("an outage", lambda: warden.cluster()["error"] == "the scheduler is down")
            stir(fake, rng, ids)
            if turn == 14:
                warden.stop()
                warden.start(polled=False)
            fake.set(poll=None)
        warden.polls(1)
    with fake.state() as state:
        for job in state["jobs"].values():
            job["state"] = "cancelled" if job["state"] == "cancelled" else "completed"
    warden.polls(3)

    def findings(rows):
        return sorted((row["id"], row["attempt"], row["policy"], row["rule"], row["action"],
                       row["elapsed"]) for row in rows)

    # A job that changes between the poll and the fresh look has changed within that poll.
    live = [action for action in warden.actions() if action["outcome"] != "spared"]
    result = warden.post("replay", config=warden.file.read_text())
    assert findings(result["jobs"]) == findings(live)
    assert len({(action["policy"], action["rule"]) for action in live}) == 5
    cancels = len(fake.asked("cancel"))
    assert result["rules"][0]["cancelled"] == result["would_cancel"] == cancels > 0


def test_the_breaker_trips_where_the_live_one_did(daemon, fake):
    fake.put("1", "2", verdict="blocked")
    warden = daemon(fake.stanza(), {"max_blocked": "0.3s", "action": "cancel", "max_actions": 3})
    warden.until_job("2", state="cancelled")
    fake.put("3", "4", verdict="blocked")
    warden.until_action("4", "withheld")
    [trip] = warden.post("replay", config=warden.file.read_text())["breakers"]
    assert (trip["due"], trip["past_hour"], trip["max_actions"]) == (2, 2, 3)
    assert "2 due and 2 in the last hour" in warden.log


def test_it_takes_two_polls_in_a_row_and_tells_what_came_of_each_job(replay):
    past = Past(days=1, outages=((HOUR + 600, HOUR + 660),))
    past.job("1", (0, "blocked"), (630, "running"))
    past.job("2", (0, "blocked"), (660, "running"))
    past.job("3", (0, "blocked"), (900, "running"), (990, "completed"))
    past.job("4", (0, "blocked"), (900, "cancelled"))
    past.job("5", (0, "blocked"), (900, "cancelled"), claim="qwarden cancelled it.")
    past.job("6", (0, "running"), (60, "blocked", None, 2))
    past.job("7", (HOUR, "blocked"), (HOUR + 690, "running"))
    result = replay(past)(CANCEL)
    assert due(result) == {"2": "started", "3": "completed", "4": "left", "5": "cancelled",
                           "6": "pending"}
    assert (result["due"], result["started"], result["completed"]) == (5, 2, 1)
    assert due(result, "time")["2"] == past.began + 630


def test_an_outage_breaks_only_the_shorter_limits_and_only_once_it_has_happened(replay):
    past = Past(days=1, outages=((HOUR, 2 * HOUR),))
    past.job("1", (0, "blocked"))
    past.job("2", (HOUR - 300, "blocked"))
    run = replay(past)
    assert due(run(CANCEL), "time") == {"1": past.began + 630, "2": past.began + 2 * HOUR + 630}
    assert due(run(CANCEL | {"max_blocked": "90m"}), "time")["1"] == past.began + 150 * MINUTE + 30


def test_since_keeps_the_clocks_that_were_running(replay):
    past = Past(days=3)
    past.job("1", (0, "blocked"))
    past.job("2", (0, "blocked"), (HOUR, "queued"))
    past.job("3", (0, "blocked"), (HOUR, "completed"))
    result = replay(past)(CANCEL, since=past.began + DAY)
    assert due(result, "elapsed") == {"1": DAY + 30}


def test_a_warning_delays_the_cancel(replay):
    past = Past(days=1)
    past.job("1", (0, "blocked"))
    past.job("2", (0, "blocked"), (50 * MINUTE, "running"))
    result = replay(past)(CANCEL | {"warn_before": "1h"})
    assert due(result, "time") == {"1": past.began + HOUR}


def test_what_would_only_be_reported_is_not_cancelled(replay):
    past = Past(days=0.1)
    past.job("1", (0, "blocked"), protected="it is a cron job")
    past.job("2", (0, "blocked"), exempt="by root")
    past.job("3", (0, "blocked"), user="amber", uid=50000)
    past.job("4+1", (0, "blocked"), group_id="4", leader="4+0")
    run = replay(past)
    assert due(run(CANCEL), "action") == {"1": "report", "2": "report", "3": "cancel"}
    assert "not privileged" in due(run(CANCEL, stanza={"privileged": False}), "note")["3"]
    assert list(due(run(CANCEL, stanza={"users": ["amber"]}))) == ["3"]


def test_a_dissolved_range_went_on_to_start_and_is_due_no_longer(replay):
    past = Past(days=1)
    past.job("7_[]", (0, "blocked"), (900, "queued"), group_id="7", tasks="1", dissolved=1200)
    past.job("7_1", (1200, "running"), (1500, "completed"), group_id="7", task=1)
    run = replay(past)
    assert due(run(CANCEL)) == {"7_[1]": "completed"}
    assert run({"name": "site", "max_pending": "1h"})["due"] == 0


def test_the_breaker_counts_an_array_once_and_an_hour_at_a_time(replay):
    past = Past(days=1)
    for n in range(40):
        past.job(f"1_{n}", (0, "blocked"), group_id="1", task=n)
    for n in range(100):
        past.job(str(100 + n), (2 * HOUR + 150 * n, "blocked"))
    for n in range(26):
        past.job(str(300 + n), (12 * HOUR + 30 * (n > 10), "blocked"))
    run = replay(past)
    assert [(trip["time"] - past.began, trip["due"], trip["past_hour"])
            for trip in run(CANCEL)["breakers"]] == [(12 * HOUR + 630, 26, 0)]
    assert run(CANCEL | {"max_actions": "none"})["trips"] == 0
    assert run(CANCEL | {"max_actions": 20})["trips"] == 5


def test_a_limit_cuts_the_list_but_not_the_counts_and_keeps_those_that_started(replay):
    past = Past(days=0.1)
    for n in range(1, 6):
        past.job(str(n), (0, "blocked"), *([(900, "running")] if n == 5 else []))
    run = replay(past)
    for limit, ids in [(0, []), (2, ["5", "1"]), (5, ["5", "1", "2", "3", "4"])]:
        result = run(CANCEL, limit=limit)
        assert (list(due(result)), result["due"], result["more"]) == (ids, 5, limit < 5)


@pytest.mark.parametrize("policy, stanza", [
    ("max_bloked: 1h", ""), ("max_blocked: 30", ""), ("blocked_reasons: [Priorty]", ""),
    ("max_blocked: 1h", "    fle: x\n"), ("max_blocked: 1h\n    warn_before: 1h", "")])
def test_a_bad_file_gets_the_sentence_that_a_reload_gives(daemon, fake, policy, stanza):
    warden = daemon(fake.stanza())
    assert not warden.reload(f"socket: {warden.socket}\ndatabase: {warden.database}\n"
                             f"clusters:\n  test:\n    plugin: {fake.stanza()['plugin']}\n"
                             f"    file: {fake.file}\n{stanza}"
                             f"policies:\n  - name: a\n    {policy}\n")
    result = warden.cli("replay", "--config", warden.file)
    assert result.returncode == 2
    assert result.stderr == f"qwarden: {warden.get('health')['config_error']}\n"


def test_nothing_that_the_file_names_is_run_or_made(daemon, fake, tmp_path):
    plugin = tmp_path / "plugin"
    plugin.write_text(f"#!/bin/sh\ntouch {tmp_path}/made/ran\n")
    plugin.chmod(0o755)
    (tmp_path / "made").mkdir()
    config = {"database": f"{tmp_path}/made/db", "socket": f"{tmp_path}/made/socket",
              "clusters": {"test": {"plugin": str(plugin)}}, "notify": [{"command": str(plugin)}],
              "policies": [{"name": "a", "max_silence": "1h"}]}
    warden = daemon(fake.stanza())
    notes = " ".join(warden.post("replay", config=json.dumps(config))["notes"])
    assert "are not checked" in notes and "max_silence of policy a is about running jobs" in notes
    warden.polls(2)
    assert not list((tmp_path / "made").iterdir())


def test_the_command(daemon, fake, tmp_path):
    past = Past(days=1)
    for n in range(1, 61):
        past.job(str(n), (0, "blocked"), (900, "running"),
                 (990, "completed" if n > 20 else "failed"))
    warden = past.load(daemon(fake.stanza()))
    file = tmp_path / "new.yaml"
    text = json.dumps({"clusters": {"cori": fake.stanza()}, "policies": [CANCEL]}, indent=1)
    file.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    result = warden.cli("replay", "--config", file, "--since", "7d")
    assert ("60 jobs would have been due, and 60 cancelled. In fact 60 of those due went on to "
            "start, and 40 completed.") in result.stdout
    assert "tripped 1 time" in result.stdout and "raise --limit" in result.stderr
    result = warden.cli("replay", "--config", "-", "--json", input=text)
    assert json.loads(result.stdout)["due"] == 60

    file.write_text(text, encoding="utf-16")
    for args, message in [([], "--config FILE"), (["--config", file], "UTF-8"),
                          (["--config", tmp_path], "Is a directory"),
                          (["--config", "/dev/zero"], "larger than 1 MiB")]:
        result = warden.cli("replay", *args)
        assert result.returncode == 2 and message in result.stderr


@pytest.mark.parametrize("step", ["1. Install, and observe", "3. Try the new file on the past"])
def test_the_files_in_the_roll_out_guide_are_valid(daemon, fake, step):
    assert daemon(fake.stanza()).post("replay", config=example("roll-out.md", step))["rules"]
