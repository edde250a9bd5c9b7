/* Owners and admins. They make the engine's calls that the API makes, and tell the oracle. The
 * daemon must be running. */
#pragma once

#include "tests/sim/scheduler.h"

/* Watches, unwatches or exempts this job, or pauses everything. */
void people_meddle(struct submission *whole);
/* Now and then, or `now`, lifts the pause and approves the breakers' backlogs. */
void people_release(bool now);
