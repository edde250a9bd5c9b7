"""The MUNGE listener's refusals, with a real munged and requests made by hand."""

import http.client
import json
import os
import secrets
import signal
import socket
import subprocess
from contextlib import ExitStack, closing

import pytest

from harness.service import metric, start_munged
from harness.slurm_host import as_user, until

pytest_plugins = ["harness.service_fixtures"]

needs_root = pytest.mark.skipif(os.getuid() != 0, reason="only root can act as other users")


class Remote:
    def __init__(self, daemon, fake, host, address="127.0.0.1"):
        self.host, self.port, self.address = host, host.port(), address
        self.munge = start_munged(host)
        self.warden = daemon(fake.stanza(), remote={
            "listen": f"[{address}]:{self.port}" if ":" in address else f"{address}:{self.port}",
            "munge_socket": str(self.munge)})

    def credential(self, method, target, body="", *, user=None, port=None, nonce=None,
                   options=(f"--restrict-uid={os.getuid()}",)):
        self.nonce = nonce or secrets.token_hex(16)
        payload = (f"qwarden/1 {self.nonce} {self.address} {port or self.port}\n"
                   f"{method} {target}\n{body}")
        return subprocess.run(["munge", f"--socket={self.munge}", *options], input=payload.encode(),
                              check=True, capture_output=True, **as_user(user)).stdout.strip()

    def connect(self):
        return closing(http.client.HTTPConnection(self.address, self.port, timeout=120))

    def send(self, credential, method, target, body="", over=None):
        with self.connect() as fresh:
            connection = over or fresh
            connection.request(method, target, body.encode(),
                               {"Authorization": credential} if credential else {})
            reply = connection.getresponse()
            self.proof = reply.getheader("Qwarden-Proof")
            return reply.status, json.load(reply)

    def ask(self, *request, over=None, **how):
        return self.send(self.credential(*request, **how), *request, over=over)

    def refuses(self, answer, words):
        return (answer[0] == 401 and words in answer[1]["error"] and self.proof is None
                and self.warden.get("health")["pauses"] == [])


@pytest.fixture
def remote(daemon, fake, host):
    return Remote(daemon, fake, host)


PAUSE = ("POST", "/v1/pause", '{"note": "é"}')


def test_no_port_is_open_by_default(daemon, fake):
    warden = daemon(fake.stanza())
    own = {os.readlink(entry.path) for entry in os.scandir(f"/proc/{warden.pid}/fd")}
    for table in "tcp", "tcp6":
        with open(f"/proc/{warden.pid}/net/{table}") as rows:
            assert not own & {f"socket:[{row.split()[9]}]" for row in rows}


def test_a_request_is_served_once(remote):
    credential = remote.credential(*PAUSE)
    status, reply = remote.send(credential, *PAUSE)
    assert (status, reply["pauses"][0]["note"], remote.proof) == (200, "é", remote.nonce)
    remote.warden.post("resume")
    assert remote.refuses(remote.send(credential, *PAUSE), "Replayed")
    remote.warden.restart()
    assert remote.refuses(remote.send(credential, *PAUSE), "Replayed")


def test_over_ipv6(daemon, fake, host):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("there is no IPv6 loopback")
    assert Remote(daemon, fake, host, "::1").ask(*PAUSE)[0] == 200


@pytest.mark.parametrize("made_for", [
    ("GET", *PAUSE[1:]), ("POST", "/v1/resume", PAUSE[2]), ("POST", "/v1/pause?for=1s", PAUSE[2]),
    (*PAUSE[:2], ""), (*PAUSE[:2], '{"note": "è"}'), (*PAUSE[:2], PAUSE[2] + " ")])
def test_an_altered_request_is_refused(remote, made_for):
    assert remote.refuses(remote.send(remote.credential(*made_for), *PAUSE), "another request")


def test_a_bad_credential_is_refused(remote):
    good = remote.credential(*PAUSE)
    bent = good[:60] + (b"B" if good[60:61] == b"A" else b"A") + good[61:]
    for credential in bent, good[:40], b"Basic cm9vdDo=":
        assert remote.refuses(remote.send(credential, *PAUSE), "MUNGE refuses")
    assert remote.refuses(remote.send(None, *PAUSE), "needs a MUNGE credential")
    assert remote.refuses(remote.send(None, "GET", "/metrics"), "needs a MUNGE credential")
    assert remote.refuses(remote.ask(*PAUSE, port=remote.port + 1), "another request or address")
    assert remote.refuses(remote.ask(*PAUSE, nonce="\r\nX: " + "0" * 27), "another request")
    assert remote.refuses(remote.ask(*PAUSE, options=[]), "restricted to uid")
    assert remote.refuses(
        remote.ask(*PAUSE, options=[f"--restrict-uid={os.getuid()}", "--cipher=none"]), "encrypted")
    assert remote.refuses(remote.ask(*PAUSE, options=["--restrict-uid=54321"]),
                          f"{os.getuid()}@HOST")
    assert remote.ask("POST", "/v1/pause", " " * (256 << 10))[0] == 413


@needs_root
def test_each_request_on_a_connection_names_its_own_caller(remote, fake):
    fake.put("1")
    fake.put("2", user="games")
    remote.warden.polls()
    with remote.connect() as one:
        for user, ids in (None, ["1", "2"]), ("games", ["2"]), ("man", []):
            jobs = remote.ask("GET", "/v1/jobs", user=user, over=one)[1]["jobs"]
            assert [job["id"] for job in jobs] == ids
        assert remote.ask(*PAUSE, user="games", over=one)[0] == 403
        assert remote.ask("GET", "/metrics", user="games", over=one)[0] == 403
        assert remote.ask("POST", "/v1/doctor", user="games", over=one)[0] == 403
        assert remote.ask("GET", "/v1/jobs", over=one)[0] == 200
        assert remote.refuses(remote.send(None, *PAUSE, over=one), "needs a MUNGE credential")


def test_a_munged_that_hangs_or_is_down_stops_only_this_port(remote):
    warden = remote.warden
    credentials = [remote.credential("GET", "/v1/health") for _ in range(3)]
    os.kill(remote.host.pids["munged"], signal.SIGSTOP)
    for credential in credentials[:2]:
        with remote.connect() as connection:
            connection.request("GET", "/v1/health", headers={"Authorization": credential})
            warden.polls(3)
    remote.host.stop("munged")
    assert remote.send(credentials[2], "GET", "/v1/health")[0] == 503
    assert "FAIL  munge" in warden.cli("doctor").stdout
    start_munged(remote.host)
    assert remote.ask("GET", "/v1/health")[0] == 200
    assert "ok    munge" in warden.cli("doctor").stdout


def test_connections_that_name_nobody_are_bounded_and_dropped(remote):
    with ExitStack() as stack:
        named = stack.enter_context(remote.connect())
        assert remote.ask("GET", "/v1/health", over=named)[0] == 200
        for _ in range(400):
            stack.enter_context(socket.create_connection(("127.0.0.1", remote.port)))
        assert remote.ask("GET", "/v1/health", over=named)[0] == 200
        assert metric(remote.warden, "connections") < 300
        until("them to be dropped", lambda: metric(remote.warden, "connections") <= 2)
        assert remote.ask("GET", "/v1/health")[0] == 200


def test_a_port_that_is_taken_or_changed(remote, daemon, fake):
    with pytest.raises(RuntimeError, match="cannot listen on 127.0.0.1"):
        daemon(fake.stanza(), metrics={"listen": f"127.0.0.1:{remote.port}"})
    del remote.warden.config["remote"]
    assert not remote.warden.reload() and "needs a restart" in remote.warden.log
