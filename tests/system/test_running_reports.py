"""Findings, and what `try`, `why` and `report` show of them."""

import json
import sqlite3
import subprocess
import time
from html.parser import HTMLParser

import pytest

from harness.daemon import QWARDEN
from harness.output import (DT, FATAL, append, dt_lines, findings, start, until_finding,
                            until_steps)
from harness.slurm_host import until

HOSTILE = "=1+1</title></svg><script>alert(1)</script><img src=x onerror=\"a()\">&amp;\x1b[2J"


def attempt(*words, text=None):
    return subprocess.run([QWARDEN, "try", *words], input=text, capture_output=True, text=True)


def test_try_shows_matches_with_their_numbers(tmp_path):
    log = tmp_path / "cpl.log"
    log.write_bytes(b"\xff\0\n" * 40000 + (dt_lines(*range(1, 9)) + f"\x1b[2J{FATAL}\r\n").encode())
    words = [log, "--progress", DT, "--fatal-output", FATAL, "--fatal-output", "MUSPI"]
    fatal, other, progress = json.loads(attempt(*words, "--json").stdout)["patterns"]
    assert (fatal["matches"], other["matches"], progress["matches"]) == (1, 1, 8)
    assert [(line["line"] - 40000, line["seconds"]) for line in progress["lines"]] == [
        (n, n) for n in (1, 2, 3, 4, 5, 8)]
    done = attempt(*words)
    assert done.returncode == 0 and "usually took 4.5s" in done.stdout and "\x1b" not in done.stdout


@pytest.mark.parametrize("words, status, message", [
    (["-", "--progress", "nothing"], 1, "matches 0 lines"),
    (["-", "--progress", r"dt =(?<second>\d+)"], 0, "seconds"),
    (["-", "--progress", r"(?<seconds>dt)"], 0, "gave no number on 1 of"),
    (["-", "--progress", "("], 2, "is wrong at character 1"),
    (["/no/such/file", "--progress", "x"], 2, "No such file"),
    (["/", "--progress", "x"], 2, "Is a directory"), (["-"], 2, "give --progress")])
def test_try_says_what_is_wrong(words, status, message):
    done = attempt(*words, text=dt_lines(5))
    assert done.returncode == status and message in done.stdout + done.stderr


def test_a_long_run_with_no_progress_lines_is_slow(daemon, fake, tmp_path):
    now = int(time.time())
    for number, (seconds, state) in enumerate([(600, "completed"), (620, "completed"),
                                               (7200, "timeout"), (580, "completed")], 1):
        fake.put(str(number), state=state, started=now - 9000, ended=now - 9000 + seconds,
                 node_count=4, nodes="n[1-4]")
    start(fake, "5", tmp_path, started=now - 2500)
    start(fake, "6", tmp_path, started=now - 1200)
    start(fake, "7", tmp_path, started=now - 2500, node_count=8)
    warden = daemon(fake.stanza())
    slow = until_finding(warden, "5", "slow")
    assert (slow["factor"], slow["baseline"], slow["baseline_from"]) == (4, 600, "run_times")
    assert findings(warden, "6") == findings(warden, "7") == {}
    fake.put("5", state="completed", ended=now)
    start(fake, "8", tmp_path, started=now - 2500)
    assert "3 earlier healthy runs" in until_finding(warden, "8", "slow")["text"]
    like = warden.get("runs", id="8")["jobs"][0]["like_runs"]
    assert [(run["id"], run["slow"]) for run in like] == [
        ("5", True), ("4", False), ("2", False), ("1", False)]
    assert warden.get("nodes")["runs"] == 4
    fake.put("8", state="pending", attempt=2, started=None)
    warden.until_job("8", findings=[])


def test_a_run_that_timed_out_is_no_baseline(daemon, fake, tmp_path):
    start(fake, "1", tmp_path, dt_lines(5, 5, 5))
    warden = daemon(fake.stanza(), {"progress": DT})
    until_steps(warden, "1", 3)
    fake.put("1", state="timeout")
    start(fake, "2", tmp_path, dt_lines(50, 50, 50))
    assert until_steps(warden, "2", 3)["baseline_from"] == "first_steps"


def test_a_finding_is_told_once(daemon, fake, tmp_path):
    out, notices = start(fake, "1", tmp_path, dt_lines(100, 100)), tmp_path / "notices"
    warden = daemon(fake.stanza(), {"progress": DT, "baseline": "10s"},
                    notify=[{"command": ["/bin/sh", "-c", f"cat >> {notices}"]}])
    assert until_finding(warden, "1", "slow")["factor"] == 10
    told = until("the notice", lambda: notices.exists() and notices.read_text())
    warden.polls(3)
    warden.restart()
    append(out, dt_lines(200, 200, 200))
    until("the new factor", lambda: findings(warden, "1")["slow"]["factor"] == 20)
    warden.polls(10)
    assert "10.0 times" in told and "20.0 times" not in notices.read_text()
    assert "▅▅███" in warden.cli("why", "1").stdout


def test_a_pruned_job_takes_its_steps_along(daemon, fake, tmp_path):
    start(fake, "1", tmp_path, dt_lines(1, 2) + f"{FATAL}\n")
    warden = daemon(fake.stanza(), {"progress": DT, "fatal_output": FATAL})
    until_steps(warden, "1", 2)
    warden.stop()
    with sqlite3.connect(warden.database) as db:
        def counts():
            return [db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
                    for table in ("readings", "runs", "steps", "fatal_lines")]

        assert counts() == [1, 1, 2, 1]
        db.execute("DELETE FROM jobs")
        assert counts() == [0] * 4


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.names, self.text = [], set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.names |= dict(attrs).keys()

    def handle_data(self, data):
        self.text += data


def test_hostile_text_stays_text(daemon, fake, tmp_path):
    times = [68 if n % 10 == 0 else 28 + n % 3 for n in range(1, 41)] + [241, 510, 376, 420, 390]
    warden = daemon(fake.stanza(), {"progress": DT, "fatal_output": "FATAL", "fatal_grace": "1h"})
    for job, steps in (("1", times[:40]), ("2", times)):
        start(fake, job, tmp_path, dt_lines(*steps) + f"FATAL {HOSTILE}\n", name=HOSTILE,
              submitted=int(time.time()) - 5400, started=int(time.time()) - 3600, time_limit=7200)
        until_steps(warden, job, len(steps))
        fake.put("1", state="completed", ended=int(time.time()))
    assert until_finding(warden, "2", "slow")["since"] < time.time() - sum(times[39:]) + 5
    warden.post("watches", id=["2"], labels={"case": "<b>F2000</b>"})
    html = warden.cli("report", "2", "--html").stdout
    (tmp_path / "report.html").write_text(html)
    page = Page(html)
    assert not {"script", "img", "link"} & set(page.tags)
    assert not {"src", "href", "onerror"} & page.names
    assert (page.tags.count("svg"), page.tags.count("circle")) == (2, len(times))
    assert page.text.count(HOSTILE.replace("\x1b", "\\x1b")) == 2 and "<b>F2000" in page.text
    assert "\x1b" not in warden.cli("report", "2").stdout
    assert ",\"'=1+1<" in warden.cli("report", "2", "--csv").stdout
