#include "daemon/api/lookup.h"

#include "common/text.h"
#include "daemon/engine/table.h"
#include "daemon/engine/watch.h"
#include "daemon/engine/wishes.h"

enum { LISTS_MAX = 100, JOBS_MAX = 250000 };
static const char too_many[] = "these ids name more than 250000 jobs; ask for fewer at a time";

/* Turns `host.12.0` into `host.example.org.12.0`, unless a job has that id as it stands. */
static void add_domain(const struct engine *engine, struct named *named)
{
    const char *numbers = strchr(named->id, '.');
    if (!numbers || numbers[strspn(numbers, ".0123456789")])
        return;
    char *best = nullptr;
    const struct cluster *cluster;
    CLUSTERS_EACH (cluster, engine) {
        if (named->cluster && named->cluster != cluster)
            continue;
        if (table_job(cluster, named->id) || table_family(cluster, named->id)) {
            free(best);
            return;
        }
        if (!cluster->domain)
            continue;
        char *id = mem_printf("%.*s.%s%s", (int)(numbers - named->id), named->id, cluster->domain,
                              numbers);
        if (!best || table_job(cluster, id) || table_family(cluster, id))
            mem_replace(&best, id);
        free(id);
    }
    if (best)
        mem_replace(&named->id, best);
    free(best);
}

void lookup_add(struct lookup *lookup, const char *id, struct cluster *cluster)
{
    struct request *request = lookup->request;
    struct named named = {.id = mem_copy(id), .cluster = cluster};
    char *suffix = strchr(named.id, ';');
    if (suffix) {
        *suffix++ = '\0';
        named.cluster = request_find_cluster(request, suffix);
        if (cluster && cluster != named.cluster)
            request_fault(request, "'%.80s' is not on cluster %s", id, cluster->name);
    }
    if (strchr(named.id, '[') && strpbrk(strchr(named.id, '['), ",-") &&
        ++lookup->lists > LISTS_MAX)
        request_fault(request, "a request may have up to %d ids with a list of tasks", LISTS_MAX);
    add_domain(request->engine, &named);
    if (!job_id_valid(named.id))
        request_fault(request, "'%.80s' is not a job id", id);
    APPEND(lookup->names, lookup->count) = named;
}

void lookup_read(struct lookup *lookup, struct request *request)
{
    *lookup = (struct lookup){.request = request};
    struct cluster *cluster = request_cluster(request);
    const json_t *ids = request_list(request, "id", true), *id;
    size_t index;
    json_array_foreach (ids, index, id)
        lookup_add(lookup, json_string_value(id), cluster);
    if (!ids)
        request_fault(request, "name at least one job with 'id'");
}

static void forget_jobs(struct named *named)
{
    for (size_t i = 0; i < named->owned.count; i++) {
        job_free(named->owned.jobs[i]);
        free(named->owned_clusters[i]);
    }
    free(named->owned.jobs);
    free(named->owned_clusters);
    free(named->found.jobs);
    *named = (struct named){.id = named->id, .cluster = named->cluster, .since = named->since};
}

void lookup_clear(struct lookup *lookup)
{
    for (size_t i = 0; i < lookup->count; i++) {
        forget_jobs(&lookup->names[i]);
        free(lookup->names[i].id);
    }
    free(lookup->names);
    lookup->names = nullptr;
    lookup->count = 0;
}

static struct job *own(struct named *named, struct job *job, const char *cluster)
{
    size_t count = named->owned.count;
    APPEND(named->owned_clusters, count) = mem_copy(cluster);
    APPEND(named->owned.jobs, named->owned.count) = job;
    return job;
}

static void keep_visible(const struct lookup *lookup, struct named *named)
{
    struct job_list *found = &named->found;
    size_t kept = 0;
    for (size_t i = 0; i < found->count; i++) {
        struct job *job = found->jobs[i];
        if (!caller_sees(&lookup->request->caller, job->facts->uid, job->facts->user))
            continue;
        named->ambiguous |= kept && found->jobs[0]->cluster != job->cluster;
        found->jobs[kept++] = job;
    }
    found->count = kept;
}

static void find_live(const struct lookup *lookup, struct named *named)
{
    struct cluster *cluster;
    named->found.count = 0;
    named->ambiguous = false;
    CLUSTERS_EACH (cluster, lookup->request->engine)
        if (!named->cluster || named->cluster == cluster)
            names_find(cluster, named->id, &named->found);
    keep_visible(lookup, named);
}

/* One id is served whatever its size. */
static bool is_too_many(const struct lookup *lookup)
{
    return lookup->count > 1 && lookup->jobs > JOBS_MAX;
}

void lookup_live(struct lookup *lookup)
{
    lookup->jobs = 0;
    for (size_t i = 0; i < lookup->count; i++) {
        forget_jobs(&lookup->names[i]);
        if (lookup->jobs <= JOBS_MAX)
            find_live(lookup, &lookup->names[i]);
        lookup->jobs += lookup->names[i].found.count;
    }
}

struct search {
    struct named *named;
    struct task_name *tasks; /* nullptr takes every job */
};

static bool collect(void *arg, const struct stored_job *stored)
{
    struct search *search = arg;
    struct job *job = job_from_stored(stored);
    if (!search->tasks || names_cover(search->tasks, job) != COVERS_NONE)
        own(search->named, job, stored->cluster);
    else
        job_free(job);
    return true;
}

static void find_stored(struct db *db, void *arg)
{
    struct lookup *lookup = arg;
    for (struct named *named = lookup->names; named < lookup->names + lookup->count; named++) {
        if (!named->from_store || is_too_many(lookup))
            continue;
        store_named_jobs(db, named->id, collect, &(struct search){named, nullptr});
        struct task_name tasks;
        if (names_parse_tasks(named->id, &tasks) && !named->owned.count)
            store_named_jobs(db, tasks.group, collect, &(struct search){named, &tasks});
        taskset_free(&tasks.tasks);
        lookup->jobs += named->owned.count;
    }
}

static void take_stored(const struct lookup *lookup, struct named *named)
{
    for (size_t i = 0; i < named->owned.count; i++) {
        struct job *job = named->owned.jobs[i];
        job->cluster = engine_cluster(lookup->request->engine, named->owned_clusters[i]);
        if (!named->cluster || named->cluster == job->cluster)
            APPEND(named->found.jobs, named->found.count) = job;
    }
    keep_visible(lookup, named);
    names_sort(named->found.jobs, named->found.count);
}

static bool is_settled(const struct engine *engine, const struct named *named, int64_t since)
{
    const struct job_list *found = &named->found;
    for (size_t i = 0; i < found->count; i++)
        if (!found->jobs[i]->closed)
            return true;
    if (!found->count)
        return false;
    const struct cluster *cluster;
    CLUSTERS_EACH (cluster, engine)
        if (!named->cluster && cluster != found->jobs[0]->cluster && !cluster->error &&
            (!cluster->saved_began || cluster->saved_began <= since))
            return false;
    return names_are_newest(found, since, found->jobs[0]->cluster->saved_began);
}

static void stand_in(const struct lookup *lookup, struct named *named)
{
    const struct request *request = lookup->request;
    const struct caller *caller = &request->caller;
    const struct wish *wish = wishes_find(
        request->engine, &(struct wisher){caller->uid, caller->name, named->id, named->cluster});
    if ((!named->since && !wish) ||
        is_settled(request->engine, named, named->since ? named->since : wish->placed))
        return;
    char *labels = wish ? watch_labels(wish->watch) : nullptr;
    struct stored_job stored = {.facts = JOB_FACTS_INIT, .labels = labels};
    stored.facts.id = named->id;
    stored.facts.user = wish ? wish->user : nullptr;
    struct job *job = own(named, job_from_stored(&stored), nullptr);
    free(labels);
    struct cluster *only = cluster_configured(request->engine->clusters);
    job->cluster = named->cluster                   ? named->cluster
                   : cluster_configured(only->next) ? nullptr
                                                    : only;
    named->withheld = named->found.count > 0;
    named->unseen = true;
    named->ambiguous = false;
    named->found.count = 0;
    APPEND(named->found.jobs, named->found.count) = job;
}

static void finish(struct lookup *lookup, const char *error)
{
    error = is_too_many(lookup) ? too_many : error;
    for (size_t i = 0; i < lookup->count && !error; i++)
        stand_in(lookup, &lookup->names[i]);
    lookup->done(lookup, error);
}

static void stored_found(void *arg, const char *error)
{
    struct lookup *lookup = arg;
    for (struct named *named = lookup->names;
         named < lookup->names + lookup->count && !is_too_many(lookup); named++) {
        find_live(lookup, named);
        if (!error && !named->found.count && !named->from_store) {
            lookup_run(lookup, lookup->done); /* it has left memory meanwhile */
            return;
        }
        if (!named->found.count)
            take_stored(lookup, named);
    }
    finish(lookup, error);
}

void lookup_run(struct lookup *lookup, void (*done)(struct lookup *lookup, const char *error))
{
    lookup->done = done;
    lookup_live(lookup);
    bool lacking = false;
    for (size_t i = 0; i < lookup->count; i++)
        lacking |= lookup->names[i].from_store = !lookup->names[i].found.count;
    if (lacking && !is_too_many(lookup))
        store_read(lookup->request->engine->store, LANE_SHORT, find_stored, stored_found, lookup);
    else
        finish(lookup, nullptr);
}

void lookup_fail(struct lookup *lookup, const char *error)
{
    request_fail(lookup->request, error == too_many ? STATUS_BAD : STATUS_UNAVAILABLE, "%s", error);
}

bool lookup_refused(struct lookup *lookup, const char *error)
{
    if (error || is_too_many(lookup)) {
        lookup_fail(lookup, error ? error : too_many);
        return true;
    }
    for (const struct named *named = lookup->names; named < lookup->names + lookup->count;
         named++) {
        if (!named->ambiguous)
            continue;
        struct job **jobs = named->found.jobs, **other = jobs + 1;
        while ((*other)->cluster == jobs[0]->cluster)
            other++;
        request_fail(lookup->request, STATUS_CONFLICT,
                     "%s is a job on both %s and %s; name the cluster", named->id,
                     jobs[0]->cluster->name, (*other)->cluster->name);
        return true;
    }
    return false;
}
