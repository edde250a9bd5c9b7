/* One cluster's good polls within a window, and the outages as they stood at each. */
#pragma once

#include "daemon/store/past.h"

struct timeline {
    char *cluster;
    struct stored_poll *polls;
    size_t count; /* never 0 */
    /* The first begins at poll 0. */
    struct epoch {
        int64_t from;
        struct outages outages;
    } *epochs;
    size_t epoch_count;
};

struct timelines {
    struct timeline *items;
    size_t count;
};

/* Loads those of the clusters that were polled since a wall time; `clusters` is as for list_allows.
 */
void timelines_load(struct timelines *all, struct db *db, int64_t since, const json_t *clusters);
/* nullptr if there is none. */
struct timeline *timelines_find(const struct timelines *all, const char *cluster);
void timelines_free(struct timelines *all);

/* The poll that brought a change; 0 for one from before the window. */
size_t timeline_poll_of(const struct timeline *line, int64_t seq);
/* The first poll at or after a value of the clock, or `count`. */
size_t timeline_poll_at(const struct timeline *line, int64_t clock);
const struct epoch *timeline_epoch(const struct timeline *line, size_t poll);
/* The first poll of the epoch after this one, or `count`. */
size_t timeline_epoch_end(const struct timeline *line, const struct epoch *epoch);

/* Whether the poll before this one was good too, and by the same daemon. */
static inline bool timeline_in_a_row(const struct timeline *line, size_t poll)
{
    return poll > 0 && line->polls[poll].clock != line->polls[poll - 1].clock;
}

static inline const struct stored_poll *timeline_last(const struct timeline *line)
{
    return &line->polls[line->count - 1];
}

static inline int64_t timeline_observed(const struct timeline *line)
{
    return timeline_last(line)->clock - line->polls->clock;
}
