"""The command and the Python client towards a daemon's MUNGE listener, with a real munged."""

import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import qwarden
from harness.command import Background
from harness.daemon import QWARDEN
from harness.service import start_munged
from harness.slurm import ME, OTHER_USER
from harness.slurm_fixtures import as_root

pytest_plugins = ["harness.service_fixtures"]


@pytest.fixture
def warden(daemon, fake, host, monkeypatch):
    """Its `env`, and this process's, lead to it by TCP alone."""
    address, munge = f"127.0.0.1:{host.port()}", str(start_munged(host, "munge"))
    fake.put("1", name="mine")
    warden = daemon(fake.stanza(), remote={"listen": address, "munge_socket": munge})
    for name, value in (("QWARDEN_SOCKET", ""), ("QWARDEN_SERVER", f"{ME}@{address}"),
                        ("QWARDEN_MUNGE_SOCKET", munge)):
        monkeypatch.setenv(name, value)
        warden.env[name] = value
    warden.address = address
    return warden


def test_wait_rides_out_a_restart(warden, fake):
    with Background([QWARDEN, "wait", "1", "--max-blocked", "0.2s", "--label", "a=ü"],
                    env=warden.env) as wait:
        wait.says("1 is pending")
        warden.restart()
        fake.put("1", verdict="blocked")
        assert wait.status() == 10
    assert warden.job("1")["labels"] == {"a": "ü"}
    assert "cancelled" in warden.cli("events", "--after", "0", "--no-follow").stdout
    assert warden.cli("why", "9").returncode == 1


def test_python(warden):
    client = qwarden.Client()
    assert client.wait(1, cancel=True, labels={"a": "ü"})["exit"] == 10
    assert [event["state"] for event in client.events(0, follow=False)] == ["pending", "cancelled"]
    assert qwarden.Client(server=f"{os.getuid()}@{warden.address}").jobs(name="mi*")[0]["id"] == "1"


@as_root
def test_the_credential_names_the_caller(warden, fake):
    fake.put("2", user=OTHER_USER, name="theirs")
    warden.polls()
    shown = warden.cli("status", user=OTHER_USER).stdout
    assert "theirs" in shown and "mine" not in shown
    assert warden.cli("pause", user=OTHER_USER).returncode == 3


def test_a_flag_beats_a_variable_and_a_socket_beats_a_server(warden, tmp_path):
    nowhere = warden.env | {"QWARDEN_SOCKET": str(tmp_path / "none")}
    assert warden.cli("status", env=nowhere).returncode == 3
    assert warden.cli("status", "--server", f"{ME}@{warden.address}", env=nowhere).returncode == 0
    assert warden.cli("status", "--server", warden.address, "--socket", "x").returncode == 2


@pytest.mark.parametrize("server, cause", [
    ("0@127.0.0.1:0", "is not"), ("0@127.0.0.1:65536", "is not"), ("0@[::1", "is not"),
    ("0@::1", "is not"), ("http://127.0.0.1", "is not"), ("0@", "is not"),
    ("no-such-user@127.0.0.1", "UID@HOST")])
def test_a_wrong_address(daemon, fake, server, cause):
    done = daemon(fake.stanza()).cli("status", "--server", server)
    assert done.returncode == 2 and cause in done.stderr
    with pytest.raises(ValueError, match=cause):
        qwarden.Client(server=server)


def test_faults_of_munge_are_named(warden, host, monkeypatch):
    for socket, cause in ((str(start_munged(host, "foreign")), "credential"),
                          (str(host.dir / "none"), "MUNGE on this host")):
        monkeypatch.setenv("QWARDEN_MUNGE_SOCKET", socket)
        done = warden.cli("wait", "1", env=os.environ)
        assert done.returncode == 3 and cause in done.stderr
        with pytest.raises(qwarden.Error, match=cause):
            qwarden.Client().health()


def test_too_large_a_request(warden):
    ids = list(map(str, range(10**6, 10**6 + 40000)))
    done = warden.cli("status", *ids)
    assert done.returncode == 2 and "256 KiB" in done.stderr
    with pytest.raises(qwarden.Refused, match="256 KiB"):
        qwarden.Client().jobs(ids)
    assert qwarden.Client().jobs(["1", *ids[:30000]])[0]["id"] == "1"


class Impostor(BaseHTTPRequestHandler):
    def do_GET(self):
        body = b'{"jobs": [], "missing": []}'
        self.send_response(200)
        self.send_header("Qwarden-Proof", "0" * 32)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def test_a_reply_without_proof_is_not_used(warden):
    with HTTPServer(("127.0.0.1", 0), Impostor) as impostor:
        threading.Thread(target=impostor.serve_forever, daemon=True).start()
        server = f"{ME}@127.0.0.1:{impostor.server_port}"
        done = warden.cli("status", "--json", "--server", server)
        with pytest.raises(qwarden.Unavailable, match="has not shown"):
            qwarden.Client(server=server).jobs()
        impostor.shutdown()
    assert (done.returncode, done.stdout) == (3, "") and "has not shown" in done.stderr
