"""Requests that are malformed, oversized or oddly sent."""

import json
import socket
from pathlib import Path

import pytest

from harness.daemon import Daemon
from harness.fake import Fake
from harness.slurm_host import until


@pytest.fixture(scope="module")
def warden(tmp_path_factory):
    fake = Fake(tmp_path_factory.mktemp("fake"))
    fake.put("1")
    for task in range(5):
        fake.put(f"2_{task}", group="2", task=task)
    with Daemon({"clusters": {"test": fake.stanza()}}) as running:
        yield running


def exchange(warden, data):
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(str(warden.socket))
        client.settimeout(60)
        try:
            client.sendall(data)
        except BrokenPipeError:
            pass
        reply = b""
        while not reply.endswith(b"}\n"):
            piece = client.recv(65536)
            assert piece, reply
            reply += piece
    head, _, body = reply.rpartition(b"\r\n\r\n")
    return int(head.rpartition(b"HTTP/1.")[2].split()[1]), json.loads(body)


def request(line, body=b"", extra=b""):
    return b"%s HTTP/1.1\r\n%sContent-Length: %d\r\n\r\n%s" % (line, extra, len(body), body)


@pytest.mark.parametrize("data, status, words", [
    (b"hello there\r\n\r\n", 400, "not an HTTP request"),
    (b"BREW /v1/jobs HTTP/1.1\r\n\r\n", 405, "method"),
    (b"\x16\x03\x01\xff\r\n\r\n", 400, "not an HTTP request"),
    (request(b"GET /v1/jobs?id=" + b"1," * 600000), 400, "larger than 1 MiB"),
    (request(b"POST /v1/watches", b" " * 3000000), 413, "larger than 1 MiB"),
    (request(b"GET /v1/jobs?id=" + b"1," * 100001 + b"1"), 400, "100000 values"),
    (request(b"GET /v1/jobs?id=" + b"2_[0-4194303]," * 101 + b"1"), 400, "list of tasks"),
    (request(b"GET /v1/jobs?id=" + b"2," * 90000 + b"1"), 400, "more than 250000 jobs"),
    (request(b"GET /v1/wait?id=" + b"2," * 90000 + b"1"), 400, "more than 250000 jobs"),
    (request(b"POST /v1/watches?id=" + b"2," * 90000 + b"1"), 400, "more than 250000 jobs"),
    (request(b"GET /v1/job"), 404, "did you mean '/v1/jobs'"),
    (request(b"PUT /v1/jobs"), 405, "try GET"),
    (request(b"GET /v1/jobs?usr=x"), 400, "did you mean 'user'"),
    (request(b"GET /v1/jobs?id="), 400, "needs a value"),
    (request(b"GET /v1/jobs?id=1,,2"), 400, "not a job id"),
    (request(b"GET /v1/jobs?id=1%002"), 400, "NUL"),
    (request(b"GET /v1/jobs?id=%ff%1b"), 400, "not a job id"),
    (request(b"GET /v1/jobs?id=1;other"), 400, "unknown cluster 'other'"),
    (request(b"GET /v1/jobs?state=pendng"), 400, "did you mean 'pending'"),
    (request(b"GET /v1/jobs?limit=-1"), 400, "whole number"),
    (request(b"GET /v1/jobs?since=99999999999999999999"), 400, "whole number"),
    (request(b"GET /v1/jobs/test"), 400, "CLUSTER/ID"),
    (request(b"GET /v1/jobs/test/7"), 404, "no job 7"),
    (request(b"GET /v1/wait?id=1&timeout=5"), 400, "needs a unit"),
    (request(b"GET /v1/events?after=99999"), 410, "no change 99999"),
    (request(b"POST /v1/watches", b"{"), 400, "not a JSON object"),
    (request(b"POST /v1/watches", b"[" * 100000), 400, "not a JSON object"),
    (request(b"POST /v1/watches", b"{}"), 400, "at least one job"),
    (request(b"POST /v1/watches", b'{"id": []}'), 400, "1 to 100000"),
    (request(b"POST /v1/watches", b'{"id": "1", "id": "2"}'), 400, "duplicate"),
    (request(b"POST /v1/watches", b'{"id": "1", "max_pending": 5}'), 400, "needs a unit"),
    (request(b"POST /v1/watches", b'{"id": "1", "max_pendng": "5s"}'), 400, "'max_pending'"),
    (request(b"POST /v1/watches", b'{"id": "1", "action": "ignore"}'), 400, "unknown action"),
    (request(b"POST /v1/watches", b'{"id": "1", "before_action": "/x"}'), 400, "cannot be set"),
    (request(b"POST /v1/watches", b'{"id": "1", "labels": {"a": 1}}'), 400, "text value"),
    (request(b"POST /v1/watches", b'{"id": "1", "blocked_reasons": "Nne"}'), 400, "'None'"),
    (request(b"POST /v1/watches?id=1&progress=%ff"), 400, "UTF-8"),
    (request(b"POST /v1/pause", b'{"for": 5}'), 400, "one text value"),
], ids=lambda value: repr(value)[:48])
def test_a_bad_request_gets_a_sentence(warden, data, status, words):
    got, reply = exchange(warden, data)
    assert got == status and words in reply["error"]
    assert warden.get("watches") == {"watches": []} and warden.get("health")["pauses"] == []


def test_a_request_that_expects_to_continue_is_served(warden):
    data = request(b"DELETE /v1/watches", b'{"id": "1"}', b"Expect: 100-continue\r\n")
    assert exchange(warden, data) == (200, {"removed": 0})


def test_bytes_sent_during_a_wait_do_no_harm(warden):
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(str(warden.socket))
        client.sendall(request(b"GET /v1/wait?id=1&timeout=1s"))
        warden.polls(2)
        client.sendall(request(b"GET /v1/health"))
        client.settimeout(60)
        replies = b""
        while b'"clusters"' not in replies:
            replies += client.recv(65536) or pytest.fail(repr(replies))
    assert b'"exit":124' in replies


@pytest.mark.parametrize("target", [b"wait?id=1", b"wait?id=404", b"events", b"jobs?name=x"])
def test_clients_that_leave_leave_nothing_behind(warden, target):
    def sockets():
        return sum(fd.is_socket() for fd in Path(f"/proc/{warden.pid}/fd").iterdir())

    for linger in (True, False):
        clients = [socket.socket(socket.AF_UNIX) for _ in range(50)]
        for client in clients:
            client.connect(str(warden.socket))
            client.sendall(request(b"GET /v1/" + target))
        if linger:
            warden.polls()
        for client in clients:
            client.close()
        warden.polls()
        until("only the listener to be left", lambda: sockets() == 1)


def test_a_client_that_has_closed_its_sending_side_gets_a_long_answer_whole(daemon, fake):
    fake.put(*map(str, range(2000)))
    warden = daemon(fake.stanza(poll="1h"))
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(str(warden.socket))
        client.sendall(request(b"GET /v1/jobs"))
        client.shutdown(socket.SHUT_WR)
        reply = client.makefile("rb").read()
    assert len(json.loads(reply.partition(b"\r\n\r\n")[2])["jobs"]) == 2000
