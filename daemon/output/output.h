/* Follows what running jobs write. The engine's side of it is in daemon/engine/outside.h. */
#pragma once

#include "daemon/engine/engine.h"

/* Call once the engine has loaded, before its first cycle. */
void output_start(struct engine *engine);
/* Call before the store is closed. */
void output_stop(void);
