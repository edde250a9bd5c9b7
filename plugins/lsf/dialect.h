/* How each kind of LSF is read. Both work as struct batch's `read`. */
#pragma once

#include "plugins/lsf/record.h"

int ibm_read(const char *const *ids, size_t count, const struct record_rules *rules,
             struct listing *jobs, struct error *err);

int volclava_read(const char *const *ids, size_t count, const struct record_rules *rules,
                  struct listing *jobs, struct error *err);
/* volclava does not say why a job exited, so it is told of each cancel that it accepted. */
void volclava_cancelled(const struct job_facts *job);
