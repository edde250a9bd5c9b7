"""The hand-over report, and what all the reads of history share: access and progress."""

import json
import os
import pty
import pwd
import socket
import subprocess
import threading
from html.parser import HTMLParser

import pytest

from harness.daemon import QWARDEN, Connection
from harness.past import DAY, HOUR, Past
from harness.slurm import OTHER_USER as OWNER
from harness.slurm import THIRD_USER as READER

HOSTILE = '<script>alert(1)</script>\x1b[2J"'


@pytest.fixture
def past():
    past = Past(days=2, outages=((HOUR, 2 * HOUR), (DAY + 6 * HOUR, DAY + 9 * HOUR)))
    past.job("1", (0, "queued"), (DAY + 12 * HOUR, "blocked"), (DAY + 18 * HOUR, "running"))
    past.job("2", (0, "queued"), (HOUR, "completed"))
    job = past.job("3", (DAY + HOUR, "doomed"), (DAY + 3 * HOUR, "cancelled"))
    past.action(job, DAY + 3 * HOUR, evidence=HOSTILE, rule="max_doomed")
    past.action(job, HOUR, outcome="reported")
    return past


def test_the_summary_counts_pending_jobs_by_verdict_and_leaves_outages_blank(daemon, fake, past):
    summary = past.load(daemon(fake.stanza())).get("summary", cluster="cori")
    [activity] = summary["activity"]

    def at(hour):
        point = (past.began + DAY + hour * HOUR - activity["from"]) // activity["every"]
        return {verdict: counts[point] for verdict, counts in activity["pending"].items()
                if counts[point] != 0}

    assert [at(2), at(4), at(13), at(20)] == [{"queued": 1, "doomed": 1}, {"queued": 1},
                                              {"blocked": 1}, {}]
    assert set(at(7).values()) == {None}
    assert {state: n for state, n in activity["ended"].items() if n} == {"cancelled": 1}
    assert [(each["began"] - past.began, each["length"]) for each in summary["outages"]] == [
        (DAY + 6 * HOUR, 3 * HOUR)]
    assert [action["outcome"] for action in summary["actions"]] == ["done"]


def test_a_flood_of_reports_does_not_hide_a_cancel(daemon, fake, past):
    for n in range(500):
        past.action(past.job(str(100 + n), (0, "blocked")), 2 * DAY - n, outcome="reported")
    summary = past.load(daemon(fake.stanza())).get("summary")
    assert summary["actions"][-1]["outcome"] == "done" and summary["actions_left_out"] == 300
    assert {total["outcome"]: total["count"] for total in summary["totals"]} == {
        "reported": 500, "done": 1}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_the_text_and_the_page_tell_the_same_and_keep_users_text_as_text(daemon, fake, past):
    warden = past.load(daemon(fake.stanza()))
    warden.post("pause", note=HOSTILE)
    page = Page(warden.cli("report", "--since", "24h", "--html").stdout)
    assert {"svg", "rect", "table"} <= page.tags and "script" not in page.tags
    for text in (page.text, warden.cli("report", "--since", "24h").stdout):
        assert text.count("<script>alert(1)</script>\\x1b[2J") == 2
        for fact in ("test answers.", "all clusters, by", "max_doomed", "slurmctld is down",
                     "Jobs on cori", "Ended: 1 cancelled."):
            assert fact in text


@pytest.mark.skipif(os.getuid() != 0, reason="only root can act as other users")
def test_a_user_learns_only_of_their_own_jobs(daemon, fake, tmp_path):
    past = Past(days=0.5, outages=((HOUR, 2 * HOUR),))
    for job_id, user, queue in [("1", OWNER, "own"), ("2", "root", "secret")]:
        past.action(past.job(job_id, (0, "blocked", queue), (900, "completed"), user=user,
                             uid=pwd.getpwnam(user).pw_uid, queue=queue, name=queue), 600)
    warden = past.load(daemon(fake.stanza(), readers=[READER]))
    config = json.dumps({"clusters": {"cori": fake.stanza()},
                         "policies": [{"name": "a", "max_blocked": "1m"}]})
    for user, jobs in [(OWNER, 1), (READER, 2)]:
        texts = [warden.cli(*args, "--json", user=user, input=config).stdout
                 for args in (["stats"], ["replay", "--config", "-"], ["report", "--since", "1d"])]
        assert all(("secret" in text) == (user == READER) for text in texts)
        stats, replay, summary = map(json.loads, texts)
        assert len(stats["reasons"]) == replay["due"] == len(summary["actions"]) == jobs
        assert summary["activity"][0]["pending"]["blocked"][0] == jobs
        assert (summary["outages"][0]["error"] is None) == (user == OWNER) == stats["own_jobs_only"]
        result = warden.cli("backup", "-", user=user)
        assert (result.returncode, result.stdout) == (3, "") and "only an admin" in result.stderr
    assert "No job was seen" in warden.cli("stats", "--user", "root", user=OWNER).stdout


@pytest.mark.skipif(os.getuid() != 0, reason="only root can act as other users")
def test_an_admin_s_backup_is_written_with_their_own_rights(daemon, fake):
    warden = daemon(fake.stanza(), admins=[OWNER])
    assert "Permission denied" in warden.cli("backup", warden.dir / "copy.db", user=OWNER).stderr
    (warden.dir / "own").mkdir()
    os.chown(warden.dir / "own", pwd.getpwnam(OWNER).pw_uid, -1)
    assert warden.cli("backup", warden.dir / "own/copy.db", user=OWNER).returncode == 0
    assert (warden.dir / "own/copy.db").owner() == OWNER


def test_a_long_request_tells_its_progress_and_holds_up_nobody(daemon, fake):
    past = Past(days=0.1)
    for n in range(4000):
        past.job(str(n), (0, "blocked"), name="x" * 100)
    warden = past.load(daemon(fake.stanza()))
    slow = [{"name": f"p{n}", "match": {"name": "*x?" * 8 + "y"}, "max_blocked": "1h"}
            for n in range(5000)]
    body = json.dumps({"config": json.dumps({"clusters": {"cori": fake.stanza()},
                                             "policies": slow}), "progress": 1})
    held = [Connection(warden.socket) for _ in range(3)]
    for connection in held:
        connection.request("POST", "/v1/replay", body)
    replies = [connection.getresponse() for connection in held]
    assert warden.get("stats")["reasons"] and warden.get("jobs", name="x*", limit=1)["jobs"]
    for reply in replies:
        assert 0 <= json.loads(reply.readline())["progress"] < 1
    held[0].close()
    warden.stop()


@pytest.mark.parametrize("last, status, said", [
    ('{"clusters":[],"reasons":[]}\n', 0, ""),
    ('{"error":"it broke","status":503}\n', 3, "qwarden: it broke\r\n"),
    (None, 3, "qwarden: lost the daemon: it closed the connection\r\n")])
def test_the_command_shows_progress_on_a_terminal_and_wipes_it(tmp_path, last, status, said):
    def serve():
        with listener.accept()[0] as peer:
            peer.recv(65536)
            pieces = ['{"progress":0.25}\n{"prog', 'ress":0.5}\n', *([last, ""] if last else [])]
            peer.sendall(("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n" + "".join(
                f"{len(piece):x}\r\n{piece}\r\n" for piece in pieces)).encode())

    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(tmp_path / "s"))
        listener.listen()
        threading.Thread(target=serve, daemon=True).start()
        ours, theirs = pty.openpty()
        result = subprocess.run([QWARDEN, "stats", "--json", "--socket", tmp_path / "s"],
                                stdout=subprocess.PIPE, stderr=theirs, text=True)
    os.write(theirs, b"$")
    shown = ""
    while not shown.endswith("$"):
        shown += os.read(ours, 4096).decode()
    wipe = "\r" + " " * 20 + "\r"
    assert shown == f"Reading history: 25%{wipe}Reading history: 50%{wipe}{said}$"
    assert (result.returncode, result.stdout) == (status, "" if status else last)
