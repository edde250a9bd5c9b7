#include "daemon/warden.h"

#include "common/duration.h"
#include "common/text.h"
#include "config.h"
#include "daemon/api/api.h"
#include "daemon/base/child.h"
#include "daemon/base/log.h"
#include "daemon/base/loop.h"
#include "daemon/config/advice.h"
#include "daemon/engine/outside.h"
#include "daemon/insight/prune.h"
#include "daemon/link.h"
#include "daemon/notify/notify.h"
#include "daemon/output/output.h"
#include "daemon/probe.h"
#include "daemon/service/doctor.h"
#include "daemon/service/metrics.h"
#include "daemon/service/systemd.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

/* How long a stop waits for an action that is being sent. */
constexpr int64_t STOP_GRACE = 10 * SECOND;

static struct {
    const char *file;
    bool check_only, loading, load_again;
    int status;
    int64_t stop_by; /* 0 while running */
    struct config *config;
    struct store *store;
    struct engine *engine;
    struct api *api;
    struct event *tick;
    uint64_t stale; /* a digest of which clusters are */
} self;

int64_t outside_monotonic(void)
{
    return monotonic_now();
}

int64_t outside_wall(void)
{
    return wall_now();
}

void outside_saved(struct cluster *)
{
    api_changed(self.api);
}

static bool stop_links(bool force)
{
    bool all = true;
    for (struct cluster *cluster = self.engine ? self.engine->clusters : nullptr; cluster;
         cluster = cluster->next)
        all &= link_stop(cluster, force);
    return all;
}

static void on_tick(evutil_socket_t, short, void *)
{
    if (self.stop_by && stop_links(monotonic_now() > self.stop_by)) {
        event_base_loopbreak(loop_base());
        return;
    }
    loop_after(self.tick, self.stop_by ? 20 : SECOND);
    if (!self.stop_by)
        notify_tick();
    uint64_t stale = 0;
    const struct cluster *cluster;
    CLUSTERS_EACH (cluster, self.engine)
        stale = stale * 3 + cluster_is_stale(cluster);
    if (stale != self.stale)
        api_changed(self.api);
    self.stale = stale;
}

static void stop(int status)
{
    systemd_tell("STOPPING=1");
    self.status = status;
    self.stop_by = self.stop_by ? self.stop_by : monotonic_now() + STOP_GRACE;
    loop_after(self.tick, 0);
}

static void start(struct config *config)
{
    struct error err;
    self.config = config;
    if (!(self.store = store_open(config->database, &err)) ||
        !(self.engine = engine_new(config, self.store, geteuid(), &err)) ||
        !(self.api = api_new(self.engine, &err))) {
        log_error("%s", err.text);
        stop(1);
        return;
    }
    metrics_start();
    notify_start(self.engine);
    output_start(self.engine);
    prune_start(self.engine);
    struct cluster *cluster;
    CLUSTERS_EACH (cluster, self.engine)
        link_update(cluster, false);
    loop_after(self.tick, SECOND);
    log_info("qwardend %s is listening on %s", PACKAGE_VERSION, config->socket);
}

static void reconfigure(struct config *config)
{
    struct config *old = self.config;
    self.config = config;
    engine_configure(self.engine, config);
    for (struct cluster *cluster = self.engine->clusters; cluster; cluster = cluster->next) {
        bool same = false;
        for (size_t i = 0; cluster->config && i < old->cluster_count; i++)
            same |= config_same_plugin(&old->clusters[i], cluster->config);
        link_update(cluster, !same);
    }
    notify_configured();
    config_free(old);
    log_info("the configuration is reloaded");
}

static void load(void);

static int check(const struct config *config, struct error *err)
{
    const struct config *old = self.config ? self.config : config;
    if (!text_equal(config->socket, old->socket) || !text_equal(config->database, old->database))
        return error_set(err, "a new socket or database needs a restart");
    if (!text_equal(config->remote.text, old->remote.text) ||
        !text_equal(config->metrics.text, old->metrics.text))
        return error_set(err, "a change of 'listen' needs a restart");
    return config_check_warnings(config, err);
}

static void advise(void *, const char *text, const char *remedy)
{
    log_warning("%s %s", text, remedy);
}

static void loaded(struct config *config, const char *error)
{
    struct error err;
    self.loading = false;
    if (config && check(config, &err) < 0)
        error = err.text;
    else if (config)
        config_advise(config, advise, nullptr);
    if (self.stop_by || self.check_only || !config || error) {
        if (error && !self.stop_by)
            log_error("%s%s", error, self.config ? "; the old configuration stays in force" : "");
        else if (self.check_only)
            printf("%s is valid.\n", self.file ? self.file : "The built-in configuration");
        config_free(config);
        if (!self.config)
            stop(error ? 1 : 0);
    } else if (self.config) {
        reconfigure(config);
    } else {
        start(config);
    }
    if (self.api)
        mem_replace(&self.api->config_error, error);
    if (self.load_again)
        load();
    else if (!self.stop_by)
        systemd_ready(error ? "The last reload was refused; see 'qwarden doctor'" : "Watching");
}

static void load(void)
{
    self.load_again = self.loading;
    if (self.loading || self.stop_by)
        return;
    self.loading = true;
    if (self.config)
        systemd_reloading();
    probe_config(self.file, loaded);
}

static void on_signal(evutil_socket_t signal, short, void *)
{
    if (signal == SIGHUP)
        load();
    else
        stop(self.status);
}

static void shut_down(void)
{
    bool started = self.api != nullptr;
    api_close(self.api);
    probe_stop_all();
    doctor_stop();
    if (started)
        output_stop();
    notify_stop();
    prune_stop();
    store_close(self.store);
    notify_free();
    metrics_stop();
    systemd_stop();
    api_free(self.api);
    for (struct cluster *cluster = self.engine ? self.engine->clusters : nullptr; cluster;
         cluster = cluster->next)
        link_free(cluster);
    engine_free(self.engine);
    config_free(self.config);
    child_stop_all();
    if (started)
        log_info("qwardend has stopped");
}

int warden_run(const char *file, bool check_only)
{
    static const int signals[] = {SIGHUP, SIGINT, SIGTERM};
    struct event *handlers[COUNT(signals)];
    self.file = file;
    self.check_only = check_only;
    if (!check_only)
        systemd_start();
    self.tick = evtimer_new(loop_base(), on_tick, nullptr);
    for (size_t i = 0; i < COUNT(signals); i++) {
        handlers[i] = evsignal_new(loop_base(), signals[i], on_signal, nullptr);
        event_add(handlers[i], nullptr);
    }
    load();
    event_base_dispatch(loop_base());
    shut_down();
    for (size_t i = 0; i < COUNT(signals); i++)
        event_free(handlers[i]);
    event_free(self.tick);
    loop_free();
    return self.status;
}
