"""Fixtures for the tests that name this module in `pytest_plugins`."""

import pytest

from harness.receivers import MailServer, Webhook
from harness.slurm_host import Host


@pytest.fixture
def host():
    made = Host()
    yield made
    made.close()


@pytest.fixture
def hook(host):
    server = Webhook(host.port())
    server.start()
    yield server
    server.stop()


@pytest.fixture
def smtp(host):
    server = MailServer(host.port())
    server.start()
    yield server
    server.stop()
