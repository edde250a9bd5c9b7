"""Runs the examples of docs/frameworks.md on a real Slurm. ReFrame's is in test_reframe.py."""

import json
import os
import sys

import pytest
import yaml

from harness.command import ROOT, Background, example
from harness.daemon import QWARDEN
from harness.slurm import Slurm


@pytest.fixture(scope="module")
def slurm():
    with Slurm() as cluster:
        yield cluster


@pytest.fixture
def warden(daemon, slurm):
    return daemon(slurm.stanza(poll="0.3s"))


@pytest.fixture
def run(slurm, warden, tmp_path):
    """run(argv, script) starts an example whose batch script is `script`."""
    def start(argv, script):
        for name in ("test.sh", "bench.sh"):
            (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        return Background(argv, cwd=tmp_path, env=slurm.env | {
            "PATH": f"{QWARDEN.parent}:{os.environ['PATH']}", "QWARDEN_SOCKET": str(warden.socket),
            "PYTHONPATH": str(ROOT / "client/python"), "GITHUB_RUN_ID": "88"})
    return start


def shell(text):
    return ["bash", "-e", "-c", text + "\nexit"]


def ci_step():
    return shell(yaml.safe_load(example("frameworks.md", "A sharded CI job"))[0]["run"])


@pytest.mark.parametrize("script, status, text", [
    ("true", 0, "It completed."), ("exit 3", 1, "exit code 3"),
    ("#SBATCH --partition=none", 2, "too few arguments")])
def test_shell(run, script, status, text):
    with run(shell(example("frameworks.md", "Shell")), script) as shown:
        assert shown.status() == status and text in shown.out + shown.err


def test_curl(run):
    with run(shell(example("frameworks.md", "curl")), "exit 3") as shown:
        assert shown.status() == 0 and json.loads(shown.out.splitlines()[-1])["exit"] == 1


def test_python(run, warden):
    with run([sys.executable, "-c", example("frameworks.md", "Python")], "sleep 1") as shown:
        assert shown.status() == 0 and shown.out.endswith(" completed \nIt completed.\n")
    assert len(warden.get("jobs", label="suite=nightly")["jobs"]) == 1


def test_a_sharded_job_fails_with_one_shard(run):
    with run(ci_step(), 'test "$1" != "$2"') as shown:
        assert shown.status() == 1
        assert ["completed" in line for line in shown.out.splitlines()] == [True, False]


def test_a_sharded_job_ends_with_its_runner(run, slurm, warden):
    with run(ci_step(), "sleep 3600") as shown:
        shown.says("is running")
    shards = warden.get("jobs", label="run=88")["jobs"]
    assert [slurm.wait(job["id"], "CANCELLED")["JobName"] for job in shards] == ["bench.sh"] * 2
