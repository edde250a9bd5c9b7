#include "plugins/slurm/rest/rest.h"

#include "common/duration.h"
#include "common/text.h"
#include "plugins/sdk/users.h"
#include "plugins/slurm/tree.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

constexpr int64_t GREETING_KEEPS = 10 * MINUTE;

/* Old versions call an empty answer from accounting an error. */
enum { NOTHING_FOUND = 9003 };

const char *const transport_options[] = {"url", "token_file", "ca_file", "user", nullptr};

static struct server server = {.controller.lookup_cost = 10};
static struct pool text;
static int64_t expires;

const struct server *rest_server(void)
{
    return &server;
}

void rest_learn_name(const char *name)
{
    if (!is_set(server.controller.name))
        server.controller.name = pool_text(&text, name);
}

const char *rest_path(const char *service, int api, const char *what, const char *subject)
{
    static struct buffer path;
    path.length = 0;
    buffer_printf(&path, "/%s/v0.0.%d/%s", service, api, what);
    if (subject)
        http_escape(&path, subject);
    return buffer_text(&path);
}

int transport_hello(struct error *err)
{
    return http_configure(err);
}

/* Gives 1 and the reply, or 0 if that version is not offered. */
static int ping(int api, json_t **tree, struct error *err)
{
    struct response response;
    int status = http_call(&(struct request){.path = rest_path("slurm", api, "ping", nullptr)},
                           &response, err);
    *tree = status == 0 ? response.tree : nullptr;
    if (status < 0)
        json_decref(response.tree);
    return status == 0 ? 1 : response.status == 404 ? 0 : -1;
}

static bool is_at_least(const char *release, long year, long month, long micro)
{
    long have = 0;
    char *end = nullptr;
    for (int i = 0; i < 3; i++, release = end + (*end == '.'))
        have = have * 100 + strtol(release, &end, 10) % 100;
    return have >= (year * 100 + month) * 100 + micro;
}

static int greet(struct error *err)
{
    json_t *tree = nullptr, *oldest = nullptr;
    int status = 0;
    for (server.api = API_NEWEST + 1; !status && server.api > API_OLDEST;)
        status = ping(--server.api, &tree, err);
    if (status == 0)
        return error_set(err,
                         "the server offers no Slurm API from v0.0.%d to v0.0.%d; is 'url' "
                         "right?",
                         API_OLDEST, API_NEWEST);
    if (status < 0)
        return -1;
    const json_t *meta = json_object_get(tree, "meta");
    const json_t *slurm = tree_get(meta, json_object_get(meta, "slurm") ? "slurm" : "Slurm");
    pool_clear(&text);
    server.controller.name = pool_text(&text, tree_text(slurm, "cluster"));
    server.controller.release = pool_text(&text, tree_text(slurm, "release"));
    /* Earlier releases have the call, but mishandle arrays and heterogeneous jobs in it. */
    server.controller.atomic = server.api >= 40 && is_at_least(server.controller.release, 24, 5, 1);
    /* These keep only the last value of a repeated parameter, and split none at commas. */
    server.controller.asks_singly =
        server.api >= 40 && !is_at_least(server.controller.release, 23, 11, 5);
    server.has_accounting = strstr(tree_text(meta, "plugin/accounting_storage"), "slurmdbd");
    server.has_oldest = server.api == API_OLDEST ||
                        (!server.controller.atomic && ping(API_OLDEST, &oldest, err) > 0);
    json_decref(tree);
    json_decref(oldest);
    expires = monotonic_now() + GREETING_KEEPS;
    return 0;
}

const struct controller *transport_open(struct error *err)
{
    if (http_renew(err) < 0 || (monotonic_now() >= expires && greet(err) < 0))
        return nullptr;
    server.controller.caller = pool_text(&text, *http_user() ? http_user() : users_name(getuid()));
    server.controller.superuser = text_equal(http_user(), "root");
    return &server.controller;
}

static bool says_no_change(const json_t *tree)
{
    const json_t *warnings = json_object_get(tree, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (strstr(tree_text(json_array_get(warnings, i), "description"), "changes since"))
            return true;
    return false;
}

static bool has_list(const json_t *tree, const char *key)
{
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)tree, name, value)
        if (strcasecmp(name, key) == 0 && json_is_array(value))
            return true;
    return false;
}

int rest_list(const char *path, const struct listing *listing, int64_t patience,
              struct response *response, struct error *err)
{
    int status = http_call(
        &(struct request){.path = path, .listing = listing, .patience = patience}, response, err);
    if (status == 0 && (!has_list(response->tree, listing->key) || says_no_change(response->tree)))
        status = error_set(err, "slurmrestd's reply is not a whole list of %s", listing->key);
    /* A server that has been upgraded may offer other versions. */
    if (!response->status || (response->status == 404 && !response->tree && !patience))
        expires = 0;
    json_decref(response->tree);
    response->tree = nullptr;
    return status;
}

int transport_pulse(struct pulse *pulse, struct error *err)
{
    struct response response;
    int status = http_call(
        &(struct request){.path = rest_path("slurm", server.api, "diag", nullptr)}, &response, err);
    const json_t *stats = json_object_get(response.tree, "statistics");
    *pulse = (struct pulse){.now = tree_number(stats, "req_time", 0),
                            .unrecorded = tree_number(stats, "dbd_agent_queue_size", 0)};
    if (!json_is_false(json_object_get(stats, "bf_active")))
        pulse->backfill_began = tree_number(stats, "bf_when_last_cycle", 0) + 1;
    json_decref(response.tree);
    return status == 0 && !pulse->now ? error_set(err, "slurmrestd's statistics have no time")
                                      : status;
}

static void append_row(const json_t *row, void *rows)
{
    json_array_append(rows, (json_t *)row);
}

/* Each request costs slurmrestd a new session with slurmdbd, so a list goes in one. */
static const char *question_path(enum question question, const char *what, const char *subject)
{
    if (question != ASK_JOBS || server.api < 40)
        return rest_path("slurmdb", server.api, what, subject);
    if (server.controller.asks_singly)
        return rest_path("slurmdb", server.api, "job/", subject);
    struct buffer query = {};
    char id[16];
    while (list_take(&subject, id, sizeof(id)))
        buffer_printf(&query, "%s%s", query.length ? "&step=" : what, id);
    const char *path = rest_path("slurmdb", server.api, buffer_text(&query), nullptr);
    buffer_free(&query);
    return path;
}

int transport_ask(enum question question, const char *subject, int64_t patience, json_t **rows,
                  struct error *err)
{
    static const char *const job_members[] = {"job_id",
                                              "array",
                                              "het",
                                              "time",
                                              "allocation_nodes",
                                              "restart_cnt",
                                              "user",
                                              "account",
                                              "qos",
                                              "name",
                                              "working_directory",
                                              "nodes",
                                              "state",
                                              "partition",
                                              "exit_code",
                                              "kill_request_user",
                                              nullptr};
    static const char *const association_members[] = {"account", "cluster", "partition",
                                                      "user",    "max",     nullptr};
    static const struct {
        const char *what, *key;
        const char *const *members;
    } questions[] = {
        [ASK_JOBS] = {"jobs?step=", "jobs", job_members},
        [ASK_QOS] = {"qos", "qos", nullptr},
        [ASK_ASSOCIATIONS] = {"associations?account=", "associations", association_members},
        [ASK_USER] = {"user/", "users", nullptr},
    };
    struct listing listing = {questions[question].key, questions[question].members, append_row,
                              json_array()};
    struct response response;
    int status = rest_list(question_path(question, questions[question].what, subject), &listing,
                           patience, &response, err);
    status = response.code == NOTHING_FOUND ? 0 : status;
    *rows = status == 0 ? listing.context : nullptr;
    if (status < 0)
        json_decref(listing.context);
    return status == 0 ? 1 : response.status == 404 && !response.code ? 0 : -1;
}
