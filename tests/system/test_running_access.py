"""Whose files are read, and who learns what they hold, with real uids."""

import grp
import os
import pwd
import shutil
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness.daemon import BUILD
from harness.output import DT, append, dt_lines, rule, shimmed, start, until_note, until_steps
from harness.slurm import OTHER_USER as OWNER
from harness.slurm import THIRD_USER as OTHER
from harness.slurm_host import until

pytestmark = pytest.mark.skipif(os.getuid() != 0, reason="only root can act as other users")

RULES = {"fatal_output": "password", "fatal_grace": "0s", "max_silence": "0.3s", "action": "cancel"}
SECRET = "the password is hunter2\n"
SERVICE = "nobody"
POWERS = "+setuid,+setgid"


@pytest.fixture
def folder():
    """One that other users can enter."""
    with tempfile.TemporaryDirectory(prefix="qwarden-") as name:
        os.chmod(name, 0o755)
        yield Path(name)


def status_of(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {key: value.split() for key, _, value in (line.partition(":") for line in lines)}


def readers(warden):
    return [pid for pid in warden.children() if status_of(pid)["Name"] in (["reader"], ["real"])]


def stored(warden):
    with sqlite3.connect(warden.database) as db:
        return "\n".join(db.iterdump())


def test_lines_reach_only_the_owner_and_root(daemon, fake, folder):
    start(fake, "1", folder, user=OWNER)
    log = folder / "hunter2.log"
    log.write_text(SECRET)
    shutil.chown(log, OWNER)
    log.chmod(0o600)
    notices = folder / "notices"
    warden = daemon(fake.stanza(), RULES | {"output": "*.log", "max_silence": "1h"}, admins=[OTHER],
                    notify=[{"command": ["/bin/sh", "-c", f"(env; cat) >> {notices}"]}])
    warden.until_action("1", "done")
    until("the notice", lambda: notices.exists() and "fatal_output" in notices.read_text())
    for user in (OWNER, "root"):
        assert SECRET.strip() in warden.cli("report", "1", user=user).stdout
    for words in (["report", "1"], ["why", "1"], ["status"], ["history"], ["history", "1"],
                  ["report"], ["report", "--name", "job"], ["nodes"], ["upcoming"]):
        done = warden.cli(*words, "--json", user=OTHER)
        assert done.returncode == 0 and "hunter2" not in done.stdout
    assert "hunter2" not in warden.log + notices.read_text()
    assert "no job 1" in warden.cli("report", "1", user=SERVICE).stderr
    assert "no such job" in warden.cli("report", "--name", "job", user=SERVICE).stderr


def link_to(secret, out):
    out.symlink_to(secret)
    os.lchown(out, pwd.getpwnam(OWNER).pw_uid, -1)


def hidden(secret, out):
    secret.parent.chmod(0o700)
    shutil.chown(secret, OWNER)
    link_to(secret, out)


def unreadable(secret, out):
    secret.rename(out)
    shutil.chown(out, OWNER)
    out.chmod(0)


def fifo(secret, out):
    os.mkfifo(out)
    shutil.chown(out, OWNER)


@pytest.mark.parametrize("by_glob", [False, True])
@pytest.mark.parametrize("stage, words", [
    (link_to, "does not belong"), (os.link, "does not belong"), (hidden, "1.out"),
    (unreadable, "Permission denied"), (fifo, "not a regular file"),
    (lambda secret, out: out.symlink_to("/dev/zero"), "not a regular file"),
    (lambda secret, out: None, "1.out")])
def test_what_is_not_the_owners_is_neither_read_nor_silent(daemon, fake, folder, stage, words,
                                                           by_glob):
    start(fake, "1", folder, None, user=OWNER)
    secret = folder / "private/secret"
    secret.parent.mkdir()
    secret.write_text(SECRET)
    shutil.chown(secret, OTHER)
    stage(secret, folder / "1.out")
    warden = daemon(fake.stanza(), *([] if by_glob else [RULES]))
    if by_glob:
        assert warden.cli("watch", "1", "--output", "1.out*", "--fatal-output", "password",
                          "--max-silence", "0.3s", user=OWNER).returncode == 0
    until_note(warden, "1", "max_silence", words)
    warden.polls(10)
    assert warden.actions() == [] and "hunter2" not in stored(warden)


def test_others_runs_stay_out_of_a_users_ranking_and_baseline(daemon, fake, folder):
    start(fake, "1", folder, dt_lines(1, 1, 1), user=OTHER)
    warden = daemon(fake.stanza(), {"progress": DT})
    until_steps(warden, "1", 3)
    fake.put("1", state="completed")
    start(fake, "2", folder, dt_lines(50, 50, 50), user=OWNER)
    assert until_steps(warden, "2", 3)["baseline_from"] == "first_steps"
    append(folder / "2.out", dt_lines(500, 500))
    until("a slow run", lambda: warden.get("nodes")["slow_runs"])
    assert '"slow_runs":0' in warden.cli("nodes", "--json", user=OTHER).stdout


def test_a_hung_file_system_stalls_only_its_owner(daemon, fake, folder):
    hanging = start(fake, "1", folder, "hello\n", user=OWNER, stdout=folder / "hanging")
    out = start(fake, "2", folder, "hello\n", user=OTHER)
    warden = daemon(fake.stanza(timeout="5s"), RULES | {"max_silence": "1h"},
                    options={"env": shimmed(folder)})
    until("both to be read", lambda: all(rule(warden, i, "max_silence")["elapsed"] for i in "12"))
    [stuck] = [pid for pid in readers(warden)
               if int(status_of(pid)["Uid"][0]) == pwd.getpwnam(OWNER).pw_uid]
    Path(f"{hanging}.on").touch()
    until("it to stand still", lambda: rule(warden, "1", "max_silence")["note"])
    append(out, SECRET)
    warden.until_action("2", "done")
    until_note(warden, "1", "max_silence", "was killed")
    until("the reader to go", lambda: stuck not in warden.children())
    Path(f"{hanging}.on").unlink()
    assert until("a read", lambda: rule(warden, "1", "max_silence")["elapsed"]) < 5
    assert fake.asked("cancel") == ["2"]


@pytest.fixture
def service(daemon, fake, folder, monkeypatch):
    """Starts a daemon that is not root, as the system's unit does."""
    shutil.copytree(BUILD / "install", folder / "install")
    monkeypatch.setattr("harness.daemon.QWARDEND", folder / "install/bin/qwardend")
    fake.file = Path(shutil.copy(fake.file, folder))
    fake.file.chmod(0o666)
    home = folder / "state"
    home.mkdir()
    shutil.chown(home, SERVICE)
    monkeypatch.setattr("tempfile.mkdtemp", lambda prefix: str(home))
    stanza = fake.stanza(plugin=shutil.copy(fake.stanza()["plugin"], folder))

    def begin(powers, *policies, **env):
        prefix = ("setpriv", "--reuid", SERVICE, "--regid", "nogroup", "--clear-groups",
                  "--no-new-privs", *([f"--inh-caps={powers}", f"--ambient-caps={powers}"]
                                      if powers else []))
        return daemon(stanza, *policies, options={"prefix": prefix, "env": {
            "QWARDEN_LIBEXEC": str(folder / "install/libexec/qwarden"), **env}})

    yield begin
    monkeypatch.undo()


def powers_of(status):
    return [int(status[key][0], 16) for key in ("CapPrm", "CapEff", "CapInh", "CapAmb")]


def test_capabilities_reach_nothing_but_the_readers_start(folder, service, fake):
    out = start(fake, "1", folder, "hello\n", user=OWNER)
    out.chmod(0o600)
    seen = folder / "state/seen"
    warden = service(POWERS, RULES | {
        "max_silence": "1h", "before_action": ["/bin/sh", "-c", f"cp /proc/$$/status {seen}"]})
    until("a read", lambda: rule(warden, "1", "max_silence")["elapsed"])
    [reader] = readers(warden)
    owner = pwd.getpwnam(OWNER)
    assert status_of(reader)["Uid"] == [str(owner.pw_uid)] * 4
    assert status_of(reader)["Gid"] == [str(owner.pw_gid)] * 4
    assert set(map(int, status_of(reader)["Groups"])) == {owner.pw_gid} | {
        group.gr_gid for group in grp.getgrall() if OWNER in group.gr_mem}
    assert [powers_of(status_of(pid)) for pid in warden.children()] == [[0] * 4] * 2
    append(out, SECRET)
    warden.until_action("1", "done")
    assert "CapPrm:\t0000000000000000" in seen.read_text()
    until("the idle reader to go", lambda: reader not in warden.children())


def test_a_hung_reader_ends_without_cap_kill(folder, service, fake):
    hanging = start(fake, "1", folder, "hello\n", user=OWNER, stdout=folder / "hanging")
    Path(f"{hanging}.on").touch()
    warden = service(POWERS, RULES, **shimmed(folder))
    [reader] = until("the reader", lambda: readers(warden))
    until_note(warden, "1", "max_silence", "could not be read in time")
    warden.stop()
    until("the reader to end", lambda: subprocess.run(
        ["ps", "-o", "state=", str(reader)], capture_output=True, text=True).stdout in ("", "Z\n"))


def test_without_capabilities_only_its_own_jobs_are_read(folder, service, fake):
    start(fake, "1", folder, SECRET, user=OWNER)
    start(fake, "2", folder, SECRET, user=SERVICE)
    warden = service(None, RULES)
    warden.until_action("2", "done")
    until_note(warden, "1", "max_silence", "lacks CAP_SETUID")
    assert fake.asked("cancel") == ["2"]
