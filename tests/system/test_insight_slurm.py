"""`stats` and `replay` on what a real Slurm did."""

import json

from harness.slurm import Slurm


def test_jobs_that_outlast_a_repair_are_found_by_replay_and_spared_by_stats(daemon):
    with Slurm() as slurm:
        slurm.drain("n1")
        single = slurm.sbatch("-w", "n1", script="true")
        array = slurm.sbatch("-w", "n1", "--array=1-3", script="true")
        given_up = slurm.sbatch("-w", "n1")
        warden = daemon(slurm.stanza(poll="0.2s"), {"max_blocked": "1s"})
        for job_id in (single, array, given_up):
            warden.until_action(job_id, "reported")
        slurm.scancel(given_up)
        slurm.resume("n1")
        assert warden.get("wait", id=f"{single},{array}")["exit"] == 0
        assert warden.get("wait", id=given_up)["exit"] == 14

        result = warden.post("replay", config=warden.file.read_text())
        assert {(job["id"].partition("_")[0], job["elapsed"]) for job in result["jobs"]} == {
            (action["id"].partition("_")[0], action["elapsed"]) for action in warden.actions()}
        assert {job["id"].partition("_")[0]: job["fate"] for job in result["jobs"]} == {
            single: "completed", array: "completed", given_up: "left"}

        [row] = [row for row in warden.get("stats")["limits"] if row["rule"] == "max_blocked"]
        assert row["started"]["count"] >= 2 and row["cut_short"]["count"] == 1 and row["thin"]
        config = warden.config | {"policies": [{"name": "a", "max_blocked": f"{row['limit']}s"}]}
        assert warden.post("replay", config=json.dumps(config))["due"] == 0
