/* All that happens to the daemon: storms of faults between calm spells, and people at any time. */
#pragma once

#include "tests/sim/scheduler.h"

void trouble_start(void);
/* From now on all is calm, and every brake is let go. */
void trouble_end(void);
/* A request about this job is under way, which is the worst moment for anything to happen. */
void trouble_ambush(struct part *part);
