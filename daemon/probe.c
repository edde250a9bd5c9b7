#include "daemon/probe.h"

#include "common/duration.h"
#include "daemon/base/child.h"
#include "daemon/base/loop.h"

#include <stdlib.h>
#include <utlist.h>

enum { LINES_MAX = 1000 };

struct probe {
    struct child *child;
    char *request, *plugin;
    json_t *lines;
    void (*done)(void *arg, const json_t *lines);
    void *arg;
    struct event *finish;
    struct probe *next;
};

static struct probe *probes;

static void finish(evutil_socket_t, short, void *arg)
{
    struct probe *probe = arg;
    LL_DELETE(probes, probe);
    event_free(probe->finish);
    probe->done(probe->arg, probe->lines);
    json_decref(probe->lines);
    free(probe->request);
    free(probe->plugin);
    free(probe);
}

static void stop(struct probe *probe, const char *error)
{
    if (error)
        json_array_append_new(probe->lines, json_pack("{so}", "error", json_string_nocheck(error)));
    child_stop(probe->child);
    probe->child = nullptr;
    loop_after(probe->finish, 0);
}

void probe_stop_all(void)
{
    while (probes) {
        stop(probes, "the daemon is stopping");
        finish(-1, 0, probes);
    }
}

static void on_end(void *arg, bool, const char *how)
{
    struct probe *probe = arg;
    struct error err;
    error_format(&err, "the plugin %s %s", probe->plugin, how);
    stop(probe, err.text);
}

static void on_line(void *arg, char *line, size_t length)
{
    struct probe *probe = arg;
    json_t *json = json_loadb(line, length, 0, nullptr);
    bool ends = json_object_get(json, "end") != nullptr;
    if (!json_is_object(json) || json_array_size(probe->lines) >= LINES_MAX) {
        struct error how;
        error_format(&how, "wrote a bad line: %.200s", line);
        on_end(probe, false, how.text);
    } else if (ends && probe->request) {
        child_write(probe->child, probe->request, strlen(probe->request));
        mem_replace(&probe->request, nullptr);
    } else {
        json_array_append(probe->lines, json);
        if (ends || json_object_get(json, "error"))
            stop(probe, nullptr);
    }
    json_decref(json);
}

void probe_start(const struct cluster_config *cluster, const char *request,
                 void (*done)(void *arg, const json_t *lines), void *arg)
{
    static const struct child_ops ops = {on_line, on_end};
    struct probe *probe = mem_alloc(sizeof(*probe));
    *probe = (struct probe){nullptr,
                            mem_copy(request),
                            mem_copy(cluster->plugin),
                            json_array(),
                            done,
                            arg,
                            evtimer_new(loop_base(), finish, probe),
                            probes};
    probes = probe;
    struct error err;
    probe->child = child_start(cluster->name, (char *[]){cluster->program, nullptr}, cluster->env,
                               &ops, probe, &err);
    if (!probe->child) {
        error_format(&err, "%s%s", err.text,
                     *cluster->plugin == '/' ? ""
                                             : " (a plugin whose library is missing is not built)");
        stop(probe, err.text);
        return;
    }
    child_deadline(probe->child, request ? cluster->timeout : 30 * SECOND);
    child_write(probe->child, cluster->hello, strlen(cluster->hello));
}

struct check {
    struct config *config;
    size_t next;
    void (*done)(struct config *config, const char *error);
};

static void greeted(void *arg, const json_t *lines)
{
    struct check *check = arg;
    struct config *config = check->config;
    struct error err;
    int status = config_greeted(&config->clusters[check->next++],
                                json_array_get(lines, json_array_size(lines) - 1), &err);
    if (status == 0 && check->next < config->cluster_count) {
        probe_start(&config->clusters[check->next], nullptr, greeted, check);
        return;
    }
    if (status == 0 && config_check_reasons(config, &err) == 0) {
        check->done(config, nullptr);
    } else {
        config_free(config);
        check->done(nullptr, err.text);
    }
    free(check);
}

void probe_config(const char *file, void (*done)(struct config *config, const char *error))
{
    struct error err;
    struct config *config = config_read(file, &err);
    if (!config) {
        done(nullptr, err.text);
        return;
    }
    struct check *check = mem_alloc(sizeof(*check));
    *check = (struct check){config, 0, done};
    probe_start(&config->clusters[0], nullptr, greeted, check);
}
