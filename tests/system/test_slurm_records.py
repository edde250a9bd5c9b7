"""Records that a real Slurm cannot be made to give on demand, served by a stand-in."""

import csv
import time
from pathlib import Path

import pytest

from harness.slurm_standin import SUBMITTED, StandIn, job

REASONS = Path(__file__).parents[3] / "shared/schedulers/slurm-reasons.tsv"
KNOWN = {"id": "7", "user": "root", "submitted": SUBMITTED, "attempt": 1, "state": "running"}


@pytest.fixture
def server(tmp_path):
    with StandIn(tmp_path) as started:
        yield started


@pytest.fixture
def plugin(server):
    with server.plugin() as started:
        yield started


def lay_out(server, *states, **partition):
    server.nodes = [{"name": f"n{n}", "state": state, "cpus": 1}
                    for n, state in enumerate(states, 1)]
    server.partitions = [{"name": "main", "partition": {"state": ["UP"]}, **partition,
                          "nodes": {"configured": f"n[1-{len(states)}]", "total": len(states)}}]


def row(state, job_id=7, submitted=SUBMITTED, ended=SUBMITTED + 60, **fields):
    return {"job_id": job_id, "user": "root", "state": {"current": [state]}, "nodes": "n1",
            "allocation_nodes": 1, "exit_code": {"status": ["SUCCESS"], "return_code": 0},
            "time": {"submission": submitted, "start": submitted, "end": ended}, **fields}


@pytest.mark.skipif(not REASONS.exists(), reason="the table of reasons is not beside the checkout")
def test_every_reason_has_its_verdict(server, plugin):
    with REASONS.open() as file:
        classes = {line["reason"]: line["class"] for line in csv.DictReader(file, delimiter="\t")}
    assert sorted(plugin.greeting["reasons"]) == sorted(classes)
    server.jobs = [job(n, state_reason=reason,
                       dependency="afterok:1(failed)" * (reason == "DependencyNeverSatisfied"))
                   for n, reason in enumerate([*classes, "Invented"], 1)]
    others = {"unused": "queued", "not-a-pending-reason": "transient", None: "queued"}
    for found in plugin.poll().values():
        expected = classes.get(found["reason"])
        assert found["verdict"] == others.get(expected, expected), found
        assert found["evidence"].endswith(".")


@pytest.mark.parametrize("detail", [
    "ReqNodeNotAvail,  UnavailableNodes:", "ReqNodeNotAvail, May be reserved for other job",
    "ReqNodeNotAvail, UnavailableNodes:" + ",".join(f"nid{n:05}" for n in range(0, 22000, 2)),
    "ReqNodeNotAvail, UnavailableNodes:n[1-100000]" + "x" * 2_000_000],
    ids=["empty", "reserved", "100 KB", "2 MB"])
def test_the_text_of_a_reason_is_no_evidence(server, plugin, detail):
    lay_out(server, ["ALLOCATED"])
    server.jobs = [job(1, state_reason="ReqNodeNotAvail", state_description=detail), job(2)]
    found = plugin.poll()["1"]
    assert (found["reason"], found["verdict"]) == ("ReqNodeNotAvail", "transient")
    assert found["detail"] == (detail if len(detail) < 4096 else detail[:4093] + "...")
    assert plugin.jobs["2"]["verdict"] == "queued"


@pytest.mark.parametrize("state, verdict", [
    (["DOWN"], "blocked"), (["MIXED", "DRAIN"], "blocked"), (["IDLE", "FAIL"], "blocked"),
    (["IDLE", "INVALID_REG"], "blocked"), (["DOWN", "CLOUD"], "blocked"),
    (["IDLE", "NOT_RESPONDING"], "queued"), (["FUTURE"], "queued"), (["INVENTED"], "queued"),
    (["IDLE", "CLOUD", "POWERED_DOWN"], "queued"), (["DOWN", "POWERED_DOWN"], "transient"),
    (["IDLE", "DRAIN", "POWER_DRAIN"], "transient"), (["DOWN", "REBOOT_ISSUED"], "transient"),
    (["DOWN", "MAINTENANCE"], "transient")])
def test_which_nodes_are_dead(server, plugin, state, verdict):
    lay_out(server, state)
    server.jobs = [job(1), job(2, required_nodes="n1")]
    assert [found["verdict"] for found in plugin.poll().values()] == [verdict] * 2


def test_what_is_missing_or_planned_is_not_condemned(server, plugin):
    lay_out(server, ["DOWN"], ["DOWN"], ["DOWN"])
    server.nodes[1]["resume_after"] = int(time.time()) + 600
    del server.nodes[2]
    server.jobs = [job(1), job(2, required_nodes="n2"), job(3, required_nodes="n3"),
                   job(4, required_nodes="n[1-"), job(5, partition="hidden"),
                   job(6, required_nodes="n1", start_time=int(time.time()) + 3600),
                   job(7, required_nodes="n1", start_time=int(time.time()) - 1)]
    assert [found["verdict"] for found in plugin.poll().values()] == [
        "queued", "transient", "queued", "queued", "queued", "transient", "blocked"]


@pytest.mark.parametrize("reason", [
    "PartitionDown", "PartitionTimeLimit", "PartitionNodeLimit", "QOSNotAllowed",
    "AccountNotAllowed", "DependencyNeverSatisfied"])
def test_a_reason_that_the_records_contradict_is_transient(server, plugin, reason):
    lay_out(server, ["IDLE"])
    server.jobs = [job(1, state_reason=reason, qos="normal", account="physics")]
    assert plugin.poll()["1"]["verdict"] == "transient"


@pytest.mark.parametrize("fields", [{"partition": "main,other"}, {"qos": "short,long"}])
def test_a_reason_about_one_of_several_choices_is_transient(server, plugin, fields):
    server.jobs = [job(1, state_reason="QOSMaxWallDurationPerJobLimit", **fields)]
    assert plugin.poll()["1"]["verdict"] == "transient"


@pytest.mark.parametrize("words, state", [
    (["TIMEOUT"], "timeout"), (["DEADLINE"], "timeout"), (["OUT_OF_MEMORY"], "failed"),
    (["NODE_FAIL"], "interrupted"), (["BOOT_FAIL"], "interrupted"),
    (["FAILED", "COMPLETING"], "running"), (["CANCELLED", "COMPLETING"], "cancelled"),
    (["RUNNING", "STOPPED"], "suspended"), ("RESV_DEL_HOLD", "pending"),
    (["PENDING", "EXPEDITING"], "pending"), (["PENDING", "REVOKED"], "unknown"),
    (["INVENTED"], "unknown"), ("INVENTED", "unknown")])
def test_states(server, plugin, words, state):
    server.jobs = [job(1, job_state=words, nodes="n1", exit_code=0), job(2)]
    found = plugin.poll()["1"]
    assert found["state"] == state and "exit_code" not in found and "2" in plugin.jobs
    if state == "unknown":
        assert found["native_state"] in words
        assert plugin.cancel(found)["1"]["outcome"] == "failed"


@pytest.mark.parametrize("word, fields", [("federated", {"federation_origin": "east"}),
                                          ("cron", {"flags": ["CRON_JOB"]})])
def test_federated_and_cron_jobs_are_protected(server, plugin, word, fields):
    server.jobs = [job(3 << 26 | 5, **fields)]
    found, = plugin.poll().values()
    assert word in found["protected"]
    assert plugin.cancel(found)[found["id"]]["outcome"] == "failed"


def test_one_job_s_error_affects_no_other(server, plugin):
    server.jobs = [job(1), job(2), job(3)]
    server.answers["/job/2"] = (500, {"errors": [{"error_number": 1, "error": "Broken"}]})
    answers = plugin.look(*plugin.poll().values())
    assert {key: answer.get("state", answer.get("outcome")) for key, answer in answers.items()} == {
        "1": "pending", "2": "unsure", "3": "pending"}


@pytest.mark.parametrize("rows, unrecorded, expected", [
    ([row("RUNNING")], 3, "unsure"),
    ([row("REQUEUED")], 0, "absent"),
    ([row("PREEMPTED")], 3, "unsure"),
    ([row("PREEMPTED")], 0, "interrupted"),
    ([row("COMPLETED", submitted=SUBMITTED + 61), row("PREEMPTED")], 0, "completed"),
    ([row("FAILED"), row("COMPLETED", submitted=SUBMITTED + 61)], 0, "failed"),
    ([row("NODE_FAIL"), row("COMPLETED", submitted=SUBMITTED + 10**7)], 0, "interrupted"),
    ([row("COMPLETED", submitted=SUBMITTED - 10**8)], 0, "absent"),
    ([row("COMPLETED", user="games")], 0, "absent")])
def test_which_row_of_accounting_is_the_job_s_ending(server, plugin, rows, unrecorded, expected):
    server.rows, server.unrecorded = rows, unrecorded
    answer = plugin.look(KNOWN)["7"]
    assert answer.get("state", answer.get("outcome")) == expected


def test_a_job_that_accounting_calls_requeued_for_ever_is_lost(server, daemon):
    server.jobs, server.rows = [job(7)], [row("REQUEUED")]
    warden = daemon(server.stanza())
    server.jobs = []
    assert warden.cli("wait", "7").returncode == 15


def test_an_unfinished_row_gives_no_exit_code(server, daemon):
    server.jobs, server.rows, server.unrecorded = [job(7)], [row("RUNNING")], 1
    warden = daemon(server.stanza())
    server.jobs = []
    assert warden.until_job("7", state="unknown")["exit_code"] is None
    server.rows = [row("FAILED", exit_code={"status": ["ERROR"], "return_code": 1})]
    warden.until_job("7", state="failed", exit_code=1)


def test_a_cancel_that_changes_nothing_is_not_sent_for_ever(server, daemon):
    server.jobs = [job(7, state_reason="BadConstraints")]
    server.answers["/jobs"] = (200, {"jobs": server.jobs,
                                     "status": [{"job_id": 7, "error": {"code": 0}}]})
    warden = daemon(server.stanza(), {"max_doomed": "0.2s", "action": "cancel"})
    warden.until_action("7", "failed", timeout=250)
    assert 1 <= [method for method, _, _, _ in server.calls].count("DELETE") <= 3


def test_the_same_id_on_two_clusters_is_two_jobs(server, daemon, tmp_path):
    (tmp_path / "west").mkdir()
    with StandIn(tmp_path / "west") as west:
        server.jobs, west.jobs = [job(100, state_reason="BadConstraints")], [job(100)]
        daemon(None, {"max_doomed": "0.2s", "action": "cancel"},
               clusters={"east": server.stanza(), "west": west.stanza()}).polls(10)
        assert "DELETE" in [method for method, _, _, _ in server.calls]
        assert {method for method, _, _, _ in west.calls} == {"GET"}


@pytest.mark.parametrize("api, release", [
    (38, "22.05.8"), (39, "23.02.7"), (40, "23.11.4"), (40, "23.11.5"), (45, "26.05.3")])
def test_very_many_jobs_can_leave_at_once(server, api, release):
    server.api, server.release = api, release
    server.rows = [row("COMPLETED", job_id=n) for n in range(1, 451)]
    with server.plugin() as plugin:
        assert len(recover(plugin, 450)) == 450
    asked = [path for _, path, _, _ in server.calls if path.startswith("/slurmdb/")]
    assert len(asked) == (450 if release == "23.11.4" else 3)


def recover(plugin, count):
    """Looks, as the daemon does, until each job has ended. Gives the round in which it did."""
    rounds, left = [], {str(n) for n in range(1, count + 1)}
    for number in range(count):
        answers = plugin.look(*({**KNOWN, "id": job_id} for job_id in left)) if left else {}
        ended = {key for key, answer in answers.items() if answer.get("state") == "completed"}
        assert all(answers[key]["outcome"] == "unsure" for key in left - ended)
        rounds += [number] * len(ended)
        left -= ended
    return rounds


def test_slow_accounting_is_asked_over_several_looks_and_is_not_down(server):
    server.api, server.release, server.accounting_takes = 40, "23.11.4", 0.5
    server.rows = [row("COMPLETED", job_id=n) for n in range(1, 15)]
    with server.plugin() as plugin:
        rounds = recover(plugin, 14)
        assert len(rounds) == 14 and rounds[-1] > 0
        plugin.poll()
        assert not plugin.end.get("warning")


def test_who_cancelled_is_learnt_though_polls_outrun_accounting(server, plugin):
    server.jobs, server.rows = [job(7, job_state=["CANCELLED"])], []
    assert not any("cancelled_by" in plugin.poll()["7"] for _ in range(10))
    server.rows = [row("CANCELLED", kill_request_user="games")]
    assert plugin.poll()["7"]["cancelled_by"] == "games"
    server.calls.clear()
    assert plugin.poll()["7"]["cancelled_by"] == "games"
    assert not any("step=" in path for _, path, _, _ in server.calls)
