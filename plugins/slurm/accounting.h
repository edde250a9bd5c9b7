/* Accounting is optional, and its faults spoil no poll: they become a warning. */
#pragma once

#include "plugins/slurm/transport.h"

enum accounting { ACCOUNTING_DOWN = -1, ACCOUNTING_NONE, ACCOUNTING_UP };

/* transport_ask with a deadline of its own. After a failure, the next few seconds' calls fail at
 * once. The caller releases `rows`, which is nullptr unless accounting is up. */
enum accounting accounting_ask(enum question question, const char *subject, json_t **rows);
/* Adds every row of these jobs, and of their other parts, to `list`. If accounting is up but slow,
 * `count` is lowered to the number of ids that there was time to ask about. */
enum accounting accounting_jobs(const struct controller *controller, const uint32_t *ids,
                                size_t *count, struct joblist *list);
/* Asks something small if nothing was asked for a while, so that an outage is noticed. */
void accounting_probe(const char *caller);
/* The last failure, or nullptr after a success. */
const char *accounting_warning(void);
