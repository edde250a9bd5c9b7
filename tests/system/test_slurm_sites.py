"""Clusters that are set up otherwise: power saving, preemption, failing prologs and time limits.
Each is slow to stage, so one daemon watches it through both plugins at once."""

import pytest

from harness.slurm import OTHER_USER, Slurm
from harness.slurm_fixtures import KINDS, as_root
from harness.slurm_host import until

EAGER = {"max_blocked": "1s", "max_silence": "1h", "action": "cancel"}


@pytest.fixture
def watch(daemon):
    """Starts a daemon, and gives a call that waits for a job through both plugins."""
    def start(slurm, *policies):
        warden = daemon(None, *policies,
                        clusters={kind: slurm.stanza(kind, poll="0.2s") for kind in KINDS})

        def reach(job, timeout=90, **fields):
            def both():
                jobs = [warden.job(job, cluster=kind) for kind in KINDS]
                return all(found and fields.items() <= found.items() for found in jobs) and jobs

            try:
                return until(f"job {job} to have {fields}", both, timeout)
            except TimeoutError as error:
                raise TimeoutError(f"{error}: {warden.get('jobs')}") from None

        return warden, reach

    return start


def states(warden, job, kind):
    return [(row["state"], row["verdict"]) for row in warden.why(job, kind)["history"]]


def test_nodes_that_are_off_booting_or_rebooting_are_not_dead(watch):
    settings = {"SuspendProgram": "/bin/true", "ResumeProgram": "/bin/true", "SuspendTime": "3600",
                "SuspendTimeout": "1", "ResumeTimeout": "600", "RebootProgram": "/bin/true"}
    cloud = "NodeName=cloud1 NodeAddr=127.0.0.1 Port=1 Feature=cloud State=CLOUD"
    with Slurm(rest=True, settings=settings, lines=[cloud]) as slurm:
        warden, reach = watch(slurm, EAGER)
        slurm.host.stop("n1")
        slurm.scontrol("update", "NodeName=n1", "State=POWER_DOWN")
        until("n1 to be off", lambda: "POWERED_DOWN" in slurm.scontrol("show", "node", "n1"))
        busy, = slurm.occupy("n2")
        slurm.scontrol("reboot", "ASAP", "nextstate=RESUME", "n2")
        asleep, rebooting = slurm.sbatch("-w", "n1", script="true"), slurm.sbatch("-w", "n2")
        clouded = [slurm.sbatch("-C", "cloud") for _ in range(2)]

        reach(asleep, state="starting", native_state="CONFIGURING")
        reach(rebooting, verdict="transient", evidence="It needs node n2, which is rebooting.")
        reach(clouded[0], state="starting")
        slurm.scancel(busy)
        until("the reboot", lambda: "REBOOT_ISSUED" in slurm.scontrol("show", "node", "n2"))
        warden.polls(10)
        slurm.start_node("n1", booted=True)
        reach(asleep, timeout=150, state="completed")
        assert warden.actions() == []
        for job in (rebooting, clouded[1]):
            for kind in KINDS:
                assert not {v for _, v in states(warden, job, kind)} & {"blocked", "doomed"}
        warden.stop()


def test_preemption_is_final_only_without_a_requeue(watch):
    with Slurm(rest=True, nodes={"n1": "", "n2": ""},
               settings={"PreemptType": "preempt/partition_prio", "PreemptMode": "REQUEUE"},
               partitions={"again": "Nodes=n1", "once": "Nodes=n2 PreemptMode=CANCEL",
                           "urgent": "Nodes=ALL PriorityTier=10"}) as slurm:
        warden, reach = watch(slurm, EAGER)
        again = slurm.sbatch("-p", "again", script='[ "$SLURM_RESTART_COUNT" ] || sleep 3600')
        once = slurm.sbatch("-p", "once")
        reach(again, state="running", attempt=1)
        reach(once, state="running")
        slurm.sbatch("-p", "urgent", "-N2", script="true")
        reach(once, state="interrupted", native_state="PREEMPTED")
        reach(again, state="pending", attempt=2, reason="BeginTime")
        slurm.rerun_now(again)
        reach(again, state="completed", attempt=2)
        for kind in KINDS:
            assert "interrupted" not in [state for state, _ in states(warden, again, kind)]
            assert warden.cli("wait", "--cluster", kind, once).returncode == 13
        warden.stop()


def test_a_job_held_after_a_failed_prolog_needs_a_person(watch):
    with Slurm(rest=True, settings={"Prolog": "/bin/false"}) as slurm:
        warden, reach = watch(slurm)
        job = slurm.sbatch()
        for found in reach(job, state="pending", verdict="blocked", attempt=2):
            assert "scontrol release" in found["evidence"] and "requeued held" in found["detail"]
        warden.stop()


def test_a_job_that_hits_its_limit_has_timed_out_whatever_its_steps_say(watch):
    with Slurm(rest=True) as slurm:
        warden, reach = watch(slurm)
        job = slurm.sbatch("-t", "1", script="srun true; srun sleep 3600")
        late = slurm.sbatch("-t", "1", "--deadline=now+70", "-d", f"afterany:{job}")
        reach(job, state="running")
        slurm.scontrol("update", f"JobId={job}", "EndTime=now+2")
        reach(job, timeout=150, state="timeout")
        reach(late, timeout=150, state="timeout", native_state="DEADLINE", started=None)
        assert warden.cli("wait", "--cluster", "slurm", job).returncode == 12
        warden.stop()


@as_root
@pytest.mark.parametrize("kind", KINDS)
def test_hidden_nodes_condemn_no_job(kind):
    with Slurm(rest=True, settings={"PrivateData": "nodes,partitions"}) as slurm:
        slurm.down("n4")
        job = slurm.sbatch("-w", "n4", user=OTHER_USER)
        with slurm.plugin(kind, OTHER_USER) as plugin:
            assert plugin.until(job, reason="ReqNodeNotAvail")["verdict"] == "transient"
            assert "PrivateData" in plugin.end["warning"] and not plugin.check()["nodes"]["ok"]


@as_root
def test_an_ordinary_user_s_polls_fit_a_rate_limit():
    limit = "rl_enable,rl_bucket_size=40,rl_refill_rate=4,rl_refill_period=60"
    with Slurm() as slurm:
        if slurm.release < (23, 2):
            pytest.skip("this release has no rate limit")
        slurm.occupy("n1")
        slurm.run("sh", "-c", "for i in $(seq 200); do sbatch -w n1 --wrap true; done",
                  user=OTHER_USER)
        slurm.settings["SlurmctldParameters"] = limit
        slurm.restart()
        with slurm.plugin(user=OTHER_USER, users=[OTHER_USER]) as plugin:
            for _ in range(10):
                assert len(plugin.poll()) == 200
        assert slurm.sbatch(user=OTHER_USER)
        assert "rate limit exceeded" not in slurm.host.log("slurmctld")
