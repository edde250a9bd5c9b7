from contextlib import ExitStack

import pytest

from harness.daemon import Daemon
from harness.fake import Fake


@pytest.fixture
def daemon():
    """daemon(stanza, *policies, **top) starts a qwardend with one cluster, `test`; or pass None
    and clusters={...}. Each must end well when the test does."""
    with ExitStack() as stack:
        def start(stanza, *policies, polled=True, options=None, **top):
            named = [{"name": f"p{n}", **policy} for n, policy in enumerate(policies, 1)]
            warden = Daemon({"clusters": {"test": stanza}, "policies": named, **top},
                            **(options or {}))
            stack.callback(warden.close)
            stack.callback(lambda: print(warden.log))
            warden.start(polled)
            return warden

        yield start


@pytest.fixture
def fake(tmp_path):
    return Fake(tmp_path)
