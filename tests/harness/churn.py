"""A daemon over the restless queue of tests/tools/churn.c, and clients that keep it busy."""

import functools
import http.client
import os
import struct
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness.daemon import Daemon
from harness.programs import make

# The full-length runs take many minutes; docs/testing.md has the commands.
FULL = bool(os.environ.get("QWARDEN_FULL"))
BLOCKED_EVERY = 40

program = functools.cache(make)


class Churn(Daemon):
    """It cancels each blocked job as soon as it may."""

    def __init__(self, env: Mapping[str, str] | None = None, **keys: Any) -> None:
        super().__init__({}, env)
        self.stanza = {"plugin": str(program("tests/tools/churn")), **keys,
                       "state": str(self.dir / "state"), "ledger": str(self.dir / "ledger")}
        self.policy = {"name": "p", "max_blocked": "1ms", "action": "cancel", "max_actions": "none"}
        self.config |= {"clusters": {"test": self.stanza}, "policies": [self.policy]}

    @property
    def tick(self) -> int:
        """How many polls the scheduler has served."""
        with open(self.dir / "state", "rb") as state:
            return int(struct.unpack("q", state.read(8))[0])

    @property
    def cancels(self) -> Counter[str]:
        """How often the scheduler has been asked to cancel each job."""
        return Counter((self.dir / "ledger").read_text().split())

    def plugins(self) -> list[int]:
        def is_plugin(pid: int) -> bool:
            try:
                return Path(f"/proc/{pid}/comm").read_text() == "churn\n"
            except OSError:
                return False

        return list(filter(is_plugin, self.children()))


@contextmanager
def clients(*chores: Callable[[], object], daemon_may_die: bool = False) -> Iterator[None]:
    """Repeats each chore on a thread of its own, and raises what any of them raised."""
    stop = threading.Event()
    faults: list[BaseException] = []
    excused = (OSError, http.client.HTTPException) if daemon_may_die else ()

    def repeat(chore: Callable[[], object]) -> None:
        while not stop.is_set() and not faults:
            try:
                chore()
            except excused:
                pass
            except BaseException as fault:
                faults.append(fault)
            time.sleep(0.004)

    threads = [threading.Thread(target=repeat, args=(chore,)) for chore in chores]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join()
    if faults:
        raise faults[0]
