"""The database file and the socket: who may have them, and what is left alone."""

import sqlite3
import stat
import subprocess
from contextlib import closing

import pytest

from harness.daemon import QWARDEND


def refusal(warden):
    warden.write_config()
    done = subprocess.run([QWARDEND, "-c", warden.file], capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    return done.stderr


def test_one_daemon_has_a_database_and_a_socket(daemon, fake):
    warden = daemon(fake.stanza())
    assert "another qwardend is using" in refusal(warden)
    (warden.dir / "link.db").symlink_to(warden.database)
    warden.config["database"] = str(warden.dir / "link.db")
    assert "another qwardend is using" in refusal(warden)
    warden.config["database"] = str(warden.dir / "second.db")
    assert "another daemon is listening" in refusal(warden)
    warden.polls()


def test_the_database_is_private_and_in_wal_mode(daemon, fake):
    warden = daemon(fake.stanza(), options={"umask": 0})
    assert {stat.S_IMODE(file.stat().st_mode) for file in warden.dir.glob("*.db*")} == {0o600}
    warden.stop()
    assert not warden.socket.exists()
    with closing(sqlite3.connect(warden.database)) as db:
        assert db.execute("PRAGMA journal_mode").fetchone() == ("wal",)


@pytest.mark.parametrize("script, words", [
    ("PRAGMA user_version = 9999", "newer release"),
    ("PRAGMA user_version = -1", "not a qwarden database"),
    ("PRAGMA application_id = 1", "not a qwarden database"),
    (None, "not a database"),
])
def test_a_database_that_is_not_ours_is_left_untouched(daemon, fake, script, words):
    warden = daemon(fake.stanza())
    warden.stop()
    if script:
        with closing(sqlite3.connect(warden.database)) as db:
            db.execute(script)
    else:
        warden.database.write_text("my notes\n" * 100)
    before = warden.database.read_bytes()
    assert words in refusal(warden)
    assert warden.database.read_bytes() == before


def test_a_file_in_the_sockets_place_is_left_alone(daemon, fake):
    warden = daemon(fake.stanza())
    warden.stop()
    warden.socket.write_text("precious")
    assert "not a socket" in refusal(warden)
    assert warden.socket.read_text() == "precious"


def test_nothing_is_cancelled_while_the_database_is_locked(daemon, fake):
    fake.put("1")
    warden = daemon(fake.stanza(), {"max_blocked": "1ms", "action": "cancel"})
    with closing(sqlite3.connect(warden.database, timeout=60)) as db:
        db.execute("BEGIN IMMEDIATE")
        fake.put("1", verdict="blocked")
        warden.until_job("1", stale=True)
        assert warden.call("POST", "watches", {"id": "1"})[0] == 503
        assert "locked" in warden.get("health")["database_error"]
        assert fake.asked("cancel") == []
    warden.until_action("1", "done")
    assert [row["verdict"] for row in warden.why("1")["history"]] == ["queued", "blocked", None]


@pytest.mark.parametrize("err", ["/w/out", "/w/out2", "/w/ou"])
def test_equal_neighbouring_texts_are_each_stored(daemon, fake, err):
    texts = {"account": "x", "queue": "x", "qos": "x", "name": "/w", "workdir": "/w",
             "stdout": "/w/out", "stderr": err}
    fake.put("1", **texts)
    warden = daemon(fake.stanza())
    warden.until_job("1", name="/w")
    warden.stop()
    with closing(sqlite3.connect(warden.database)) as db:
        assert db.execute(f"SELECT {', '.join(texts)} FROM jobs").fetchall() == [(*texts.values(),)]
