"""The three output rules, and the ways in which files change under them."""

import os
import shutil
import time

import pytest

from harness.output import (DT, FATAL, age, append, dt_lines, rule, shimmed, start, until_note,
                            until_read, until_steps)
from harness.slurm_host import until

HANG = {"fatal_output": FATAL, "fatal_grace": "0.3s", "action": "cancel"}
QUIET = {"max_silence": "0.5s", "action": "cancel"}


def left_alone(warden, fake, polls=12):
    warden.polls(polls)
    return warden.actions() == [] and fake.asked("cancel") == []


def lines_of(warden, job_id):
    return [each["line"] for each in warden.get("runs", id=job_id)["jobs"][0]["fatal_lines"]]


def test_a_fatal_line_is_acted_on_and_kept(daemon, fake, tmp_path):
    start(fake, "1", tmp_path, f"fine\nrank 7: {FATAL} (rc 5)\n")
    start(fake, "2", tmp_path, "fine\n")
    warden = daemon(fake.stanza(), HANG)
    action = warden.until_action("1", "done")
    assert action["rule"] == "fatal_output" and FATAL in action["evidence"]
    assert warden.job("1")["ending"]["exit"] == 11
    assert lines_of(warden, "1") == [f"rank 7: {FATAL} (rc 5)"]
    assert fake.asked("cancel") == ["1"]


@pytest.mark.parametrize("pieces", [
    [FATAL[:9], FATAL[9:] + "\n"], [FATAL], ["10%\r20%\r", FATAL + "\r30%"],
    [bytes(range(256)) * 999, b"\xff\0" + FATAL.encode() + b"\0\n"],
    ["x" * (65536 * 3 - 4096 * 2 - 9) + FATAL + "y" * 500000],
], ids=["split", "unfinished", "bar", "binary", "long"])
def test_a_fatal_line_is_found_in_any_shape(daemon, fake, tmp_path, pieces):
    out = start(fake, "1", tmp_path)
    warden = daemon(fake.stanza(), HANG)
    for piece in pieces:
        until_read(warden, "1")
        append(out, piece)
        warden.polls(2)
    warden.until_action("1", "done")
    assert FATAL in lines_of(warden, "1")[0] and len(lines_of(warden, "1")[0]) < 1300


def test_half_a_line_is_not_judged_as_a_whole_one(daemon, fake, tmp_path):
    out = start(fake, "1", tmp_path, "error")
    warden = daemon(fake.stanza(), HANG | {"fatal_output": ["^error$", "error(?!s: 0)"]})
    until_read(warden, "1")
    assert left_alone(warden, fake)
    append(out, "s: 0\r\n")
    assert left_alone(warden, fake)
    append(out, "error\r\n")
    warden.until_action("1", "done")


@pytest.mark.parametrize("touched", [False, True])
def test_an_earlier_runs_line_does_not_count(daemon, fake, tmp_path, touched):
    out = tmp_path / "run.log"
    out.write_text(f"{FATAL}\n")
    time.sleep(1.1)
    started = int(time.time())
    if touched:
        append(out, "starting again\n")
    start(fake, "1", tmp_path, None, stdout=out, started=started)
    warden = daemon(fake.stanza(), HANG)
    warden.polls(2)
    append(out, "going on\n")
    until_read(warden, "1")
    assert left_alone(warden, fake)
    append(out, f"again: {FATAL}\n")
    warden.until_action("1", "done")
    assert lines_of(warden, "1") == [f"again: {FATAL}"]


def start_on_the_minute(fake, out, submitted_before):
    out.write_text("hello\n")
    minute = int(out.stat().st_mtime) // 60 * 60
    start(fake, "7", out.parent, None, stdout=out, started=minute,
          submitted=minute - submitted_before)


def test_an_exact_start_on_the_minute_is_not_taken_for_a_rounded_one(daemon, fake, tmp_path):
    start_on_the_minute(fake, tmp_path / "run.log", 0)
    assert daemon(fake.stanza(), QUIET).until_action("7", "done")["rule"] == "max_silence"


@pytest.mark.parametrize("submitted_before", [0, 17])
def test_a_file_from_the_minute_of_a_rounded_start_may_be_older(daemon, fake, tmp_path,
                                                                submitted_before):
    start_on_the_minute(fake, tmp_path / "run.log", submitted_before)
    warden = daemon(fake.stanza(grain="60"), QUIET)
    assert left_alone(warden, fake)
    until_note(warden, "7", "max_silence", "written in this attempt")
    warden.config["policies"][0]["output"] = "*.log"
    assert warden.reload() and left_alone(warden, fake)


def test_a_glob_passes_over_earlier_runs_and_finds_new_files(daemon, fake, tmp_path):
    folder = tmp_path / "case [1]*"
    (folder / "cpl.log.d").mkdir(parents=True)
    (folder / "cpl.log.0").write_text(f"{FATAL}\n")
    age(folder / "cpl.log.0")
    start(fake, "7", folder)
    warden = daemon(fake.stanza(), HANG | QUIET | {"output": "cpl.log.*"})
    until_note(warden, "7", "max_silence", "written in this attempt")
    shutil.copy(folder / "cpl.log.0", folder / "cpl.log.0.bak")
    warden.config["policies"][0].pop("max_silence")
    assert warden.reload() and left_alone(warden, fake)
    (folder / "cpl.log.1").write_text(f"new {FATAL}\n")
    warden.until_action("7", "done")
    assert lines_of(warden, "7") == [f"new {FATAL}"]


def test_output_takes_the_schedulers_patterns(daemon, fake, tmp_path):
    start(fake, "7_2", tmp_path, name="a*", group="7", task=2)
    (tmp_path / "ab.7.2.log").write_text(f"other {FATAL}\n")
    (tmp_path / "a*.7.2.log").write_text(f"own {FATAL}\n")
    warden = daemon(fake.stanza(), HANG | {"output": "%x.%A.%a.log"})
    warden.until_action("7_2", "done")
    assert lines_of(warden, "7_2") == [f"own {FATAL}"]


def rotate(out):
    out.rename(f"{out}.1")


def copy_and_truncate(out):
    shutil.copy(out, f"{out}.1")
    out.write_text("")


@pytest.mark.parametrize("change", [rotate, copy_and_truncate, lambda out: out.write_text("")])
def test_no_step_is_lost_or_doubled_when_a_file_is_rotated(daemon, fake, tmp_path, change):
    out = start(fake, "1", tmp_path, dt_lines(1, 2, 3))
    warden = daemon(fake.stanza(), {"progress": DT, "output": "1.out*"})
    until_steps(warden, "1", 3)
    change(out)
    append(out, dt_lines(4, 5, 6, 7))
    until_steps(warden, "1", 7)
    warden.polls(3)
    assert [step["seconds"] for step in until_steps(warden, "1", 7)["steps"]] == [*range(1, 8)]


def test_offsets_steps_and_clocks_survive_a_crash(daemon, fake, tmp_path):
    out = start(fake, "1", tmp_path, dt_lines(1, 2) + f"{FATAL}\n" + dt_lines(3)[:-3])
    warden = daemon(fake.stanza(), {"progress": DT, "fatal_output": FATAL, "max_silence": "1h"})
    until_steps(warden, "1", 2)
    until("some silence", lambda: rule(warden, "1", "max_silence")["elapsed"] > 1)
    warden.polls(2)
    warden.kill()
    append(out, "50")
    time.sleep(3)
    warden.start()
    fatal = until("a read", lambda: rule(warden, "1", "fatal_output")["elapsed"])
    assert fatal > 1 and rule(warden, "1", "max_silence")["elapsed"] > 1
    assert fatal < time.time() - warden.job("1")["started"] - 3
    append(out, "\n")
    assert [step["seconds"] for step in until_steps(warden, "1", 3)["steps"]] == [1, 2, 3.5]


def test_silence_is_acted_on_and_any_byte_ends_it(daemon, fake, tmp_path):
    out = start(fake, "1", tmp_path, "hello\n")
    warden = daemon(fake.stanza(), QUIET | {"max_silence": "1h"})
    until("some silence", lambda: rule(warden, "1", "max_silence")["elapsed"] > 2)
    append(out, ".")
    until("its end", lambda: rule(warden, "1", "max_silence")["elapsed"] < 2)
    warden.post("watches", id=["1"], max_silence="0.5s")
    assert warden.until_action("1", "done")["policy"] == "watch"


def test_with_progress_chatter_is_silence_but_start_up_is_not(daemon, fake, tmp_path):
    out = start(fake, "1", tmp_path, "building\n")
    warden = daemon(fake.stanza(), QUIET | {"progress": DT})
    assert left_alone(warden, fake)
    until_note(warden, "1", "max_silence", "matches 'progress', and none has")
    append(out, dt_lines(1))
    until("the cancel", lambda: append(out, "waiting for rank 3\n") or fake.asked("cancel"))


def test_a_size_that_lags_is_not_silence(daemon, fake, tmp_path):
    out = start(fake, "1", tmp_path, "hello\n", stdout=tmp_path / "lagging")
    warden = daemon(fake.stanza(), {"progress": DT, "max_silence": "1h"},
                    options={"env": shimmed(tmp_path)})
    warden.polls(3)
    append(out, dt_lines(1, 2))
    until_steps(warden, "1", 2)


@pytest.mark.parametrize("spoil, words", [
    (os.unlink, "is missing"), (lambda out: (out.unlink(), out.mkdir()), "not a regular file"),
    (lambda out: (rotate(out), out.touch()), "moved or removed"),
    (lambda out: (out.unlink(), os.mkfifo(out)), "not a regular file")])
def test_a_file_that_cannot_be_followed_is_not_silent(daemon, fake, tmp_path, spoil, words):
    out = start(fake, "1", tmp_path, "hello\n")
    warden = daemon(fake.stanza(), {"max_silence": "1h"})
    until("a read", lambda: rule(warden, "1", "max_silence")["elapsed"])
    spoil(out)
    until_note(warden, "1", "max_silence", words)
    warden.config["policies"][0] |= {"max_silence": "1ms", "action": "cancel"}
    assert warden.reload() and left_alone(warden, fake)
    assert words in warden.cli("why", "1").stdout


def test_a_job_that_is_not_running_is_not_silent(daemon, fake, tmp_path):
    start(fake, "1", tmp_path, "hello\n")
    fake.put("1", state="suspended")
    fake.put("2", state="running", started=int(time.time()), stdout="/dev/null")
    warden = daemon(fake.stanza(), QUIET)
    assert left_alone(warden, fake)
    until_note(warden, "2", "max_silence", "names no file")


def test_lines_in_a_shared_file_never_count(daemon, fake, tmp_path):
    out = start(fake, "1", tmp_path, "hello\n")
    start(fake, "2", tmp_path, None, stdout=out, name="not followed")
    warden = daemon(fake.stanza(), HANG | {"match": {"name": ["job"]}})
    until_note(warden, "1", "fatal_output", "another job")
    append(out, f"{FATAL}\nunfinished {FATAL}")
    assert left_alone(warden, fake)
    fake.put("2", state="failed", ended=int(time.time()))
    until_read(warden, "1")
    warden.config["policies"][0]["fatal_output"] = "MUSPI"
    append(out, "\n")
    assert warden.reload() and left_alone(warden, fake)
    append(out, f"own {FATAL}\n")
    warden.until_action("1", "done")
    assert lines_of(warden, "1") == [f"own {FATAL}"]


def test_a_file_is_shared_under_any_name(daemon, fake, tmp_path):
    os.link(start(fake, "1", tmp_path, f"{FATAL}\n"), tmp_path / "other")
    start(fake, "2", tmp_path, None, stdout=tmp_path / "other")
    warden = daemon(fake.stanza(), HANG)
    assert left_alone(warden, fake)
    until_note(warden, "2", "fatal_output", "another job")


def test_one_slow_step_is_spared_and_two_are_not(daemon, fake, tmp_path):
    start(fake, "1", tmp_path, dt_lines(10, 10, 10, 99, 10, 99))
    start(fake, "2", tmp_path, dt_lines(10, 10, 10, 10, 99, 50))
    warden = daemon(fake.stanza(), {"progress": DT, "max_slowdown": 4, "action": "cancel"})
    assert "at least 5.0 times the baseline of 10s" in warden.until_action("2", "done")["evidence"]
    warden.polls(5)
    assert fake.asked("cancel") == ["2"]


def test_a_watch_cannot_change_what_the_site_reads(daemon, fake, tmp_path):
    out = start(fake, "1", tmp_path)
    warden = daemon(fake.stanza(), HANG)
    warden.post("watches", id=["1"], output="elsewhere", fatal_output="other", fatal_grace="1h")
    until("the watch", lambda: "no file" in rule(warden, "1", "fatal_output", "watch")["note"])
    append(out, f"{FATAL}\n")
    assert warden.until_action("1", "done")["policy"] == "p1"


def test_a_new_pattern_sees_the_attempts_earlier_lines(daemon, fake, tmp_path):
    start(fake, "1", tmp_path, f"{FATAL}\n" + dt_lines(1, 2))
    warden = daemon(fake.stanza())
    warden.post("watches", id=["1"], progress=DT)
    until_steps(warden, "1", 2)
    warden.post("watches", id=["1"], fatal_output=FATAL, fatal_grace="0.2s")
    warden.until_action("1", "done")
    assert len(until_steps(warden, "1", 2)["steps"]) == 2


def test_a_costly_watch_holds_up_nothing_else(daemon, fake, tmp_path):
    out = start(fake, "1", tmp_path, ("a" * 40 + "!b\n") * 20000)
    start(fake, "2", tmp_path)
    warden = daemon(fake.stanza(), HANG)
    warden.post("watches", id=["1"], fatal_output="^(a|aa)+b", max_silence="0.2s")
    warden.post("watches", id=["2"], output="/*/*/*/*/*/*/*/*/x", max_silence="0.2s")
    warden.polls(10)
    assert fake.asked("cancel") == []
    append(out, f"{FATAL}\n")
    assert warden.until_action("1", "done")["policy"] == "p1"


def test_a_job_is_requeued_once_with_fresh_clocks(daemon, fake, tmp_path):
    out = start(fake, "1", tmp_path, f"{FATAL}\n")
    warden = daemon(fake.stanza(), HANG | {"action": "requeue"})
    assert warden.until_action("1", "done")["action"] == "requeue"
    append(out, "second attempt\n")
    start(fake, "1", tmp_path, None)
    until_read(warden, "1")
    warden.polls(10)
    assert len(warden.actions("1")) == 1
    append(out, f"{FATAL}\n")
    assert "once already" in warden.until_action("1", "withheld")["note"]
    assert fake.asked("requeue") == ["1"]


def test_the_command_runs_first_then_the_signal_then_the_cancel(daemon, fake, tmp_path):
    start(fake, "1", tmp_path, f"{FATAL}\n", name="$(x) 'y")
    script = f"env | grep ^QWARDEN_ > {tmp_path}/env; until [ -e {tmp_path}/go ]; do sleep .1; done"
    warden = daemon(fake.stanza(), HANG | {"before_action": ["/bin/sh", "-c", script],
                                           "signal": "USR1", "signal_delay": "0.5s"})
    until_note(warden, "1", "fatal_output", "before_action is running")
    warden.polls(5)
    assert fake.asked("signal") == []
    (tmp_path / "go").touch()
    warden.until_job("1", state="cancelled")
    assert [action["action"] for action in warden.actions("1")] == ["cancel", "signal"]
    assert {"QWARDEN_ID=1", "QWARDEN_NAME=$(x) 'y", "QWARDEN_NODES=n[1-4]",
            "QWARDEN_RULE=fatal_output"} <= set((tmp_path / "env").read_text().splitlines())
    assert warden.call("POST", "watches", {"id": ["1"], "before_action": "/bin/true"})[0] == 400


@pytest.mark.parametrize("command", [["/no/such/program"], ["/bin/false"], ["/bin/sleep", "999"]])
def test_a_command_that_fails_does_not_hold_the_action_back(daemon, fake, tmp_path, command):
    start(fake, "1", tmp_path, f"{FATAL}\n")
    warden = daemon(fake.stanza(timeout="2s"), HANG | {"before_action": command})
    warden.until_action("1", "done")
    assert "before_action for job 1" in warden.log
