#include "daemon/engine/table.h"

#include "daemon/engine/outside.h"

#include <utlist.h>

struct shared_plan {
    struct plan plan;
    UT_hash_handle hh;
};

struct job *table_job(const struct cluster *cluster, const char *id)
{
    struct job *job;
    HASH_FIND_STR(cluster->jobs, id, job);
    return job;
}

struct job *table_numbered(const struct cluster *cluster, const char *id, int64_t number)
{
    struct job *job = table_job(cluster, id);
    return job && job->number == number ? job : nullptr;
}

struct family *table_family(const struct cluster *cluster, const char *id)
{
    struct family *family;
    HASH_FIND_STR(cluster->families, id, family);
    return family;
}

static void join_family(struct cluster *cluster, struct job *job)
{
    const char *id = job->facts->group;
    struct family *family = table_family(cluster, id);
    if (!family) {
        family = mem_alloc(sizeof(*family) + strlen(id) + 1);
        memcpy(family->id, id, strlen(id) + 1);
        family->number = job->family_number;
        family->submitted = job->facts->submitted;
        HASH_ADD_STR(cluster->families, id, family);
    }
    if (job_is_range(job))
        DL_PREPEND2(family->parts, job, prev_part, next_part);
    else
        DL_APPEND2(family->parts, job, prev_part, next_part);
    family->listed++;
    family->led |= *job->facts->leader != '\0';
    job->family = family;
    job->family_number = family->number;
}

void table_add(struct cluster *cluster, struct job *job)
{
    job->cluster = cluster;
    HASH_ADD_STR(cluster->jobs, id, job);
    cluster->listed++;
    if (*job->facts->group)
        join_family(cluster, job);
    table_plan(job);
}

void table_set_listed(struct job *job, bool listed)
{
    struct cluster *cluster = job->cluster;
    if (listed == !job->absence)
        return;
    cluster->listed += listed ? 1 : -1;
    if (job->family)
        job->family->listed += listed ? 1 : -1;
    if (listed) {
        DL_DELETE(cluster->absences, job->absence);
        free(job->absence);
        job->absence = nullptr;
    } else {
        job->absence = mem_alloc(sizeof(*job->absence));
        *job->absence =
            (struct absence){.job = job, .clock = cluster->clock, .poll = cluster->polls};
        DL_APPEND(cluster->absences, job->absence);
    }
}

static void take_out(struct job *job)
{
    struct cluster *cluster = job->cluster;
    struct family *family = job->family;
    table_set_listed(job, true);
    cluster->listed--;
    HASH_DEL(cluster->jobs, job);
    job->plan = nullptr;
    job->family = nullptr;
    if (!family)
        return;
    family->listed--;
    DL_DELETE2(family->parts, job, prev_part, next_part);
    if (!family->parts) {
        HASH_DEL(cluster->families, family);
        free(family);
    }
}

void table_remove(struct job *job)
{
    take_out(job);
    job_save(job);
    job_free(job);
}

static void drop_plans(struct cluster *cluster)
{
    struct shared_plan *all = cluster->plans, *plan, *next;
    HASH_CLEAR(hh, cluster->plans);
    HASH_ITER (hh, all, plan, next) {
        free(plan);
    }
}

void table_clear(struct cluster *cluster)
{
    struct job *job, *next;
    HASH_ITER (hh, cluster->jobs, job, next) {
        take_out(job);
        job_free(job);
    }
    drop_plans(cluster);
    for (size_t i = 0; i < COUNT(cluster->whys); i++)
        job_why_release(cluster->whys[i]);
}

void table_plan(struct job *job)
{
    struct cluster *cluster = job->cluster;
    const struct config *config = cluster->engine->config;
    struct plan plan;
    plan_make(&plan, config->policies, cluster->config ? config->policy_count : 0, cluster->name,
              job->facts);
    struct shared_plan *shared;
    HASH_FIND(hh, cluster->plans, &plan, sizeof(plan), shared);
    if (!shared) {
        shared = mem_alloc(sizeof(*shared));
        memcpy(&shared->plan, &plan, sizeof(plan));
        HASH_ADD(hh, cluster->plans, plan, sizeof(plan), shared);
    }
    job->plan = &shared->plan;
}

void table_plan_all(struct cluster *cluster)
{
    drop_plans(cluster);
    struct job *job;
    JOBS_EACH (job, cluster)
        table_plan(job);
}

const struct job_why *table_share_why(struct cluster *cluster, const struct job_why *why)
{
    unsigned hash = why->verdict * 2 + why->expected_start;
    const char *texts[] = {why->reason, why->detail, why->evidence};
    for (size_t i = 0; i < COUNT(texts); i++) {
        unsigned part;
        HASH_VALUE(texts[i], strnlen(texts[i], 128), part);
        hash = hash * 31 + part;
    }
    const struct job_why **slot = &cluster->whys[hash % COUNT(cluster->whys)];
    if (!*slot || !job_why_equal(*slot, why)) {
        const struct job_why *copy = job_why_copy(why);
        job_why_release(*slot);
        *slot = copy;
    }
    return job_why_hold(*slot);
}
