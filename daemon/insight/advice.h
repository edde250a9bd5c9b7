/* The limit that one cluster's history suggests for each pending rule. Start with {0}. */
#pragma once

#include "daemon/insight/margin.h"
#include "daemon/insight/trace.h"
#include "daemon/policy/rules.h"

/* What came of a stretch of waiting. */
enum sequel {
    SEQUEL_STARTED,
    SEQUEL_PENDING,   /* the job still waits */
    SEQUEL_CUT_SHORT, /* it left the queue without starting */
    SEQUEL_COUNT,
};
extern const char *const sequel_names[];

struct advice {
    struct rule_evidence {
        struct extent {
            int64_t count, longest;
        } spells[SEQUEL_COUNT];
        struct margin margin;
        int64_t cancelled_after; /* the longest spell that qwarden ended */
    } rules[PENDING_RULES];
};

/* Spells that ended before the wall time `since` are left out. */
void advice_add(struct advice *advice, const struct trace *trace, const struct overrides *overrides,
                int64_t since);
/* Adds an object for each rule to an open array. */
void advice_render(struct buffer *out, const struct advice *advice, const struct timeline *line);

/* What came of a job's wait that lasted until this value of the clock. */
enum sequel sequel_of(const struct trace *trace, int64_t ended);
/* Writes the members `count` and `longest`. */
void extent_render(struct buffer *out, const struct extent *extent);
void extent_add(struct extent *extent, int64_t length);
