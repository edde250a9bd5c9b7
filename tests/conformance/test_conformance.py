"""What every plugin must do. QWARDEN_SITE=FILE.py:CLASS runs it on a plugin of your own."""

import os
import pwd
import runpy
import time
from pathlib import Path

import pytest

from conformance.records import check_record
from conformance.sites import SITES
from harness.plugin import FINAL, Plugin, PluginError

OWN_SITE = os.environ.get("QWARDEN_SITE")
NAMES = ["a|b!c;d", 'q"\\', "one\ntwo", "caf\u00e9 \udcff", "%J %s $(id) <x>, User <root>"]


class CheckedPlugin(Plugin):
    def receive(self):
        for line in super().receive():
            if "job" in line:
                check_record(line["job"])
        return self.lines


def connect(site, **settings):
    return CheckedPlugin(site.plugin, site.options, site.env, **settings)


@pytest.fixture(scope="module", params=[OWN_SITE] if OWN_SITE else SITES)
def cluster(request, tmp_path_factory):
    path, _, name = request.param.rpartition(":")
    site = (runpy.run_path(path) if path else SITES)[name]()
    site.open(tmp_path_factory.mktemp("site"))
    yield site
    site.close()


@pytest.fixture
def site(cluster):
    yield cluster
    cluster.clear()


@pytest.fixture
def plugin(site):
    with connect(site) as plugin:
        yield plugin


def fresh(plugin, id):
    return plugin.look(plugin.jobs[id])[id]


def pending(site, plugin, **fields):
    return plugin.until(site.submit_pending(**fields), state="pending")


def running(site, plugin):
    id = pending(site, plugin)["id"]
    site.start(id)
    return plugin.until(id, state="running")


def eventually(test):
    deadline = time.monotonic() + 90
    while not (result := test()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return result


def cancel_and_confirm(plugin, id):
    assert plugin.cancel(fresh(plugin, id))[id]["outcome"] == "sent"
    eventually(lambda: plugin.poll().get(id, {"state": "cancelled"})["state"] == "cancelled")


def assert_untouched(site, plugin, job):
    """A later cancel that has taken effect shows that an earlier one would have too."""
    cancel_and_confirm(plugin, pending(site, plugin)["id"])
    now = fresh(plugin, job["id"])
    assert (now["state"], now.get("native_state")) == (job["state"], job.get("native_state"))


def test_hello_lists_options_and_reasons(plugin, site):
    assert plugin.greeting["protocol"] == 1
    assert set(site.options) <= set(plugin.greeting.get("options", ()))
    assert all(isinstance(code, str) for code in plugin.greeting.get("reasons", ()))
    assert plugin.greeting.get("lag", 0) >= 0 and plugin.greeting.get("grain", 0) >= 0


def test_hello_refuses_another_protocol(site):
    with connect(site, hello=False) as plugin, pytest.raises(PluginError):
        plugin.hello(protocol=99)


def test_it_exits_when_stdin_closes(plugin):
    plugin.poll()
    assert plugin.close() == 0


def test_unknown_fields_are_ignored_and_unknown_requests_refused(site, plugin):
    job = pending(site, plugin)
    assert plugin.look({**job, "colour": ["red"]})[job["id"]]["state"] == "pending"
    with pytest.raises(PluginError):
        plugin.request("dance")
    assert job["id"] in plugin.poll()


@pytest.mark.parametrize("exit_code, ending", [(0, "completed"), (3, "failed")])
def test_a_job_is_followed_to_its_end(site, plugin, exit_code, ending):
    before = time.time()
    first = pending(site, plugin, name="life")
    id = first["id"]
    assert first["name"] == "life"
    assert first["submitted"] > before - 120
    assert "started" not in first and "exit_code" not in first
    assert first.get("verdict") not in ("waiting", "doomed")

    site.start(id)
    job = plugin.until(id, state="running")
    assert job["started"] >= first["submitted"] and "exit_code" not in job
    if "stdout" in job:
        output = Path(job["stdout"])
        eventually(lambda: output.exists() and "started" in output.read_text())

    site.finish(id, exit_code)
    last = eventually(lambda: (now := plugin.look(job)[id]).get("state") in FINAL and now)
    assert (last["state"], last.get("exit_code", exit_code)) == (ending, exit_code)
    for key in ("user", "uid", "submitted"):
        assert first.get(key) == job.get(key) == last.get(key)


def test_a_held_job_is_waiting(site, plugin):
    job = plugin.until(site.submit_held(), state="pending")
    assert job["verdict"] == "waiting"
    assert job["reason"] in plugin.greeting["reasons"]


def test_a_doomed_job_has_evidence(site, plugin):
    job = plugin.until(site.submit_doomed(), state="pending", verdict="doomed")
    assert job["evidence"] and job["reason"] in plugin.greeting["reasons"]
    assert fresh(plugin, job["id"])["verdict"] == "doomed"


def test_changes_add_up_to_the_full_list(site, plugin):
    ids = [pending(site, plugin)["id"], running(site, plugin)["id"]]

    def agree():
        folded = plugin.poll()
        return all(folded[id] == plugin.poll(full=True)[id] for id in ids)

    eventually(agree)
    with connect(site) as restarted:
        assert restarted.poll().keys() >= set(ids) and restarted.end["full"]


def test_users_limits_the_list(site, plugin):
    job = pending(site, plugin)
    owner = job.get("user") or pwd.getpwuid(job["uid"]).pw_name
    with connect(site, users=[owner]) as own, connect(site, users=["daemon"]) as other:
        assert job["id"] in own.poll()
        assert job["id"] not in other.poll()


def test_names_stay_text_and_touch_no_other_job(site, plugin):
    plain = pending(site, plugin, name="plain")
    jobs = [pending(site, plugin, name=name) for name in NAMES]
    assert [job["name"] for job in jobs[:2]] == NAMES[:2]
    assert jobs[3]["name"].startswith("caf\u00e9")
    for job in (plain, *jobs):
        now = plugin.jobs[job["id"]]
        assert (now["state"], now.get("user")) == ("pending", plain.get("user"))
    assert plugin.jobs[plain["id"]]["name"] == "plain"


def test_the_poll_after_a_look_sends_the_job_whole(site, plugin):
    id = pending(site, plugin)["id"]
    fresh(plugin, id)
    plugin.poll()
    assert id in [line["job"]["id"] for line in plugin.lines if "job" in line]


def test_look_finds_an_ending_that_has_left_the_queue(site, plugin):
    job = running(site, plugin)
    id = job["id"]
    site.finish(id, 3)
    site.forget(id)
    eventually(lambda: id not in plugin.poll())
    last = eventually(lambda: "state" in (now := plugin.look(job)[id]) and now)
    assert (last["state"], last["submitted"]) == ("failed", job["submitted"])
    for stranger in ({"submitted": job["submitted"] + 300}, {"user": "daemon", "uid": 1}):
        assert "state" not in plugin.look({**job, **stranger}).get(id, {})


def test_look_invents_nothing_and_one_bad_id_spoils_no_other(site, plugin):
    job = pending(site, plugin)
    missing = job["id"].replace(max(job["id"].split("."), key=str.isdigit), "987654")
    found = plugin.look({**job, "id": missing, "group": ""}, job)
    assert found.get(missing, {"outcome": "unsure"}).get("outcome") in ("absent", "unsure")
    assert found[job["id"]]["state"] == "pending"


def test_a_watched_id_binds_only_to_its_owner_s_new_job(site, plugin):
    job = pending(site, plugin)
    owner = {key: job[key] for key in ("user", "uid") if key in job}
    watch = {"id": job["id"], "state": "unseen", "after": job["submitted"] - 120, **owner}
    assert plugin.look(watch)[job["id"]]["state"] == "pending"
    site.start(job["id"])
    plugin.until(job["id"], state="running")
    site.finish(job["id"], 0)
    site.forget(job["id"])
    eventually(lambda: "state" in plugin.look(watch).get(job["id"], {}))
    for stranger in ({"after": job["submitted"] + 300}, {"user": "daemon", "uid": 1}):
        assert "state" not in plugin.look({**watch, **stranger}).get(job["id"], {})


def test_cancel_hits_one_job_and_not_its_namesake(site, plugin):
    target, namesake = pending(site, plugin), pending(site, plugin)
    cancel_and_confirm(plugin, target["id"])
    assert_untouched(site, plugin, namesake)


def test_cancel_ends_a_running_job(site, plugin):
    cancel_and_confirm(plugin, running(site, plugin)["id"])


def test_cancel_spares_a_job_that_has_started(site, plugin):
    id = pending(site, plugin)["id"]
    stale = fresh(plugin, id)
    site.start(id)
    job = plugin.until(id, state="running")
    assert plugin.cancel(stale)[id]["outcome"] == "spared"
    assert_untouched(site, plugin, job)


def test_cancel_spares_another_job_with_the_same_id(site, plugin):
    job = pending(site, plugin)
    for stranger in ({"submitted": job["submitted"] - 86400}, {"user": "daemon", "uid": 1}):
        assert plugin.cancel({**job, **stranger})[job["id"]]["outcome"] == "spared"
    assert_untouched(site, plugin, job)


def test_cancel_of_one_part_leaves_the_others(site, plugin):
    group, parts = site.submit_parts()
    for part in parts:
        assert plugin.until(part, state="pending")["group"] == group
    site.start(parts[0])
    first, last = plugin.until(parts[0], state="running"), plugin.jobs[parts[2]]
    cancel_and_confirm(plugin, parts[1])
    assert_untouched(site, plugin, first)
    assert_untouched(site, plugin, last)


def test_cancel_refuses_what_is_not_one_job(site, plugin):
    job = pending(site, plugin)
    for ids in ([], [""], ["0"], ["-u"], ["*"], [f"{job['id']} 0"], [job["id"] + ",1"]):
        try:
            results = plugin.cancel(*({**job, "id": id} for id in ids))
        except PluginError:
            continue
        assert all(result["outcome"] != "sent" for result in results.values()), ids
    assert_untouched(site, plugin, job)


def test_requeue_brings_the_same_job_back(site, plugin):
    job = running(site, plugin)
    id = job["id"]
    outcome = plugin.requeue(fresh(plugin, id))[id]["outcome"]
    assert outcome == ("sent" if site.requeues else "failed")
    if not site.requeues:
        return assert_untouched(site, plugin, job)

    def is_back(now):
        assert now["state"] not in FINAL
        return now["state"] == "pending" or now.get("started") not in (None, job["started"])

    now = plugin.until(id, is_back)
    assert now["submitted"] == job["submitted"] or now["attempt"] > 1


def test_a_signal_is_sent_or_refused(site, plugin):
    id = running(site, plugin)["id"]
    outcome = plugin.signal("CONT", fresh(plugin, id))[id]["outcome"]
    assert outcome == ("sent" if site.signals else "failed")
    assert_untouched(site, plugin, plugin.jobs[id])


def test_check_reports_and_changes_nothing(site, plugin):
    job = pending(site, plugin)
    with connect(site) as doctor:
        checks = doctor.check()
    assert checks["reachable"]["ok"] is True
    assert all(check["text"] and (check["ok"] or check["remedy"]) for check in checks.values())
    assert_untouched(site, plugin, job)


def test_an_outage_is_an_error_and_never_an_empty_queue(site, plugin):
    job = pending(site, plugin)
    with site.outage():
        with connect(site) as newcomer:
            assert newcomer.greeting["protocol"] == 1
        with pytest.raises(PluginError):
            plugin.poll()
        try:
            assert plugin.look(job).get(job["id"], {}).get("outcome", "unsure") == "unsure"
        except PluginError:
            pass

    def recovered():
        try:
            return plugin.poll(full=True)[job["id"]]["state"] == "pending"
        except PluginError:
            return False

    eventually(recovered)
