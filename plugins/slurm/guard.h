/* Cancels pending jobs, and none that has started, on a controller that cannot do so atomically. */
#pragma once

#include "plugins/slurm/transport.h"

/* Sets each target's code. */
void guard_cancel(struct target *const *targets, size_t count, const struct controller *controller);
