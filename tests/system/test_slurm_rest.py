"""The slurmrest transport: API versions, sockets, TLS, the token, and doubtful replies."""

import json
import signal
import socket
import ssl
import struct
import subprocess
import time

import pytest

from harness.plugin import Plugin, PluginError
from harness.slurm import ME
from harness.slurm_fixtures import fixtures
from harness.slurm_host import until
from harness.slurm_standin import TOKEN, StandIn, job

cluster, slurm, _, _ = fixtures()

VERSIONS = {(22, 5): [38], (24, 11): [40, 41, 42], (26, 5): [42, 43, 44, 45]}


@pytest.fixture
def server(tmp_path):
    with StandIn(tmp_path) as started:
        yield started


def test_every_version_of_a_real_server_says_what_libslurm_says(slurm):
    slurm.wait(slurm.sbatch(script="exit 3"), "FAILED")
    slurm.drain("n4")
    slurm.wait(slurm.sbatch("-a", "1-3%1", "-o", "%x.%A.%a") + "_1", "RUNNING")
    slurm.sbatch("-H", "-n1", ":", "-n1")
    for version in VERSIONS.get(slurm.release, [None]):
        if version and slurm.release > (22, 5):
            slurm.rest.stop()
            slurm.rest.start("-d", f"v0.0.{version}")
        dead = slurm.sbatch("-a", "1-4", "-w", "n4") + "_[]"
        with slurm.plugin("slurm") as native, slurm.plugin("slurmrest") as rest:
            try:
                until("both to agree", lambda: native.poll() == rest.poll(), timeout=30)
            except TimeoutError:
                assert native.jobs == rest.jobs
            assert rest.cancel(rest.until(dead, verdict="blocked"))[dead]["outcome"] == "sent"
            rest.until(dead, state="cancelled")


def test_a_unix_socket_works_and_the_token_is_read_at_each_poll(slurm, tmp_path):
    held, token = slurm.sbatch("-H"), tmp_path / "token"
    good = slurm.rest.token_file(ME).read_text()
    token.write_text(good[:-8] + "AAAA\n")
    with Plugin("slurmrest", {"url": f"unix:{slurm.rest.socket}", "token_file": token}) as plugin:
        with pytest.raises(PluginError) as failure:
            plugin.poll()
        assert good[20:40] not in str(failure.value)
        token.write_text(good)
        assert held in plugin.poll()
        token.unlink()
        with pytest.raises(PluginError, match="cannot be read"):
            plugin.poll()


@pytest.mark.parametrize("api", range(38, 46))
def test_the_newest_version_that_is_offered_is_used(server, api):
    server.api, server.jobs = api, [job(1)]
    with server.plugin() as plugin:
        assert list(plugin.poll()) == ["1"]
    assert f"/slurm/v0.0.{api}/jobs" in [path for _, path, _, _ in server.calls]


def test_a_server_with_no_known_version_is_named_as_such(server):
    server.api = 37
    with server.plugin() as plugin, pytest.raises(PluginError, match="v0.0.38 to v0.0.45"):
        plugin.poll()


def cut_off(length_header):
    def write(request):
        body = json.dumps({"jobs": [job(1), job(2)]}).encode()
        request.send_response(200)
        if length_header:
            request.send_header("Content-Length", str(len(body)))
        request.end_headers()
        request.wfile.write(body[:body.index(b"}") + 1])

    return write


@pytest.mark.parametrize("answer", [
    (200, {"jobs": [], "errors": [{"error_number": 1800, "error": "Unable to contact"}]}),
    (200, {"jobs": [], "warnings": [{"description": "No job changes since update_time=5"}]}),
    (200, {"jobs": [], "errors": [{"error_number": 9003}]}),
    (200, {"errors": []}), (200, {"jobs": None}), (200, {"jobs": [1]}), (200, {"jobs": [{}]}),
    (200, b""), (200, b"<html>Sign in</html>"), (200, b'{"jobs": []} {"jobs": []}'), (304, b""),
    (502, {"jobs": [], "errors": []}), (401, b"Authentication failure"),
    cut_off(True), cut_off(False)])
def test_a_doubtful_reply_is_never_an_empty_queue(server, answer):
    server.jobs = [job(1), job(2)]
    with server.plugin() as plugin:
        plugin.poll()
        server.answers["/jobs"] = answer
        with pytest.raises(PluginError):
            plugin.poll()
        server.answers.clear()
        assert list(plugin.poll()) == ["1", "2"]


def reset(request):
    request.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    request.rfile.close()
    request.connection.close()


def test_after_a_reset_a_read_is_repeated_once_and_an_atomic_cancel_never(server):
    def reset_once(request):
        server.answers.clear()
        reset(request)

    server.jobs = [job(1, state_reason="BadConstraints")]
    server.answers["/jobs"] = reset_once
    with server.plugin() as plugin:
        doomed = plugin.poll()["1"]
        server.answers["/jobs"] = reset
        server.calls.clear()
        assert plugin.cancel(doomed)["1"]["outcome"] != "sent"
        with pytest.raises(PluginError, match="reset"):
            plugin.poll()
    assert [method for method, path, _, _ in server.calls if path.endswith("/jobs")] == [
        "DELETE", "GET", "GET"]


def in_turn(server, path, *answers):
    """Each call of that path gets the next answer: a reset, or a status and a body."""
    def drop(request):
        in_turn(server, path, *answers[1:])
        reset(request)

    server.answers[path] = drop if answers[0] is reset else answers[0]


def oldest(server, **fields):
    server.api, server.release = 38, "22.05.8"
    server.jobs = [job(1, **fields)]


def calls(server, method):
    return [path for used, path, _, _ in server.calls if used == method]


def guardable(server):
    """A pending job whose begin time can be moved, at the second try."""
    def update(request):
        if request.command == "POST" and len(calls(server, "POST")) == 1:
            return reset(request)
        if request.command == "POST":
            server.jobs[0]["eligible_time"] = int(json.loads(server.calls[-1][3])["begin_time"][3:])
        server.reply(request, 200, {"jobs": server.jobs})

    oldest(server, job_state="PENDING", state_reason="BadConstraints")
    server.answers["/job/1"] = update


@pytest.mark.parametrize("answers, outcome", [
    ([reset, (200, {})], "sent"),
    ([reset, reset, (200, {})], "failed"),
    ([reset, (500, {"errors": [{"error_number": 2021}]})], "failed"),
])
def test_a_guarded_cancel_is_repeated_once_and_is_then_never_spared(server, answers, outcome):
    guardable(server)
    in_turn(server, "?signal=9", *answers)
    with server.plugin() as plugin:
        assert plugin.cancel(plugin.poll()["1"])["1"]["outcome"] == outcome
    assert (len(calls(server, "POST")), len(calls(server, "DELETE"))) == (2, 2)


def test_a_guarded_cancel_is_not_repeated_after_the_deadline(server):
    def stall(request):
        server.answers["?signal=9"] = (200, {})
        plugin.process.send_signal(signal.SIGSTOP)
        reset(request)
        time.sleep(plugin.timeout)
        plugin.timeout = 60
        plugin.process.send_signal(signal.SIGCONT)

    guardable(server)
    server.answers["?signal=9"] = stall
    with Plugin("slurmrest", {"url": server.url, "token_file": server.token_file},
                timeout=4) as plugin:
        doomed = plugin.poll()["1"]
        plugin.send("cancel", jobs=[doomed])
        until("the plugin to go on", lambda: plugin.timeout == 60)
        plugin.receive()
        assert [line["result"]["outcome"] for line in plugin.lines] == ["failed"]
    assert len(calls(server, "DELETE")) == 1


@pytest.mark.parametrize("status, body", [
    (500, {"errors": [{"error_number": 5004}]}),
    (500, {"errors": [{"error_number": 1800}]}),
    (502, {"message": "no upstream"}),
    (500, {"errors": [{"error_number": 2096}]}),
])
def test_only_the_controller_can_say_that_a_job_is_no_cron_job(server, status, body):
    def answer(request):
        server.reply(request, *((status, body) if request.command == "POST"
                                else (200, {"jobs": server.jobs})))

    oldest(server, job_state="RUNNING", state_reason="None", start_time=1700000001)
    server.answers["/job/1"] = answer
    with server.plugin() as plugin:
        assert plugin.cancel(plugin.poll()["1"])["1"]["outcome"] == "failed"
    assert calls(server, "DELETE") == []


@pytest.mark.parametrize("dropped, kills", [("POST", 0), ("DELETE", 1)])
def test_a_running_job_is_not_killed_twice_nor_while_it_may_be_a_cron_job(server, dropped, kills):
    def answer(request):
        if request.command == dropped:
            return reset(request)
        server.reply(request, 200, {"jobs": server.jobs})

    oldest(server, job_state="RUNNING", state_reason="None", start_time=1700000001)
    server.answers["/job/1"] = server.answers["?signal=9"] = answer
    with server.plugin() as plugin:
        assert plugin.cancel(plugin.poll()["1"])["1"]["outcome"] == "failed"
    assert len(calls(server, "DELETE")) == kills


def test_bad_bytes_and_huge_numbers_spoil_no_job(server):
    body = json.dumps({"jobs": [job(1, name="@", memory_per_cpu=2**64 - 1), job(2)]}).encode()
    server.answers["/jobs"] = (200, body.replace(b"@", b'\xff}]\\"\\\\'))
    with server.plugin() as plugin:
        assert plugin.poll()["1"]["name"] == '\ufffd}]"\\' and "2" in plugin.jobs


def test_the_token_goes_to_no_redirect_and_no_proxy(server, tmp_path):
    (tmp_path / "other").mkdir()
    with StandIn(tmp_path / "other") as other:
        def redirect(request):
            request.send_response(307)
            request.send_header("Location", other.url + request.path)
            request.end_headers()

        server.answers["/jobs"] = redirect
        with server.plugin(env={"http_proxy": other.url}) as plugin:
            with pytest.raises(PluginError, match="redirect"):
                plugin.poll()
        assert other.calls == []
    assert server.calls[0][2]["X-SLURM-USER-TOKEN"] == TOKEN
    assert server.calls[0][2]["X-SLURM-USER-NAME"] == "root"


@pytest.mark.parametrize("body", [f"bad {TOKEN}".encode(), {"errors": [{"error": TOKEN[5:60]}]}])
def test_a_token_that_the_server_repeats_is_stored_nowhere(server, daemon, body):
    server.answers["/jobs"] = (500, body)
    warden = daemon(server.stanza(), polled=False)
    until("the error", lambda: "HTTP 500" in warden.cluster()["error"])
    error = warden.cluster()["error"]
    warden.stop()
    stored = b"".join(path.read_bytes() for path in warden.dir.iterdir() if path.is_file())
    assert TOKEN[30:50].encode() not in stored + error.encode()


@pytest.mark.parametrize("text", [
    TOKEN, f"\ufeffSLURM_JWT={TOKEN}\r\n", f'export SLURM_JWT="{TOKEN}"\n\n', f"  {TOKEN} \n"])
def test_a_token_file_may_be_saved_in_any_usual_way(server, text):
    server.token_file.write_text(text)
    with server.plugin() as plugin:
        plugin.poll()
    assert server.calls[0][2]["X-SLURM-USER-TOKEN"] == TOKEN


@pytest.mark.parametrize("text", ["", f"{TOKEN}\r\nX-Other: 1\n", "x" * 20000])
def test_a_token_file_with_anything_else_sends_nothing(server, text):
    server.token_file.write_text(text)
    with server.plugin() as plugin, pytest.raises(PluginError, match="scontrol token"):
        plugin.poll()
    assert server.calls == []


def test_tls_is_verified(tmp_path):
    def certificate(name, address):
        subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes",
                        "-subj", "/CN=t", "-addext", f"subjectAltName=IP:{address}",
                        "-keyout", f"{name}.key", "-out", f"{name}.pem"],
                       cwd=tmp_path, check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(tmp_path / f"{name}.pem", tmp_path / f"{name}.key")
        return context

    with StandIn(tmp_path, certificate("right", "127.0.0.1")) as server:
        with server.plugin() as plugin, pytest.raises(PluginError, match="certificate"):
            plugin.poll()
        assert server.calls == []
        with server.plugin(ca_file=tmp_path / "right.pem") as plugin:
            assert plugin.poll() == {}
    with StandIn(tmp_path, certificate("wrong", "127.0.0.2")) as server:
        with server.plugin(ca_file=tmp_path / "wrong.pem") as plugin, pytest.raises(PluginError):
            plugin.poll()
        assert server.calls == []


@pytest.mark.parametrize("options, blamed", [
    ({}, "url"), ({"url": "127.0.0.1:1", "token_file": "/t"}, "url"),
    ({"url": "http://a:b@127.0.0.1:1", "token_file": "/t"}, "url"),
    ({"url": "http://127.0.0.1:1"}, "url"),
    ({"url": "http://127.0.0.1:1", "token_file": "token"}, "token_file"),
    ({"url": "http://127.0.0.1:1", "token_file": "/t", "user": "a\r\nb"}, "user")])
def test_a_bad_option_is_named(options, blamed):
    with pytest.raises(PluginError) as failure:
        Plugin("slurmrest", options)
    assert failure.value.answer["option"] == blamed


def test_the_atomic_cancel_reads_each_result_and_never_names_nothing(server):
    server.jobs = [job(n) for n in range(1, 6)]
    with server.plugin() as plugin:
        jobs = plugin.poll()
        server.answers["/jobs"] = (200, {"status": [
            {"job_id": n, "error": {"code": code, "string": "Access denied"}}
            for n, code in [(1, 0), (2, 2172), (3, 2021), (4, 2002)]]})
        results = plugin.cancel(*jobs.values())
        assert [results[n]["outcome"] for n in jobs] == [
            "sent", "spared", "spared", "failed", "failed"]
        server.jobs = [job(1, job_state=["RUNNING"])]
        assert plugin.cancel(jobs["1"])["1"]["outcome"] == "spared"
    body, = [json.loads(sent) for method, _, _, sent in server.calls if method != "GET"]
    assert (body["jobs"], body["job_state"]) == (list(jobs), ["PENDING"])


def test_a_version_that_drops_the_task_is_not_sent_one(server):
    server.api, server.release = 39, "23.02.8"
    server.jobs = [job(7, array_job_id=7, array_task_string="1-5", job_state="PENDING")]
    with server.plugin() as plugin:
        result = plugin.cancel(plugin.poll()["7_[]"])["7_[]"]
    assert result["outcome"] == "failed" and "v0.0.38" in result["text"]
    assert {method for method, _, _, _ in server.calls} == {"GET"}
