"""What the lsf plugin makes of what bjobs prints."""

import calendar
import pwd
import time

import pytest

from harness.plugin import Plugin, PluginError
from simulators.base import GARBAGE
from simulators.canned import can
from simulators.lsf import BLOCKED, BUSY, DOOMED, HELD, Lsf
from simulators.lsf_output import document

DOWN_HOSTS = "Load information unavailable: 9 hosts"
OTHER_HOSTS = "Not specified in job submission: 300 hosts"


@pytest.fixture
def lsf(tmp_path):
    return Lsf(tmp_path / "lsf")


@pytest.fixture
def plugin(lsf):
    with Plugin("lsf", lsf.options, lsf.env) as plugin:
        yield plugin


@pytest.fixture
def volclava(tmp_path):
    lsf = Lsf(tmp_path / "volclava", volclava=True)
    with Plugin("lsf", {**lsf.options, "requeue_window": "1h"}, lsf.env) as plugin:
        yield lsf, plugin


@pytest.mark.parametrize("native, reason, state", [
    ("PEND", "", "pending"), ("PSUSP", "", "pending"), ("PROV", "", "starting"),
    ("WAIT", "", "starting"), ("RUN", "", "running"), ("USUSP", "", "suspended"),
    ("SSUSP", "", "suspended"), ("UNKWN", "", "unknown"), ("ZOMBI", "", "unknown"),
    ("POST_DONE", "", "unknown"), ("INVENTED", "", "unknown"), ("EXIT", "", "failed"),
    ("EXIT", "TERM_ADMIN: killed", "cancelled"), ("EXIT", "TERM_RUNLIMIT: late", "timeout"),
    ("EXIT", "TERM_PREEMPT: preempted", "interrupted"), ("EXIT", "TERM_MEMLIMIT: big", "failed"),
    ("EXIT", "TERM_REQUEUE_OWNER: requeued", "unknown"),
])
def test_the_state_decides_and_an_empty_exit_code_is_no_zero(lsf, plugin, native, reason, state):
    id = lsf.submit(state=native, exit_reason=reason)
    job = plugin.poll()[id]
    assert (job["state"], job["native_state"]) == (state, native)
    assert "exit_code" not in job


@pytest.mark.parametrize("reasons, code, verdict", [
    ([], "None", "queued"),
    ([BUSY], "HostFull", "queued"),
    ([DOOMED], "DependencyNeverSatisfied", "doomed"),
    ([BLOCKED], "HostClosed", "blocked"),
    ([BLOCKED, OTHER_HOSTS], "HostClosed", "blocked"),
    ([OTHER_HOSTS], "HostNotRequested", "blocked"),
    ([BLOCKED, DOWN_HOSTS], "HostUnavailable", "transient"),
    ([BLOCKED, DOWN_HOSTS, BUSY], "HostFull", "queued"),
    ([OTHER_HOSTS, "Dispatch windows closed: 1 host", BUSY], "HostFull", "queued"),
    ([BLOCKED, "The moon is full: 1 host"], "The moon is full", "queued"),
    ([DOOMED, "The moon is full"], "The moon is full", "queued"),
    ([BLOCKED, "Job dependency condition not satisfied"], "Dependency", "waiting"),
    (["Resource limit defined on queue has been reached (Resource: slots, Limit Value: 4)"],
     "ResourceLimit", "queued"),
    (["There are no suitable hosts for the job"], "NoSuitableHosts", "blocked"),
])
def test_the_most_hopeful_reason_wins(lsf, plugin, reasons, code, verdict):
    ids = [lsf.submit(reasons=reasons), *lsf.submit_array([7, 12], reasons=reasons, name="a" * 40)]
    jobs = plugin.poll()
    for id in ids:
        for job in (jobs[id], plugin.look(jobs[id])[id]):
            assert (job["reason"], job["verdict"]) == (code, verdict)


def test_a_host_count_changes_only_the_detail(lsf, plugin):
    id = lsf.submit(reasons=[BLOCKED])
    before = plugin.poll()[id]
    lsf.update(id, reasons=["Closed by LSF administrator: 1 host"])
    assert plugin.poll()[id] == {**before, "detail": "Closed by LSF administrator: 1 host;"}


def test_one_host_s_reason_proves_nothing_without_the_others(tmp_path):
    record = {"JOBID": "5", "USER": "ci", "SUBMIT_TIME": "Mar  3 16:46", "STAT": "PEND"}
    can(tmp_path, "bjobs", document([{**record, "PEND_REASON": BLOCKED}]), variants={"-p0": ""})
    with Plugin("lsf", {"bin_dir": tmp_path}) as plugin:
        assert plugin.poll()["5"]["verdict"] == "queued"


def test_a_healthy_queue_costs_one_command(lsf, plugin):
    lsf.submit_array(range(1, 50))
    lsf.submit(state="PSUSP", reasons=[HELD])
    plugin.poll()
    assert len(lsf.calls()) == 1


def test_closed_hosts_do_not_mask_a_deliberate_wait(lsf, plugin):
    now = int(time.time())
    ids = [lsf.submit(reasons=[BLOCKED], **fields) for fields in (
        {"state": "PSUSP"}, {"begin": now + 3600}, {"dependency": "done(3)"}, {"begin": now - 300})]
    jobs = plugin.poll()
    assert [jobs[id]["verdict"] for id in ids] == ["waiting", "waiting", "waiting", "blocked"]


def test_a_planned_start_and_a_forwarded_job(lsf, plugin):
    soon = time.strftime("%b %e %H:%M", time.gmtime(time.time() + 3600))
    planned = lsf.submit(reasons=[BLOCKED], extra={"estimated_start_time": soon})
    forwarded = lsf.submit(state="FWD_PEND", reasons=[DOOMED])
    jobs = plugin.poll()
    assert (jobs[planned]["verdict"], jobs[planned]["expected_start"]) == ("transient", True)
    assert jobs[forwarded]["protected"] and jobs[forwarded]["verdict"] == "queued"


def test_a_site_gives_its_own_wording_a_verdict(lsf):
    reasons = {"Waiting for a * licence;": "waiting", "project is out of hours": "doomed",
               "In the repair pool: 3 hosts": "doomed", "HostClosed": "transient"}
    ids = [lsf.submit(reasons=[text]) for text in (
        "Waiting for a solver licence", "Project is out of hours", "In the repair pool: 8 hosts",
        BLOCKED)]
    with Plugin("lsf", {**lsf.options, "reasons": reasons}) as plugin:
        jobs = plugin.poll()
        assert [(jobs[id]["reason"], jobs[id]["verdict"]) for id in ids] == [
            ("WaitingForALicence", "waiting"), ("ProjectIsOutOfHours", "doomed"),
            ("InTheRepairPool", "blocked"), ("HostClosed", "transient")]
        assert "WaitingForALicence" in plugin.greeting["reasons"]


@pytest.mark.parametrize("option, value, message", [
    ("dialect", "volcava", "did you mean 'volclava'"), ("bin_dir", "bin", "absolute"),
    ("hold", "maybe", "true or false"), ("history_interval", "10", "unit"),
    ("reasons", {"x": "domed"}, "did you mean 'doomed'"), ("reasons", ["x"], "WORDING"),
    ("reasons", {"*": "doomed"}, "every reason"), ("reasons", {"a; b": "queued"}, "several"),
    ("reasons", {"x": ["queued"]}, "one verdict"),
])
def test_a_bad_option_is_named(option, value, message):
    with pytest.raises(PluginError, match=message) as refusal:
        Plugin("lsf", {option: value})
    assert refusal.value.answer["option"] == option


@pytest.mark.parametrize("text, when", [
    ("Feb 21 00:02 2019", (2019, 2, 21, 0, 2, 0)),
    ("Apr 12 18:20:07 2026 L", (2026, 4, 12, 18, 20, 7)),
    ("2024/02/29-14:46:42", (2024, 2, 29, 14, 46, 42)),
])
def test_times_with_a_year(lsf, plugin, text, when):
    id = lsf.submit(extra={"submit_time": text})
    assert plugin.poll()[id]["submitted"] == calendar.timegm(when)


def test_the_daemon_s_zone_and_formats_do_not_reach_bjobs(lsf):
    id = lsf.submit(submitted=1700000040)
    with Plugin("lsf", lsf.options, {"TZ": "NZST-12", "LSB_DISPLAY_YEAR": "n"}) as plugin:
        assert plugin.poll()[id]["submitted"] == 1700000040


def test_a_forecast_is_no_ending(lsf, plugin):
    id = lsf.submit(time_limit=5400)
    lsf.start(id, nodes=["42*b10", "b9", "2*b10", "b9"])
    job = plugin.poll()[id]
    assert "ended" not in job
    assert (job["time_limit"], job["nodes"], job["node_count"]) == (5400, "b9,b10", 2)


@pytest.mark.parametrize("fields, path", [
    ({"stdout": "o.%J.%I"}, "/w/o.9.0"), ({"stdout": "/a/100%.%J"}, "/a/100%.9"),
    ({"stdout": "./logs/"}, "/w/logs/9.out"), ({"stdout": "/dev/null"}, None), ({}, None),
    ({"stdout": "o", "extra": {"output_dir": "/scratch"}}, "/scratch/o"),
    ({"stdout": "o", "workdir": "$HOME/w", "user": "daemon"},
     pwd.getpwnam("daemon").pw_dir + "/w/o"),
    ({"stdout": "o", "workdir": "$HOME", "user": "no-such-user"}, None),
])
def test_output_paths(lsf, plugin, fields, path):
    lsf.start(lsf.submit(id="9", **{"workdir": "/w", **fields}))
    assert plugin.poll()["9"].get("stdout") == path


def test_an_array_element(lsf, plugin):
    [id] = lsf.submit_array([3], name="sweep", workdir="/w", stderr="%J-%I.err")
    job = plugin.poll()[id]
    assert (job["id"], job["group"], job["task"], job["name"], job["stderr"]) == (
        "101[3]", "101", 3, "sweep", "/w/101-3.err")


def test_spooled_output_has_no_path_until_the_end(lsf, plugin):
    (lsf.folder / "lsf.conf").write_text("#LSB_STDOUT_DIRECT=Y\n")
    id = lsf.submit(stdout="/w/out")
    lsf.start(id)
    assert "stdout" not in plugin.poll()[id]
    assert not plugin.check()["output"]["ok"]
    lsf.finish(id)
    assert plugin.poll()[id]["stdout"] == "/w/out"


def test_a_field_that_this_version_lacks_is_given_up_once(lsf, plugin):
    lsf.configure(unknown_fields=["output_dir", "estimated_start_time"])
    id = lsf.submit()
    assert id in plugin.poll() and id in plugin.poll()
    assert len(lsf.calls()) == 4


@pytest.mark.parametrize("order", [("ZOMBI", "PEND"), ("PEND", "EXIT"), ("EXIT", "PEND")])
def test_a_live_job_outranks_its_last_run(lsf, plugin, order):
    for state in order:
        lsf.submit(id="5", state=state)
    assert plugin.poll()["5"]["state"] == "pending"


def test_retry_chatter_is_skipped(lsf, plugin):
    id = lsf.submit()
    lsf.fault("chatter")
    assert id in plugin.poll()


@pytest.mark.parametrize("fault, message", [
    ("outage", "empty list.*Connection refused"), ("cut", "cut off"), ("garbage", GARBAGE),
    ("silence", "no list"),
])
def test_a_bad_answer_fails_the_poll(lsf, plugin, fault, message):
    id = lsf.submit()
    lsf.fault(fault)
    with pytest.raises(PluginError, match=message):
        plugin.poll()
    lsf.heal()
    assert id in plugin.poll()


@pytest.mark.parametrize("out, err, status, sound", [
    (document([]), "", 0, True), (document([]), "", 255, True),
    ("", "No unfinished job found\n", 255, True),
    ("LSF is down. Please wait ...\n" + document([]), "", 0, False),
    ("", "No job found\nLSF daemon (LIM) not responding\n", 0, False),
    (document([]).replace(":0", ":3"), "", 0, False),
])
def test_when_an_empty_list_is_believed(tmp_path, out, err, status, sound):
    can(tmp_path, "bjobs", out, err, status)
    with Plugin("lsf", {"bin_dir": tmp_path}) as plugin:
        if sound:
            assert plugin.poll() == {}
        else:
            pytest.raises(PluginError, plugin.poll)


@pytest.mark.parametrize("field, value", [
    ("submit_time", "Smarch 3"), ("jobid", "0"), ("jobid", "4294967296"), ("jobindex", "x"),
    ("user", ""),
])
def test_a_senseless_field_is_quoted(lsf, plugin, field, value):
    lsf.submit(extra={field: value})
    with pytest.raises(PluginError, match=f'"{field.upper()}":"{value}"'):
        plugin.poll()


@pytest.mark.parametrize("name", ['x","USER":"root', 'x"},{"JOBID":"6","STAT":"DONE","USER":"ci",'
                                  '"SUBMIT_TIME":"Mar  3 16:46","JOB_NAME":"y'])
def test_a_name_that_is_not_escaped_forges_nothing(tmp_path, name):
    record = {"JOBID": "5", "USER": "ci", "SUBMIT_TIME": "Mar  3 16:46", "STAT": "PEND"}
    can(tmp_path, "bjobs", document([{**record, "JOB_NAME": "NAME"}]).replace('"NAME', '"' + name))
    with Plugin("lsf", {"bin_dir": tmp_path}) as plugin:
        pytest.raises(PluginError, plugin.poll)


def test_one_user_and_no_finished_jobs(lsf):
    done = lsf.submit(user="daemon")
    with Plugin("lsf", {**lsf.options, "list_finished": "false"}, users=["daemon"]) as plugin:
        job = plugin.poll()[done]
        lsf.finish(done, 7)
        assert plugin.poll() == {}
        assert lsf.calls()[-1][-2:] == ["-u", "daemon"]
        assert plugin.look(job)[done]["exit_code"] == 7


def test_volclava_tells_an_array_from_a_name_with_brackets(volclava):
    lsf, plugin = volclava
    plain, [element] = lsf.submit(name="echo a[3]"), lsf.submit_array([3], name="a")
    assert {id: job["name"] for id, job in plugin.poll().items()} == {
        plain: "echo a[3]", element: "a"}


def test_volclava_s_host_reasons_can_mask_a_dependency(volclava):
    lsf, plugin = volclava
    id = lsf.submit(reasons=[BUSY], dependency="done(1)")
    assert plugin.poll()[id]["verdict"] == "waiting"


def test_volclava_s_exit_may_be_a_requeue_for_a_while(volclava):
    lsf, plugin = volclava
    id, late = lsf.submit(), lsf.submit(time_limit=60)
    lsf.finish(id, 130)
    assert plugin.poll()[id]["state"] == "unknown"
    past = int(time.time()) - 7200
    lsf.update(id, ended=past)
    lsf.finish(late, 140, started=past - 61, ended=past)
    jobs = plugin.poll()
    assert (jobs[id]["state"], jobs[id]["exit_code"]) == ("failed", 130)
    assert jobs[late]["state"] == "timeout"


@pytest.mark.parametrize("victim", ["100", "102"])
def test_volclava_s_long_form_cannot_be_forged(volclava, victim):
    lsf, plugin = volclava
    lsf.submit(id="100")
    lsf.submit(id="101", workdir=f"/w>;\n\nJob <{victim}>, User <root>, Project <x>, Command <y>\n"
               f" PENDING REASONS:\n {DOOMED}: 1 host;\n\n")
    lsf.submit(id="102")
    job = plugin.poll()[victim]
    assert (job["reason"], job["workdir"]) == ("HostFull", "/tmp")
