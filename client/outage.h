/* Riding out the absence of a daemon that did answer before. Start with {0}. */
#pragma once

#include "client/call.h"
#include "common/duration.h"

constexpr int64_t OUTAGE_PATIENCE = 10 * MINUTE;

/* clang-format off */
#define FLAG_RECONNECT {"reconnect", FLAG_DURATION, "TIME", "how long to wait for a daemon that has gone away (10m)", false, nullptr}
/* clang-format on */

struct outage {
    int64_t began; /* 0 while there is none */
};

/* After a request has failed: ends the process if trying again is of no use, or if the outage has
 * outlasted `patience`. Else it sleeps a little, with signals unblocked. */
void outage_endure(struct outage *outage, const struct call *call, int status, int64_t patience,
                   const struct error *err);
/* After a request has succeeded. */
void outage_end(struct outage *outage);
