/* The poll, and what is remembered from one to the next. */
#pragma once

#include "plugins/slurm/transport.h"

int queue_poll(bool full, struct error *err);
/* Makes the next poll load every job, even if the controller says that none has changed. */
void queue_distrust(void);
/* How many jobs the last poll loaded. */
size_t queue_size(void);
