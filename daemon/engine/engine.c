#include "daemon/engine/engine.h"

#include "common/duration.h"
#include "common/text.h"
#include "daemon/engine/breaker.h"
#include "daemon/engine/cycle.h"
#include "daemon/engine/docket.h"
#include "daemon/engine/pause.h"
#include "daemon/engine/table.h"
#include "daemon/engine/watch.h"
#include "daemon/engine/wishes.h"
#include "daemon/store/actions.h"
#include "daemon/store/changes.h"

#include <utlist.h>

struct cluster *engine_cluster(struct engine *engine, const char *name)
{
    struct cluster *cluster = engine->clusters;
    while (cluster && strcmp(cluster->name, name) != 0)
        cluster = cluster->next;
    if (!cluster) {
        cluster = mem_alloc(sizeof(*cluster));
        *cluster = (struct cluster){.engine = engine, .name = mem_copy(name), .cycle = cycle_new()};
        LL_APPEND(engine->clusters, cluster);
    }
    return cluster;
}

struct cluster *engine_find(const struct engine *engine, const char *name)
{
    struct cluster *cluster, *alias = nullptr;
    int aliases = 0;
    CLUSTERS_EACH (cluster, engine) {
        if (strcmp(cluster->name, name) == 0)
            return cluster;
        if (cluster->own_name && strcmp(cluster->own_name, name) == 0) {
            alias = cluster;
            aliases++;
        }
    }
    return aliases == 1 ? alias : nullptr;
}

void engine_configure(struct engine *engine, const struct config *config)
{
    struct cluster *cluster;
    engine->config = config;
    engine->configs++;
    LL_FOREACH (engine->clusters, cluster)
        cluster->config = nullptr;
    for (size_t i = 0; i < config->cluster_count; i++)
        engine_cluster(engine, config->clusters[i].name)->config = &config->clusters[i];
    LL_FOREACH (engine->clusters, cluster) {
        table_plan_all(cluster);
        /* What was due under the old rules must be due on two polls under the new. */
        cluster->polls++;
    }
}

static void load_cluster(void *engine, const struct stored_cluster *stored)
{
    struct cluster *cluster = engine_cluster(engine, stored->name);
    cluster->clock = stored->clock;
    cluster->polled = stored->polled;
}

static void load_outage(void *engine, const struct stored_outage *stored)
{
    outages_add(&engine_cluster(engine, stored->cluster)->outages, stored->clock, stored->length);
}

static void load_pause(void *engine, const struct stored_pause *stored)
{
    pause_restore(engine, stored);
}

static void load_breaker(void *engine, const struct stored_breaker *stored)
{
    breaker_restore(engine_cluster(engine, stored->cluster), stored->policy, stored->time);
}

static void load_wish(void *engine, const struct stored_watch *stored)
{
    wishes_restore(engine, stored);
}

static void load_tally(void *cluster, const char *policy, int64_t family, int64_t clock)
{
    if (!text_equal(policy, WATCH_POLICY))
        breaker_count(cluster, policy, family, clock);
}

static void load_change(void *arg, const struct stored_change *stored)
{
    struct job *job = arg;
    clocks_advance(&job->clocks, &(struct change){.clock = stored->clock,
                                                  .reason = store_reason(
                                                      job->cluster->engine->store, stored->reason),
                                                  .attempt = (int32_t)stored->attempt,
                                                  .state = stored->state,
                                                  .verdict = stored->verdict,
                                                  .expected_start = stored->expected_start});
}

struct loader {
    struct engine *engine;
    struct watch *last_watch; /* the parts of an array come one after another */
};

static void load_watch(struct loader *loader, struct job *job, const struct stored_job *stored)
{
    struct watch *last = loader->last_watch;
    if (!last || !text_equal(last->policy.values, stored->watch) ||
        !text_equal(last->labels, stored->labels)) {
        watch_release(last);
        loader->last_watch = watch_load(stored->watch, stored->labels);
    }
    watch_release(job->watch);
    job->watch = watch_hold(loader->last_watch);
}

static bool load_job(void *arg, const struct stored_job *stored)
{
    struct loader *loader = arg;
    struct cluster *cluster = engine_cluster(loader->engine, stored->cluster);
    struct job *job = job_from_stored(stored);
    table_add(cluster, job);
    if (stored->watch)
        load_watch(loader, job, stored);
    if (stored->docket) {
        docket_load(job, stored->docket);
        cluster->unsure |= job->docket->intent.unsure;
    }
    store_job_changes(store_db(loader->engine->store), job->number, -1, load_change, job);

    const struct change *last = &job->clocks.now;
    struct job_why why = stored->why;
    if (last->reason && (!text_equal(last->reason, why.reason) || last->verdict != why.verdict))
        why = (struct job_why){last->reason, "", "", last->verdict, false};
    why.expected_start = last->expected_start;
    job_why_release(job->why);
    job->why = table_share_why(cluster, &why);
    return true;
}

struct engine *engine_new(const struct config *config, struct store *store, int64_t uid,
                          struct error *err)
{
    struct engine *engine = mem_alloc(sizeof(*engine));
    *engine = (struct engine){.store = store, .uid = uid, .wishes = wishes_new()};
    engine_configure(engine, config);

    struct db *db = store_db(store);
    struct loader loader = {.engine = engine};
    store_clusters(db, load_cluster, engine);
    store_outages(db, load_outage, engine);
    store_pauses(db, load_pause, engine);
    store_breakers(db, load_breaker, engine);
    store_watches(db, load_wish, engine);
    store_live_jobs(db, load_job, &loader);
    watch_release(loader.last_watch);
    for (struct cluster *cluster = engine->clusters; cluster; cluster = cluster->next)
        store_tried_actions(db, cluster->name, cluster->clock - HOUR, load_tally, cluster);
    if (!db_error(db))
        return engine;
    error_format(err, "cannot read %s: %s", config->database, db_error(db));
    engine_free(engine);
    return nullptr;
}

void engine_free(struct engine *engine)
{
    if (!engine)
        return;
    struct cluster *cluster, *next;
    LL_FOREACH_SAFE (engine->clusters, cluster, next) {
        cycle_free(cluster->cycle);
        table_clear(cluster);
        breaker_clear(cluster);
        free(cluster->outages.items);
        free(cluster->name);
        free(cluster->error);
        free(cluster->warning);
        free(cluster->own_name);
        free(cluster->domain);
        free(cluster);
    }
    wishes_free(engine->wishes);
    pause_clear(engine);
    free(engine);
}
