#include "plugins/slurm/accounting.h"

#include "common/duration.h"
#include "common/text.h"
#include "plugins/slurm/call.h"
#include "plugins/slurm/fields.h"
#include "plugins/slurm/tree.h"

#include <stdlib.h>
#include <sys/param.h>

constexpr int64_t PATIENCE = 15 * SECOND;
constexpr int64_t SHORT_PATIENCE = 5 * SECOND;
constexpr int64_t PROBE_EVERY = 30 * SECOND;
constexpr int64_t ABSENCE_KEEPS = 5 * MINUTE;

enum { IDS_PER_QUESTION = 200 };

static enum accounting state;
static int64_t asked, quiet_until;
static char *warning;

enum accounting accounting_ask(enum question question, const char *subject, json_t **rows)
{
    *rows = nullptr;
    bool brief = question == ASK_USER || state == ACCOUNTING_DOWN;
    int64_t began = monotonic_now(),
            patience = MIN(brief ? SHORT_PATIENCE : PATIENCE, call_left() / 2);
    if (began < quiet_until)
        return state;
    if (patience < SECOND / 4)
        return ACCOUNTING_DOWN;
    struct error err;
    state = transport_ask(question, subject, patience, rows, &err);
    asked = monotonic_now();
    /* A daemon that hangs may take a third of the plugin's time at most. */
    if (state != ACCOUNTING_UP)
        quiet_until = asked + (state == ACCOUNTING_NONE ? ABSENCE_KEEPS
                                                        : MAX(2 * (asked - began), 2 * SECOND));
    free(warning);
    warning = state == ACCOUNTING_DOWN ? mem_printf("Accounting is down: %s", err.text) : nullptr;
    return state;
}

static void read_row(const json_t *row, struct joblist *list)
{
    static const struct field fields[] = {
        FIELD_NUMBER(id, "job_id"),
        FIELD_NUMBER(array_id, "array/job_id"),
        FIELD_NUMBER(task, "array/task_id"),
        FIELD_NUMBER(het_id, "het/job_id"),
        FIELD_NUMBER(het_offset, "het/job_offset"),
        FIELD_NUMBER(uid, "user_id"),
        FIELD_NUMBER(submitted, "time/submission"),
        FIELD_NUMBER(started, "time/start"),
        FIELD_NUMBER(ended, "time/end"),
        FIELD_NUMBER(minutes, "time/limit"),
        FIELD_NUMBER(node_count, "allocation_nodes"),
        FIELD_NUMBER(restarts, "restart_cnt"),
        FIELD_TEXT(user, "user"),
        FIELD_TEXT(account, "account"),
        FIELD_TEXT(partitions, "partition"),
        FIELD_TEXT(qos, "qos"),
        FIELD_TEXT(name, "name"),
        FIELD_TEXT(workdir, "working_directory"),
        FIELD_TEXT(nodes, "nodes"),
        FIELD_TEXT(cancelled_by, "kill_request_user"),
        {},
    };
    struct sjob *job = fields_read(row, fields, "state/current", list);
    if (!job->node_count || text_equal(job->nodes, "None assigned"))
        job->nodes = nullptr;
    /* A row of a run that was requeued or resized is no ending; another row follows it. Nor is a
     * row without an end time: a late start record brings the job's final state ahead of the record
     * that has its exit code, who cancelled it, and whether it was requeued. */
    if (job->marks & MARK_REQUEUED || !job->ended)
        job->base = BASE_PENDING;
    job->marks &= MARK_REQUEUED | MARK_REVOKED;
}

enum accounting accounting_jobs(const struct controller *controller, const uint32_t *ids,
                                size_t *count, struct joblist *list)
{
    enum accounting status = ACCOUNTING_UP;
    struct buffer subject = {};
    int64_t last_start = monotonic_now() + MIN(SHORT_PATIENCE, call_left() / 4);
    size_t done = 0, size = controller->asks_singly ? 1 : IDS_PER_QUESTION;
    while (done < *count && status == ACCOUNTING_UP && (!done || monotonic_now() < last_start)) {
        subject.length = 0;
        for (size_t end = MIN(*count, done + size); done < end; done++)
            buffer_printf(&subject, "%s%u", subject.length ? "," : "", ids[done]);
        json_t *rows;
        status = accounting_ask(ASK_JOBS, buffer_text(&subject), &rows);
        for (size_t i = 0; i < json_array_size(rows); i++)
            read_row(json_array_get(rows, i), list);
        json_decref(rows);
    }
    if (status == ACCOUNTING_UP)
        *count = done;
    buffer_free(&subject);
    return status;
}

void accounting_probe(const char *caller)
{
    json_t *rows = nullptr;
    if (!asked || state == ACCOUNTING_DOWN || monotonic_now() - asked >= PROBE_EVERY)
        accounting_ask(ASK_USER, caller, &rows);
    json_decref(rows);
}

const char *accounting_warning(void)
{
    return warning;
}
