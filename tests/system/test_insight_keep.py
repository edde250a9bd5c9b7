"""Pruning, the backup and the SQL views."""

import json
import os
import resource
import sqlite3
import stat
import subprocess
from contextlib import closing

import pytest

from harness.command import example
from harness.daemon import Connection
from harness.past import DAY, HOUR, STATES, VERDICTS, Past
from harness.slurm_host import until

BLOCKED = {"verdict": "blocked", "reason": "ReqNodeNotAvail", "evidence": "n1 is down."}


def sql(database, query, *values):
    with closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as db:
        return db.execute(query, values).fetchall()


def stored(warden):
    return {row[0] for row in sql(warden.database, "SELECT id FROM jobs")}


def pruned(warden):
    until("a pass that prunes", lambda: "pruned " in warden.log)
    return warden


def ran(past, job_id, ended, **columns):
    return past.job(job_id, (0, "queued"), (ended, "completed"), **columns)


def test_only_whole_families_that_ended_long_ago_go(daemon, fake):
    past = Past(days=3)
    past.action(ran(past, "1", HOUR), HOUR)
    ran(past, "2", 2 * DAY + HOUR)
    past.job("3", (0, "blocked"))
    for group, last in [("4", HOUR), ("5", 2 * DAY + HOUR), ("6", 9 * DAY)]:
        ran(past, f"{group}_1", HOUR, group_id=group, task=1)
        ran(past, f"{group}_2", last, group_id=group, task=2)
    warden = pruned(past.load(daemon(fake.stanza(), keep="1d")))
    assert stored(warden) == {"2", "3", "5_1", "5_2", "6_1", "6_2"}
    assert sql(warden.database, "SELECT count(DISTINCT job) FROM changes") == [(6,)]
    assert [action["id"] for action in warden.actions()] == ["1"]
    [cori] = warden.get("stats", cluster="cori")["clusters"]
    assert cori["observed"] == DAY


def test_parts_go_whose_group_the_scheduler_stopped_naming(daemon, fake):
    past = Past(days=3)
    ran(past, "1_1", HOUR, family=1)
    ran(past, "1_2", HOUR, family=1, group_id="1")
    ran(past, "1_3", HOUR, family=1)
    warden = pruned(past.load(daemon(fake.stanza(), keep="1d")))
    warden.restart()
    until("the rest to go", lambda: not stored(warden))


def test_a_large_history_goes_in_steps_and_leaves_a_sound_file(daemon, fake):
    past = Past(days=3)
    for n in range(9000):
        ran(past, f"1_{n}", HOUR, group_id="1", task=n)
        ran(past, str(n + 10), 9 * DAY if n < 6000 else HOUR)
    warden = pruned(past.load(daemon(fake.stanza(), keep="1d")))
    assert stored(warden) == {str(n + 10) for n in range(6000)}
    assert sql(warden.database, "SELECT count(*) FROM changes") == [(6000,)]
    assert sql(warden.database, "PRAGMA integrity_check") == [("ok",)]


def test_events_are_gone_exactly_up_to_the_last_pruned_change(daemon, fake):
    past = Past(days=3)
    ran(past, "1", HOUR)
    past.job("2", (2 * HOUR, "queued"), (3 * HOUR, "blocked"))
    warden = pruned(past.load(daemon(fake.stanza(), keep="1d")))
    assert warden.call("GET", "events", after=1, follow=0)[0] == 410
    assert [event["seq"] for event in warden.get("events", after=2, follow=0)] == [3, 4]


def test_no_number_is_used_twice_after_everything_is_pruned(daemon, fake):
    past = Past(days=3)
    ran(past, "1", HOUR)
    warden = pruned(past.load(daemon(fake.stanza(), keep="1d")))
    fake.put("9")
    warden.restart()
    assert [event["seq"] for event in until("an event", lambda: warden.get("events", after=2,
                                                                           follow=0))] == [3]
    assert sql(warden.database, "SELECT job FROM jobs") == [(2,)]


@pytest.mark.parametrize("jump", [-3650 * DAY, 3650 * DAY])
def test_age_is_observed_time_whatever_the_wall_clock_said(daemon, fake, jump):
    past = Past(days=3)
    past.began += jump
    ran(past, "1", HOUR)
    ran(past, "2", 2 * DAY + HOUR)
    assert stored(pruned(past.load(daemon(fake.stanza(), keep="1d")))) == {"2"}


def test_an_old_outage_stays_while_a_live_job_spans_it(daemon, fake):
    past = Past(days=4, outages=((HOUR, 2 * HOUR), (9 * HOUR, 11 * HOUR),
                                 (3 * DAY + HOUR, 3 * DAY + 4 * HOUR)))
    ran(past, "1", HOUR)
    past.job("2", (5 * HOUR, "blocked"))
    warden = pruned(past.load(daemon(fake.stanza(), keep="1d")))
    assert sql(warden.database, "SELECT length FROM v_outages WHERE cluster = 'cori'") == [
        (2 * HOUR,), (3 * HOUR,)]


def test_the_file_stops_growing(daemon, fake):
    warden = daemon(fake.stanza(poll="0.02s"), keep="0.2s")
    sizes = []
    for turn in range(8):
        ids = [str(1000 * turn + n) for n in range(1000, 2000)]
        fake.put(*ids, workdir="/scratch/" + "x" * 200)
        warden.until_job(ids[-1], state="pending")
        fake.put(*ids, state="completed")
        warden.until_job(ids[-1], state="completed")
        fake.remove(*ids)
        until("the jobs to be pruned", lambda: not stored(warden))
        sizes += sql(warden.database, "PRAGMA page_count")[0]
    assert sizes[-1] <= sizes[1] * 1.1


def test_the_views_speak_in_words_while_the_daemon_is_down(daemon, fake):
    fake.put("1", **BLOCKED)
    fake.put("2", **BLOCKED, name="spared")
    warden = daemon(fake.stanza(), {"match": {"name": "job"}, "max_blocked": "0.2s",
                                    "action": "cancel"})
    warden.until_action("1", "done")
    fake.put("2", verdict="queued", reason="Resources", evidence=None)
    warden.until_job("2", reason="Resources")
    warden.restart()
    warden.stop()
    database = warden.database
    assert sql(database, "SELECT id, state, reason, verdict, evidence, exit_code FROM v_jobs "
                         "WHERE id = '2'") == [("2", "pending", "Resources", "queued", None, None)]
    assert sql(database, "SELECT state, verdict FROM v_history WHERE id = '1' ORDER BY seq") == sql(
        database, "SELECT state, verdict FROM v_action_history ORDER BY seq") == [
            ("pending", "blocked"), ("cancelled", None)]
    assert sql(database, "SELECT id, rule, rule_limit, outcome FROM v_actions") == [
        ("1", "max_blocked", 0.2, "done")]
    assert sql(database, "SELECT error FROM v_outages")[-1] == ("qwardend was not running",)
    assert sql(database, "SELECT * FROM states") == list(enumerate(STATES))
    assert sql(database, "SELECT * FROM verdicts") == list(enumerate(VERDICTS))[1:]
    shown = subprocess.run(["sqlite3", "-bail", database], input=example("history.md", "SQL views"),
                           capture_output=True, text=True, check=True).stdout
    assert "n1 is down." in shown


def test_every_state_has_the_daemon_s_name_in_the_views(daemon, fake):
    given = [state for state in STATES if state not in ("unseen", "lost")]
    for n, state in enumerate(given):
        fake.put(str(n), state=state)
    for verdict in VERDICTS[1:]:
        fake.put(f"9{verdict}", verdict=verdict)
    warden = daemon(fake.stanza())
    warden.polls(2)
    assert set(sql(warden.database, "SELECT id, state, verdict FROM v_jobs")) == {
        (job["id"], job["state"], job["verdict"]) for job in warden.get("jobs")["jobs"]}


@pytest.fixture
def busy(daemon, fake):
    """A daemon with some megabytes of history, which it adds to at every poll."""
    past = Past(days=1)
    for n in range(20000):
        ran(past, str(n), HOUR)
    return past.load(daemon(fake.stanza(poll="0.01s")))


def test_a_backup_is_private_sound_and_can_be_restored(busy, daemon, fake, tmp_path):
    copy = tmp_path / "copy.db"
    result = busy.cli("backup", "--json", copy, umask=0)
    assert json.loads(result.stdout) == {"file": str(copy), "bytes": copy.stat().st_size}
    assert stat.S_IMODE(copy.stat().st_mode) == 0o600
    assert not list(tmp_path.glob("*.part-*")) + list(busy.dir.glob("*.copy-*"))
    assert sql(copy, "PRAGMA integrity_check") == [("ok",)]
    assert daemon(fake.stanza(), database=str(copy)).job("19999")["state"] == "completed"


def test_a_backup_goes_to_a_pipe(busy, tmp_path):
    with open(tmp_path / "copy.db", "wb") as file:
        subprocess.run([busy.program(), "backup", "-"], stdout=file, env=busy.env, check=True)
    assert sql(tmp_path / "copy.db", "SELECT count(*) FROM v_jobs") == [(20000,)]


def test_a_backup_that_fails_leaves_nothing_and_replaces_nothing(busy, tmp_path):
    folder = tmp_path / "copies"
    assert "No such file or directory" in busy.cli("backup", folder / "a.db").stderr
    folder.mkdir()
    result = busy.cli("backup", folder / "a.db", restore_signals=False,
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20,) * 2))
    assert result.returncode == 1 and "File too large" in result.stderr
    assert not list(folder.iterdir())
    result = busy.cli("backup", busy.database)
    assert result.returncode == 2 and "exists already" in result.stderr


def test_a_client_that_leaves_frees_the_daemon_s_copy(busy):
    def copies():
        folder = f"/proc/{busy.pid}/fd"
        return [fd for fd in os.listdir(folder) if ".copy-" in os.path.realpath(f"{folder}/{fd}")]

    held = [Connection(busy.socket) for _ in range(4)]
    for connection in held:
        connection.request("GET", "/v1/backup")
        assert connection.getresponse().read(15) == b"SQLite format 3"
    assert len(copies()) == 4
    assert busy.call("GET", "stats")[0] == 429 and busy.job("5")
    for connection in held:
        connection.close()
    until("the copies to be closed", lambda: not copies())
    assert busy.get("stats")["reasons"]
