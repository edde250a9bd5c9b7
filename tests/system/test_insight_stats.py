"""`qwarden stats`, on histories whose truth is known."""

import json

import pytest

from harness.cori import Cori
from harness.past import DAY, HOUR, MINUTE, Past


def reason(stats, code, queue="regular"):
    [row] = [row for row in stats["reasons"] if (row["reason"], row["queue"]) == (code, queue)]
    return row


def limits(warden, **query):
    return {row["rule"]: row for row in warden.get("stats", cluster="cori", **query)["limits"]}


def blocked_for(past, job_id, began, length, then="running", **columns):
    past.job(job_id, (began, "blocked"), (began + length, then), **columns)


def test_percentiles_are_of_the_spells_of_jobs_that_started(daemon, fake):
    past = Past(days=2)
    for n in range(1, 201):
        blocked_for(past, str(n), 60 * n, 60 * n)
    blocked_for(past, "300", 0, 9 * HOUR, then="cancelled")
    blocked_for(past, "301", 0, 90, queue="debug")
    past.job("302", (DAY, "blocked"))
    stats = past.load(daemon(fake.stanza())).get("stats")
    row = reason(stats, "PartitionDown")
    assert row["started"] == {"count": 200, "jobs": 200, "longest": 12000,
                              "median": pytest.approx(6000 * 1.008, rel=0.008),
                              "p99": pytest.approx(11880 * 1.008, rel=0.008)}
    assert row["cut_short"] == {"count": 1, "longest": 9 * HOUR}
    assert row["pending"] == {"count": 1, "longest": DAY}
    assert row["verdicts"] == ["blocked"]
    assert reason(stats, "PartitionDown", "debug")["started"]["median"] == 90


def test_a_rule_s_spell_spans_reasons_and_leaves_out_holds_and_outages(daemon, fake):
    past = Past(days=1, outages=((5 * HOUR, 8 * HOUR),))
    past.job("1", (0, "blocked"), (600, "blocked", "ReqNodeNotAvail"), (900, "doomed"),
             (1200, "waiting"), (4 * HOUR, "queued"), (9 * HOUR, "running"))
    found = {rule: row["started"]["longest"]
             for rule, row in limits(past.load(daemon(fake.stanza()))).items()}
    assert found == {"max_blocked": 1200, "max_doomed": 300, "max_transient": None,
                     "max_pending": 1200 + 2 * HOUR}


def test_the_reasons_that_the_running_policies_override_count_as_they_would(daemon, fake):
    past = Past(days=1)
    past.job("1", (0, "queued", "Licenses"), (HOUR, "running"))
    warden = past.load(daemon(fake.stanza(), {"blocked_reasons": ["Licenses"]}))
    assert limits(warden)["max_blocked"]["started"]["longest"] == HOUR


@pytest.mark.parametrize("ending, columns, started", [
    ([(600, "completed")], {}, True),
    ([(600, "cancelled")], {"started": 5, "ended": 9}, True),
    ([(600, "cancelled")], {"started": 9, "ended": 9}, False),
    ([(600, "queued", None, 2)], {}, True),
    ([(600, "unknown"), (900, "completed")], {}, True),
    ([(600, "unknown"), (900, "lost")], {}, False),
])
def test_a_start_between_two_polls_counts(daemon, fake, ending, columns, started):
    past = Past(days=0.1)
    past.job("1", (0, "blocked"), *ending, **columns)
    assert limits(past.load(daemon(fake.stanza())))["max_blocked"]["started"]["count"] == started


def test_a_range_went_on_to_start_while_its_tasks_did(daemon, fake):
    past = Past(days=1)
    past.job("7_[]", (0, "blocked"), (600, "queued"), group_id="7", tasks="2", dissolved=3000)
    past.job("7_1", (900, "running"), group_id="7", task=1)
    past.job("7_2", (3000, "running"), group_id="7", task=2)
    past.job("8_[]", (0, "blocked"), (300, "queued"), (900, "blocked"), (9900, "cancelled"),
             group_id="8", tasks="2-9")
    past.job("8_1", (600, "running"), group_id="8", task=1)
    found = limits(past.load(daemon(fake.stanza())))
    assert found["max_blocked"]["started"] == {"count": 2, "longest": 600}
    assert found["max_blocked"]["cut_short"] == {"count": 1, "longest": 9000}
    assert found["max_pending"]["started"] == {"count": 2, "longest": 3000}
    assert found["max_pending"]["pending"]["count"] == 0


def test_a_thousand_jobs_of_one_failure_are_thin_evidence(daemon, fake):
    past = Past(days=8)
    for n in range(1000):
        blocked_for(past, str(n), DAY, 20 * MINUTE)
    found = limits(past.load(daemon(fake.stanza())))
    assert found["max_blocked"]["thin"]
    assert "only 1 separate episode" in found["max_blocked"]["note"]
    assert found["max_blocked"]["limit"] > DAY
    assert found["max_doomed"]["thin"] and found["max_doomed"]["limit"] is None


def regular_failures(days):
    past = Past(days=days)
    for n in range(20):
        blocked_for(past, str(n), 2 * n * HOUR, 10 * MINUTE)
    return past


@pytest.mark.parametrize("days, thin", [(2, True), (7, False)])
def test_the_limit_is_at_least_twice_the_longest_and_firm_after_a_week(daemon, fake, days, thin):
    row = limits(regular_failures(days).load(daemon(fake.stanza())))["max_blocked"]
    assert (row["limit"], row["thin"]) == (20 * MINUTE, thin)


def test_waits_that_did_not_end_in_a_start(daemon, fake):
    past = regular_failures(days=20)
    blocked_for(past, "30", 0, 50 * MINUTE, then="cancelled", claim="qwarden cancelled it.")
    blocked_for(past, "31", 0, 5 * DAY, then="cancelled")
    past.job("32", (10 * DAY, "blocked"))
    past.job("33", (17 * DAY, "queued"))
    found = limits(past.load(daemon(fake.stanza())))
    assert found["max_blocked"]["limit"] == 50 * MINUTE
    assert "cancelled jobs after up to 50m" in found["max_blocked"]["note"]
    assert "still pending has had 10d" in found["max_blocked"]["note"]
    assert found["max_pending"]["limit"] >= 6 * DAY


def test_filters(daemon, fake):
    past = Past(days=3)
    blocked_for(past, "1", 0, 600)
    past.job("2", (0, "blocked"), (2 * DAY, "running"), queue="a,b", user="amber", uid=50000)
    warden = past.load(daemon(fake.stanza()))
    for query in ({"since": past.began + DAY}, {"queue": "b"}, {"user": "amber"}):
        assert limits(warden, **query)["max_blocked"]["started"] == {"count": 1, "longest": 2 * DAY}
    assert warden.get("stats", cluster="test")["reasons"] == []
    assert len(warden.get("stats", cluster="test,cori")["clusters"]) == 2
    assert "did you mean" in warden.call("GET", "stats", cluster="corri")[1]["error"].lower()


def test_the_command(daemon, fake):
    warden = daemon(fake.stanza())
    assert "No job was seen to wait" in warden.cli("stats").stdout
    regular_failures(days=7).load(warden)
    lines = [line.split() for line in warden.cli("stats", "--cluster", "cori").stdout.splitlines()]
    assert ["regular", "PartitionDown", "blocked", "20", "10m", "10m", "10m"] in lines
    assert ["max_blocked", "20m", "20", "10m"] in lines
    assert json.loads(warden.cli("stats", "--json", "--since", "1h").stdout)["reasons"] == []


@pytest.mark.parametrize("seeds", [(1, 2), (3, 4)])
def test_one_month_s_limits_cancel_no_job_that_starts_in_the_next(daemon, fake, seeds):
    suggested = limits(Cori(seeds[0]).past.load(daemon(fake.stanza())))
    assert 14 * MINUTE <= suggested["max_transient"]["started"]["longest"] <= 15.5 * MINUTE
    assert suggested["max_transient"]["limit"] <= 45 * MINUTE
    assert not suggested["max_transient"]["thin"] and not suggested["max_blocked"]["thin"]

    month = Cori(seeds[1])
    warden = month.past.load(daemon(fake.stanza()))

    def replay(**rules):
        config = {"clusters": {"cori": fake.stanza()},
                  "policies": [{"name": "site", "action": "cancel", **rules}]}
        return warden.post("replay", config=json.dumps(config), limit=10**6)

    result = replay(**{rule: f"{row['limit']}s" for rule, row in suggested.items() if row["limit"]})
    assert result["started"] == 0
    assert set() < {job["id"] for job in result["jobs"]} <= month.hopeless
    assert replay(max_transient="10m")["started"] > 1000
