/* Stands in for the readers of output: a job that hangs is silent from its start. */
#include "daemon/engine/outside.h"
#include "tests/sim/scheduler.h"

const struct output_facts *output_facts(const struct job *job, enum side)
{
    static struct output_facts facts = {.fatal_for = -1, .silence_evidence = "It is silent."};
    facts.silent_for =
        run_hangs(job->facts->started) ? job->cluster->clock - job->clocks.now.clock : -1;
    return &facts;
}

void output_forget(struct job *job)
{
    job->output = nullptr;
}

/* No policy here has a `before_action`. */
void output_prepare(const struct job *, const struct ruling *)
{
    abort();
}
