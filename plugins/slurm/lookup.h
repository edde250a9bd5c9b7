/* A fresh read of the jobs that a request names, each with all of its other parts. */
#pragma once

#include "plugins/slurm/transport.h"

struct lookup {
    struct joblist list; /* sorted by family */
    uint32_t *unread;    /* the families that could not be asked for, sorted */
    size_t unread_count;
    struct error why_unread;
};

/* Sorts the ids, drops repeats, and returns how many are left. */
size_t lookup_sort_ids(uint32_t *ids, size_t count);
/* Fails only if nothing could be read. Free the lookup either way. */
int lookup_load(struct lookup *lookup, const struct job_ref *refs, size_t count,
                const struct controller *controller, struct error *err);
void lookup_free(struct lookup *lookup);
bool lookup_was_read(const struct lookup *lookup, uint32_t family);
/* The first of a family's `count` records. */
const struct sjob *lookup_family(const struct lookup *lookup, uint32_t family, size_t *count);
