"""Whom a cancel reaches, and whom it spares."""

from harness.slurm import OTHER_USER, THIRD_USER
from harness.slurm_fixtures import as_root, fixtures

cluster, slurm, kind, plugin = fixtures()


def outcome(results, job):
    return results[job["id"]]["outcome"], results[job["id"]]["text"]


def test_a_job_that_has_changed_since_the_look_is_spared(slurm, plugin):
    slurm.drain("n[1-2]")
    ids = [slurm.sbatch("-w", node) for node in ("n1", "n2", "n2", "n2")]
    started, ended, held, recycled = (plugin.until(job, verdict="blocked") for job in ids)
    slurm.resume("n1")
    slurm.wait(started["id"], "RUNNING")
    slurm.scancel(ended["id"])
    slurm.scontrol("hold", held["id"])
    results = plugin.cancel(started, ended, held, {**recycled, "submitted": 1700000000},
                            {**recycled, "id": "999999"})
    assert outcome(results, started) == ("spared", "It has started.")
    assert outcome(results, ended) == ("spared", "It has ended.")
    assert outcome(results, held) == ("spared", "Somebody has held it.")
    assert outcome(results, recycled) == ("spared", "Its id now belongs to another job.")
    assert results["999999"]["outcome"] == "spared"
    assert [slurm.states()[job] for job in ids] == ["RUNNING", "CANCELLED", "PENDING", "PENDING"]


def test_no_id_can_stand_for_more_than_its_own_record(slurm, plugin):
    bystander, array = slurm.sbatch("-H"), slurm.sbatch("-a", "1-5%1")
    task = plugin.until(f"{array}_1", state="running")
    found = plugin.until(f"{array}_[]", tasks="2-5")
    for change in ({"id": array}, {"tasks": ""}, {"tasks": "1"}, {"tasks": "2-..."},
                   {"id": f"{array}_*"}, {"id": "0"}, {"id": f"{array},{bystander}"}):
        result, = plugin.cancel({**found, **change}).values()
        assert result["outcome"] != "sent", change
    assert list(slurm.states().values()).count("PENDING") == 5
    assert outcome(plugin.cancel(task), task)[0] == "sent"
    plugin.until(task["id"], state="cancelled")
    plugin.until(f"{array}_2", state="running")


def test_a_task_with_a_record_of_its_own_is_cancelled_alone(slurm, plugin):
    array = slurm.sbatch("-H", "-a", "1-5")
    slurm.scontrol("update", f"JobId={array}_3", "TimeLimit=5")
    task = plugin.until(f"{array}_3", state="pending")
    assert outcome(plugin.cancel(task), task)[0] == "sent"
    plugin.until(task["id"], state="cancelled")
    plugin.until(f"{array}_[]", state="pending", tasks="1-2,4-5")


def test_hundreds_are_looked_at_and_cancelled_in_one_request(slurm, plugin):
    slurm.down("n4")
    ids = slurm.run("sh", "-c", "for i in $(seq 300); do sbatch --parsable -w n4 --wrap true; done")
    bystander = slurm.sbatch("-w", "n4")
    listed = plugin.poll()
    fresh = plugin.look(*(listed[job] for job in ids.split()))
    assert {job["verdict"] for job in fresh.values()} == {"blocked"}
    results = plugin.cancel(*fresh.values())
    assert [result["outcome"] for result in results.values()] == ["sent"] * 300
    states = slurm.states()
    assert {states[job] for job in fresh} == {"CANCELLED"} and states[bystander] == "PENDING"


@as_root
def test_an_ordinary_user_cancels_only_their_own(slurm, kind):
    """With `privileged` set by mistake, the atomic call would deadlock the controller."""
    own, theirs = slurm.sbatch("-H", user=OTHER_USER), slurm.sbatch("-H", user=THIRD_USER)
    array = slurm.sbatch("-H", "-a", "1-3", user=THIRD_USER)
    for privileged in (False, True):
        with slurm.plugin(kind, OTHER_USER, privileged=privileged) as plugin:
            jobs = plugin.poll()
            for job in (jobs[theirs], jobs[f"{array}_[]"]):
                result, text = outcome(plugin.cancel(job), job)
                assert result == "failed" and ("denied" if privileged else "privileged") in text
            assert plugin.check()["cancel"]["ok"] != privileged
            if privileged:
                assert outcome(plugin.cancel(jobs[own]), jobs[own])[0] == "sent"
    assert [slurm.states()[job] for job in (own, theirs)] == ["CANCELLED", "PENDING"]


@as_root
def test_root_cancels_anybody_s(slurm, plugin):
    job = plugin.until(slurm.sbatch("-H", user=OTHER_USER), user=OTHER_USER)
    assert outcome(plugin.cancel(job), job)[0] == "sent"
    plugin.until(job["id"], state="cancelled")
