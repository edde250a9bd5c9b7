"""The parent of every process of one private cluster.

Slurm's step daemons detach from whoever started them, so process groups cannot hold a cluster
together. The keeper is a child subreaper instead: every orphan comes back to it. When its stdin
closes, as it does however the owner ends, it kills all its descendants and removes the folder.
"""

import ctypes
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

PR_SET_CHILD_SUBREAPER = 36


class Keeper:
    """The owner's end. `folder` is removed by close(), unless QWARDEN_KEEP is set."""

    def __init__(self, folder: Path) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", __file__, str(folder)], text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)

    def spawn(self, argv: list[str], env: dict[str, str], log: Path,
              user: dict[str, Any]) -> int:
        """Starts a program and returns its pid. `user` holds more arguments for Popen."""
        assert self._process.stdin and self._process.stdout
        print(json.dumps([argv, env, str(log), user]), file=self._process.stdin, flush=True)
        answer = self._process.stdout.readline()
        if not answer.strip().isdigit():
            raise RuntimeError(f"cannot start {argv[0]}: {answer}")
        return int(answer)

    def close(self) -> None:
        if self._process.returncode is None:
            self._process.communicate()


def children() -> list[int]:
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            if int(stat.read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(stat.parent.name))
        except (OSError, IndexError):
            continue
    return found


def reap(*_: object) -> None:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        pass


def serve() -> None:
    for line in sys.stdin:
        argv, env, log, user = json.loads(line)
        try:
            with open(log, "ab") as out:
                print(subprocess.Popen(argv, env=env, cwd=Path(log).parent, stdout=out, stderr=out,
                                       stdin=subprocess.DEVNULL, start_new_session=True,
                                       **user).pid, flush=True)
        except OSError as error:
            print(error, flush=True)


def main() -> None:
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signal.signal(signal.SIGCHLD, reap)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        serve()
    finally:
        # Unreaped, a child keeps its pid, so no other process can be hit.
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        while pids := children():
            for pid in pids:
                os.kill(pid, signal.SIGKILL)
            for pid in pids:
                os.waitpid(pid, 0)
        if not os.environ.get("QWARDEN_KEEP"):
            shutil.rmtree(sys.argv[1], ignore_errors=True)


if __name__ == "__main__":
    main()
