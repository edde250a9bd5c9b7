"""Notices, from their cause to a real HTTP server, a real SMTP server and a command."""

import getpass
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from aiosmtpd.smtp import AuthResult

from harness.receivers import SECRET, certificate
from harness.service import BLOCKED, check, metric, metrics_page
from harness.slurm_host import until

pytest_plugins = ["harness.service_fixtures"]

ME = getpass.getuser()
CANCEL = {"max_blocked": "0.2s", "action": "cancel"}
REPORT = {"max_blocked": "0.2s"}


def until_empty(warden):
    until("the queue to empty", lambda: metric(warden, "notices_waiting") == 0)


def until_failed(warden, tries=1):
    until("failed tries", lambda: metric(warden, "messages_total", outcome="failed") >= tries)


def script(folder, text):
    path = folder / "tell"
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return str(path)


def test_a_cancel_reaches_every_kind_of_channel(daemon, fake, hook, smtp, tmp_path):
    out = tmp_path / "told $HOME"
    fake.put("1", name="solver", **BLOCKED)
    warden = daemon(fake.stanza(), CANCEL, notify=[
        hook.entry(), smtp.entry(), smtp.entry(to=["ops@example.org", "desk@example.org"]),
        {"command": [script(tmp_path, 'cat >>"$1"'), str(out)], "every": "0.1s"}])
    warden.until_action("1", "done")
    until_empty(warden)
    [message] = hook.messages
    [notice] = message["notices"]
    assert notice == notice | {"topic": "action", "cluster": "test", "id": "1", "user": ME,
                               "policy": "p1", "rule": "max_blocked", "outcome": "done"}
    assert message["text"].startswith("qwarden: 1 action on a job\n")
    assert json.loads(out.read_text()) == message
    assert sorted(to for to, _ in smtp.mails) == sorted(
        [[f"{ME}@example.org"], ["ops@example.org", "desk@example.org"]])
    for text in message["text"], smtp.text_for(ME), smtp.text_for("desk"):
        assert f"test: job 1 (solver) of {ME}: Cancelled by qwarden under policy p1" in text
        assert "n1 is down." in text


def test_owners_hear_nothing_while_a_site_only_observes(daemon, fake, hook, smtp):
    fake.put("1", **BLOCKED)
    warden = daemon(fake.stanza(), REPORT | {"warn_before": "0.1s"},
                    notify=[hook.entry(), smtp.entry()])
    until("the report", lambda: hook.notices("report"))
    until_empty(warden)
    assert smtp.asked == [] and hook.notices("warning") == []


def test_a_channel_carries_only_its_topics(daemon, fake, hook):
    fake.put("1", "2", **BLOCKED)
    warden = daemon(fake.stanza(), CANCEL | {"max_actions": 1},
                    notify=[hook.entry(topics=["breaker"])])
    warden.until_action("2", "withheld")
    until_empty(warden)
    [[notice]] = [message["notices"] for message in hook.messages]
    assert (notice["topic"], notice["policy"], notice["id"]) == ("breaker", "p1", None)


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_a_notice_survives_an_outage_and_a_restart(daemon, fake, hook, smtp, ending):
    hook.stop()
    smtp.stop()
    fake.put("1", **BLOCKED)
    warden = daemon(fake.stanza(), CANCEL, notify=[hook.entry(), smtp.entry()])
    until_failed(warden, 4)
    getattr(warden, ending)()
    warden.start()
    until_failed(warden, 2)
    hook.start()
    smtp.start()
    until_empty(warden)
    warden.restart()
    assert metric(warden, "notices_waiting") == 0
    assert [notice["id"] for notice in hook.notices("action")] == ["1"]
    assert smtp.text_for(ME).count("job 1 ") == 1


@pytest.mark.parametrize("status", [302, 404, 429, 500])
def test_only_a_2xx_counts_and_the_url_is_never_shown(daemon, fake, hook, status):
    hook.status = status
    fake.put("1", **BLOCKED)
    warden = daemon(fake.stanza(), CANCEL, notify=[hook.entry()])
    until_failed(warden, 3)
    doctor = warden.cli("doctor").stdout
    assert f"HTTP status {status}" in doctor and warden.log.count(f"HTTP status {status}") == 1
    hook.open.clear()
    tries = hook.tries
    until("a try that stalls", lambda: hook.tries > tries)
    running = b"".join(Path(f"/proc/{pid}/{part}").read_bytes()
                       for pid in warden.children() for part in ("cmdline", "environ"))
    stored = b"".join(file.read_bytes() for file in warden.dir.glob("*.db*"))
    assert b"courier" in running and SECRET.encode() not in running + stored
    assert SECRET not in doctor + warden.log + metrics_page(warden)
    hook.status = 204
    hook.open.set()
    until_empty(warden)
    assert len(hook.messages) == 1


def test_a_stalled_receiver_holds_up_nothing_else(daemon, fake, hook, smtp):
    hook.open.clear()
    fake.put("1", **BLOCKED)
    warden = daemon(fake.stanza(), CANCEL, notify=[hook.entry(), smtp.entry()])
    until("the webhook to stall", lambda: hook.tries)
    fake.put("2", **BLOCKED)
    until("the second mail", lambda: "job 2 " in smtp.text_for(ME))
    assert hook.messages == []
    warden.restart()
    assert metric(warden, "notices_waiting", channel="webhook") == 2


def test_one_polls_5000_reports_are_one_short_message(daemon, fake, hook, smtp):
    fake.put(*map(str, range(5000)), **BLOCKED)
    warden = daemon(fake.stanza(poll="0.5s"), REPORT,
                    notify=[hook.entry(), smtp.entry(to="ops@example.org")])
    until("both messages", lambda: hook.messages and smtp.mails)
    until_empty(warden)
    [message], [(_, mail)] = hook.messages, smtp.mails
    assert message["counts"]["report"] == 5000 and len(message["notices"]) == 50
    assert len(message["text"]) < 4000 and "And 4990 more" in message["text"]
    assert mail["Subject"] == "qwarden: 5000 jobs due but left alone"
    assert "And 4800 more" in smtp.text_for("ops")


def test_a_flood_is_counted_past_the_limit_and_crowds_out_nothing(daemon, fake, hook):
    hook.stop()
    fake.put(*map(str, range(1, 10501)), **BLOCKED)
    warden = daemon(fake.stanza(poll="0.5s"), {"max_doomed": "0.1s", "action": "cancel"}, REPORT,
                    notify=[hook.entry(every="0.5s")])
    until("the reports", lambda: metric(warden, "notices_waiting") == 10500)
    fake.put("1", verdict="doomed")
    warden.until_action("1", "done")
    until_failed(warden, metric(warden, "messages_total", outcome="failed") + 2)
    with closing(sqlite3.connect(warden.database)) as db:
        assert db.execute("SELECT count(*) FROM notices").fetchone() == (10001,)
    hook.start()
    until_empty(warden)
    [message] = hook.messages
    assert (message["counts"]["report"], message["notices"][0]["outcome"]) == (10500, "done")


def test_what_comes_within_every_is_held_for_the_next_message(daemon, fake, hook):
    fake.put("1", **BLOCKED)
    warden = daemon(fake.stanza(), CANCEL, notify=[hook.entry(every="1h")])
    until("the first message", lambda: hook.messages)
    for job_id in "23":
        fake.put(job_id, **BLOCKED)
        warden.until_action(job_id, "done")
    until("both to wait", lambda: metric(warden, "notices_waiting") == 2)
    warden.config["notify"] = [hook.entry()]
    assert len(hook.messages) == 1 and warden.reload()
    until_empty(warden)
    assert [message["counts"]["action"] for message in hook.messages] == [1, 2]


def test_old_news_is_given_up(daemon, fake, hook):
    hook.stop()
    fake.put("1", **BLOCKED)
    warden = daemon(fake.stanza(), CANCEL, notify=[hook.entry()])
    until_failed(warden)
    warden.stop()
    with closing(sqlite3.connect(warden.database)) as db, db:
        db.execute("UPDATE notices SET time = time - 4 * 86400")
    hook.start()
    warden.start()
    until_empty(warden)
    assert hook.messages == [] and "gave up on 1 notice" in warden.log


def test_one_outage_is_one_notice_and_its_end_another(daemon, fake, hook):
    warden = daemon(fake.stanza(poll="1s"), notify=[hook.entry()], stale_after="5s")
    fake.set(poll="error")
    [notice] = until("the outage's notice", lambda: hook.notices("stale"))
    assert notice["outcome"] == "stale" and "the scheduler is down" in notice["text"]
    until_empty(warden)
    warden.stop()
    warden.config["stale_after"] = "0.1s"
    warden.start(polled=False)
    fake.set(poll="exit")
    until("more failed polls", lambda: "exited" in warden.log)
    fake.set(poll=None)
    until("the return's notice", lambda: len(hook.notices("stale")) > 1)
    assert [notice["outcome"] for notice in hook.notices("stale")[:2]] == ["stale", "recovered"]


def test_a_short_outage_is_not_announced(daemon, fake, hook):
    warden = daemon(fake.stanza(), notify=[hook.entry()])
    fake.set(poll="error")
    until("a failed poll", lambda: warden.cluster()["error"])
    fake.set(poll=None)
    warden.polls(15)
    assert metric(warden, "notices_waiting") == 0 and hook.messages == []


def test_a_users_text_stays_text(daemon, fake, hook, smtp):
    text = "x\r\nBcc: eve@example.org\r\n\r\n.\r\nRCPT TO:<eve@example.org>\n```<!here>\x1b[2Jé"
    fake.put("1", **BLOCKED | {"name": text, "evidence": text + "ü" * 5000})
    warden = daemon(fake.stanza(), CANCEL, notify=[hook.entry(), smtp.entry()])
    warden.until_action("1", "done")
    until_empty(warden)
    [(_, mail)] = smtp.mails
    assert smtp.asked == [f"{ME}@example.org"]
    assert {name.lower() for name in mail} == {
        "date", "from", "to", "subject", "message-id", "auto-submitted", "content-type",
        "mime-version"}
    assert not any("eve" in value for part in mail.walk() for value in part.values())
    assert r"x\x0d\x0aBcc: eve@example.org" in smtp.text_for(ME)
    assert "ü...\r\n" in smtp.text_for(ME) and "\x1b" not in smtp.text_for(ME)
    [message] = hook.messages
    assert message["notices"][0]["name"] == text
    assert message["text"].count("`") == 6 and "<" not in message["text"]
    assert "@example" not in message["text"]


def test_a_webhooks_certificate_is_checked(daemon, fake, hook, tmp_path):
    hook.stop()
    ca_file, hook.tls = certificate(tmp_path)
    hook.start()
    fake.put("1", **BLOCKED)
    warden = daemon(fake.stanza(), CANCEL, notify=[hook.entry()])
    until_failed(warden)
    assert "certificate" in warden.log and hook.tries == 0
    warden.config["notify"] = [hook.entry(ca_file=ca_file)]
    assert warden.reload()
    until("the notice", lambda: hook.notices("action"))


def test_mail_with_tls_waits_for_starttls_and_logs_in(daemon, fake, smtp, tmp_path):
    ca_file, context = certificate(tmp_path)
    fake.put("1", **BLOCKED)
    warden = daemon(fake.stanza(), CANCEL, notify=[smtp.entry(
        mail=f"smtp://robot:{SECRET}@127.0.0.1:{smtp.port}", ca_file=ca_file)])
    until_failed(warden)
    assert "offers no STARTTLS" in warden.log and smtp.asked == []
    smtp.stop()
    smtp.start(tls_context=context, auth_required=True,
               authenticator=lambda *given: AuthResult(
                   success=tuple(given[-1]) == (b"robot", SECRET.encode())))
    until("the mail", lambda: smtp.text_for(ME))
    assert SECRET not in warden.log


def test_a_command_is_run_until_it_succeeds(daemon, fake, tmp_path):
    program = tmp_path / "tell"
    fake.put("1", **BLOCKED)
    warden = daemon(fake.stanza(), CANCEL, notify=[{"command": str(program), "every": "0.1s"}])
    until_failed(warden)
    assert f"cannot run {program}" in warden.log
    script(tmp_path, f'[ -e "$0.up" ] || {{ echo pager is out >&2; exit 3; }}; cat >{tmp_path}/got')
    until("its words", lambda: "exited with status 3: pager is out" in warden.cli("doctor").stdout)
    (tmp_path / "tell.up").touch()
    until_empty(warden)
    assert json.loads((tmp_path / "got").read_text())["counts"]["action"] == 1


def test_the_daemon_does_not_load_libcurl(daemon, fake, hook):
    fake.put("1", **BLOCKED)
    warden = daemon(fake.stanza(), CANCEL, notify=[hook.entry()])
    until("the notice", lambda: hook.messages)
    assert "libcurl" not in Path(f"/proc/{warden.pid}/maps").read_text()


MAIL = "mail: smtp://localhost, from: q@example.org"


@pytest.mark.parametrize("entries, words", [
    (f"https://localhost/{SECRET}", "has one of 'webhook: URL'"),
    (f"{{webhook: 'http://localhost/{SECRET}', command: /bin/true}}", "has one of"),
    (f"{{webhook: localhost/{SECRET}}}", "starts with http:// or https://"),
    (f"{{webhook: 'file:///{SECRET}'}}", "starts with http:// or https://"),
    (f"{{webhook: 'http://localhost/ {SECRET}'}}", "no spaces"),
    ("{webhook: 'http://'}", "starts with http://"),
    ("{webhook: 'http://localhost', topic: action}", "topics"),
    ("{webhook: 'http://localhost', topics: actions}", "'action'"),
    ("{webhook: 'http://localhost', every: 60}", "unit"),
    ("{mail: ops@example.org}", "starts with smtp://"),
    (f"{{{MAIL}}}", "either 'domain'"),
    (f"{{{MAIL}, domain: example.org, to: a@example.org}}", "either 'domain'"),
    (f"{{{MAIL}, domain: '@example.org'}}", "not a plain address"),
    (f"{{{MAIL}, to: 'a@example.org, b@example.org'}}", "write a list"),
    (f"{{{MAIL}, to: root}}", "not a plain address"),
    (f"{{{MAIL}, domain: example.org, topics: stale}}", "has no owner"),
    ("{command: logger}", "absolute path"),
    ("{command: /usr/bin/logger -t qwarden}", "no shell"),
    ("{command: /bin/true, name: a}, {command: /bin/true, name: a}", "named 'a' too"),
])
def test_a_bad_entry_is_refused_with_its_line(tmp_path, entries, words):
    result = check(tmp_path, f"notify: [{entries}]")
    assert result.returncode == 1 and "qwarden.yaml:2: " in result.stderr
    assert words in result.stderr and SECRET not in result.stderr
