/* No policy on virtual time has a rule about output, so none of these may be called. */
#include "daemon/engine/outside.h"

const struct output_facts *output_facts(const struct job *job, enum side side)
{
    (void)job, (void)side;
    abort();
}

void output_forget(struct job *job)
{
    (void)job;
    abort();
}

void output_prepare(const struct job *job, const struct ruling *ruling)
{
    (void)job, (void)ruling;
    abort();
}
