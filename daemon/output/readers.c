/* A reader answers in order, so nothing that it writes can be taken for another owner's. */
#include "daemon/output/readers.h"

#include "common/duration.h"
#include "daemon/base/child.h"
#include "daemon/base/log.h"
#include "daemon/output/powers.h"

#include <stdio.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <utlist.h>

enum { RUNNING_LEAST = 16, RUNNING_MOST = 256, DESCRIPTORS_FOR_EACH = 64 };
/* How long one reader may scan in a round. */
constexpr int64_t BUDGET_LEAST = SECOND / 4;
constexpr int64_t BUDGET_MOST = 10 * SECOND;
/* A process that hangs in the kernel outlives its kill, so another must not follow too soon. */
constexpr int64_t REST_MOST = HOUR;
/* A new process takes up changes to its owner's groups. */
constexpr int64_t LIFE = HOUR;

struct errand {
    void *arg; /* nullptr once dropped */
    struct errand *prev, *next;
};

struct reader {
    UT_hash_handle hh;
    const struct cluster *cluster;
    int64_t uid;
    char *user, *key;
    struct child *child;
    int64_t born, patience, budget;
    struct buffer unsent;
    struct errand *errands;
    bool busy;   /* with the errands of a round that has been sent */
    bool wanted; /* in this round */
    int64_t rest, rest_until;
    char *fault;
    struct reader *prev, *next; /* among those that wait for a process */
};

static struct {
    struct reader *readers, *waiting;
    size_t running, most;
    errand_done *done;
} self;

void readers_start(errand_done *done)
{
    struct rlimit limit = {};
    getrlimit(RLIMIT_NOFILE, &limit);
    self.most = MAX(RUNNING_LEAST, MIN(RUNNING_MOST, limit.rlim_cur / DESCRIPTORS_FOR_EACH));
    self.done = done;
}

static void settle_errand(struct reader *reader, json_t *answer)
{
    struct errand *errand = reader->errands;
    void *arg = errand->arg;
    DL_DELETE(reader->errands, errand);
    free(errand);
    reader->busy = reader->errands != nullptr;
    if (arg)
        self.done(arg, answer, reader->fault);
    else
        json_decref(answer);
}

static void end_process(struct reader *reader)
{
    self.running -= reader->child != nullptr;
    child_stop(reader->child);
    reader->child = nullptr;
}

static void fail(struct reader *reader, const char *how)
{
    end_process(reader);
    free(reader->fault);
    reader->fault = mem_printf("the reader of its owner's files %s", how);
    log_warning("%s: the reader of %s's files %s", reader->cluster->name, reader->user, how);
    reader->rest = MIN(REST_MOST, MAX(reader->budget, 2 * reader->rest));
    reader->rest_until = monotonic_now() + reader->rest;
    buffer_free(&reader->unsent);
    while (reader->errands)
        settle_errand(reader, nullptr);
}

static void serve_waiting(void);

static void on_line(void *arg, char *line, size_t length)
{
    struct reader *reader = arg;
    json_t *answer = reader->busy ? json_loadb(line, length, 0, nullptr) : nullptr;
    if (!answer) {
        fail(reader, "wrote something that is no answer");
        serve_waiting();
        return;
    }
    bool last = !reader->errands->next;
    child_deadline(reader->child, last ? 0 : reader->patience);
    if (last) {
        reader->rest = 0;
        if (monotonic_now() - reader->born > LIFE)
            end_process(reader);
    }
    settle_errand(reader, answer);
    if (last)
        serve_waiting();
}

static void on_ended(void *arg, bool, const char *how)
{
    struct reader *reader = arg;
    reader->child = nullptr;
    self.running--;
    fail(reader, how);
    serve_waiting();
}

static void start_process(struct reader *reader)
{
    static const struct child_ops ops = {on_line, on_ended};
    char uid[24], *program = child_program("reader");
    snprintf(uid, sizeof(uid), "%lld", (long long)reader->uid);
    struct error err;
    powers_lend(reader->uid != reader->cluster->engine->uid);
    reader->child = child_start("reader", (char *[]){program, uid, reader->user, nullptr}, nullptr,
                                &ops, reader, &err);
    powers_lend(false);
    free(program);
    reader->born = monotonic_now();
    self.running += reader->child != nullptr;
    if (!reader->child) {
        error_format(&err, "did not start: %s", err.text);
        fail(reader, err.text);
    }
}

static void deliver(struct reader *reader)
{
    child_write(reader->child, reader->unsent.data, reader->unsent.length);
    child_deadline(reader->child, reader->patience);
    buffer_free(&reader->unsent);
}

static bool make_room(void)
{
    for (struct reader *each = self.readers; each && self.running >= self.most;
         each = each->hh.next)
        if (!each->errands)
            end_process(each);
    return self.running < self.most;
}

static void serve_waiting(void)
{
    while (self.waiting && make_room()) {
        struct reader *reader = self.waiting;
        DL_DELETE(self.waiting, reader);
        start_process(reader);
        if (reader->child)
            deliver(reader);
    }
}

static struct reader *reader_of(const struct job *job, enum side side)
{
    const struct job_facts *facts = job->facts;
    char key[512];
    snprintf(key, sizeof(key), "%s %d %lld %s", job->cluster->name, side, (long long)facts->uid,
             facts->user);
    struct reader *reader;
    HASH_FIND_STR(self.readers, key, reader);
    if (!reader) {
        reader = mem_alloc(sizeof(*reader));
        reader->cluster = job->cluster;
        reader->uid = facts->uid;
        reader->user = mem_copy(facts->user);
        reader->key = mem_copy(key);
        HASH_ADD_KEYPTR(hh, self.readers, reader->key, strlen(key), reader);
    }
    return reader;
}

struct errand *readers_ask(const struct job *job, enum side side, const char *request, void *arg,
                           struct error *err)
{
    int64_t uid = job->facts->uid;
    if (uid >= 0 && uid != job->cluster->engine->uid && !powers_can_become_others()) {
        error_format(err, "it is another user's job, and qwardend lacks CAP_SETUID or CAP_SETGID");
        return nullptr;
    }
    struct reader *reader = reader_of(job, side);
    reader->wanted = true;
    if (reader->busy || (reader->rest && monotonic_now() < reader->rest_until)) {
        error_format(err, "%s",
                     reader->busy ? "its owner's files are slow to read" : reader->fault);
        return nullptr;
    }
    if (!reader->errands) {
        reader->budget = MAX(BUDGET_LEAST, MIN(BUDGET_MOST, job->cluster->config->poll));
        reader->patience = reader->budget + job->cluster->config->timeout;
        buffer_printf(&reader->unsent, "{\"budget\":%lld}\n", (long long)reader->budget);
    }
    buffer_puts(&reader->unsent, request);
    buffer_puts(&reader->unsent, "\n");
    struct errand *errand = mem_alloc(sizeof(*errand));
    errand->arg = arg;
    DL_APPEND(reader->errands, errand);
    return errand;
}

static void reader_free(struct reader *reader)
{
    end_process(reader);
    HASH_DEL(self.readers, reader);
    buffer_free(&reader->unsent);
    free(reader->user);
    free(reader->key);
    free(reader->fault);
    free(reader);
}

void readers_send(const struct cluster *cluster)
{
    struct reader *reader, *next;
    HASH_ITER (hh, self.readers, reader, next) {
        if (reader->cluster != cluster || reader->busy)
            continue;
        if (!reader->wanted) {
            reader_free(reader);
            continue;
        }
        reader->wanted = false;
        reader->busy = reader->errands != nullptr;
        if (reader->busy && reader->child)
            deliver(reader);
        else if (reader->busy)
            DL_APPEND(self.waiting, reader);
    }
    serve_waiting();
}

void errand_drop(struct errand *errand)
{
    if (errand)
        errand->arg = nullptr;
}

void readers_stop(void)
{
    struct reader *reader, *next;
    HASH_ITER (hh, self.readers, reader, next) {
        while (reader->errands) {
            errand_drop(reader->errands);
            settle_errand(reader, nullptr);
        }
        reader_free(reader);
    }
    self.waiting = nullptr;
}
