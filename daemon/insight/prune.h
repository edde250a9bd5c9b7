/* Removes the history that is older than the configuration's `keep`, in the background. */
#pragma once

#include "daemon/engine/engine.h"

void prune_start(struct engine *engine);
/* Call before the store is closed. */
void prune_stop(void);
