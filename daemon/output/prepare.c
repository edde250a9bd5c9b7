/* The job's facts reach the command in its environment, so that no shell reads users' text. */
#include "daemon/output/prepare.h"

#include "daemon/base/child.h"
#include "daemon/base/log.h"
#include "daemon/base/loop.h"
#include "daemon/config/settings.h"
#include "daemon/engine/docket.h"
#include "daemon/engine/outside.h"

#include <utlist.h>

/* A stack trace of a large job takes longer than a scheduler's command may. */
enum { RUNNING_MOST = 8, TIMEOUTS = 5 };

struct preparation {
    struct engine *engine;
    char *name, *receipt;
    char **argv, **env;
    int64_t deadline;
    struct child *child;
    struct preparation *prev, *next;
};

static struct preparation *preparations; /* those that run come first */
static struct event *starter;

static void preparation_free(struct preparation *preparation)
{
    DL_DELETE(preparations, preparation);
    child_stop(preparation->child);
    free(preparation->name);
    free(preparation->receipt);
    texts_free(preparation->argv);
    texts_free(preparation->env);
    free(preparation);
}

static void on_ended(void *arg, bool success, const char *how)
{
    struct preparation *preparation = arg;
    if (!success)
        log_warning("%s %s", preparation->name, how);
    docket_prepared(preparation->engine, preparation->receipt);
    preparation->child = nullptr;
    preparation_free(preparation);
    loop_after(starter, 0);
}

static void start_some(evutil_socket_t, short, void *)
{
    static const struct child_ops ops = {nullptr, on_ended};
    struct preparation *each = preparations, *next;
    for (int i = 0; each && i < RUNNING_MOST; i++, each = next) {
        struct error err;
        next = each->next;
        if (each->child)
            continue;
        each->child = child_start(each->name, each->argv, each->env, &ops, each, &err);
        if (each->child) {
            child_close(each->child);
            child_deadline(each->child, each->deadline);
        } else {
            error_format(&err, "did not start: %s", err.text);
            on_ended(each, false, err.text);
        }
    }
}

static char **environment(const struct job *job, const struct ruling *ruling)
{
    const char *const own[][2] = {
        {"CLUSTER", job->cluster->name},
        {"ID", job->id},
        {"USER", job->facts->user},
        {"NAME", job->facts->name},
        {"NODES", job->facts->nodes},
        {"WORKDIR", job->facts->workdir},
        {"POLICY", ruling->policy->name},
        {"RULE", keys[ruling->rule].name},
        {"ACTION", action_names[ruling->action]},
    };
    char **env = nullptr;
    size_t count = 0;
    for (size_t i = 0; i < COUNT(own); i++)
        APPEND(env, count) = mem_printf("QWARDEN_%s=%s", own[i][0], own[i][1]);
    for (char **entry = job->cluster->config->env; entry && *entry; entry++)
        APPEND(env, count) = mem_copy(*entry);
    APPEND(env, count) = nullptr;
    return env;
}

void output_prepare(const struct job *job, const struct ruling *ruling)
{
    struct preparation *preparation = mem_alloc(sizeof(*preparation));
    *preparation = (struct preparation){
        .engine = job->cluster->engine,
        .name = mem_printf("%s: before_action for job %s", job->cluster->name, job->id),
        .receipt = docket_receipt(job, ruling_slot(ruling)),
        .env = environment(job, ruling),
        .deadline = TIMEOUTS * job->cluster->config->timeout,
    };
    size_t count = 0;
    for (char **word = policy_get(ruling->policy, KEY_BEFORE_ACTION)->texts; *word; word++)
        APPEND(preparation->argv, count) = mem_copy(*word);
    APPEND(preparation->argv, count) = nullptr;
    DL_APPEND(preparations, preparation);
    starter = starter ? starter : evtimer_new(loop_base(), start_some, nullptr);
    loop_after(starter, 0);
}

void prepare_stop(void)
{
    while (preparations)
        preparation_free(preparations);
    if (starter)
        event_free(starter);
    starter = nullptr;
}
