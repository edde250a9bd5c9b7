#include "daemon/engine/cluster.h"

#include "common/duration.h"
#include "common/text.h"
#include "daemon/base/log.h"
#include "daemon/engine/outside.h"
#include "daemon/store/state.h"

#include <sys/param.h>

/* The longest gap between two good polls that still counts as watching. */
static int64_t patience(const struct cluster *cluster)
{
    return 3 * cluster->config->poll + 2 * SECOND;
}

int64_t cluster_grace(const struct cluster *cluster)
{
    return MAX(cluster->config->unseen_grace, cluster->config->lag);
}

bool cluster_is_stale(const struct cluster *cluster)
{
    return !cluster->config || cluster->error || !cluster->good_ended ||
           outside_monotonic() - cluster->good_ended > patience(cluster);
}

int64_t cluster_clock_ahead(const struct cluster *cluster)
{
    if (!cluster->config || cluster->error || !cluster->good_ended)
        return cluster->clock;
    return cluster->clock + MIN(outside_monotonic() - cluster->good_ended, patience(cluster));
}

void cluster_observed(struct cluster *cluster, int64_t began)
{
    struct store *store = cluster->engine->store;
    int64_t now = outside_monotonic(), wall = outside_wall();
    int64_t gap = cluster->good_ended ? now - cluster->good_ended : wall - cluster->polled;
    bool in_a_row = cluster->good_ended && !cluster->error;
    if (in_a_row && gap <= patience(cluster)) {
        cluster->clock += gap;
    } else if (cluster->polled) {
        /* A scheduler that is always slow must not stop the clocks for good. */
        cluster->clock += in_a_row ? cluster->config->poll : 0;
        struct stored_outage outage = {
            .cluster = cluster->name,
            .error = cluster->error ? cluster->error
                     : in_a_row     ? "a poll was late"
                                    : "qwardend was not running",
            .ended = wall / SECOND,
            .clock = cluster->clock,
            .length = gap < 0 ? DURATION_MAX : gap - (in_a_row ? cluster->config->poll : 0),
        };
        outages_add(&cluster->outages, outage.clock, outage.length);
        store_put_outage(store, &outage);
        cluster->unbroken_from = cluster->polls + 1;
    }
    if (!in_a_row)
        log_info("%s: the scheduler answers", cluster->name);
    cluster->polls += in_a_row ? 1 : 2;
    cluster->polled = wall;
    cluster->good_began = began;
    cluster->good_ended = now;
    mem_replace(&cluster->error, nullptr);
    store_put_cluster(store, &(struct stored_cluster){cluster->name, cluster->clock, wall});
}

void cluster_failed(struct cluster *cluster, const char *error)
{
    if (!text_equal(cluster->error, error))
        log_warning("%s is stale: %s", cluster->name, error);
    mem_replace(&cluster->error, error);
}

bool cluster_polls_for(const struct cluster *cluster, const struct job_facts *facts)
{
    int64_t uid;
    for (char **user = cluster->config->users; user && *user; user++)
        if (text_equal(*user, facts->user) || (text_number(*user, &uid) && uid == facts->uid))
            return true;
    return !cluster->config->users;
}
