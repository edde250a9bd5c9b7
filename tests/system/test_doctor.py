"""qwarden doctor."""

import getpass
import json
import os
import subprocess

import pytest

from harness.daemon import QWARDEN
from harness.slurm import Slurm
from harness.slurm_host import until

pytest_plugins = ["harness.service_fixtures"]


def faults(warden, *args):
    result = warden.cli("doctor", "--json", *args)
    failed = {check["name"]: check for check in json.loads(result.stdout)["checks"]
              if not check["ok"]}
    assert result.returncode == bool(failed) and all(check["remedy"] for check in failed.values())
    return failed


def test_on_a_real_slurm(daemon):
    with Slurm(settings={"MinJobAge": "30"}) as slurm:
        warden = daemon(slurm.stanza(poll="10s", privileged=True))
        shown = warden.cli("doctor")
        assert shown.returncode == 0 and shown.stdout.endswith("All is well.\n")
        for name in "reachable", "visible", "cancel", "accounting", "retention", "polls", "output":
            assert f"ok    {name} " in shown.stdout
        warden.config["clusters"]["test"]["poll"] = "1m"
        assert warden.reload()
        assert "raise MinJobAge" in faults(warden)["retention"]["remedy"]
        slurm.host.stop("slurmctld")
        assert "reachable" in faults(warden)


def test_each_fault_is_shown_with_its_remedy(daemon, fake):
    fake.set(checks=[{"name": "accounting", "ok": False, "text": "No\x1b[2J", "remedy": "Start."}])
    warden = daemon(fake.stanza(), {"max_doomed": "1h"}, {"max_doomed": "2h"})
    shown = warden.cli("doctor").stdout
    assert "FAIL  accounting" in shown and "remedy:" in shown and "\x1b" not in shown
    assert shown.endswith("2 checks failed.\n")
    assert "p2 is shadowed" in faults(warden)["configuration"]["text"]
    assert not warden.reload("keep: 1")
    assert "needs a unit" in warden.cli("doctor").stdout
    fake.set(poll="error", check="exit")
    until("a failed poll", lambda: warden.cluster()["error"])
    assert set(faults(warden)) == {"plugin", "polls", "configuration"}


def test_checks_that_hang_block_no_poll_reload_or_stop(daemon, fake, hook):
    fake.set(check="hang")
    hook.open.clear()
    warden = daemon(fake.stanza(), notify=[hook.entry()])
    with subprocess.Popen([QWARDEN, "doctor", "--notify"], env=warden.env) as first:
        until("the checks to hang", lambda: "hanging" in warden.log and hook.tries)
        warden.polls(2)
        assert "still running" in warden.cli("doctor").stderr and warden.reload()
        warden.stop()
        assert first.wait() == 3


def test_one_cluster_can_be_asked_alone(daemon, fake):
    warden = daemon(None, clusters={"a": fake.stanza(), "b": fake.stanza()})
    assert {check["cluster"] for check in warden.post("doctor", cluster="b")["checks"]} == {
        "b", None}
    assert warden.cli("doctor", "--cluster", "c").returncode == 2
    assert "no 'notify'" in warden.cli("doctor", "--notify").stderr


def test_a_test_message_goes_through_each_channel(daemon, fake, hook, smtp):
    warden = daemon(fake.stanza(), notify=[hook.entry(), smtp.entry(), {"command": "/bin/false"}])
    warden.file.chmod(0o600)
    assert not faults(warden) and not hook.messages
    assert set(faults(warden, "--notify")) == {"notify command"}
    assert hook.messages[0]["text"].startswith("qwarden: a test")
    assert smtp.asked == [f"{getpass.getuser()}@example.org"]


@pytest.mark.skipif(os.getuid() != 0, reason="only root can take capabilities away")
def test_output_rules_need_the_capabilities(daemon, fake):
    bare = {"prefix": ("setpriv", "--bounding-set=-setuid,-setgid")}
    assert not faults(daemon(fake.stanza(), {"max_silence": "1h"}))
    assert not faults(daemon(fake.stanza(), {"max_doomed": "1h"}, options=bare))
    assert not faults(daemon(fake.stanza(users=["root"]), {"max_silence": "1h"}, options=bare))
    failed = faults(daemon(fake.stanza(), {"max_silence": "1h"}, options=bare))
    assert "CAP_SETUID" in failed["output"]["remedy"]
