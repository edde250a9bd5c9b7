"""The real `reframe` through the backends, with the configuration of docs/frameworks.md."""

import json
import os
import shutil
import signal
from contextlib import ExitStack

import pytest

from harness.command import ROOT, Background, example
from harness.slurm_fixtures import fixtures
from harness.slurm_host import until
from simulators.lsf import BLOCKED, Lsf

pytestmark = pytest.mark.skipif(
    not shutil.which("reframe"), reason="ReFrame is not installed: pip install reframe-hpc")

HEAD = """
import reframe as rfm
import reframe.utility.sanity as sn


class Base(rfm.RunOnlyRegressionTest):
    valid_systems = valid_prog_environs = ["*"]
    executable = "echo hello"
    options = variable(list, value=[])

    @run_before("run")
    def set_options(self):
        self.job.options = self.options
        self.job.launcher = rfm.core.backends.getlauncher("local")()

    @sanity_function
    def greets(self):
        return sn.all([sn.assert_eq(self.job.exitcode, 0), sn.assert_found("hello", self.stdout)])
"""

cluster, slurm = fixtures()[:2]


@pytest.fixture
def reframe(tmp_path):
    """reframe(env, socket, Name={attribute: value}, ...) starts a suite of those tests."""
    with ExitStack() as stack:
        def start(env, socket, *args, edits=(), **tests):
            config = example("frameworks.md", "ReFrame").replace('"30m"', '"2s"')
            for old, new in edits:
                config = config.replace(old, new)
            (tmp_path / "settings.py").write_text(config)
            (tmp_path / "suite.py").write_text(HEAD + "".join(
                f"\n@rfm.simple_test\nclass {name}(Base):\n    descr = 'a test'\n"
                + "".join(f"    {key} = {value!r}\n" for key, value in attributes.items())
                for name, attributes in tests.items()))
            return stack.enter_context(Background(
                ["reframe", "-C", "settings.py", "-c", "suite.py", "-r", "--nocolor",
                 "--report-file", "report.json", *args], cwd=tmp_path,
                env=env | {"QWARDEN_SOCKET": str(socket), "HOME": str(tmp_path),
                           "PYTHONPATH": str(ROOT / "client/python"), "PYTHONUNBUFFERED": "1"}))
        yield start


def report(tmp_path):
    cases = json.loads((tmp_path / "report.json").read_text())["runs"][0]["testcases"]
    return {case["name"]: case for case in cases}


def named(warden, name, **fields):
    job = until(name, lambda: warden.get("jobs", name=f"rfm_{name}*", state="pending,running")[
        "jobs"])[0]
    return warden.until_job(job["id"], **fields)["id"]


def test_a_small_suite(daemon, slurm, reframe, tmp_path):
    warden = daemon(slurm.stanza(poll="0.3s"))
    staged, obstacles = slurm.stage_cori()
    slurm.scancel(staged)
    slurm.drain("n4", "bad disk")
    run = reframe(slurm.env, warden.socket, Passing={"options": ["-w n3"]},
                  Failing={"options": ["-w n3"], "executable": "exit 3"},
                  Array={"options": ["-w n3", "--array=1-2"]},
                  Cori={"options": ["-C fast"]}, Blocked={"options": ["-w n4"]},
                  Impatient={"options": ["-C fast"], "max_pending_time": "1s"})
    cori = named(warden, "Cori", reason="ReqNodeNotAvail")
    until("the Cori case to outlast the limit", lambda: warden.why(cori)["clocks"]["pending"] > 6)
    until("both cancels", lambda: len(warden.actions(outcome="done")) == 2)
    slurm.scancel(*obstacles)
    assert run.status() == 1
    cases = report(tmp_path)
    assert {name: case["result"] for name, case in cases.items()} == {
        "Passing": "pass", "Array": "pass", "Cori": "pass",
        "Failing": "fail", "Blocked": "fail", "Impatient": "fail"}
    assert cases["Passing"]["job_nodelist"] == ["n3"] and cases["Failing"]["job_exitcode"] == 3
    assert cases["Blocked"]["job_nodelist"] == []
    for name, evidence in (("Blocked", "n4"), ("Impatient", "max_pending 1s")):
        assert "job blocked error" in cases[name]["fail_reason"]
        assert evidence in cases[name]["fail_reason"]


@pytest.mark.parametrize("policy", ["async", "serial"])
def test_neither_a_stale_cluster_nor_an_absent_daemon_ends_a_job(daemon, slurm, reframe, policy):
    warden = daemon(slurm.stanza(poll="0.3s", timeout="5s"))
    run = reframe(slurm.env, warden.socket, f"--exec-policy={policy}", Held={"options": ["--hold"]})
    job = named(warden, "Held")
    slurm.freeze()
    try:
        run.says("the scheduler does not answer")
    finally:
        slurm.thaw()
    warden.kill()
    slurm.scontrol("release", job)
    slurm.wait(job, "COMPLETED")
    assert run.running
    warden.start()
    assert run.status() == 0


def test_an_interrupted_session_cancels_its_jobs_without_waiting_for_polls(daemon, slurm, reframe):
    warden = daemon(slurm.stanza(poll="1h"))
    run = reframe(slurm.env, warden.socket, One={"executable": "sleep 3600"},
                  Two={"options": ["--hold"]})
    until("both jobs", lambda: len(warden.get("watches")["watches"]) == 2)
    run.process.send_signal(signal.SIGTERM)
    assert run.status() == 1
    for watch in warden.get("watches")["watches"]:
        assert slurm.wait(watch["id"], "CANCELLED")


def test_with_no_daemon_nothing_is_submitted(slurm, reframe, tmp_path):
    before = slurm.states()
    assert reframe(slurm.env, tmp_path / "none", Passing={}).status() == 1
    assert "`qwardend &`" in report(tmp_path)["Passing"]["fail_reason"] and slurm.states() == before


def test_a_misspelt_key_fails_the_test_and_leaves_no_job(daemon, slurm, reframe, tmp_path):
    run = reframe(slurm.env, daemon(slurm.stanza()).socket, Held={"options": ["--hold"]},
                  edits=[("max_blocked", "max_blokced")])
    assert run.status() == 1
    assert "did you mean 'max_blocked'" in report(tmp_path)["Held"]["fail_reason"]
    assert "PENDING" not in slurm.states().values()


def test_lsf(daemon, reframe, tmp_path):
    with Lsf(tmp_path / "lsf") as lsf:
        warden = daemon(lsf.cluster(poll="0.3s"))
        run = reframe(os.environ | lsf.env | {"PATH": f"{lsf.bin_dir}:{os.environ['PATH']}"},
                      warden.socket, edits=[('"qwarden",', '"qwarden-lsf",')], Passing={},
                      Failing={"executable": "exit 3"}, Blocked={"options": ["-H"]})
        lsf.update(named(warden, "Blocked", verdict="waiting"), state="PEND", reasons=[BLOCKED])
        assert run.status() == 1
    cases = report(tmp_path)
    assert (cases["Passing"]["result"], cases["Passing"]["job_nodelist"]) == ("pass", ["n1"])
    assert (cases["Failing"]["result"], cases["Failing"]["job_exitcode"]) == ("fail", 3)
    assert "job blocked error" in cases["Blocked"]["fail_reason"]
