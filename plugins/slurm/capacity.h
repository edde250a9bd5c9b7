/* Node evidence: could the job start in a partition if every other job were gone? */
#pragma once

#include "plugins/slurm/site.h"
#include "plugins/slurm/sjob.h"

/* From the most hopeful to the least. */
enum fit {
    FIT_OPEN,      /* nothing shows that it could not */
    FIT_RETURNING, /* once nodes are back that come back by themselves */
    FIT_BLOCKED,   /* once a person has acted */
    FIT_BARRED,    /* a limit forbids it */
    FIT_NEVER,     /* no nodes there suit it, by this reading of its request */
};

struct outlook {
    enum fit fit;
    const char *evidence; /* for the three in the middle */
};

/* Forgets every answer, as a new load or a new time requires. */
void capacity_begin(int64_t now);
/* Worked out once for each distinct request. The text lasts until capacity_begin. */
struct outlook capacity_outlook(const struct sjob *job, const struct partition *partition);
