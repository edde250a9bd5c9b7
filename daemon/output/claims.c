#include "daemon/output/claims.h"

#include "common/duration.h"
#include "daemon/output/wants.h"

#include <sys/param.h>

struct writer {
    const struct cluster *cluster;
    int64_t job, until;
};

/* The two latest writers are enough to answer for any third. */
struct claim {
    UT_hash_handle hh;
    struct writer writers[2];
    char key[];
};

static struct claim *claims;

/* The parts of a heterogeneous job write as one. */
static int64_t writer_of(const struct job *job)
{
    return job->family && job->family->led ? job->family_number : job->number;
}

void claims_add(const char *key, const struct job *job)
{
    struct claim *claim;
    size_t length = strlen(key);
    HASH_FIND(hh, claims, key, length, claim);
    if (!claim) {
        claim = mem_alloc(sizeof(*claim) + length);
        memcpy(claim->key, key, length);
        HASH_ADD(hh, claims, key, length, claim);
    }
    struct writer writer = {job->cluster, writer_of(job), job->cluster->polled};
    if (job->closed) {
        int64_t ended = job->facts->ended ? MIN(job->closed, job->facts->ended + times_grain(job))
                                          : job->closed;
        writer.until = MIN(writer.until, (ended + 1) * SECOND) - 1;
    }
    struct writer *writers = claim->writers;
    struct writer *slot = writers[0].job == writer.job ? &writers[0]
                          : writers[1].job == writer.job
                              ? &writers[1]
                              : &writers[writers[1].until < writers[0].until];
    if (writer.until > slot->until)
        *slot = writer;
}

bool claims_shared(const char *key, const struct job *job, int64_t since)
{
    struct claim *claim;
    HASH_FIND_STR(claims, key, claim);
    for (size_t i = 0; claim && i < COUNT(claim->writers); i++) {
        const struct writer *other = &claim->writers[i];
        if (other->job && other->job != writer_of(job) &&
            (other->until > since || other->until == other->cluster->polled))
            return true;
    }
    return false;
}

void claims_expire(int64_t before)
{
    struct claim *claim, *next;
    HASH_ITER (hh, claims, claim, next) {
        if (MAX(claim->writers[0].until, claim->writers[1].until) < before) {
            HASH_DEL(claims, claim); // NOLINT(clang-analyzer-unix.Malloc): it misreads uthash
            free(claim);
        }
    }
}
