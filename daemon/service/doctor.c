/* The checks run side by side, and the configuration may be reloaded before they end, so a part
 * that waits holds nothing of it. */
#include "daemon/service/doctor.h"

#include "common/duration.h"
#include "common/text.h"
#include "daemon/config/advice.h"
#include "daemon/engine/breaker.h"
#include "daemon/engine/outside.h"
#include "daemon/notify/queue.h"
#include "daemon/notify/send.h"
#include "daemon/output/powers.h"
#include "daemon/probe.h"
#include "daemon/service/remote.h"

#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

/* Checks that are listed together. */
struct part {
    char *cluster, *name;
    struct buffer checks;
    struct delivery *test; /* while a test message is under way */
    struct part *prev, *next;
};

static struct {
    struct request *request; /* nullptr unless a visit is under way */
    struct part *parts;
    int waiting;
    bool ok;
} visit;

static struct part *add_part(const char *cluster)
{
    struct part *part = mem_alloc(sizeof(*part));
    part->cluster = mem_copy(cluster);
    DL_APPEND(visit.parts, part);
    return part;
}

static void add_check(struct part *part, const char *name, bool ok, const char *text,
                      const char *remedy)
{
    visit.ok &= ok;
    emit_object(&part->checks, nullptr);
    emit_text(&part->checks, "cluster", part->cluster);
    emit_text(&part->checks, "name", name ? name : "plugin");
    emit_bool(&part->checks, "ok", ok);
    emit_text(&part->checks, "text", text ? text : "");
    emit_text(&part->checks, "remedy", ok ? nullptr : remedy);
    emit_object_end(&part->checks);
}

static void one_done(void)
{
    if (--visit.waiting)
        return;
    struct buffer out = {};
    struct part *part, *next;
    emit_object(&out, nullptr);
    emit_bool(&out, "ok", visit.ok);
    emit_array(&out, "checks");
    DL_FOREACH_SAFE (visit.parts, part, next) {
        if (part->checks.length)
            emit_raw(&out, nullptr, buffer_text(&part->checks));
        buffer_free(&part->checks);
        free(part->cluster);
        free(part->name);
        free(part);
    }
    emit_array_end(&out);
    emit_object_end(&out);
    request_reply(visit.request, &out);
    visit.request = nullptr;
    visit.parts = nullptr;
}

static void plugin_answered(void *part, const json_t *lines)
{
    size_t index;
    const json_t *line;
    json_array_foreach (lines, index, line) {
        const json_t *check = json_object_get(line, "check"),
                     *error = json_object_get(line, "error");
        if (check)
            add_check(part, json_string_value(json_object_get(check, "name")),
                      json_is_true(json_object_get(check, "ok")),
                      json_string_value(json_object_get(check, "text")),
                      json_string_value(json_object_get(check, "remedy")));
        else if (error)
            add_check(part, "plugin", false, json_string_value(error),
                      "Check this cluster's settings, and the daemon's log.");
    }
    one_done();
}

static void check_polls(struct part *part, const struct cluster *cluster)
{
    struct error text;
    bool stale = cluster_is_stale(cluster);
    if (stale)
        error_format(&text, "It is stale: %s",
                     cluster->error ? cluster->error : "no poll has ended in time");
    else
        error_format(&text, "The last poll took %s and listed %zu job%s; there is one every %s.",
                     duration_text(MAX(cluster->took, 1)).text, cluster->listed,
                     cluster->listed == 1 ? "" : "s", duration_text(cluster->config->poll).text);
    add_check(part, "polls", !stale, text.text,
              "Mend what failed above, or raise this cluster's timeout and poll.");
    for (const struct breaker *breaker = cluster->breakers; breaker; breaker = breaker->next) {
        error_format(&text, "The breaker of policy %s has tripped.", breaker->policy);
        add_check(part, "breaker", false, text.text, "'qwarden resume' shows the backlog.");
    }
}

static bool policies_read_output(const struct config *config)
{
    static const enum key reading[] = {KEY_FATAL_OUTPUT, KEY_MAX_SILENCE, KEY_PROGRESS};
    for (size_t i = 0; i < config->policy_count; i++)
        for (size_t j = 0; j < COUNT(reading); j++)
            if (policy_get(&config->policies[i], reading[j]))
                return true;
    return false;
}

static void check_output(struct part *part, const struct cluster *cluster)
{
    bool able = powers_can_become_others(), others = false;
    size_t followed = 0, standing = 0;
    struct error example = {""}, text;
    const struct job *job;
    JOBS_EACH (job, cluster) {
        others |= job->facts->uid != cluster->engine->uid;
        for (int side = 0; job->facts->state == STATE_RUNNING && side < SIDE_COUNT; side++) {
            const struct output_facts *facts = output_facts(job, side);
            if (!facts)
                continue;
            followed++;
            if (facts->standstill && !standing++)
                error_format(&example, ", such as job %s: %s", JOB_ID(job), facts->standstill);
            break;
        }
    }
    error_format(&text, "%s",
                 able ? "Output can be read with each owner's permissions."
                      : "Output can be read only for the jobs of the daemon's own user.");
    if (followed)
        error_format(&text, "%s Of %zu followed now, output rules stand still for %zu%s.",
                     text.text, followed, standing, example.text);
    others |= !cluster->config->users;
    add_check(part, "output", able || !others || !policies_read_output(cluster->engine->config),
              text.text,
              "Give the daemon CAP_SETUID and CAP_SETGID, as qwarden.service does, or limit this "
              "cluster to its own user with 'users'.");
}

static void check_cluster(const struct cluster *cluster)
{
    char *request = mem_printf("{\"op\":\"check\",\"poll\":%lld}\n",
                               (long long)((cluster->config->poll + SECOND - 1) / SECOND));
    visit.waiting++;
    probe_start(cluster->config, request, plugin_answered, add_part(cluster->name));
    free(request);
    struct part *part = add_part(cluster->name);
    check_polls(part, cluster);
    check_output(part, cluster);
}

static void advise(void *part, const char *text, const char *remedy)
{
    add_check(part, "configuration", false, text, remedy);
}

static void check_daemon(const struct api *api)
{
    const struct config *config = api->engine->config;
    struct part *part = add_part(nullptr);
    if (api->config_error)
        advise(part, api->config_error, "The old one is in force. Mend the file, and reload.");
    config_advise(config, advise, part);
    if (!part->checks.length)
        add_check(part, "configuration", true, "No policy is shadowed.", nullptr);
    struct error text;
    const char *fault = store_error(api->engine->store);
    error_format(&text, "%s %s%s.", config->database,
                 fault ? "cannot be written: " : "can be written", fault ? fault : "");
    add_check(part, "database", !fault, text.text, "Free some space, or mend its permissions.");
}

static void munge_tried(void *part, const char *error)
{
    add_check(part, "munge", !error, error ? error : "munged makes and decodes credentials.",
              "Start munged, or set munge_socket under 'remote'.");
    one_done();
}

#define MEND_CHANNEL "Mend the receiver or its entry under 'notify'; notices wait meanwhile."

static void test_sent(void *arg, const char *error)
{
    struct part *part = arg;
    part->test = nullptr;
    add_check(part, part->name, !error, error ? error : "A test message was accepted.",
              MEND_CHANNEL);
    one_done();
}

void doctor_stop(void)
{
    struct part *part;
    if (!visit.request)
        return;
    visit.waiting++;
    DL_FOREACH (visit.parts, part) {
        if (part->test) {
            send_stop(part->test);
            test_sent(part, "the daemon is stopping");
        }
    }
    one_done();
}

static void check_channel(const struct channel *channel, const struct caller *tester)
{
    struct part *part = add_part(nullptr);
    part->name = mem_printf("notify %s", channel->name);
    struct error text;
    if (tester) {
        struct message *message = message_new(channel->kind);
        visit.waiting++;
        part->test = send_message(channel, tester->name, message, test_sent, part);
        message_free(message);
        return;
    }
    struct channel_health health = queue_health(channel->name);
    error_format(&text, "Messages delivered since the start: %lld. Notices waiting: %lld.%s%s",
                 (long long)health.delivered, (long long)health.waiting,
                 health.error ? " The last try failed: " : "", health.error ? health.error : "");
    add_check(part, part->name, !health.error, text.text, MEND_CHANNEL);
}

void doctor_post(struct request *request)
{
    const struct config *config = request->engine->config;
    const struct cluster *only = request_cluster(request), *cluster;
    const json_t *notify = json_object_get(request->params, "notify");
    if (notify && !json_is_boolean(notify))
        request_fault(request, "'notify' is true or false");
    if (json_is_true(notify) && !config->channel_count)
        request_fault(request, "the configuration has no 'notify' to test");
    if (only && !only->config)
        request_fault(request, "cluster %s is no longer configured", only->name);
    if (request_refused(request))
        return;
    if (visit.request) {
        request_fail(request, STATUS_CONFLICT, "another 'qwarden doctor' is still running");
        return;
    }
    request_park(request, nullptr, nullptr);
    visit.request = request;
    visit.waiting = 1;
    visit.ok = true;
    CLUSTERS_EACH (cluster, request->engine)
        if (!only || cluster == only)
            check_cluster(cluster);
    check_daemon(request->api);
    if (request->api->remote) {
        visit.waiting++;
        remote_try_munge(request->api->remote, config->munge_socket, munge_tried,
                         add_part(nullptr));
    }
    for (size_t i = 0; i < config->channel_count; i++)
        check_channel(&config->channels[i], json_is_true(notify) ? &request->caller : nullptr);
    one_done();
}
