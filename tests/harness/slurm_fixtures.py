"""For the Slurm system tests, which run through both plugins. A file makes its fixtures with

    cluster, slurm, kind, plugin = fixtures(settings={"MinJobAge": "2"})
"""

import os

import pytest

from harness.slurm import Slurm

KINDS = ("slurm", "slurmrest")

as_root = pytest.mark.skipif(os.getuid() != 0, reason="only root can act as other users")


def fixtures(**options):
    """One cluster for the file; `slurm` is that cluster, emptied; `plugin` is of each `kind`."""

    @pytest.fixture(scope="module")
    def cluster():
        with Slurm(rest=True, **options) as started:
            yield started

    @pytest.fixture
    def slurm(cluster):
        cluster.clear()
        return cluster

    @pytest.fixture(params=KINDS)
    def kind(request):
        return request.param

    @pytest.fixture
    def plugin(slurm, kind):
        with slurm.plugin(kind) as started:
            yield started

    return cluster, slurm, kind, plugin
