#include "plugins/sdk/listing.h"

struct listed *listing_find(const struct listing *listing, const char *id)
{
    struct listed *job;
    HASH_FIND_STR(listing->first, id, job);
    return job;
}

static const struct job_why *share(struct listing *listing, const struct job_why *why)
{
    const char *detail = why->detail ? why->detail : "";
    unsigned hash;
    HASH_VALUE(detail, strnlen(detail, 128), hash);
    const struct job_why **slot = &listing->whys[(hash + why->verdict) % COUNT(listing->whys)];
    if (!*slot || !job_why_equal(*slot, why)) {
        const struct job_why *copy = job_why_copy(why);
        job_why_release(*slot);
        *slot = copy;
    }
    return job_why_hold(*slot);
}

void listing_put(struct listing *listing, const struct job_facts *facts, const struct job_why *why)
{
    const struct job_why *shared = share(listing, why);
    const struct job_facts *copy = job_facts_copy(facts);
    struct listed *job = listing_find(listing, copy->id);
    if (job) {
        job->hh.key = copy->id;
        job_facts_release(job->facts);
        job_why_release(job->why);
    } else {
        job = mem_alloc(sizeof(*job));
        HASH_ADD_KEYPTR(hh, listing->first, copy->id, strlen(copy->id), job);
    }
    job->facts = copy;
    job->why = shared;
}

void listing_doubt(struct listing *listing, const char *id, const char *text)
{
    struct job_facts facts = JOB_FACTS_INIT;
    facts.id = id;
    listing_put(listing, &facts, &(struct job_why){.detail = text});
}

void listing_drop(struct listing *listing, struct listed *job)
{
    HASH_DEL(listing->first, job);
    job_facts_release(job->facts);
    job_why_release(job->why);
    free(job);
}

void listing_clear(struct listing *listing)
{
    struct listed *job = listing->first;
    HASH_CLEAR(hh, listing->first);
    for (struct listed *next; job; job = next) {
        next = job->hh.next;
        job_facts_release(job->facts);
        job_why_release(job->why);
        free(job);
    }
    for (size_t i = 0; i < COUNT(listing->whys); i++)
        job_why_release(listing->whys[i]);
    *listing = (struct listing){};
}
