"""Limits of QOS and associations, with a real slurmdbd."""

import itertools

import pytest

from harness.slurm import ME, OTHER_USER, PARTITIONS, THIRD_USER
from harness.slurm_fixtures import as_root, fixtures
from harness.slurm_host import until

cluster, slurm, kind, plugin = fixtures(
    accounting=True, partitions={**PARTITIONS, "gated": "Nodes=ALL"},
    settings={"PrivateData": "jobs", "EnforcePartLimits": "NO"})

NUMBERS = itertools.count()


def when_known(slurm, *args):
    """The controller learns of a change in accounting a moment later."""
    def submit():
        try:
            return slurm.sbatch(*args)
        except RuntimeError:
            return None

    return until(f"Slurm to accept {args}", submit)


def new_qos(slurm, *limits):
    name = f"q{next(NUMBERS)}"
    slurm.accounting.sacctmgr("add", "qos", name, *limits)
    slurm.accounting.sacctmgr("modify", "user", ME, "set", f"qos+={name}")
    return name


def new_account(slurm, *limits):
    name = f"a{next(NUMBERS)}"
    slurm.accounting.sacctmgr("add", "account", name, *limits)
    slurm.accounting.sacctmgr("add", "user", ME, f"account={name}")
    return name


@pytest.mark.parametrize("limit, args, reason, verdict, evidence", [
    ("MaxWall=2:00:00", ("-t", "150"), "QOSMaxWallDurationPerJobLimit", "doomed",
     "allows a job 2h, and it asks for 2h30m."),
    ("MaxTRESPerJob=cpu=1", ("-n2",), "QOSMaxCpuPerJobLimit", "doomed",
     "allows a job 1 CPUs, and this job alone asks for 2."),
    ("MaxTRESPerUser=cpu=2", ("-n3",), "QOSMaxCpuPerUserLimit", "doomed",
     "allows a user 2 CPUs, and this job alone asks for 3."),
    ("GrpTRES=node=1", ("-N2",), "QOSGrpNodeLimit", "doomed", "1 nodes, and this job alone"),
    ("GrpTRESRunMins=cpu=60", (), "QOSGrpCPURunMinutesLimit", "doomed", "alone asks for 120."),
    ("MinTRESPerJob=cpu=2", (), "QOSMinCpuNotSatisfied", "doomed", "requires of a job 2 CPUs"),
    ("GrpJobs=0", (), "QOSGrpJobsLimit", "blocked", "lets no job run now."),
])
def test_a_qos_limit_that_the_job_alone_exceeds(slurm, plugin, limit, args, reason, verdict,
                                                evidence):
    job = when_known(slurm, "-q", new_qos(slurm, limit), *args)
    assert evidence in plugin.until(job, reason=reason, verdict=verdict)["evidence"]


@pytest.mark.parametrize("limit, args, reason", [
    ("MaxWall=2:00:00", ("-t", "150"), "AssocMaxWallDurationPerJobLimit"),
    ("GrpTRES=cpu=2", ("-n3",), "AssocGrpCpuLimit"),
])
def test_an_account_s_limit_that_the_job_alone_exceeds(slurm, plugin, limit, args, reason):
    account = new_account(slurm, limit)
    job = when_known(slurm, "-A", account, *args)
    found = plugin.until(job, reason=reason, verdict="doomed")
    assert found["evidence"].startswith(f"Account {account} allows")


def test_the_limits_of_many_accounts_are_read_at_once(slurm, plugin):
    accounts = [f"a{next(NUMBERS)}" for _ in range(70)]
    slurm.accounting.sacctmgr("add", "account", ",".join(accounts), "MaxWall=2:00:00")
    slurm.accounting.sacctmgr("add", "user", ME, f"account={','.join(accounts)}")
    jobs = [when_known(slurm, "-A", account, "-t", "150") for account in accounts]
    until("each to be doomed", lambda: {found.get("verdict") for key, found in plugin.poll().items()
                                        if key in jobs} == {"doomed"})
    slurm.scancel(*jobs)
    until("each to name who cancelled it", lambda: {
        found.get("cancelled_by") for key, found in plugin.poll().items() if key in jobs} == {ME})


def test_limits_that_clear_by_themselves_are_a_normal_wait(slurm, kind, daemon):
    warden = daemon(slurm.stanza(kind, poll="0.2s"), {"max_blocked": "1s", "action": "cancel"})
    running, waiting = [], []
    for args, reason in [(("-q", new_qos(slurm, "MaxJobsPerUser=1")), "QOSMaxJobsPerUserLimit"),
                         (("-q", new_qos(slurm, "MaxTRESPerUser=cpu=1")), "QOSMaxCpuPerUserLimit"),
                         (("-A", new_account(slurm, "GrpTRES=cpu=1")), "AssocGrpCpuLimit")]:
        running.append(when_known(slurm, *args))
        slurm.wait(running[-1], "RUNNING")
        waiting.append(slurm.sbatch(*args, script="true"))
        warden.until_job(waiting[-1], reason=reason, verdict="queued")
    too_long = when_known(slurm, "-q", new_qos(slurm, "MaxWall=2:00:00"), "-t", "150")
    assert warden.cli("wait", too_long).returncode == 10
    slurm.scancel(*running)
    assert warden.cli("wait", *waiting).returncode == 0


def test_a_raised_limit_counts_before_slurm_looks_at_the_job_again(slurm, plugin):
    qos = new_qos(slurm, "MaxWall=1:00:00")
    before = plugin.until(when_known(slurm, "-q", qos), verdict="doomed")
    slurm.accounting.sacctmgr("modify", "qos", qos, "set", "MaxWall=3:00:00")
    assert plugin.look(before)[before["id"]].get("verdict") not in ("blocked", "doomed")


def test_a_partition_s_qos_comes_before_the_job_s(slurm, plugin):
    strict, lax = new_qos(slurm, "MaxTRESPerUser=cpu=1"), new_qos(slurm, "MaxTRESPerUser=cpu=3")
    slurm.scancel(when_known(slurm, "-H", "-q", lax))
    slurm.scontrol("update", "PartitionName=gated", f"QOS={lax}")
    slurm.wait(slurm.sbatch("-p", "gated", "-q", strict, "-n2"), "RUNNING")
    second = slurm.sbatch("-p", "gated", "-q", strict, "-n2")
    assert plugin.until(second, reason="QOSMaxCpuPerUserLimit")["verdict"] == "queued"
    slurm.scontrol("update", "PartitionName=gated", "QOS=")


def test_a_partition_that_shuts_out_a_qos_dooms_only_those_with_no_other(slurm, plugin):
    slurm.occupy("n1")
    qos = new_qos(slurm)
    stuck = when_known(slurm, "-p", "gated", "-q", qos, "-w", "n1")
    free = slurm.sbatch("-p", "gated,main", "-q", qos, "-w", "n1")
    slurm.scontrol("update", "PartitionName=gated", f"DenyQos={qos}")
    found = plugin.until(stuck, verdict="doomed")
    assert found["evidence"] == f"Partition gated does not admit QOS {qos}."
    assert plugin.jobs[free]["verdict"] in ("queued", "transient")


@as_root
def test_an_operator_sees_and_cancels_another_user_s_job(slurm, kind):
    slurm.down("n4")
    job = slurm.sbatch("-w", "n4", user=THIRD_USER)
    slurm.accounting.sacctmgr("modify", "user", OTHER_USER, "set", "adminlevel=Operator")
    try:
        with slurm.plugin(kind, OTHER_USER) as plugin:
            found = plugin.until(job, verdict="blocked", user=THIRD_USER)
            until("every check to pass",
                  lambda: all(check["ok"] for check in plugin.check().values()))
            assert plugin.cancel(found)[job]["outcome"] == "sent"
            plugin.until(job, state="cancelled", cancelled_by=OTHER_USER)
    finally:
        slurm.accounting.sacctmgr("modify", "user", OTHER_USER, "set", "adminlevel=None")
    with slurm.plugin(kind, OTHER_USER) as plugin:
        checks = plugin.check()
        assert not checks["cancel"]["ok"] and "Operator" in checks["cancel"]["remedy"]
        assert checks["visible"]["ok"] == (kind == "slurmrest")
