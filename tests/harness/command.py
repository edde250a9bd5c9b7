"""Runs the qwarden command as Daemon.cli cannot: beside the test, or on a terminal."""

import fcntl
import os
import pty
import re
import struct
import subprocess
import tempfile
import termios
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness.daemon import QWARDEN, Daemon
from harness.slurm_host import as_user, until

ROOT = Path(__file__).parents[2]


class Background:
    """A process whose output can be read while it runs. It is killed at the end of a `with`."""

    def __init__(self, argv: Sequence[str | Path], **popen: Any) -> None:
        self._out, self._err = tempfile.TemporaryFile("a+b"), tempfile.TemporaryFile("a+b")
        self.process = subprocess.Popen(argv, **{"stdin": subprocess.DEVNULL, "stdout": self._out,
                                                 "stderr": self._err, **popen})

    def __enter__(self) -> "Background":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        self._out.close()
        self._err.close()

    @property
    def out(self) -> str:
        return os.pread(self._out.fileno(), 1 << 24, 0).decode()

    @property
    def err(self) -> str:
        return os.pread(self._err.fileno(), 1 << 24, 0).decode()

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    def says(self, text: str) -> None:
        try:
            until(repr(text), lambda: text in self.out + self.err)
        except TimeoutError as error:
            raise TimeoutError(f"{error}; it said:\n{self.out}{self.err}") from None

    def status(self) -> int:
        try:
            return self.process.wait(200)
        finally:
            print(self.out, self.err)


def begin(warden: Daemon, *args: str, user: str | None = None, **popen: Any) -> Background:
    return Background([warden.program(user), *args], env=warden.env, **as_user(user), **popen)


def on_terminal(env: Mapping[str, str], columns: int, *args: str) -> str:
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    shown = b""
    with subprocess.Popen([QWARDEN, *args], stdout=theirs, env=env), open(ours, "rb", 0) as screen:
        os.close(theirs)
        with suppress(OSError):
            while piece := screen.read(4096):
                shown += piece
    return shown.decode().replace("\r\n", "\n")


def example(page: str, heading: str) -> str:
    """The first block of code under a heading of a page in docs/."""
    section = (ROOT / "docs" / page).read_text().split(f"\n## {heading}\n")[1]
    return str(re.findall(r"^```\w+\n(.*?)^```", section, re.M | re.S)[0])
