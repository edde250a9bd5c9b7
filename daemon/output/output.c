/* No output is read yet, so the output rules stand still. */
#include "daemon/output/output.h"

#include "daemon/engine/cycle.h"
#include "daemon/engine/outside.h"

void output_start(struct engine *engine)
{
    (void)engine;
}

void output_stop(void)
{
}

void output_read(struct cluster *cluster)
{
    cycle_output_read(cluster);
}

const struct output_facts *output_facts(const struct job *job, enum side side)
{
    (void)job, (void)side;
    return NULL;
}

void output_forget(struct job *job)
{
    (void)job;
}

void output_prepare(const struct job *job, const struct ruling *ruling)
{
    (void)job, (void)ruling;
}
