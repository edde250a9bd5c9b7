/* Where the breakers would have tripped in a replay. After each trip, an admin is taken to release
 * the backlog at once, which starts the policy's hour anew. Start with {0}. */
#pragma once

#include "common/buffer.h"
#include "daemon/insight/trace.h"
#include "daemon/policy/policy.h"

struct trips {
    struct mark *marks;
    size_t count;
};

/* The job is due from poll `from` until before `to`, and with `acts` is acted on at the first.
 * Calls may come in any order. */
void trips_count(struct trips *trips, const struct trace *trace, const struct policy *policy,
                 size_t from, size_t to, bool acts);
/* Adds an object for each trip to an open array, up to `room`, and gives the number of all. */
size_t trips_render(struct buffer *out, struct trips *trips, size_t room);
void trips_free(struct trips *trips);
