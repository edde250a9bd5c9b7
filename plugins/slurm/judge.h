/* Gives each pending job its verdict and evidence. */
#pragma once

#include "plugins/slurm/transport.h"

/* Judges every job of the list, after site_begin, and loads what that takes. Returns one entry for
 * each job, valid until the next call, or nullptr. With `afresh` it trusts no limits that it has.
 */
const struct job_why *judge_jobs(const struct joblist *list, const struct controller *controller,
                                 bool afresh, struct error *err);
/* Loads ahead what the last judgement needed. Returns 1 if its verdicts may no longer hold even
 * though no job has changed. */
int judge_recheck(struct error *err);
