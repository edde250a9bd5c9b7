"""How the command is called, how it finds its daemon, and its help, man page and completion."""

import os
import pty
import re
import shlex
import socket
import subprocess
import threading

import pytest

from harness.command import ROOT
from harness.daemon import BUILD, QWARDEN


@pytest.fixture
def qwarden(tmp_path):
    """Runs the command towards a socket that nothing listens on."""
    def run(*args):
        return subprocess.run([QWARDEN, *args], capture_output=True, text=True, timeout=100,
                              env=os.environ | {"QWARDEN_SOCKET": str(tmp_path / "sock")})
    return run


@pytest.fixture
def commands(qwarden):
    names = [word for word in qwarden("--complete").stdout.split() if word.isalpha()]
    assert {"status", "wait", "exempt"} < set(names)
    return names


@pytest.mark.parametrize("args, cause", [
    (["hsitory"], "did you mean 'history'"),
    (["wait", "<15>"], "is not a job id"),
    (["wait", "1", "--max-blokced=1h"], "did you mean '--max-blocked'"),
    (["wait", "1", "--cancel-on"], "unknown flag '--cancel-on'"),
    (["status", "-state", "failed"], "did you mean '--state'"),
    (["status", "--state", "pending,runing"], "did you mean 'running'"),
    (["watch", "1", "--max-actions", "3"], "unknown flag"),
    (["watch", "1", "--action", "ignore"], "unknown action"),
    (["wait"], "too few arguments"),
    (["why", "1", "2"], "too many arguments"),
    (["health", "1"], "takes only flags"),
    (["watch"], "either job ids or --list"),
    (["wait", ""], "did the submission fail"),
    (["status", " "], "did the submission fail"),
    (["wait", "Submitted", "batch", "job", "15"], "sbatch --parsable"),
    (["status", "--user", ""], "--user needs a value"),
    (["status", "--user", ","], "--user needs a value"),
    (["pause", "--note", "--cluster", "a"], "--note needs a value"),
    (["wait", "1", "--max-pending"], "--max-pending needs a value"),
    (["wait", "1", "--max-pending", "1h", "--max-pending", "2h"], "given twice"),
    (["wait", "1", "--cancel=false"], "takes no value"),
    (["wait", "1", "--timeout", "30"], "needs a unit"),
    (["watch", "1", "--label", "a"], "KEY=VALUE"),
    (["resume", "--release", "-1"], "whole number"),
    (["history", "--since", "03/04/2024"], "the day or the month first"),
    (["history", "--csv", "--json"], "not both"),
])
def test_a_wrong_call_names_its_cause(qwarden, args, cause):
    done = qwarden(*args)
    assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr


@pytest.mark.parametrize("args", [["status"], ["wait", "1"], ["events"]])
def test_with_no_daemon_it_says_how_to_start_one(qwarden, tmp_path, args):
    done = qwarden(*args)
    assert done.returncode == 3
    assert f"no daemon answers at {tmp_path}/sock" in done.stderr and "`qwardend &`" in done.stderr


def test_the_order_in_which_sockets_are_tried(daemon, fake):
    named, variable, runtime, state = (
        daemon(None, clusters={name: fake.stanza()})
        for name in ("named", "variable", "runtime", "state"))
    home = named.dir  # short enough for a socket's path
    for link, warden in (("run/qwarden/qwarden.sock", runtime),
                         (f".local/state/qwarden/{os.uname().nodename}.sock", state)):
        (home / link).parent.mkdir(parents=True)
        (home / link).symlink_to(warden.socket)
    env = {"HOME": str(home), "XDG_RUNTIME_DIR": str(home / "run")}

    def reached(*args, **more):
        return named.cli("health", *args, env=env | more).stdout.splitlines()[1].split()[0]

    assert reached("--socket", named.socket, QWARDEN_SOCKET=str(variable.socket)) == "named"
    assert reached(QWARDEN_SOCKET=str(variable.socket)) == "variable"
    assert reached(QWARDEN_SOCKET="") == "runtime"
    runtime.kill()
    assert reached() == "state"


@pytest.mark.parametrize("reply", [
    b"", b"SSH-2.0\r\n\r\n", b'HTTP/1.1 200 OK\r\nContent-Length: 90\r\n\r\n{"jobs":[]}',
    b'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nb\r\n{"jobs":[]}\r\n',
    b"HTTP/1.1 500 Oops\r\nContent-Length: 6\r\n\r\n<html>"])
def test_a_broken_reply_is_never_shown(qwarden, tmp_path, reply):
    def answer():
        with listener.accept()[0] as peer:
            peer.recv(65536)
            peer.sendall(reply)

    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(tmp_path / "sock"))
        listener.listen()
        threading.Thread(target=answer, daemon=True).start()
        done = qwarden("status", "--json")
    assert (done.returncode, done.stdout) == (3, "")


def test_every_command_has_help_whose_examples_are_right_calls(qwarden, commands, tmp_path):
    overview = qwarden("--help").stdout
    assert qwarden().returncode == 2 and qwarden("--version").stdout.startswith("qwarden 0")
    for name in commands:
        text = qwarden(name, "--help").stdout
        assert f"\n  {name} " in overview and text == qwarden("help", name).stdout
        examples = re.findall(r"^  (qwarden .*?)(?: [>|] .*)?$", text, re.M)
        assert examples, name
        for line in examples:
            done = qwarden(*shlex.split(re.sub(r"\$\(.*?\)", "15", line))[1:])
            assert not re.search("unknown|usage:|needs a|not a job id", done.stderr), line


def test_the_man_page_and_the_docs_cover_every_command(qwarden, commands):
    page = subprocess.run(["man", "--warnings", "-l", BUILD / "install/share/man/man1/qwarden.1"],
                          capture_output=True, text=True, env=os.environ | {"MANWIDTH": "200"})
    assert page.stderr == ""
    docs = (ROOT / "docs/commands.md").read_text()
    for name in commands:
        assert f"   qwarden {name}" in page.stdout and f"| `{name}" in docs
        for flag in qwarden("--complete", name).stdout.split():
            assert flag in page.stdout


@pytest.mark.parametrize("words, offers", [
    (["wa"], ["watch", "wait"]),
    (["--socket", "wait", "--json", "wh"], ["why"]),
    (["wait", "15", "--max-p"], ["--max-pending"]),
    (["wait", ""], []),
    (["status", "--verdict", "blocked,d"], ["blocked,doomed"]),
    (["status", "--state", "=", "ru"], ["running"]),
    (["watch", "--action", "="], ["cancel", "requeue", "report"]),
])
def test_completion(words, offers):
    script = ('source "$1"; COMP_WORDS=("${@:2}"); COMP_CWORD=$(($# - 2)); _qwarden "$2"; '
              'echo "${COMPREPLY[@]}"')
    completion = BUILD / "install/share/bash-completion/completions/qwarden"
    assert subprocess.check_output(["bash", "-c", script, "-", completion, QWARDEN, *words],
                                   text=True).split() == offers


def test_a_slow_answer_shows_the_wait_on_a_terminal_and_wipes_it(tmp_path):
    def read_until(end):
        shown = ""
        while not shown.endswith(end):
            shown += os.read(ours, 1).decode()
        return shown

    ours, theirs = pty.openpty()
    body = '{"jobs":[],"missing":[],"more":false}\n'
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(tmp_path / "s"))
        listener.listen()
        command = subprocess.Popen([QWARDEN, "status", "--json", "--socket", tmp_path / "s"],
                                   stdout=subprocess.PIPE, stderr=theirs, text=True)
        with listener.accept()[0] as peer:
            peer.recv(65536)
            assert read_until("1s") == "Waiting for the daemon: 1s"
            peer.sendall(f"HTTP/1.1 200 OK\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
            assert (command.communicate()[0], command.returncode) == (body, 0)
    os.write(theirs, b"$")
    assert re.search(r"\r +\r\$$", read_until("$"))
