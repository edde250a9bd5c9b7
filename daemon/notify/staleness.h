/* Announces a cluster that has been stale for `stale_after`, and then its return: once each for an
 * outage, also over restarts. */
#pragma once

#include "daemon/engine/engine.h"

void staleness_start(struct engine *engine);
void staleness_check(void);
void staleness_stop(void);
