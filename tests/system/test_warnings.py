"""warn_before: no action until that long after the owner was told."""

import getpass

import pytest

from harness.service import BLOCKED, check, metric
from harness.slurm_host import until

pytest_plugins = ["harness.service_fixtures"]

ME = getpass.getuser()
WARN = {"max_blocked": "0.3s", "warn_before": "0.2s", "action": "cancel"}


def until_held(warden, job_id, note="no warning has been delivered yet"):
    def held():
        [rule] = warden.why(job_id)["rules"]
        return rule["due"] and note in (rule["note"] or "")

    until(f"job {job_id} to be held back", held)
    warden.polls(5)
    assert held() and warden.job(job_id)["state"] == "pending"


def rename(fake, job_id, user):
    with fake.state() as state:
        state["jobs"][job_id].update(user=user, uid=54321)


def test_the_owner_is_warned_once_and_then_the_job_is_cancelled(daemon, fake, smtp):
    fake.put("1", **BLOCKED)
    daemon(fake.stanza(), WARN, notify=[smtp.entry()])
    until("the cancel's mail", lambda: "Cancelled" in smtp.text_for(ME))
    assert [mail["Subject"] for _, mail in smtp.mails] == [
        "qwarden: 1 warning before an action", "qwarden: 1 action on a job"]
    assert "qwarden will cancel it in 0.2s or later, under policy p1" in smtp.text_for(ME)


def test_the_time_runs_from_the_delivery_and_survives_a_restart(daemon, fake, smtp):
    smtp.stop()
    fake.put("1", **BLOCKED)
    warden = daemon(fake.stanza(), WARN | {"warn_before": "1h"}, notify=[smtp.entry()])
    until_held(warden, "1")
    warden.restart()
    until_held(warden, "1")
    smtp.start()
    until_held(warden, "1", "to run")
    warden.restart()
    until_held(warden, "1", "to run")
    assert smtp.text_for(ME).count("Unless things change") == 1 and fake.asked("cancel") == []


def test_a_late_warning_still_gives_its_whole_time(daemon, fake, smtp):
    smtp.stop()
    fake.put("1", **BLOCKED)
    warden = daemon(fake.stanza(), WARN | {"warn_before": "2s"}, notify=[smtp.entry()])
    until("a long wait", lambda: warden.why("1")["clocks"]["blocked"] > 3)
    before = warden.why("1")["clocks"]["blocked"]
    smtp.start()
    assert warden.until_action("1", "done")["elapsed"] >= before + 2


@pytest.mark.parametrize("fault", ["refused", "stalled"])
def test_one_users_mail_never_holds_anothers_job(daemon, fake, hook, smtp, fault):
    getattr(smtp, fault).add("nobody@example.org")
    fake.put("1", user="nobody", **BLOCKED)
    warden = daemon(fake.stanza(), WARN, notify=[hook.entry(), smtp.entry()])
    until("a try", lambda: smtp.asked)
    fake.put("2", **BLOCKED)
    warden.until_action("2", "done")
    until("the chat's copy", lambda: "1" in [notice["id"] for notice in hook.notices("warning")])
    until_held(warden, "1")
    getattr(smtp, fault).clear()
    warden.until_action("1", "done")
    assert "job 1 " not in smtp.text_for(ME) and "job 2 " not in smtp.text_for("nobody")


@pytest.mark.parametrize("user", ["54321", "a>\r\nRCPT TO:<eve", "eve@example.net", "a,b", "-f"])
def test_an_owner_with_no_address_is_not_mailed_and_keeps_the_job(daemon, fake, smtp, user):
    fake.put("1", **BLOCKED)
    rename(fake, "1", user)
    warden = daemon(fake.stanza(), WARN, notify=[smtp.entry()])
    until("the refusal", lambda: "makes no mail address" in warden.log)
    until_held(warden, "1")
    assert smtp.asked == []


def test_an_owner_whose_name_comes_back_is_warned_then(daemon, fake, smtp):
    fake.put("1", **BLOCKED)
    rename(fake, "1", "54321")
    warden = daemon(fake.stanza(), WARN, notify=[smtp.entry()])
    until("the refusal", lambda: "makes no mail address" in warden.log)
    rename(fake, "1", "alice")
    warden.until_action("1", "done")
    assert "Unless things change" in smtp.text_for("alice")


def test_without_mail_to_owners_any_channel_delivers(daemon, fake, hook):
    fake.put("1", **BLOCKED)
    warden = daemon(fake.stanza(), WARN, notify=[hook.entry()])
    warden.until_action("1", "done")
    assert [notice["id"] for notice in hook.notices("warning")] == ["1"]


@pytest.mark.parametrize("change", [{"verdict": "queued"}, {"state": "running"},
                                    {"state": "cancelled"}])
def test_a_warning_that_no_longer_holds_is_not_sent(daemon, fake, smtp, change):
    smtp.stop()
    fake.put("1", **BLOCKED)
    warden = daemon(fake.stanza(), WARN, notify=[smtp.entry()])
    until_held(warden, "1")
    fake.put("1", **change)
    until("the queue to empty", lambda: metric(warden, "notices_waiting") == 0)
    assert metric(warden, "messages_total", outcome="delivered") == 0


def test_each_spell_gets_its_own_warning(daemon, fake, hook):
    fake.put("1", **BLOCKED)
    warden = daemon(fake.stanza(), WARN | {"warn_before": "1h"}, notify=[hook.entry()])
    until_held(warden, "1", "to run")
    fake.put("1", verdict="queued")
    warden.polls(2)
    hook.stop()
    fake.put("1", **BLOCKED)
    until_held(warden, "1")
    hook.start()
    until_held(warden, "1", "to run")
    assert len(hook.notices("warning")) == 2


@pytest.mark.parametrize("how", ["reload", "restart"])
def test_a_warning_moves_to_the_channel_that_replaces_its_own(daemon, fake, hook, smtp, how):
    smtp.stop()
    fake.put("1", **BLOCKED)
    warden = daemon(fake.stanza(), WARN, notify=[smtp.entry()])
    until_held(warden, "1")
    warden.config["notify"] = [hook.entry()]
    getattr(warden, how)()
    warden.until_action("1", "done")
    assert len(hook.notices("warning")) == 1


def test_every_warned_job_is_named_however_many(daemon, fake, hook, smtp):
    ids = {str(number) for number in range(300)}
    fake.put(*ids, **BLOCKED)
    daemon(fake.stanza(), {"max_blocked": "1h", "warn_before": "1h", "action": "cancel"},
           notify=[hook.entry(), smtp.entry()])
    until("both messages", lambda: hook.messages and smtp.mails)
    [message], text = hook.messages, smtp.text_for(ME)
    assert ids == {notice["id"] for notice in message["notices"]} | {
        name.removesuffix(";test") for name in message["also_warned"]}
    assert all(f"job {job_id} " in text or f"\n{job_id};test" in text for job_id in ids)


def test_a_watch_may_ask_for_a_warning_only_where_one_can_be_sent(daemon, fake, hook):
    fake.put("1", **BLOCKED)
    warden = daemon(fake.stanza())
    status, reply = warden.call("POST", "watches", {"id": "1", **WARN})
    assert status == 400 and "warn_before needs a way to tell you" in reply["error"]
    warden.config["notify"] = [hook.entry()]
    assert warden.reload()
    warden.post("pause")
    warden.post("watches", id="1", **WARN)
    warden.config["notify"] = []
    assert warden.reload()
    warden.post("resume")
    until_held(warden, "1")
    warden.config["notify"] = [hook.entry()]
    assert warden.reload()
    warden.until_action("1", "done")
    assert hook.notices("warning")[0]["policy"] == "watch"


@pytest.mark.parametrize("notify", ["[]", "[{command: /bin/true, topics: action}]"])
def test_a_policy_with_no_way_to_warn_is_refused(tmp_path, notify):
    result = check(tmp_path, f"notify: {notify}\npolicies:\n- name: a\n  max_blocked: 1h\n"
                             "  warn_before: 10m\n")
    assert result.returncode == 1 and "qwarden.yaml:6: policy a has warn_before" in result.stderr
