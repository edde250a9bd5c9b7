"""The engine and the store on virtual time, and the proof that this can catch them out."""

import json
import re
import subprocess

import pytest

from harness.programs import SOURCE, make

# These compute all the time, so they are slow under the sanitizers on shared cores.
pytestmark = pytest.mark.timeout(1200)

FAULTS = {"failed_seeds", "false_cancels", "missed", "invented_endings", "bad_records"}
# Six in a row have each mix of counted attempts and accounting.
SEEDS, JOBS_EACH = 6, 8000

# What is taken out: the file, its text, what replaces it, and how the oracle must object.
MUTATIONS = {
    "1 the clock runs in an outage": (
        "engine/cluster.c", "in_a_row ? cluster->config->poll : 0;\n        struct",
        "MIN(MAX(gap, 0), HOUR);\n        struct", "step 1"),
    "1 a long outage is no break": (
        "policy/clocks.c", "items[i].length > limit", "items[i].length < 0", "step [12]"),
    "2 one poll is enough": (
        "engine/judge.c", "slot->first_due < poll", "true", "step 2"),
    "3 no pause": (
        "engine/gate.c", "if (pause)", "if (false)", "step 3: actions are paused"),
    "3 no exemption": (
        "engine/gate.c", "if (job->exempt)", "if (false)", "step 3: it is exempt"),
    "3 no protected job": (
        "engine/gate.c", "ruling->doubt || *job->facts->protected", "ruling->doubt",
        "step 3: it may only"),
    "3 no need to be privileged": (
        "engine/gate.c", "!cluster->config->privileged", "false", "step 3: it may only"),
    "4 the breaker never trips": (
        "engine/breaker.c", "total == past ||", "true ||", "step 4"),
    "4 a restart resets the breaker": (
        "engine/engine.c", "store_breakers(db, load_breaker, engine);", "", "step 4"),
    "5 what the look finds is dropped": (
        "engine/cycle.c", "answer_apply_look(&cycle->answer, cluster);\n    cycle->looked",
        "struct job *job;\n JOBS_EACH (job, cluster) job->exchange = cycle->answer.exchange;\n"
        "cycle->looked", "step 5"),
    "6 the request does not wait for the disk": (
        "engine/cycle.c", "store_sync(cluster->engine->store, intents_saved, cluster);",
        "intents_saved(cluster, true);", "step 6"),
    "6 a failed write is passed over": (
        "engine/cycle.c", "&cycle->batch, ok,", "&cycle->batch, true,", "step 6"),
    "7 an empty list is sent": (
        "engine/request.c", "if (!jobs->length)", "buffer_puts(jobs, \"\");\n"
        "if (!jobs->length && *op == 'l')", "step 7: an empty"),
    "7 a range is sent without its tasks": (
        "engine/request.c", "job_facts_emit(jobs, job->facts);",
        "struct job_facts facts = *job->facts;\n if (intent) facts.tasks = \"\";\n"
        "job_facts_emit(jobs, &facts);", "step 7: the request"),
    "8 tries without end": (
        "engine/gate.c", "slot->tries >= TRIES_MAX", "false", "step 8: it has been tried"),
    "8 an accepted cancel needs no poll": (
        "engine/intent.c", "if (intent->kind == ACTION_SIGNAL)\n        intent_close",
        "if (true)\n        intent_close", "step 8: its action is done"),
    "a warning need not run": (
        "engine/gate.c", "now < slot->delivered + notice", "false", "warning"),
    "a signal needs no delay": (
        "engine/gate.c", "now < slot->signalled + delay", "false", "signal"),
    "requeues without end": (
        "engine/gate.c", "job->docket && job->docket->requeued", "false", "requeue"),
    "max_transient never fires": (
        "policy/rules.c", "ruling->counting = began >= 0;",
        "ruling->counting = began >= 0 && ruling->rule != KEY_MAX_TRANSIENT;", "missed"),
    "a job that is gone has completed": (
        "engine/absent.c", "lost ? STATE_LOST", "lost ? STATE_COMPLETED", "ending"),
}


def simulate(program, folder, first, seeds=1):
    done = subprocess.run([program, folder, *map(str, (first, seeds, JOBS_EACH))],
                          capture_output=True, text=True)
    return json.loads(done.stdout), done.stderr


def test_every_promise_holds_through_every_kind_of_trouble(tmp_path):
    tally, complaints = simulate(make("tests/sim/sim"), tmp_path, 1, SEEDS)
    assert complaints == ""
    assert {name for name, count in tally.items() if count == 0} == FAULTS


def test_a_seed_takes_the_same_course_again(tmp_path):
    program = make("tests/sim/sim")
    assert simulate(program, tmp_path, 99) == simulate(program, tmp_path, 99)


@pytest.mark.parametrize("name", MUTATIONS)
def test_a_daemon_without_one_safeguard_is_caught(tmp_path, name):
    file, text, replacement, objection = MUTATIONS[name]
    source = (SOURCE / "daemon" / file).read_text()
    assert source.count(text) == 1, f"{file} has changed: write this mutation anew"
    mutant = tmp_path / "mutant"
    mutant.with_suffix(".c").write_text(source.replace(text, replacement))
    make(mutant, f"MUTANT={mutant}")
    assert any(re.search(rf"^seed {seed} at .*: {objection}", simulate(mutant, tmp_path, seed)[1],
                         re.MULTILINE) for seed in range(1, 41))
