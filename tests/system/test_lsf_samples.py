"""The lsf plugin on real captures, where a checkout has them beside it."""

import calendar
import re
import time

import pytest

from harness.plugin import Plugin, PluginError
from simulators.canned import SAMPLES, can
from simulators.lsf_output import document

pytestmark = pytest.mark.skipif(not SAMPLES.is_dir(), reason="the captures are not here")

REQUIRED = {"JOBID": "7", "USER": "ci", "SUBMIT_TIME": "Jan  2 03:04 2020"}


def capture(name):
    """Each was taken with fields of its own, so those that the plugin must have are added."""
    text = (SAMPLES / "lsf" / name).read_text()
    lacking = "".join(f'"{key}":"{value}",' for key, value in REQUIRED.items()
                      if f'"{key}"' not in text)
    return re.sub('(?="STAT")', lacking, text)


def latest(*date):
    """That month, day and time in the last year in which it is not still to come."""
    year = time.gmtime().tm_year
    times = [calendar.timegm((y, *date)) for y in (year + 1, year, year - 1)]
    return next(when for when in times if when <= time.time() + 86400)


@pytest.fixture
def read(tmp_path):
    def read(text):
        can(tmp_path, "bjobs", text)
        with Plugin("lsf", {"bin_dir": tmp_path}, {"LSB_STDOUT_DIRECT": "Y"}) as plugin:
            return plugin.poll()
    return read


def test_33_fields(read):
    when = latest(12, 28, 19, 56, 0)
    assert read(capture("bjobs-json-33-fields-hms.json")) == {"22005": {
        "id": "22005", "user": "otptest", "account": "default", "queue": "short-dmg",
        "name": "ls -l", "workdir": "/some/test", "state": "completed", "native_state": "DONE",
        "nodes": "exec-host", "node_count": 1, "exit_code": 0, "time_limit": 600,
        "submitted": when, "started": when, "ended": when}}


def test_finished(read):
    jobs = read(capture("bjobs-json-finished.json"))
    assert [(id, job["state"], job.get("exit_code"), job["ended"]) for id, job in jobs.items()] == [
        ("487641", "failed", None, latest(1, 7, 9, 59, 0)),
        ("487642", "failed", None, latest(1, 7, 9, 59, 0)),
        ("488155", "failed", None, latest(1, 7, 9, 59, 0)),
        ("491861", "completed", 0, latest(1, 8, 14, 17, 0)),
        ("491864", "completed", 0, latest(1, 8, 14, 20, 0)),
        ("491867", "completed", 0, latest(1, 8, 14, 21, 0))]


@pytest.mark.parametrize("name", ["bjobs-json-pend.json", "bjobs-json-after-please-wait.txt"])
def test_pending(read, name):
    job = read(capture(name))["7"]
    assert (job["user"], job["state"], job["reason"], job["verdict"], job["detail"]) == (
        "user01", "pending", "NewJob", "queued", "New job is waiting for scheduling;")


def test_killed(read):
    job = read(capture("bjobs-json-killed.json"))["7"]
    assert (job["state"], job["cancelled_by"]) == ("cancelled", "user01")
    assert "exit_code" not in job


def test_held(read):
    job = read(capture("bjobs-json-psusp.json"))["7"]
    assert (job["name"], job["account"], job["state"], job["verdict"], job["submitted"]) == (
        "hold_job", "GEN014ECPCI", "pending", "waiting", latest(5, 28, 12, 45, 0))
    assert "stdout" not in job, "it is relative, and the capture has no folder"


def test_fragment(read):
    text = capture("bjobs-json-pend_time.fragment.txt")
    with pytest.raises(PluginError, match="cut off"):
        read(text)
    job = read(text.replace(":47", ":1").rstrip().rstrip(",") + "]}")["806290"]
    assert (job["state"], job["queue"], job["time_limit"]) == ("running", "batch", 86400)


def test_no_jobs(read):
    assert read(capture("bjobs-no-jobs.txt")) == {}


@pytest.mark.parametrize("name", ["bjobs-after-please-wait.txt", "bjobs-W-9.1.txt",
                                  "bjobs-o-delimiter-aiida.txt", "bqueues-json.json"])
def test_other_formats_are_no_empty_queue(read, name):
    with pytest.raises(PluginError):
        read(capture(name))


def reasons_of(read, texts):
    jobs = read(document([{**REQUIRED, "JOBID": str(n + 1), "STAT": "PEND", "PEND_REASON": text}
                          for n, text in enumerate(texts)]))
    return list(jobs.values())


def test_reason_values(read):
    jobs = reasons_of(read, capture("pend_reason-values.txt").splitlines())
    assert [(job["reason"], job["verdict"]) for job in jobs] == [
        ("Resources", "queued"), ("HostFull", "queued"), ("HeldByUser", "waiting")]


def test_every_known_wording_has_a_code_and_its_class(tmp_path):
    table = (SAMPLES.parent / "schedulers" / "lsf-reasons.tsv").read_text().splitlines()[1:]
    rows = [(row[0].replace("*", "mem"), row[1]) for row in (line.split("\t") for line in table)]
    can(tmp_path, "bjobs", document([
        {**REQUIRED, "JOBID": str(n + 1), "STAT": "PEND", "PEND_REASON": f"{text}: 3 hosts;"}
        for n, (text, _) in enumerate(rows)
    ]), variants={"-p0": "".join(f"{n + 1:<50}\n {text};\n" for n, (text, _) in enumerate(rows))})
    with Plugin("lsf", {"bin_dir": tmp_path}) as plugin:
        jobs = plugin.poll().values()
        assert [job["verdict"] for job in jobs] == [verdict for _, verdict in rows]
        assert {job["reason"] for job in jobs} <= set(plugin.greeting["reasons"])


def test_history_of_an_array_element(tmp_path):
    can(tmp_path, "bjobs", err="Job <2226> is not found\n", status=255)
    can(tmp_path, "bhist", SAMPLES / "lsf" / "bhist-l-array-element.txt")
    with Plugin("lsf", {"bin_dir": tmp_path}) as plugin:
        found = plugin.look({"id": "2226", "user": "test-user", "state": "unseen", "after": 1})
    assert found == {"2226[1]": {
        "id": "2226[1]", "group": "2226", "task": 1, "user": "test-user", "account": "default",
        "queue": "normal", "name": "myArray", "workdir": "/home/test-user", "state": "completed",
        "native_state": "DONE", "exit_code": 0, "nodes": "ip-11-21-111-198.ec2.internal",
        "node_count": 1, "submitted": latest(12, 2, 21, 39, 11),
        "started": latest(12, 2, 21, 39, 12), "ended": latest(12, 2, 21, 39, 17)}}
