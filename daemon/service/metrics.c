/* Every label's value comes from the configuration or from a fixed list, so no job, user or node
 * shows, and nobody but an admin can add a series. */
#include "daemon/service/metrics.h"

#include "common/duration.h"
#include "common/text.h"
#include "config.h"
#include "daemon/engine/breaker.h"
#include "daemon/engine/docket.h"
#include "daemon/engine/pause.h"
#include "daemon/notify/queue.h"

#include <stdlib.h>

struct page {
    const struct engine *engine;
    struct buffer out;
    const char *family;
};

static struct {
    int64_t started;
    json_t *actions; /* counts, by action_key */
} self;

void metrics_start(void)
{
    self.started = wall_now();
    self.actions = json_object();
}

void metrics_stop(void)
{
    json_decref(self.actions);
    self.actions = nullptr;
}

static void add_count(json_t *counts, const char *key)
{
    json_t *count = json_object_get(counts, key);
    if (count)
        json_integer_set(count, json_integer_value(count) + 1);
    else
        json_object_set_new_nocheck(counts, key, json_integer(1));
}

static char *action_key(const char *cluster, const char *policy, const char *outcome)
{
    return mem_printf("%s,%s,%s", cluster, policy, outcome);
}

void metrics_count_action(const char *cluster, const char *policy, const char *outcome)
{
    char *key = action_key(cluster, policy, outcome);
    add_count(self.actions, key);
    free(key);
}

static void family(struct page *page, const char *name, const char *help)
{
    page->family = name;
    buffer_printf(&page->out, "# HELP qwarden_%s %s\n# TYPE qwarden_%s %s\n", name, help, name,
                  strstr(name, "_total") ? "counter" : "gauge");
}

#define SAMPLE(page, value, ...)                                                                   \
    sample(page, (double)(value), (const char *[]){__VA_ARGS__, nullptr})

/* `labels` holds names and values by turns. */
static void sample(struct page *page, double value, const char *const *labels)
{
    buffer_printf(&page->out, "qwarden_%s", page->family);
    for (const char *const *label = labels; *label; label += 2) {
        buffer_printf(&page->out, "%c%s=\"", label == labels ? '{' : ',', label[0]);
        for (const char *at = label[1]; *at; at++) {
            if (strchr("\\\"\n", *at))
                buffer_puts(&page->out, "\\");
            buffer_add(&page->out, *at == '\n' ? "n" : at, 1);
        }
        buffer_puts(&page->out, label[2] ? "\"" : "\"}");
    }
    buffer_printf(&page->out, " %.15g\n", value);
}

static void write_daemon(struct page *page, const struct api *api)
{
    family(page, "build_info", "The daemon's version.");
    SAMPLE(page, 1, "version", PACKAGE_VERSION);
    family(page, "start_time_seconds", "When the daemon started.");
    SAMPLE(page, self.started / 1e3, nullptr);
    family(page, "database_failing", "Whether the database cannot be written.");
    SAMPLE(page, store_error(page->engine->store) != nullptr, nullptr);
    family(page, "reload_refused", "Whether the last reload of the configuration was refused.");
    SAMPLE(page, api->config_error != nullptr, nullptr);
    family(page, "connections", "Open connections of clients.");
    SAMPLE(page, api->connection_count, nullptr);
}

static void write_clusters(struct page *page)
{
    const struct cluster *cluster;
    family(page, "cluster_stale", "Whether the scheduler's last answer is missing or too old.");
    CLUSTERS_EACH (cluster, page->engine)
        SAMPLE(page, cluster_is_stale(cluster), "cluster", cluster->name);
    family(page, "cluster_paused", "Whether actions are paused.");
    CLUSTERS_EACH (cluster, page->engine)
        SAMPLE(page, pause_find(cluster) != nullptr, "cluster", cluster->name);
    family(page, "last_poll_time_seconds", "When the last good poll ended, or 0.");
    CLUSTERS_EACH (cluster, page->engine)
        SAMPLE(page, cluster->polled / 1e3, "cluster", cluster->name);
    family(page, "poll_duration_seconds", "How long the last good poll took to reach the disk.");
    CLUSTERS_EACH (cluster, page->engine)
        SAMPLE(page, cluster->took / 1e3, "cluster", cluster->name);
    family(page, "poll_interval_seconds", "The configured time between polls.");
    CLUSTERS_EACH (cluster, page->engine)
        SAMPLE(page, cluster->config->poll / 1e3, "cluster", cluster->name);
}

struct census {
    int64_t states[STATE_COMPLETED], verdicts[VERDICT_DOOMED + 1];
    json_t *reasons; /* counts, for the codes that the plugin has declared */
};

static void take_census(struct census *census, const struct cluster *cluster)
{
    size_t index;
    const json_t *code, *end = json_object_get(cluster->config->greeting, "end");
    census->reasons = json_pack("{si}", "other", 0);
    json_array_foreach (json_object_get(end, "reasons"), index, code)
        json_object_set_new(census->reasons, json_string_value(code), json_integer(0));
    const struct job *job;
    JOBS_EACH (job, cluster) {
        if (job->closed || state_is_final(job->facts->state))
            continue;
        census->states[job->facts->state]++;
        if (job->facts->state != STATE_PENDING)
            continue;
        census->verdicts[job->why->verdict]++;
        add_count(census->reasons,
                  json_object_get(census->reasons, job->why->reason) ? job->why->reason : "other");
    }
}

static void write_jobs(struct page *page)
{
    const struct config *config = page->engine->config;
    struct census *all = mem_alloc(config->cluster_count * sizeof(*all));
    const struct cluster *cluster;
#define CENSUS (&all[cluster->config - config->clusters])
    family(page, "jobs", "Unfinished jobs. A range of pending array tasks counts once.");
    CLUSTERS_EACH (cluster, page->engine) {
        take_census(CENSUS, cluster);
        for (int state = STATE_PENDING; state < STATE_COMPLETED; state++)
            SAMPLE(page, CENSUS->states[state], "cluster", cluster->name, "state",
                   state_names[state]);
    }
    family(page, "pending_jobs", "Pending jobs by verdict.");
    CLUSTERS_EACH (cluster, page->engine)
        for (int verdict = VERDICT_NONE + 1; verdict_names[verdict]; verdict++)
            SAMPLE(page, CENSUS->verdicts[verdict], "cluster", cluster->name, "verdict",
                   verdict_names[verdict]);
    family(page, "pending_reason_jobs", "Pending jobs by reason code, for the codes in use.");
    CLUSTERS_EACH (cluster, page->engine) {
        const char *code;
        const json_t *count;
        json_object_foreach (CENSUS->reasons, code, count)
            if (json_integer_value(count))
                SAMPLE(page, json_integer_value(count), "cluster", cluster->name, "reason", code);
        json_decref(CENSUS->reasons);
    }
#undef CENSUS
    free(all);
}

/* Every series is there from the start, or its first rise would be missed. */
static void write_outcomes(struct page *page, const char *cluster, const char *policy)
{
    for (int outcome = 0; outcome_names[outcome]; outcome++) {
        char *key = action_key(cluster, policy, outcome_names[outcome]);
        if (outcome != OUTCOME_SENT)
            SAMPLE(page, json_integer_value(json_object_get(self.actions, key)), "cluster", cluster,
                   "policy", policy, "outcome", outcome_names[outcome]);
        free(key);
    }
}

static void write_policies(struct page *page)
{
    const struct policy *first = page->engine->config->policies;
    const struct policy *end = first + page->engine->config->policy_count;
    const struct cluster *cluster;
    family(page, "actions_total", "Actions since the daemon started.");
    CLUSTERS_EACH (cluster, page->engine) {
        write_outcomes(page, cluster->name, WATCH_POLICY);
        for (const struct policy *policy = first; policy < end; policy++)
            if (policy_has_rules(policy))
                write_outcomes(page, cluster->name, policy->name);
    }
    family(page, "breaker_tripped", "Whether the policy's breaker has tripped.");
    CLUSTERS_EACH (cluster, page->engine)
        for (const struct policy *policy = first; policy < end; policy++)
            if (policy_has_rules(policy))
                SAMPLE(page, breaker_find(cluster, policy->name) != nullptr, "cluster",
                       cluster->name, "policy", policy->name);
}

static void write_channels(struct page *page)
{
    const struct channel *first = page->engine->config->channels, *channel;
    const struct channel *end = first + page->engine->config->channel_count;
    family(page, "notices_waiting", "Notices that are not delivered yet.");
    for (channel = first; channel < end; channel++)
        SAMPLE(page, queue_health(channel->name).waiting, "channel", channel->name);
    family(page, "notice_readers_failing", "Readers to whom the last message was not delivered.");
    for (channel = first; channel < end; channel++)
        SAMPLE(page, queue_health(channel->name).failing, "channel", channel->name);
    family(page, "messages_total", "Tries at delivering a message since the daemon started.");
    for (channel = first; channel < end; channel++) {
        struct channel_health health = queue_health(channel->name);
        SAMPLE(page, health.delivered, "channel", channel->name, "outcome", "delivered");
        SAMPLE(page, health.failed, "channel", channel->name, "outcome", "failed");
    }
}

void metrics_get(struct request *request)
{
    struct page page = {.engine = request->engine};
    write_daemon(&page, request->api);
    write_clusters(&page);
    write_jobs(&page);
    write_policies(&page);
    write_channels(&page);
    request_reply_as(request, STATUS_OK, "text/plain; version=0.0.4; charset=utf-8", &page.out);
}
