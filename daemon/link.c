#include "daemon/link.h"

#include "common/duration.h"
#include "daemon/base/child.h"
#include "daemon/base/loop.h"
#include "daemon/engine/cycle.h"
#include "daemon/engine/outside.h"

#include <sys/param.h>

constexpr int64_t BACKOFF_MAX = MINUTE;

struct link {
    struct child *child;
    struct event *timer;
    bool greeted, stopped;
    int losses; /* in a row */
    int64_t began;
};

/* Says nothing in the log where the end is the daemon's own doing. */
static void lose(struct cluster *cluster, const char *error, bool expected)
{
    struct link *link = cluster->link;
    child_stop(link->child);
    link->child = nullptr;
    link->greeted = false;
    link->losses = expected ? 0 : link->losses + 1;
    if (expected)
        mem_replace(&cluster->error, error);
    bool idle = cycle_is_idle(cluster);
    cycle_lost(cluster, error);
    if (idle)
        outside_idle(cluster);
}

static void on_end(void *cluster, bool, const char *how)
{
    struct error err;
    error_format(&err, "the plugin %s", how);
    lose(cluster, err.text, false);
}

static void on_greeting(struct cluster *cluster, const char *line, size_t length)
{
    json_t *answer = json_loadb(line, length, 0, nullptr);
    struct error err;
    int status = config_greeted((struct cluster_config *)cluster->config, answer, &err);
    json_decref(answer);
    if (status < 0) {
        lose(cluster, err.text, false);
        return;
    }
    cluster->link->greeted = true;
    cycle_start(cluster);
}

static void on_line(void *arg, char *line, size_t length)
{
    struct cluster *cluster = arg;
    struct error err;
    if (!cluster->link->greeted)
        on_greeting(cluster, line, length);
    else if (cycle_line(cluster, line, length, &err) < 0)
        lose(cluster, err.text, false);
}

void outside_ask(struct cluster *cluster, const char *request)
{
    child_deadline(cluster->link->child, cluster->config->timeout);
    child_write(cluster->link->child, request, strlen(request));
}

static void on_timer(evutil_socket_t, short, void *arg)
{
    static const struct child_ops ops = {on_line, on_end};
    struct cluster *cluster = arg;
    const struct cluster_config *config = cluster->config;
    struct link *link = cluster->link;
    struct error err;
    if (!config || link->stopped || !cycle_is_idle(cluster) || (link->child && !link->greeted))
        return;
    link->began = monotonic_now();
    if (link->child)
        cycle_start(cluster);
    else if ((link->child = child_start(cluster->name, (char *[]){config->program, nullptr},
                                        config->env, &ops, cluster, &err)))
        outside_ask(cluster, config->hello);
    else
        lose(cluster, err.text, false);
}

void outside_idle(struct cluster *cluster)
{
    struct link *link = cluster->link;
    if (!cluster->config || link->stopped)
        return;
    int64_t poll = cluster->config->poll, took = monotonic_now() - link->began;
    /* A scheduler that is slow to answer gets as long again to rest. */
    int64_t delay = MAX(poll - took, MIN(took, poll));
    if (link->child) {
        child_deadline(link->child, 0);
        link->losses = cluster->error ? link->losses : 0;
    } else {
        delay = link->losses
                    ? MIN(MIN(poll, SECOND) << MIN(link->losses - 1, 16), MAX(poll, BACKOFF_MAX))
                    : 0;
    }
    loop_after(link->timer, delay);
}

void link_update(struct cluster *cluster, bool restart)
{
    if (!cluster->link) {
        cluster->link = mem_alloc(sizeof(*cluster->link));
        cluster->link->timer = evtimer_new(loop_base(), on_timer, cluster);
    }
    if (cluster->link->child && (restart || !cluster->config))
        lose(cluster, "its configuration has changed", true);
    loop_after(cluster->link->timer, 0);
}

bool link_stop(struct cluster *cluster, bool force)
{
    if (!cluster->link)
        return true;
    cluster->link->stopped = true;
    if (cycle_is_acting(cluster) && !force)
        return false;
    lose(cluster, "the daemon is stopping", true);
    return true;
}

void link_free(struct cluster *cluster)
{
    if (cluster->link)
        event_free(cluster->link->timer);
    free(cluster->link);
    cluster->link = nullptr;
}
