"""Verdicts on a real Slurm: no healthy job is condemned, and no hopeless one is missed."""

import pytest

from harness.slurm import ME, NODES, PARTITIONS
from harness.slurm_fixtures import fixtures
from harness.slurm_host import until

# n3 alone has a GRES, and n4 alone much memory and two CPUs.
cluster, slurm, kind, plugin = fixtures(
    nodes={**NODES, "n3": "Feature=slow,old Gres=board:a:2",
           "n4": "Feature=slow RealMemory=8000 CPUs=2", "n5": ""},
    partitions={**PARTITIONS, "main": "Nodes=n[1-4] Default=YES", "wide": "Nodes=ALL",
                "short": "Nodes=n[1-2] MaxTime=60", "spare": "Nodes=n[1-2]",
                "narrow": "Nodes=n[1-4] MaxNodes=1"},
    settings={"GresTypes": "board", "EnforcePartLimits": "NO"})

HOPEFUL = ("queued", "transient", "waiting")


def reserve(slurm, name, nodes, start, *more):
    slurm.scontrol("create", "reservation", f"ReservationName={name}", f"Nodes={nodes}",
                   f"StartTime={start}", "Duration=120", f"Users={ME}", *more)


def test_of_a_mixed_queue_only_the_hopeless_are_cancelled(slurm, kind, daemon):
    def submit(*args):
        return slurm.sbatch(*args, script="true")

    failed = slurm.sbatch(script="false")
    slurm.wait(failed, "FAILED")
    slurm.drain("n3")
    slurm.down("n4")
    cori, blockers = slurm.stage_cori(partition="wide")
    held, later = submit("-H"), submit("--begin=now+1hour")
    healthy = {
        "shows ReqNodeNotAvail": cori,
        "names a busy node": submit("-w", "n1"),
        "needs both live nodes": submit("-N2"),
        "takes what nodes there are": submit("-N1-4"),
        "has a choice of features": submit("-C", "slow|fast"),
        "excludes a dead node": submit("-x", "n3"),
        "has one partition that is too short": submit("-p", "short,main"),
        "has one partition that is down": submit("-p", "spare,main"),
        "can shorten itself": submit("-p", "short", "--time-min=30"),
        "depends on a running job": submit("-d", f"afterany:{blockers[1]}"),
        "has a dependency left": submit("-d", f"afterok:{failed}?afterany:{blockers[1]}"),
        "is an array": submit("-a", "1-2%1"),
        "is held": held,
        "begins later": later,
    }
    hopeless = {
        "names a drained node": submit("-w", "n3"),
        "names a live and a down node": submit("-w", "n[1,4]"),
        "wants a dead feature": submit("-C", "slow"),
        "wants three nodes": submit("-N3"),
        "wants three CPUs": submit("-n3"),
        "excludes the live nodes": submit("-x", "n[1-2]"),
        "wants a dead node's memory": submit("--mem=4000"),
        "wants a dead node's GRES": submit("--gres=board:1"),
        "wants a dead feature in two partitions": submit("-p", "main,urgent", "-C", "slow"),
        "has a failed dependency": submit("-d", f"afterok:{failed}"),
        "is too long": submit("-p", "short"),
        "is too wide": submit("-p", "narrow", "-N2"),
        "is in a partition that is down": submit("-p", "spare"),
    }
    slurm.scontrol("update", "PartitionName=spare", "State=DOWN")
    warden = daemon(slurm.stanza(kind, poll="0.3s"), {"max_blocked": "2s", "action": "cancel"})
    for job in hopeless.values():
        warden.until_action(job, "done")
    warden.polls(10)
    names = {job: name for name, job in {**healthy, **hopeless}.items()}
    assert {names.get(a["id"], a["id"]) for a in warden.actions()} == set(hopeless)

    slurm.scontrol("release", held)
    slurm.scontrol("update", f"JobId={later}", "StartTime=now")
    slurm.scancel(*blockers)
    assert warden.cli("wait", *healthy.values()).returncode == 0
    for name, job in healthy.items():
        for part in warden.get("jobs", id=job)["jobs"]:
            verdicts = {row["verdict"] for row in warden.why(part["id"])["history"]}
            assert not verdicts & {"blocked", "doomed"}, name


def test_each_verdict_has_its_evidence(slurm, plugin):
    failed = slurm.sbatch(script="false")
    slurm.wait(failed, "FAILED")
    slurm.drain("n3", "bad disk")
    slurm.down("n4", "no power")
    slurm.occupy("n1", "n2")
    cases = [
        ((), "queued", "It waits for nodes that other jobs are using or have reserved."),
        (("-H",), "waiting", "It is held, and its owner can release it."),
        (("--begin=now+1hour", "-w", "n3"), "waiting", "Its begin time has not come yet."),
        (("-w", "n3"), "blocked", "It needs node n3, which is drained (bad disk)."),
        (("-c2",), "blocked",
         "No node that suits it is in service in partition main: n4 is down (no power)."),
        (("-C", "[fast*1&old*1]", "-N2"), "blocked", "n3, for one, is drained (bad disk)."),
        (("-C", "slow&old"), "blocked", "n3 is drained (bad disk)."),
        (("--gres=board:a:2",), "blocked", "n3 is drained (bad disk)."),
        (("-d", f"afterok:{failed}"), "doomed",
         f"Its dependency afterok:{failed} can no longer be met."),
        (("-p", "short", "-t", "150"), "doomed",
         "It asks for 2h30m, and partition short allows a job 1h."),
        (("-p", "narrow", "-N2"), "doomed",
         "It asks for 2 nodes, and partition narrow allows a job 1."),
    ]
    jobs = [slurm.sbatch(*args) for args, _, _ in cases]
    for job, (_, verdict, evidence) in zip(jobs, cases):
        plugin.until(job, lambda found: found["evidence"].endswith(evidence), verdict=verdict)


def test_a_reason_that_is_a_sentence_keeps_its_code(slurm, plugin):
    slurm.drain("n[1-4]")
    found = plugin.until(slurm.sbatch(), reason="Resources", verdict="blocked")
    assert found["detail"].startswith("Nodes required for job are DOWN, DRAINED")


def test_a_job_that_its_partition_could_never_hold_is_doomed(slurm, plugin):
    slurm.occupy("n1")
    job = slurm.sbatch("-p", "spare", "-n2")
    slurm.scontrol("update", "PartitionName=spare", "Nodes=n1")
    try:
        assert "partition spare has 1." in plugin.until(job, verdict="doomed")["evidence"]
    finally:
        slurm.scontrol("update", "PartitionName=spare", "Nodes=n[1-2]")


def test_the_cori_case_is_transient_and_then_runs(slurm, plugin):
    job, blockers = slurm.stage_cori()
    found = plugin.until(job, reason="ReqNodeNotAvail")
    assert found["verdict"] == "transient" and found["detail"].startswith("ReqNodeNotAvail, ")
    slurm.scancel(*blockers)
    plugin.until(job, state="completed")


def test_jobs_behind_one_on_a_pinned_node_all_run(slurm, kind, daemon):
    warden = daemon(slurm.stanza(kind, poll="0.2s"), {"max_blocked": "1s", "action": "cancel"})
    jobs = [slurm.sbatch("--exclusive", "-w", "n1", script="sleep 1") for _ in range(4)]
    assert warden.cli("wait", *jobs).returncode == 0
    assert warden.actions() == []


def test_a_short_outage_is_ridden_out(slurm, kind, daemon):
    slurm.drain("n1")
    job = slurm.sbatch("-w", "n1", script="true")
    warden = daemon(slurm.stanza(kind, poll="0.2s"), {"max_blocked": "4m", "action": "cancel"})
    warden.until_job(job, verdict="blocked")
    slurm.resume("n1")
    warden.until_job(job, state="completed")
    assert warden.actions() == []


def test_a_repair_counts_at_once_whatever_the_reason_says(slurm, plugin):
    slurm.occupy("n1")
    slurm.drain("n1")
    job = slurm.sbatch("-w", "n1")
    before = plugin.until(job, verdict="blocked")
    slurm.resume("n1")
    assert plugin.look(before)[job]["verdict"] in HOPEFUL
    assert plugin.poll()[job]["verdict"] in HOPEFUL


def test_priority_does_not_hide_a_dead_node(slurm, plugin):
    slurm.occupy("n1", "n2", "n3", "n4")
    slurm.wait(slurm.sbatch(), Reason="Resources")
    job = slurm.sbatch("-C", "old")
    plugin.until(job, reason="Priority", verdict="queued", expected_start=True)
    slurm.drain("n3")
    assert plugin.until(job, verdict="blocked")["reason"] == "Priority"


def test_a_dependency_on_a_blocked_job_waits_until_that_is_cancelled(slurm, plugin):
    slurm.down("n4")
    parent = slurm.sbatch("-w", "n4")
    child = slurm.sbatch("-d", f"afterok:{parent}", "-w", "n4")
    plugin.until(parent, verdict="blocked")
    plugin.until(child, reason="Dependency", verdict="waiting")
    slurm.scancel(parent)
    plugin.until(child, reason="DependencyNeverSatisfied", verdict="doomed")
    slurm.scontrol("update", f"JobId={child}", "Dependency=", "ReqNodeList=n1")
    plugin.until(child, state="running")


def test_a_dependency_that_is_met_no_longer_excuses_a_dead_node(slurm, plugin):
    slurm.down("n4")
    parent = slurm.sbatch()
    child = slurm.sbatch("-d", f"afterany:{parent}", "-w", "n4")
    plugin.until(child, verdict="waiting")
    slurm.scancel(parent)
    plugin.until(child, verdict="blocked")


def test_maintenance_with_an_end_explains_a_drained_node(slurm, plugin):
    slurm.drain("n3")
    reserve(slurm, "far", "n3", "now+30days", "Flags=MAINT")
    job = slurm.sbatch("-w", "n3")
    plugin.until(job, verdict="blocked")
    reserve(slurm, "soon", "n[3-4]", "now+1hour", "Flags=MAINT")
    assert "reservation soon" in plugin.until(job, verdict="transient")["evidence"]
    overlapping = slurm.sbatch("-w", "n4")
    assert plugin.until(overlapping, reason="ReqNodeNotAvail")["verdict"] == "transient"


def test_a_job_in_a_reservation_is_judged_by_that_reservation(slurm, plugin):
    reserve(slurm, "today", "n3", "now")
    reserve(slurm, "tomorrow", "n4", "now+1day")
    slurm.drain("n[3-4]")
    early, stuck = slurm.sbatch("--reservation=tomorrow"), slurm.sbatch("--reservation=today")
    assert "n3 is drained" in plugin.until(stuck, verdict="blocked")["evidence"]
    plugin.until(early, reason="Reservation", verdict="waiting")


def test_a_requeued_job_may_start_on_fewer_nodes_than_it_had(slurm, plugin):
    job = slurm.sbatch("-N1-4")
    plugin.until(job, state="running", node_count=4)
    slurm.drain("n[2-4]")
    slurm.scontrol("requeuehold", job)
    slurm.occupy("n1")
    slurm.scontrol("release", job)
    slurm.scontrol("update", f"JobId={job}", "StartTime=now")
    found = plugin.until(job, lambda found: found.get("verdict") != "waiting", attempt=2)
    assert found["verdict"] in HOPEFUL


def test_a_job_may_choose_among_the_nodes_that_it_names(slurm, plugin):
    if slurm.release < (23, 2):
        pytest.skip("this release gives a job every node that it names")
    slurm.occupy("n1")
    slurm.drain("n[3-4]")
    lucky, unlucky = slurm.sbatch("-N1", "-w", "n[1,3]"), slurm.sbatch("-N1", "-w", "n[3-4]")
    plugin.until(unlucky, verdict="blocked")
    assert plugin.jobs[lucky]["verdict"] in HOPEFUL


def test_partition_settings_count_as_they_are_now(slurm, plugin):
    slurm.occupy("n1", "n2")
    job = slurm.sbatch("-p", "spare")
    for change, verdict in [("State=INACTIVE", "blocked"), ("State=DRAIN", None),
                            ("MaxTime=10", "doomed"), ("MaxTime=UNLIMITED", None)]:
        slurm.scontrol("update", "PartitionName=spare", change)
        if verdict:
            plugin.until(job, verdict=verdict)
        else:
            assert plugin.poll()[job]["verdict"] in HOPEFUL


def test_a_job_that_no_node_matches_any_more_is_doomed(slurm, plugin):
    slurm.occupy("n3")
    job = slurm.sbatch("-C", "old")
    slurm.scontrol("update", "NodeName=n3", "ActiveFeatures=slow", "AvailableFeatures=slow")
    try:
        plugin.until(job, reason="BadConstraints", verdict="doomed")
        assert plugin.cancel(plugin.jobs[job])[job]["outcome"] == "sent"
    finally:
        slurm.scontrol("update", "NodeName=n3", "AvailableFeatures=slow,old",
                       "ActiveFeatures=slow,old")


def test_a_queue_time_out_applies_to_its_own_partition_alone(slurm, kind, daemon):
    slurm.occupy("n1", "n2")
    limited, free = slurm.sbatch("-p", "spare"), slurm.sbatch("-p", "urgent")
    throttled = slurm.sbatch("-p", "spare", "-H")
    warden = daemon(slurm.stanza(kind, poll="0.2s"),
                    {"match": {"queue": "spare"}, "max_pending": "1s", "action": "cancel"})
    assert warden.cli("wait", limited).returncode == 10
    warden.polls(5)
    until("the others", lambda: {slurm.states()[free], slurm.states()[throttled]} == {"PENDING"})
