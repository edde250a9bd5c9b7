/* How long a job has waited, and under which verdict: a fold of its history that depends on no
 * configuration. Every time here is a value of the cluster's counter of observed time. */
#pragma once

#include "common/job.h"

/* One row of history. Equal reasons have equal pointers, which outlive the clocks. */
struct change {
    int64_t clock;
    const char *reason;
    int32_t attempt;
    uint8_t state, verdict;
    bool expected_start;
};

/* Start with {0}. */
struct clocks {
    struct change now;
    int64_t pending; /* before `now` */
    int64_t floor;   /* no spell reaches back past this */
    /* Each kind of wait since `floor`, with the time at which it last ended; oldest first. */
    struct change past[4];
    size_t past_count;
};

/* A site's own reading of reasons: two nullptr-terminated lists, each of which may be nullptr. */
struct overrides {
    char *const *transient, *const *blocked;
};

/* Stretches in which a cluster was not observed. One that a later, longer one hides is dropped. */
struct outages {
    struct outage {
        int64_t clock, length;
    } *items;
    size_t count;
};

void clocks_advance(struct clocks *clocks, const struct change *change);
/* The verdict that the rules go by. */
enum verdict clocks_verdict(const struct change *change, const struct overrides *overrides);
/* Time pending in this attempt, less the time waiting on purpose. */
int64_t clocks_pending(const struct clocks *clocks, int64_t now);
/* When the unbroken spell of `verdict` began, or -1 if it does not hold now. A doomed job counts
 * as blocked too. */
int64_t clocks_spell(const struct clocks *clocks, enum verdict verdict,
                     const struct overrides *overrides);

void outages_add(struct outages *outages, int64_t clock, int64_t length);
/* When the last outage longer than `limit` ended, or 0. */
int64_t outages_break(const struct outages *outages, int64_t limit);
