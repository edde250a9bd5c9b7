"""What is installed for the service manager and the admin, and the daemon's side of sd_notify."""

import os
import re
import secrets
import socket
import subprocess
import time

import pytest
import yaml

from harness.command import ROOT
from harness.daemon import BUILD, QWARDEND

INSTALL = BUILD / "install"
UNITS = INSTALL / "lib/systemd"
MANUAL = INSTALL / "share/man"


@pytest.fixture(params=["path", "abstract"])
def manager(request, tmp_path):
    """A socket like systemd's, and its name."""
    name = str(tmp_path / "notify") if request.param == "path" else f"@{secrets.token_hex(8)}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(name.replace("@", "\0"))
        listener.settimeout(90)
        yield listener, name


def hear(listener):
    return dict(line.split("=", 1) for line in listener.recv(4096).decode().split("\n"))


def test_readiness_reloads_and_the_stop(daemon, fake, manager):
    listener, name = manager
    fake.set(poll="error")
    warden = daemon(fake.stanza(), polled=False, options={"env": {
        "NOTIFY_SOCKET": name, "WATCHDOG_USEC": "1000", "WATCHDOG_PID": "1"}})
    assert hear(listener)["READY"] == "1"
    for text, status in (None, "Watching"), ("[", "refused"):
        before = time.monotonic()
        warden.reload(text)
        reloading, ready = hear(listener), hear(listener)
        assert reloading["RELOADING"] == "1" and int(reloading["MONOTONIC_USEC"]) >= before * 1e6
        assert ready["READY"] == "1" and status in ready["STATUS"]
    warden.stop()
    assert hear(listener) == {"STOPPING": "1"}


def test_the_watchdog_is_fed_while_a_scheduler_hangs(daemon, fake, manager):
    listener, name = manager
    fake.set(poll="hang")
    daemon(fake.stanza(), polled=False,
           options={"env": {"NOTIFY_SOCKET": name, "WATCHDOG_USEC": "800000"}})
    while "READY" not in hear(listener):
        pass
    assert [hear(listener) for _ in range(5)] == [{"WATCHDOG": "1"}] * 5


@pytest.mark.parametrize("flags, status", [(["--check"], 0), ([], 1)])
def test_neither_a_check_nor_a_failed_start_is_ready(tmp_path, manager, flags, status):
    listener, name = manager
    (tmp_path / "taken").touch()
    (tmp_path / "q.yaml").write_text("{socket: taken, database: db, clusters: {a: {plugin: lsf}}}")
    assert subprocess.run([QWARDEND, "--config", tmp_path / "q.yaml", *flags],
                          env=os.environ | {"NOTIFY_SOCKET": name}).returncode == status
    listener.setblocking(False)
    if status:
        assert hear(listener) == {"STOPPING": "1"}
    with pytest.raises(BlockingIOError):
        hear(listener)


def run(*argv, **env):
    result = subprocess.run(argv, capture_output=True, text=True, env=os.environ | env)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    return result.stdout


def test_systemd_accepts_the_units(tmp_path):
    run("systemd-analyze", "verify", UNITS / "system/qwarden.service", MANPATH=str(MANUAL))
    run("systemd-analyze", "--user", "verify", UNITS / "user/qwarden.service", MANPATH=str(MANUAL),
        XDG_RUNTIME_DIR=str(tmp_path))
    run("systemd-analyze", "security", "--offline=true", "--threshold=30",
        UNITS / "system/qwarden.service")


def test_the_shipped_configuration_only_observes():
    file = ROOT / "systemd/qwarden.yaml"
    assert "is valid" in run(QWARDEND, "--config", file, "--check")
    config = yaml.safe_load(file.read_text())
    assert set(config) == {"clusters", "policies"}
    assert [cluster["privileged"] for cluster in config["clusters"].values()] == [False]
    assert {policy["action"] for policy in config["policies"]} == {"report"}


def items(page):
    """The tags of a page's lists."""
    text = (MANUAL / page).read_text().replace("\\-", "-")
    return {word for line in re.findall(r"^\.TP\n\.BR? (.*)", text, re.M)
            for word in re.findall(r"[\w-]+", line)}


def test_the_manual_has_every_key_and_no_other():
    keys = set(re.findall(r'\{"(\w+)", TYPE_\w+, (?:ANYWHERE|IN_POLICY)',
                          (ROOT / "common/keys.c").read_text()))
    for file in (ROOT / "daemon/config").glob("*.c"):
        for names in re.findall(r"(?:known|_keys)\[.*?\] = (.*?);|#define SHARED_KEYS (.*?)\n",
                                file.read_text(), re.S):
            keys |= set(re.findall(r'"(\w+)"', "".join(names)))
    assert items("man5/qwarden.yaml.5") == keys


def test_the_manual_has_every_option():
    assert set(re.findall(r"--\w+", run(QWARDEND, "--help"))) <= items("man8/qwardend.8")


def test_the_manuals_example_is_valid(tmp_path):
    example = re.search(r"EXAMPLES\n\.nf\n(.*?)\.fi", (MANUAL / "man5/qwarden.yaml.5").read_text(),
                        re.S)[1]
    (tmp_path / "q.yaml").write_text(example.replace("\\-", "-"))
    assert "is valid" in run(QWARDEND, "--config", tmp_path / "q.yaml", "--check")


@pytest.mark.parametrize("page", ["man5/qwarden.yaml.5", "man8/qwardend.8"])
def test_the_pages_are_well_formed(page):
    assert run("mandoc", "-Tlint", "-Wwarning", MANUAL / page) == ""


def test_the_packages_have_the_daemons_version():
    version = run(QWARDEND, "--version").split()[1]
    assert (ROOT / "debian/changelog").read_text().startswith(f"qwarden ({version})")
    assert re.search(r"^Version: +(.*)", (ROOT / "qwarden.spec").read_text(), re.M)[1] == version
