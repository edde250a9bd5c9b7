/* The jobs that one reading of a scheduler gave, by id and in their order. Start with {0}. Nothing
 * is sent to the daemon until the whole reading has proved sound. */
#pragma once

#include "common/job.h"

#include <uthash.h>

struct listed {
    const struct job_facts *facts;
    const struct job_why *why;
    UT_hash_handle hh;
};

struct listing {
    struct listed *first;
    const struct job_why *whys[64]; /* recent ones, which many jobs share */
};

/* How a parser hands over a job. The arguments last only for the call. */
typedef void job_sink(void *context, const struct job_facts *facts, const struct job_why *why);

/* Copies the job in, in place of any with its id. */
void listing_put(struct listing *listing, const struct job_facts *facts, const struct job_why *why);
/* Notes that nothing can be said of this id, as a job in STATE_UNSEEN with `text` as its detail. */
void listing_doubt(struct listing *listing, const char *id, const char *text);
/* nullptr if there is none. */
struct listed *listing_find(const struct listing *listing, const char *id);
void listing_drop(struct listing *listing, struct listed *job);
void listing_clear(struct listing *listing);

/* `job` may be dropped or replaced in the loop. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `job` is a name to declare */
#define LISTING_EACH(job, listing)                                                                 \
    for (struct listed *job = (listing)->first, *job##_next;                                       \
         (job) && (job##_next = (job)->hh.next, true); (job) = job##_next)
/* NOLINTEND(bugprone-macro-parentheses) */
