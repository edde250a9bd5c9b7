"""Who sees and may do what, with real uids."""

import json
import resource
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from harness.command import ROOT, Background, begin
from harness.slurm import OTHER_USER as OWNER
from harness.slurm import THIRD_USER as STRANGER
from harness.slurm_fixtures import as_root
from harness.slurm_host import as_user, until

pytestmark = as_root

BLOCKED = {"verdict": "blocked", "reason": "ReqNodeNotAvail", "evidence": "secret evidence"}
SECRET = {"user": OWNER, "name": "secret name", "workdir": "/secret", "queue": "secret"}

# Opens COUNT connections, sends TARGET on each, and reads nothing.
HOLD = """
import socket, sys, time
path, count, target = sys.argv[1:]
held = [socket.socket(socket.AF_UNIX) for _ in range(int(count))]
for peer in held:
    try:
        peer.connect(path)
        peer.sendall(f"GET {target} HTTP/1.1\\r\\n\\r\\n".encode())
    except OSError:
        pass
print("holding", flush=True)
time.sleep(300)
"""


def ask(warden, user, method, target, body=None):
    text = subprocess.run(
        ["curl", "-sSg", "--unix-socket", warden.socket, "-X", method, "-w", "\n%{http_code}",
         *(["--data-binary", "@-"] if body else []), f"http://localhost{target}"],
        input=json.dumps(body), stdout=subprocess.PIPE, text=True, **as_user(user)).stdout
    reply, _, status = text.rpartition("\n")
    return int(status), reply


def hold(warden, user, count, target):
    return Background(["/usr/bin/python3", "-c", HOLD, warden.socket, str(count), target],
                      **as_user(user))


def sockets(warden):
    return subprocess.getoutput(f"ls -l /proc/{warden.pid}/fd").count("socket:")


def memory(warden):
    return int(Path(f"/proc/{warden.pid}/statm").read_text().split()[1]) * resource.getpagesize()


@pytest.fixture
def scene(daemon, fake):
    """Jobs of OWNER: 701 pending and reported, 702 cancelled and stored only, and the array 703."""
    fake.put("701", **BLOCKED, **SECRET)
    fake.put("702", verdict="doomed", **SECRET)
    fake.put("703_[]", group="703", tasks="1-5", **SECRET)
    fake.put("900", user=STRANGER, **BLOCKED | {"evidence": "own"})
    warden = daemon(fake.stanza(unseen_grace="0.3s"), {"max_doomed": "0.1s", "action": "cancel"},
                    {"max_blocked": "0.1s", "max_pending": "1d"})
    warden.until_action("702", "done")
    warden.until_action("701", "reported")
    warden.until_action("900", "reported")
    fake.remove("702")
    warden.polls(2)
    assert warden.cli("watch", "701", "--label", "secret=1", "--max-doomed", "1d",
                      user=OWNER).returncode == 0
    return warden


LISTS = ["/v1/jobs", "/v1/jobs?since=0", f"/v1/jobs?user={OWNER}", "/v1/jobs?name=secret*",
         "/v1/jobs?workdir=/secret", "/v1/jobs?label=secret", "/v1/jobs?state=cancelled",
         "/v1/actions", f"/v1/actions?user={OWNER}", "/v1/upcoming", f"/v1/upcoming?user={OWNER}",
         "/v1/events?after=0&follow=0", "/v1/watches"]
BY_ID = [("GET", "/v1/jobs?id=ID"), ("GET", "/v1/jobs/test/ID"), ("GET", "/v1/jobs/-/ID"),
         ("GET", "/v1/actions?id=ID"), ("GET", "/v1/wait?id=ID&since=1"),
         ("DELETE", "/v1/watches?id=ID"), ("POST", "/v1/exemptions?id=ID"),
         ("DELETE", "/v1/exemptions?id=ID"), ("GET", "/v1/runs?id=ID")]


def test_no_endpoint_of_the_schema_gives_away_anothers_job(scene):
    replies = {}
    bodies = {"/v1/replay": {"config": scene.file.read_text()}, "/v1/watches": {"id": "701"}}
    queries = {"/v1/events": "?after=0&follow=0", "/v1/wait": "?id=701&seen=0",
               "/v1/runs": "?id=701", "/v1/exemptions": "?id=701"}
    schema = yaml.safe_load((ROOT / "schema/openapi.yaml").read_text())
    for path, methods in schema["paths"].items():
        target = path.format(cluster="-", id="701") + queries.get(path, "")
        for method in map(str.upper, methods):
            body = bodies.get(path) if method == "POST" else None
            replies[method, path] = ask(scene, STRANGER, method, target, body)
    for request, (_, reply) in replies.items():
        assert "secret" not in reply and OWNER not in reply and '"702"' not in reply, request
    assert {path for (_, path), (status, _) in replies.items() if status == 403} == {
        "/v1/pause", "/v1/resume", "/v1/exemptions", "/v1/doctor", "/v1/backup", "/metrics"}
    for path in ("/v1/stats", "/v1/summary", "/v1/replay"):
        method = "POST" if path in bodies else "GET"
        assert replies[method, path][0] == 200
        assert "secret" in ask(scene, OWNER, method, path, bodies.get(path))[1], path


def test_no_list_shows_anothers_job(scene):
    for target in LISTS:
        assert OWNER in ask(scene, OWNER, "GET", target)[1].replace("secret", OWNER), target
        status, reply = ask(scene, STRANGER, "GET", target)
        assert status == 200 and "secret" not in reply and OWNER not in reply, target
        assert '"id":"70' not in reply, target
    for target in ("/v1/jobs", "/v1/jobs?since=0", "/v1/actions"):
        reply = json.loads(ask(scene, STRANGER, "GET", f"{target}{'?&'['?' in target]}limit=1")[1])
        assert not reply["more"] and '"900"' in json.dumps(reply), target
    assert json.loads(ask(scene, STRANGER, "GET", "/v1/health")[1])["clusters"][0]["jobs"] == 1


@pytest.mark.parametrize("theirs, missing", [("701", "801"), ("702", "802"), ("703", "803"),
                                             ("703_2", "803_2")])
def test_anothers_job_is_a_missing_job(scene, theirs, missing):
    for method, target in BY_ID:
        status, reply = ask(scene, STRANGER, method, target.replace("ID", theirs))
        expected = ask(scene, STRANGER, method, target.replace("ID", missing))
        assert (status, reply.replace(theirs, missing)) == expected, target
    assert "secret" in ask(scene, OWNER, "GET", f"/v1/jobs/-/{theirs}")[1]
    assert len(json.loads(ask(scene, OWNER, "GET", "/v1/watches")[1])["watches"]) == 1


def test_nobody_can_watch_label_or_cancel_anothers_job(scene, fake):
    flags = ["--cancel", "--label", "mine=1", "--max-pending", "0.1s"]
    theirs, missing = (scene.cli("wait", job_id, "--quiet", *flags, user=STRANGER)
                       for job_id in ("701", "801"))
    assert theirs.returncode == missing.returncode == 15
    assert theirs.stdout.replace("701", "801") == missing.stdout
    for command in ("watch", "wait"):
        by_root = scene.cli(command, "701", *flags)
        assert by_root.returncode == 3 and "only its owner" in by_root.stderr
    assert scene.cli("wait", "701", "--cancel-on-signal").returncode == 3
    scene.polls(5)
    assert scene.job("701")["labels"] == {"secret": "1"} and fake.asked("cancel") == ["702"]


def test_a_watch_placed_early_does_not_catch_anothers_job(daemon, fake):
    warden = daemon(fake.stanza())
    with begin(warden, "wait", "701", "702", "--cancel", "--label", "a=1", user=STRANGER) as wait:
        wait.says("702 is unseen")
        assert warden.cli("status", "701", user=OWNER).returncode == 1
        warden.restart()
        fake.put("701", **SECRET, **BLOCKED)
        fake.put("702", user=STRANGER)
        wait.says("702 is cancelled")
        warden.polls(5)
        assert "secret" not in wait.out + wait.err and "701 is pending" not in wait.err
    assert fake.asked("cancel") == ["702"] and warden.job("701", cluster="test")["labels"] == {}


def test_a_watch_does_not_pass_to_the_next_owner_of_an_id(daemon, fake):
    fake.put("701", user=STRANGER)
    warden = daemon(fake.stanza())
    warden.cli("watch", "701", "--max-blocked", "0.1s", "--label", "mine=1", user=STRANGER)
    with fake.state() as state:
        state["jobs"]["701"].update(SECRET | BLOCKED, uid=None, submitted=1800000000)
    warden.until_job("701", user=OWNER, labels={})
    warden.polls(5)
    assert fake.asked("cancel") == []
    assert "secret" not in ask(warden, STRANGER, "GET", "/v1/jobs/-/701")[1]
    assert "mine" not in ask(warden, OWNER, "GET", "/v1/jobs?since=0")[1]


def test_a_followed_stream_is_filtered_too(daemon, fake):
    warden = daemon(fake.stanza())
    with begin(warden, "events", "--after", "0", user=STRANGER) as events:
        fake.put("701", **SECRET)
        warden.polls()
        fake.put("900", user=STRANGER)
        events.says("  900  ")
        assert OWNER not in events.out


@pytest.mark.parametrize("role, name, sees, pause, others", [
    ("readers", OWNER, False, 3, 3), ("readers", STRANGER, True, 0, 3),
    ("admins", STRANGER, True, 0, 0), ("admins", f"@{STRANGER}", True, 0, 0)])
def test_roles(daemon, fake, role, name, sees, pause, others):
    fake.put("701", **SECRET)
    warden = daemon(fake.stanza(), **{role: [name]})
    assert ("secret" in warden.cli("status", user=STRANGER).stdout) == sees
    assert warden.cli("pause", user=STRANGER).returncode == pause
    for args in (["resume"], ["exempt", "701"], ["exempt", "701", "--remove"]):
        assert warden.cli(*args, user=STRANGER).returncode == others
    if sees:
        with begin(warden, "wait", "701", user=STRANGER) as wait:
            wait.says("701 is pending")
            fake.put("701", state="failed")
            assert wait.status() == 1


def test_an_owner_cannot_escape_the_sites_policy(daemon, fake):
    fake.put("701", **SECRET)
    warden = daemon(fake.stanza(), {"max_blocked": "0.2s", "action": "cancel"})
    assert warden.cli("exempt", "701", user=OWNER).returncode == 3
    assert warden.cli("watch", "701", "--max-blocked", "none", "--action", "report",
                      "--transient-reasons", "ReqNodeNotAvail", user=OWNER).returncode == 0
    fake.put("701", **BLOCKED)
    assert warden.cli("wait", "701", user=OWNER).returncode == 10


def test_an_unprivileged_daemon_says_that_it_cannot_act(daemon, fake):
    fake.put("701", **SECRET)
    done = daemon(fake.stanza(privileged=False)).cli("watch", "701", "--cancel", user=OWNER)
    assert done.returncode == 0 and "only be reported" in done.stderr


def test_one_users_connections_are_capped_and_crowd_out_nobody(daemon, fake):
    warden = daemon(fake.stanza(), options={"prefix": ("prlimit", "--nofile=600:600")})
    idle = sockets(warden)
    with hold(warden, STRANGER, 700, "/v1/events") as holder:
        holder.says("holding")
        until("the refusal", lambda: ask(warden, STRANGER, "GET", "/v1/health")[0] == 429)
        for args in (["status"], ["wait", "1"]):
            done = warden.cli(*args, user=STRANGER)
            assert done.returncode == 3 and "too many open connections" in done.stderr
        assert warden.cli("status", user=OWNER).returncode == 0
        warden.polls()
    until("the connections to be let go", lambda: sockets(warden) <= idle + 1)
    assert warden.cli("status", user=STRANGER).returncode == 0


def test_one_users_watches_are_capped(daemon, fake):
    warden = daemon(fake.stanza(poll="1h"))
    statuses = [ask(warden, STRANGER, "POST", "/v1/watches",
                    {"id": list(range(first, first + 40000))})[0] for first in (1, 40001, 80001)]
    assert statuses == [200, 200, 429]
    done = warden.cli("wait", *map(str, range(80001, 120001)), user=STRANGER)
    assert done.returncode == 3 and "may have up to" in done.stderr
    assert warden.cli("watch", "1", user=OWNER).returncode == 0


def test_stalled_readers_cost_little_and_are_dropped(daemon, fake):
    fake.put(*map(str, range(1, 20001)), user=STRANGER, name="x" * 200)
    warden = daemon(fake.stanza(poll="1h"))
    reply = len(ask(warden, STRANGER, "GET", "/v1/jobs")[1])
    idle, before = sockets(warden), memory(warden)
    with ExitStack() as stack:
        for count, target in ((20, "/v1/events?after=0"), (100, "/v1/jobs")):
            stack.enter_context(hold(warden, STRANGER, count, target)).says("holding")
        until("the refusal", lambda: ask(warden, STRANGER, "GET", "/v1/health")[0] == 429)
        assert warden.cli("status", user=OWNER).returncode == 0
        assert memory(warden) - before < 100 * reply / 2
        until("the readers to be dropped", lambda: sockets(warden) <= idle + 1, 150)
        assert warden.cli("status", "1", user=STRANGER).returncode == 0
