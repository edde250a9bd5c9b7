"""The Python package against a real daemon."""

import os
import pickle
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from pathlib import Path

import pytest

import qwarden
from harness.command import ROOT
from harness.slurm_host import until

BLOCKED = {"verdict": "blocked", "reason": "ReqNodeNotAvail", "evidence": "n1 is down."}


def ids(rows):
    return [row["id"] for row in rows]


def test_it_installs_and_needs_only_the_standard_library(daemon, fake, tmp_path):
    source = shutil.copytree(ROOT / "client/python", tmp_path / "source")
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-index",
                    "--no-build-isolation", "--target", tmp_path / "site", source], check=True)
    warden = daemon(fake.stanza())
    version = subprocess.check_output(
        [sys.executable, "-S", "-c", "import qwarden; print(qwarden.Client().health()['version'])"],
        env=warden.env | {"PYTHONPATH": str(tmp_path / "site")}, text=True).strip()
    assert (tmp_path / f"site/qwarden-{version}.dist-info").is_dir()
    assert (tmp_path / "site/qwarden/py.typed").exists()


def test_queries(daemon, fake):
    fake.put("1", name="a&b=c ü", workdir="/w/x", **BLOCKED)
    fake.put("2[3]", group="2", task=3, state="running")
    warden = daemon(fake.stanza(), {"max_blocked": "0.1s"})
    warden.until_action("1", "reported")
    client = qwarden.Client(warden.socket)
    client.watch(1, labels={"run": "7"})
    assert ids(client.jobs(["2[3]", 9, "1\n"])) == ["2[3]", "1"] and client.jobs([]) == []
    assert ids(client.jobs(state={"running", "failed"})) == ["2[3]"]
    for filters in ({"name": "a&b=c ü"}, {"workdir": Path("/w")}, {"label": {"run": "7"}},
                    {"label": "run", "since": datetime(2020, 1, 1), "user": None}):
        assert ids(client.jobs(**filters)) == ["1"]
    assert client.why("2[3]", "test")["summary"] == "It is running."
    assert ids(client.actions(1, since=0.5)) == ids(client.upcoming()) == ["1"]
    assert client.request("POST", "/v1/pause", body={"for": timedelta(hours=1)})["pauses"]


def test_a_list_is_never_cut_silently(daemon, fake):
    fake.put(*map(str, range(1, 1002)))
    client = qwarden.Client(daemon(fake.stanza(), {"max_pending": "1d"}).socket)
    with pytest.raises(qwarden.Error, match="over 1000"):
        client.upcoming()
    assert len(client.upcoming(limit=5)) == 5


def test_watches(daemon, fake):
    fake.put("1")
    warden = daemon(fake.stanza())
    client = qwarden.Client(warden.socket)
    client.watch("1", max_pending=timedelta(days=2), fatal_output=(re.compile("a"), "b"),
                 max_blocked=None)
    assert client.watches()[0]["settings"]["fatal_output"] == ["a", "b"]
    assert {rule["rule"]: rule["limit"] for rule in client.why(1)["rules"]}["max_pending"] == 172800
    assert client.unwatch([1]) == 1 and client.watches() == []


def test_faults(daemon, fake, tmp_path):
    client = qwarden.Client(daemon(fake.stanza()).socket)
    with pytest.raises(qwarden.Refused, match="did you mean 'max_blocked'") as refusal:
        client.wait(1, max_blokced="1h")
    assert pickle.loads(pickle.dumps(refusal.value)).status == 400
    with pytest.raises(qwarden.Refused, match="needs a unit"):
        client.watch(1, max_pending=30)
    with pytest.raises(qwarden.Refused, match="1 MiB"):
        client.jobs(range(10**6, 10**6 + 400000))
    for wrong in ("", "Submitted batch job 15", None):
        with pytest.raises(ValueError, match="not a job id"):
            client.wait([wrong])
    with pytest.raises(ValueError, match="user is empty"):
        client.jobs(user=[])
    with pytest.raises(qwarden.Unavailable, match="`qwardend &`"):
        qwarden.Client(tmp_path / "none").wait(1)


def test_it_finds_the_users_own_daemon(daemon, fake, monkeypatch):
    warden = daemon(fake.stanza())
    home = warden.dir  # short enough for a socket's path
    link = home / f".local/state/qwarden/{os.uname().nodename}.sock"
    link.parent.mkdir(parents=True)
    link.symlink_to(warden.socket)
    monkeypatch.setattr(os, "environ", {"HOME": str(home), "XDG_RUNTIME_DIR": str(home)})
    assert qwarden.Client().health()["clusters"][0]["name"] == "test"


def test_wait_reports_changes_and_rides_out_a_restart(daemon, fake):
    fake.put("1", "2")
    warden = daemon(fake.stanza())
    client, seen = qwarden.Client(warden.socket), []
    assert client.wait(1, timeout=0.2)["exit"] == qwarden.Exit.NOT_ENDED
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(client.wait, [1, 2], timeout=200, max_blocked="0.2s",
                              on_change=lambda job: seen.append((job["id"], job["state"])))
        until("the first answer", lambda: len(seen) >= 2)
        warden.kill()
        fake.put("1", state="completed")
        fake.put("2", **BLOCKED)
        warden.start()
        outcome = waiting.result()
    assert outcome["exit"] == qwarden.Exit.CANCELLED_PENDING
    assert [result["exit"] for result in outcome["results"]] == [0, 10]
    assert seen[0] == ("1", "pending") and seen[-1] == ("2", "cancelled")


def test_wait_gives_up_on_a_daemon_that_stays_away(daemon, fake):
    fake.put("1")
    warden = daemon(fake.stanza())
    with pytest.raises(qwarden.Unavailable):
        qwarden.Client(warden.socket, reconnect=0.2).wait(1, on_change=lambda _: warden.stop())


def test_events_resume_without_loss(daemon, fake):
    fake.put(*map(str, range(1, 2501)))
    warden = daemon(fake.stanza())
    client = qwarden.Client(warden.socket)
    events = client.events(after=0)
    seen = [next(events) for _ in range(10)]
    warden.kill()
    fake.put("1", state="running")
    warden.start()
    seen += [next(events) for _ in range(2491)]
    events.close()
    assert seen == list(client.events(0, follow=False)) and seen[-1]["state"] == "running"
    with pytest.raises(qwarden.Refused) as refusal:
        next(client.events(10**9))
    assert refusal.value.status == 410
