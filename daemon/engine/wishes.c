#include "daemon/engine/wishes.h"

#include "common/duration.h"
#include "daemon/base/log.h"
#include "daemon/engine/outside.h"
#include "daemon/engine/request.h"
#include "daemon/engine/watch.h"

#include <stdio.h>
#include <sys/param.h>
#include <utlist.h>

enum { SOUGHT_MAX = 100, SECOND_LOOK_AFTER_POLLS = 3, KEY_MAX = JOB_ID_MAX + 128 };

/* How far the scheduler's clock may be ahead of ours. */
constexpr int64_t CLOCK_SKEW = 5 * MINUTE;

struct wishes {
    struct wish *list, *by_key;
};

struct wishes *wishes_new(void)
{
    return mem_alloc(sizeof(struct wishes));
}

static void forget(struct wishes *wishes, struct wish *wish)
{
    DL_DELETE(wishes->list, wish);  /* NOLINT(clang-analyzer-core.NullDereference) */
    HASH_DEL(wishes->by_key, wish); /* NOLINT(clang-analyzer-core.NullDereference) */
    watch_release(wish->watch);
    free(wish->id);
    free(wish->user);
    free(wish);
}

void wishes_free(struct wishes *wishes)
{
    struct wish *wish, *next;
    HASH_ITER (hh, wishes->by_key, wish, next)
        forget(wishes, wish);
    free(wishes);
}

static const char *name_of(const struct cluster *cluster)
{
    return cluster ? cluster->name : "";
}

static void drop(struct engine *engine, struct wish *wish)
{
    store_drop_watch(engine->store, wish->id, wish->uid, name_of(wish->cluster));
    forget(engine->wishes, wish);
}

static size_t make_key(char key[KEY_MAX], const struct wisher *wisher,
                       const struct cluster *cluster)
{
    return snprintf(key, KEY_MAX, "%lld/%s/%s", (long long)wisher->uid, name_of(cluster),
                    wisher->id);
}

static struct wish *find_exact(const struct engine *engine, const struct wisher *wisher,
                               const struct cluster *cluster)
{
    char key[KEY_MAX];
    struct wish *wish = nullptr;
    if (engine->wishes->by_key) {
        size_t length = make_key(key, wisher, cluster);
        HASH_FIND(hh, engine->wishes->by_key, key, length, wish);
    }
    return wish;
}

struct wish *wishes_find(const struct engine *engine, const struct wisher *wisher)
{
    struct wish *wish = find_exact(engine, wisher, nullptr);
    const struct cluster *cluster;
    CLUSTERS_EACH (cluster, engine)
        if (!wish && (!wisher->cluster || wisher->cluster == cluster))
            wish = find_exact(engine, wisher, cluster);
    return wish;
}

const struct wish *wishes_first(const struct engine *engine)
{
    return engine->wishes->list;
}

size_t wishes_count(const struct engine *engine, int64_t uid)
{
    size_t count = 0;
    for (const struct wish *wish = engine->wishes->list; wish; wish = wish->next)
        count += wish->uid == uid;
    return count;
}

static struct wish *add(struct engine *engine, const struct wisher *wisher)
{
    char key[KEY_MAX];
    size_t length = make_key(key, wisher, wisher->cluster);
    struct wish *wish = mem_alloc(sizeof(*wish) + length + 1);
    memcpy(wish->key, key, length);
    wish->id = mem_copy(wisher->id);
    wish->user = mem_copy(wisher->user);
    wish->uid = wisher->uid;
    wish->cluster = wisher->cluster;
    wish->placed = outside_monotonic();
    DL_APPEND(engine->wishes->list, wish);
    HASH_ADD_STR(engine->wishes->by_key, key, wish);
    return wish;
}

void wishes_restore(struct engine *engine, const struct stored_watch *stored)
{
    struct cluster *cluster = *stored->cluster ? engine_cluster(engine, stored->cluster) : nullptr;
    struct wish *wish =
        add(engine, &(struct wisher){stored->uid, stored->user, stored->id, cluster});
    wish->watch = watch_load(stored->watch, stored->labels);
    wish->after = stored->after;
    wish->before = stored->before;
    wish->restored = true;
}

/* As names_find, for the wisher's own jobs. */
static bool find_own(const struct cluster *cluster, const struct wisher *wisher,
                     struct job_list *own)
{
    size_t kept = own->count;
    bool whole = names_find(cluster, wisher->id, own);
    for (size_t i = kept; i < own->count; i++)
        if (job_owned_by(own->jobs[i]->facts, wisher->uid, wisher->user))
            own->jobs[kept++] = own->jobs[i];
    whole |= kept != own->count;
    own->count = kept;
    return whole;
}

static struct job_list find_everywhere(const struct engine *engine, const struct wisher *wisher)
{
    struct job_list own = {};
    const struct cluster *cluster;
    CLUSTERS_EACH (cluster, engine)
        if (!wisher->cluster || wisher->cluster == cluster)
            find_own(cluster, wisher, &own);
    return own;
}

/* With `apply` false it only tries. Parts that shared a watch go on sharing one. */
static int merge_into(const struct job_list *own, const struct watch *watch, bool apply,
                      struct error *err)
{
    struct watch *old = nullptr, *merged = nullptr;
    int status = 0;
    for (size_t i = 0; i < own->count && status == 0; i++) {
        struct job *job = own->jobs[i];
        if (!merged || job->watch != old) {
            watch_release(merged);
            watch_release(old);
            old = watch_hold(job->watch);
            status = (merged = watch_merge(old, watch, true, err)) ? 0 : -1;
        }
        if (apply && merged) {
            watch_release(job->watch);
            job->watch = watch_hold(merged);
            job_save(job);
        }
    }
    watch_release(merged);
    watch_release(old);
    return status;
}

int wishes_check(struct engine *engine, const struct wisher *wisher, const struct watch *watch,
                 struct error *err)
{
    const struct wish *wish = find_exact(engine, wisher, wisher->cluster);
    struct watch *merged = wish ? watch_merge(wish->watch, watch, false, err) : nullptr;
    struct job_list own = find_everywhere(engine, wisher);
    int status = wish && !merged ? -1 : merge_into(&own, merged ? merged : watch, false, err);
    watch_release(merged);
    free(own.jobs);
    return status;
}

static bool is_current(const struct job_list *own, const struct wish *wish)
{
    const struct cluster *cluster = own->jobs[0]->cluster;
    bool live = false;
    for (size_t i = 0; i < own->count; i++)
        live |= !own->jobs[i]->absence && !own->jobs[i]->closed;
    return (live && !cluster_is_stale(cluster)) ||
           names_are_newest(own, wish->placed, cluster->good_began);
}

static int64_t longest_grace(const struct engine *engine)
{
    int64_t longest = 0;
    const struct cluster *cluster;
    CLUSTERS_EACH (cluster, engine)
        longest = MAX(longest, cluster_grace(cluster));
    return longest;
}

/* A wish can outlast an outage, after which its id may be a job's that nobody meant. */
static bool is_too_new(const struct engine *engine, const struct job_list *own,
                       const struct wish *wish)
{
    if (wish->sighted ||
        (!wish->restored && outside_monotonic() - wish->placed <= longest_grace(engine)))
        return false;
    for (size_t i = 0; i < own->count; i++)
        if (own->jobs[i]->facts->attempt == 1 && own->jobs[i]->facts->submitted > wish->before)
            return true;
    return false;
}

enum fate { WAITS, BOUND, EXPIRES };

static enum fate try_binding(struct engine *engine, struct wish *wish, struct cluster **bound)
{
    struct wisher wisher = {wish->uid, wish->user, wish->id, wish->cluster};
    struct job_list own = {};
    bool whole = true, heard = true, overdue = true;
    int places = 0;
    struct cluster *cluster;
    CLUSTERS_EACH (cluster, engine) {
        if (wish->cluster && wish->cluster != cluster)
            continue;
        size_t before = own.count;
        whole &= find_own(cluster, &wisher, &own);
        places += own.count > before;
        /* With no cluster named, the job meant may be a new one on any of them. */
        heard &= wish->cluster || own.count > before || cluster->good_began > wish->placed ||
                 cluster->error;
        overdue &= cluster->good_began > wish->placed + cluster_grace(cluster);
    }
    enum fate fate = WAITS;
    struct error err = {"its id names jobs on several clusters"};
    if (is_too_new(engine, &own, wish)) {
        error_format(&err, "its id is now that of a later job");
        fate = EXPIRES;
    } else if (places == 1 && whole && heard && is_current(&own, wish)) {
        *bound = own.jobs[0]->cluster;
        fate = merge_into(&own, wish->watch, true, &err) < 0 ? EXPIRES : BOUND;
    } else if (places > 1 || (!places && overdue)) {
        fate = EXPIRES;
    }
    wish->sighted = !whole;
    if (fate == EXPIRES)
        log_line(places ? LEVEL_INFO : LEVEL_DEBUG, "the watch of %s on %s is dropped: %s",
                 wish->user, wish->id, places ? err.text : "no such job was seen");
    free(own.jobs);
    return fate;
}

struct cluster *wishes_place(struct engine *engine, const struct wisher *wisher,
                             struct watch *watch)
{
    struct wish *wish = find_exact(engine, wisher, wisher->cluster);
    struct cluster *bound = nullptr;
    struct error err;
    if (wish) {
        struct watch *merged = watch_merge(wish->watch, watch, false, &err);
        watch_release(wish->watch);
        wish->watch = merged ? merged : watch_hold(watch);
    } else {
        wish = add(engine, wisher);
        wish->watch = watch_hold(watch);
        wish->after = wish->cluster ? wish->cluster->polled / SECOND - 1 : 0;
    }
    wish->before = (outside_wall() + longest_grace(engine) + CLOCK_SKEW) / SECOND;
    if (try_binding(engine, wish, &bound) != WAITS)
        drop(engine, wish);
    else
        store_put_watch(engine->store,
                        &(struct stored_watch){wish->id, name_of(wish->cluster), wish->user,
                                               wish->watch->policy.values, wish->watch->labels,
                                               wish->uid, wish->after, wish->before});
    return bound;
}

size_t wishes_remove(struct engine *engine, const struct wisher *wisher)
{
    size_t removed = 0;
    for (struct wish *wish; (wish = wishes_find(engine, wisher)); removed++)
        drop(engine, wish);
    struct job_list own = find_everywhere(engine, wisher);
    for (size_t i = 0; i < own.count; i++) {
        struct watch *old = own.jobs[i]->watch;
        if (!old || !old->policy.values)
            continue;
        own.jobs[i]->watch = old->labels ? watch_load(nullptr, old->labels) : nullptr;
        watch_release(old);
        job_save(own.jobs[i]);
        removed++;
    }
    free(own.jobs);
    return removed;
}

void wishes_bind(struct engine *engine)
{
    struct wish *wish, *next;
    struct cluster *bound;
    DL_FOREACH_SAFE (engine->wishes->list, wish, next)
        if (try_binding(engine, wish, &bound) != WAITS)
            drop(engine, wish);
}

void wishes_seek(struct cluster *cluster, struct buffer *jobs)
{
    size_t sought = 0;
    for (struct wish *wish = cluster->engine->wishes->list; wish && sought < SOUGHT_MAX;
         wish = wish->next) {
        if (wish->cluster != cluster || cluster->good_began <= wish->placed || wish->looks >= 2 ||
            (wish->looks && cluster->polls < wish->first_poll + SECOND_LOOK_AFTER_POLLS))
            continue;
        wish->looks++;
        wish->first_poll = cluster->polls;
        struct job_list known = {};
        names_find(cluster, wish->id, &known);
        if (!known.count) {
            request_add_unseen(jobs, wish->id, wish->uid, wish->user, wish->after);
            sought++;
        }
        free(known.jobs);
    }
}
