#include "daemon/engine/cycle.h"

#include "common/text.h"
#include "daemon/base/log.h"
#include "daemon/engine/absent.h"
#include "daemon/engine/act.h"
#include "daemon/engine/answer.h"
#include "daemon/engine/outside.h"
#include "daemon/engine/seek.h"
#include "daemon/engine/wishes.h"

enum phase { IDLE, POLLING, SEEKING, SAVING, READING, LOOKING, INTENDING, ACTING };

struct cycle {
    enum phase phase;
    bool in_step; /* the plugin and the table agree on what is listed */
    int64_t began, looked;
    struct answer answer;
    struct seek seek;
    struct batch batch;
};

struct cycle *cycle_new(void)
{
    struct cycle *cycle = mem_alloc(sizeof(*cycle));
    answer_clear(&cycle->answer);
    return cycle;
}

static void clear(struct cycle *cycle)
{
    answer_clear(&cycle->answer);
    seek_clear(&cycle->seek);
    batch_clear(&cycle->batch);
}

void cycle_free(struct cycle *cycle)
{
    clear(cycle);
    free(cycle);
}

bool cycle_is_idle(const struct cluster *cluster)
{
    return cluster->cycle->phase == IDLE;
}

bool cycle_is_acting(const struct cluster *cluster)
{
    return cluster->cycle->phase == ACTING;
}

static void finish(struct cluster *cluster)
{
    clear(cluster->cycle);
    cluster->cycle->phase = IDLE;
    outside_idle(cluster);
}

static void fail(struct cluster *cluster, const char *error)
{
    cluster_failed(cluster, error);
    cluster->cycle->in_step = false;
    finish(cluster);
}

/* Sends a request and frees it. False if it is nullptr, which means that there is nothing to ask.
 */
static bool ask(struct cluster *cluster, enum phase phase, char *request)
{
    if (!request)
        return false;
    answer_clear(&cluster->cycle->answer);
    cluster->cycle->phase = phase;
    outside_ask(cluster, request);
    free(request);
    return true;
}

static bool can_write(struct cluster *cluster)
{
    const char *fault = store_error(cluster->engine->store);
    if (fault) {
        char *error = mem_printf("the database cannot be written: %s", fault);
        fail(cluster, error);
        free(error);
    }
    return !fault;
}

void cycle_start(struct cluster *cluster)
{
    struct cycle *cycle = cluster->cycle;
    if (!can_write(cluster))
        return;
    cycle->began = outside_monotonic();
    ask(cluster, POLLING,
        mem_printf("{\"op\":\"poll\",\"full\":%s}\n", cycle->in_step ? "false" : "true"));
}

static void intents_saved(void *arg, bool ok)
{
    struct cluster *cluster = arg;
    struct cycle *cycle = cluster->cycle;
    if (!ask(cluster, ACTING, act_request(cluster, &cycle->batch, ok, cycle->looked)))
        finish(cluster);
}

static void looked(struct cluster *cluster)
{
    struct cycle *cycle = cluster->cycle;
    answer_apply_look(&cycle->answer, cluster);
    cycle->looked = outside_monotonic();
    act_intend(cluster, &cycle->batch, cycle->answer.exchange);
    cycle->phase = INTENDING;
    store_sync(cluster->engine->store, intents_saved, cluster);
}

void cycle_output_read(struct cluster *cluster)
{
    struct cycle *cycle = cluster->cycle;
    if (cycle->phase != READING)
        return;
    if (!cluster->error)
        judge_cluster(cluster, &cycle->batch);
    if (!ask(cluster, LOOKING, act_look_request(cluster, &cycle->batch)))
        finish(cluster);
}

static void saved(void *arg, bool ok)
{
    struct cluster *cluster = arg;
    if (!ok && !can_write(cluster))
        return;
    cluster->saved_began = cluster->good_began;
    cluster->took = outside_monotonic() - cluster->good_began;
    outside_saved(cluster);
    if (cluster->error) {
        finish(cluster);
        return;
    }
    cluster->cycle->phase = READING;
    output_read(cluster);
}

static void save(struct cluster *cluster)
{
    answer_clear(&cluster->cycle->answer);
    cluster->cycle->phase = SAVING;
    store_sync(cluster->engine->store, saved, cluster);
}

static void polled(struct cluster *cluster, const json_t *end)
{
    struct cycle *cycle = cluster->cycle;
    struct error err = {"the plugin sent changes where a full list was due"};
    if ((!cycle->in_step && !json_is_true(json_object_get(end, "full"))) ||
        answer_check(&cycle->answer, cluster, end, &err) < 0) {
        fail(cluster, err.text);
        return;
    }
    const char *warning = json_string_value(json_object_get(end, "warning"));
    if (warning && !text_equal(cluster->warning, warning))
        log_warning("%s: %s", cluster->name, warning);
    mem_replace(&cluster->warning, warning);
    mem_replace(&cluster->own_name, json_string_value(json_object_get(end, "name")));
    mem_replace(&cluster->domain, json_string_value(json_object_get(end, "domain")));
    cluster_observed(cluster, cycle->began);
    answer_apply_poll(&cycle->answer, cluster, end);
    cycle->in_step = true;
    absent_retire(cluster);
    wishes_bind(cluster->engine);
    if (!ask(cluster, SEEKING, seek_request(&cycle->seek, cluster)))
        save(cluster);
}

/* `end` is nullptr where the answer is an error. */
static void answered(struct cluster *cluster, const json_t *end, const char *error)
{
    struct cycle *cycle = cluster->cycle;
    if (!end && cycle->phase != POLLING && !cluster->error) {
        log_warning("%s: %s", cluster->name, error);
        cycle->in_step = false;
    }
    if (cycle->phase == POLLING && !end) {
        fail(cluster, error);
    } else if (cycle->phase == POLLING) {
        polled(cluster, end);
    } else if (cycle->phase == SEEKING) {
        if (end) {
            answer_apply_look(&cycle->answer, cluster);
            seek_conclude(&cycle->seek, cluster, cycle->answer.exchange);
            wishes_bind(cluster->engine);
        }
        save(cluster);
    } else if (cycle->phase == LOOKING && end) {
        looked(cluster);
    } else {
        if (cycle->phase == ACTING)
            act_conclude(cluster, &cycle->batch, end ? "the plugin gave no result" : error);
        finish(cluster);
    }
}

static bool is_asking(enum phase phase)
{
    return phase == POLLING || phase == SEEKING || phase == LOOKING || phase == ACTING;
}

int cycle_line(struct cluster *cluster, const char *line, size_t length, struct error *err)
{
    struct cycle *cycle = cluster->cycle;
    json_error_t fault;
    json_t *json = json_loadb(line, length, JSON_REJECT_DUPLICATES, &fault);
    const json_t *end = json_object_get(json, "end"), *error = json_object_get(json, "error");
    const json_t *result = json_object_get(json, "result");
    int status = 0;
    if (!json_is_object(json))
        status = error_set(err, "%s", json ? "it is not an object" : fault.text);
    else if (!is_asking(cycle->phase))
        status = error_set(err, "nothing was asked");
    else if (error)
        answered(cluster, nullptr,
                 json_is_string(error) ? json_string_value(error) : "the plugin failed");
    else if (json_is_object(end))
        answered(cluster, end, nullptr);
    else if (result && cycle->phase == ACTING)
        act_result(cluster, &cycle->batch, result);
    else if (result && cycle->phase == SEEKING)
        seek_result(&cycle->seek, result);
    else
        status = answer_add(&cycle->answer, cluster, json, err);
    json_decref(json);
    if (status < 0)
        error_format(err, "the plugin wrote a bad line (%s): %.*s", err->text,
                     length < 200 ? (int)length : 200, line);
    return status;
}

void cycle_lost(struct cluster *cluster, const char *error)
{
    struct cycle *cycle = cluster->cycle;
    cluster_failed(cluster, error);
    cycle->in_step = false;
    if (is_asking(cycle->phase))
        answered(cluster, nullptr, error);
}
