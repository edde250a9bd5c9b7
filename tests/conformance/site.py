"""What the conformance suite needs of a scheduler; see docs/conformance.md."""

from __future__ import annotations

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import pytest


class Site:
    """A cluster on which the suite may submit and cancel jobs. A method that is left as it is here
    skips the tests that need it. No method has to wait until the scheduler shows what it did."""

    plugin: str  # an absolute path, or the name of one of qwarden's plugins
    options: dict[str, Any] = {}  # the cluster's keys that are the plugin's, with text for values
    env: dict[str, str] = {}
    requeues = True  # whether `requeue` can work at all
    signals = True

    def open(self, folder: Path) -> None:
        """Comes first. `folder` is empty, and the site's own."""

    def close(self) -> None:
        """Comes last."""

    def clear(self) -> None:
        """Ends the jobs that one test has submitted, and no others."""
        raise NotImplementedError

    def submit_pending(self, name: str = "job") -> str:
        """Gives the id of a job that is not held, and stays pending until `start`."""
        raise NotImplementedError

    def start(self, id: str) -> None:
        """Lets a pending job run. It prints `started`, and goes on until `finish`."""
        raise NotImplementedError

    def finish(self, id: str, exit_code: int) -> None:
        raise NotImplementedError

    def submit_held(self) -> str:
        pytest.skip("the site cannot hold a job")

    def submit_doomed(self) -> str:
        """A job that can never start as submitted."""
        pytest.skip("the site has no doomed jobs")

    def submit_parts(self) -> tuple[str, list[str]]:
        """A pending array or job of three parts: the id of the whole, and that of each part. Each
        part must be listed as a record of its own."""
        pytest.skip("the site has no jobs of several parts")

    def forget(self, id: str) -> None:
        """Makes an ended job leave the queue, and stay in accounting."""
        pytest.skip("the site cannot make a job leave the queue")

    def outage(self) -> AbstractContextManager[object]:
        """Within this, the scheduler does not answer."""
        pytest.skip("the site cannot stop its scheduler")
