/* Lists of rules whose clocks run. */
#pragma once

#include "daemon/api/request.h"
#include "daemon/engine/breaker.h"

struct upcoming {
    struct coming {
        struct job *job;
        struct ruling ruling;
    } *items;
    size_t count;
};

/* Adds the jobs that only this breaker holds back, and returns their number as it counts them. */
size_t upcoming_backlog(struct upcoming *list, struct cluster *cluster,
                        const struct breaker *breaker);
/* Writes the soonest as an array. */
void upcoming_render(struct buffer *out, const char *key, struct upcoming *list, size_t limit);
void get_upcoming(struct request *request);
