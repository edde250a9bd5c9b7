"""The loadleveler plugin on real captures, where a checkout has them beside it."""

import calendar
import re
import time

import pytest

from harness.plugin import Plugin, PluginError
from simulators.canned import SAMPLES, can
from simulators.loadleveler import LoadLeveler

pytestmark = pytest.mark.skipif(not SAMPLES.is_dir(), reason="the captures are not here")

FOLDER = SAMPLES / "loadleveler"
ONE = "\n\n1 job step(s) in query, 0 waiting, 0 pending, 1 running, 0 held, 0 preempted\n"


@pytest.fixture
def read(tmp_path):
    def read(text):
        can(tmp_path, "llq", text)
        with Plugin("loadleveler", {"bin_dir": tmp_path}) as plugin:
            return plugin.poll()
    return read


def expected(stanza):
    """The same stanza, read another way: the hosts come from the tasks, not from the host list."""
    def value(label):
        return re.search(rf"^ *{label}: ?(.*)$", stanza, re.M)[1].strip()

    def when(label):
        return calendar.timegm(time.strptime(value(label)))

    def path(label):
        folder = value("Initial Working Dir") + "/" * (label != "")
        text = value(label) if label else ""
        return re.sub(r"(/\.?)+/", "/", (text if text[:1] == "/" else folder + text) + "/")[:-1]

    hosts = set(re.findall(r"(?:Task Instance|Allocated Host): (\w+)", stanza))
    job = {"id": value("Job Step Id"), "group": value("Job Step Id").rpartition(".")[0],
           "user": value("Owner"), "name": value("Job Name"), "queue": value("Class"),
           "native_state": value("Status"), "submitted": when("Queue Date"), "workdir": path(""),
           "stdout": path("Out"), "stderr": path("Err"),
           "time_limit": int(re.search(r"\((\d+) ", value("Wall Clk Hard Limit"))[1]),
           "node_count": len(hosts) or sum(map(int, re.findall(r"Node minimum +: (\d+)", stanza)))}
    if value("Status") == "Idle":
        return {**job, "state": "pending", "reason": "None", "verdict": "queued",
                "evidence": "LoadLeveler gives no reason."}
    return {**job, "state": "running", "started": when("Dispatch Time"),
            "nodes": ",".join(sorted(hosts))}


@pytest.mark.parametrize("path", [pytest.param(path, id=path.stem)
                                  for path in sorted(FOLDER.glob("llq_l_*"))])
def test_long_listing(read, path):
    text = path.read_text()
    if "nosummary" in path.name:
        with pytest.raises(PluginError, match="cut off"):
            read(text)
        text += ONE
    assert list(read(text).values()) == list(map(expected, text.split("===== Job Step")[1:]))


def test_relative_output_and_hosts(read):
    job = read(FOLDER / "llq_l_cma_parallel_running.txt")["cma19n04.6173907.0"]
    assert job["stdout"] == ("/cmb/g3/user0012/WRF-REPS/operation/gefs_ruc/2017052112/p02/"
                             "tmpdir_wrf/printout/wrf_6173907.out")
    assert (job["nodes"], job["time_limit"]) == ("cma05n21,cma13n08,cma15n15,cma16n06", 1296010)


@pytest.mark.parametrize("name", ["llq_default_cma_157steps.txt", "llq_default_cma_small.txt",
                                  "llq_r_multicluster_with_warning.txt"])
def test_other_formats_are_no_empty_queue(read, name):
    with pytest.raises(PluginError, match="printed no list"):
        read(FOLDER / name)


@pytest.mark.parametrize("name, reason", [("backfill", "Resources"), ("topdog", "TopDog")])
def test_evaluations_as_messages(tmp_path, name, reason):
    lines = (FOLDER / f"llq_s_tail_{name}.txt").read_text().splitlines()[1:]
    ll = LoadLeveler(tmp_path / "ll")
    id = ll.submit(reasons=lines)
    with Plugin("loadleveler", ll.options) as plugin:
        job = plugin.poll()[id]
    assert (job["reason"], job["verdict"]) == (reason, "queued")
    assert job.get("expected_start", False) == (name == "topdog")
    assert job["detail"] == "\n".join(lines)


def test_totals_are_no_ending(tmp_path):
    can(tmp_path, "llq", "llq: There is currently no job status to report.\n")
    can(tmp_path, "llsummary", FOLDER / "llsummary_short.txt")
    with Plugin("loadleveler", {"bin_dir": tmp_path}) as plugin:
        found = plugin.look({"id": "a.1.0", "user": "user017", "state": "running", "submitted": 9})
    assert found["a.1.0"]["outcome"] == "absent"
