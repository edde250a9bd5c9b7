/* GET /v1/stats */
#include "common/text.h"
#include "daemon/api/render.h"
#include "daemon/config/settings.h"
#include "daemon/insight/advice.h"
#include "daemon/insight/lengths.h"
#include "daemon/insight/routes.h"
#include "daemon/insight/survey.h"

#include <uthash.h>

struct reason_row {
    const char *reason; /* the past's own copy, whose address is the key */
    unsigned verdicts;  /* a bit for each that came with it */
    int64_t jobs, last_job;
    struct lengths started;
    struct extent others[SEQUEL_COUNT];
    UT_hash_handle hh;
};

struct queue_rows {
    struct reason_row *rows;
    UT_hash_handle hh;
    char name[];
};

struct stats {
    struct survey survey;
    /* The configuration may be reloaded meanwhile, so this is a copy. */
    struct policy *policies;
    size_t policy_count;
    struct cluster_stats {
        struct queue_rows *queues;
        struct advice advice;
    } *clusters;
    size_t cluster_count;
};

static char **copy_texts(char *const *texts)
{
    char **copy = nullptr;
    size_t count = 0;
    for (; texts && *texts; texts++)
        APPEND(copy, count) = mem_copy(*texts);
    if (count)
        APPEND(copy, count) = nullptr;
    return copy;
}

static void copy_policies(struct stats *stats, const struct config *config)
{
    for (size_t i = 0; i < config->policy_count; i++) {
        struct policy copy = config->policies[i];
        copy.name = copy.values = nullptr;
        for (int field = 0; field < MATCH_COUNT; field++)
            copy.match[field] = copy_texts(copy.match[field]);
        for (int key = 0; key < KEY_COUNT; key++)
            copy.settings[key].texts = copy_texts(copy.settings[key].texts);
        APPEND(stats->policies, stats->policy_count) = copy;
    }
}

static void begin(struct survey *survey)
{
    struct stats *stats = (struct stats *)survey;
    stats->cluster_count = survey->lines.count;
    stats->clusters = mem_alloc(stats->cluster_count * sizeof(*stats->clusters));
}

static struct queue_rows *queue_named(struct cluster_stats *cluster, const char *name)
{
    struct queue_rows *queue;
    HASH_FIND_STR(cluster->queues, name, queue);
    if (!queue) {
        queue = mem_alloc(sizeof(*queue) + strlen(name) + 1);
        memcpy(queue->name, name, strlen(name) + 1);
        HASH_ADD_STR(cluster->queues, name, queue);
    }
    return queue;
}

static struct reason_row *row_of(struct queue_rows *queue, const char *reason)
{
    struct reason_row *row;
    HASH_FIND_PTR(queue->rows, &reason, row);
    if (!row) {
        row = mem_alloc(sizeof(*row));
        row->reason = reason;
        HASH_ADD_PTR(queue->rows, reason, row);
    }
    return row;
}

static void add_spell(struct reason_row *row, const struct trace *trace, int64_t began,
                      int64_t ended)
{
    enum sequel sequel = sequel_of(trace, ended);
    if (sequel != SEQUEL_STARTED)
        extent_add(&row->others[sequel], ended - began);
    if (sequel == SEQUEL_STARTED || began < trace->started_clock) {
        lengths_add(&row->started, (sequel ? trace->started_clock : ended) - began);
        row->jobs += row->last_job != trace->job->number;
        row->last_job = trace->job->number;
    }
}

static bool same_reason(const struct change *a, const struct change *b)
{
    return a->state == b->state && a->attempt == b->attempt && a->reason == b->reason;
}

static void add_reasons(struct cluster_stats *cluster, const struct trace *trace, int64_t since)
{
    struct queue_rows *queue = queue_named(cluster, trace->job->facts.queue);
    const struct step *end = trace->steps + trace->count;
    for (const struct step *first = trace->steps, *next = first; first < end; first = next) {
        unsigned verdicts = 0;
        for (; next < end && same_reason(&first->change, &next->change); next++)
            verdicts |= 1U << (next->change.verdict & 7);
        if (first->change.state != STATE_PENDING || (next < end && next->time < since))
            continue;
        struct reason_row *row = row_of(queue, first->change.reason);
        row->verdicts |= verdicts;
        add_spell(row, trace, first->change.clock,
                  next < end ? next->change.clock : timeline_last(trace->line)->clock);
    }
}

/* No rule judges a part that has a leader. */
static bool wants(struct survey *, const struct trace *trace)
{
    return !*trace->job->facts.leader;
}

static void visit(struct survey *survey, const struct trace *trace)
{
    struct stats *stats = (struct stats *)survey;
    struct cluster_stats *cluster = &stats->clusters[survey_line_index(survey, trace->line)];
    struct plan plan;
    plan_make(&plan, stats->policies, stats->policy_count, trace->job->cluster, &trace->job->facts);
    struct overrides overrides = rules_overrides(&plan, nullptr);
    add_reasons(cluster, trace, survey->since);
    advice_add(&cluster->advice, trace, &overrides, survey->since);
}

static int compare_queues(const struct queue_rows *a, const struct queue_rows *b)
{
    return strcmp(a->name, b->name);
}

static int compare_rows(const struct reason_row *a, const struct reason_row *b)
{
    return strcmp(a->reason, b->reason);
}

static void render_row(struct buffer *out, const struct reason_row *row)
{
    render_text(out, "reason", row->reason);
    emit_array(out, "verdicts");
    for (int verdict = VERDICT_QUEUED; verdict <= VERDICT_DOOMED; verdict++)
        if (row->verdicts & 1U << verdict)
            emit_text(out, nullptr, verdict_names[verdict]);
    emit_array_end(out);
    for (int sequel = 0; sequel < SEQUEL_COUNT; sequel++) {
        emit_object(out, sequel_names[sequel]);
        if (sequel == SEQUEL_STARTED) {
            extent_render(out, &(struct extent){row->started.count, row->started.longest});
            emit_number(out, "jobs", row->jobs);
            render_seconds_if(out, "median", row->jobs, lengths_percentile(&row->started, 50));
            render_seconds_if(out, "p99", row->jobs, lengths_percentile(&row->started, 99));
        } else {
            extent_render(out, &row->others[sequel]);
        }
        emit_object_end(out);
    }
}

static void render_reasons(struct buffer *out, struct cluster_stats *cluster, const char *name)
{
    HASH_SORT(cluster->queues, compare_queues);
    for (struct queue_rows *queue = cluster->queues; queue; queue = queue->hh.next) {
        HASH_SORT(queue->rows, compare_rows);
        for (const struct reason_row *row = queue->rows; row; row = row->hh.next) {
            emit_object(out, nullptr);
            emit_text(out, "cluster", name);
            render_text(out, "queue", queue->name);
            render_row(out, row);
            emit_object_end(out);
        }
    }
}

static void end(struct survey *survey, struct db *, struct buffer *out)
{
    struct stats *stats = (struct stats *)survey;
    emit_array(out, "reasons");
    for (size_t i = 0; i < stats->cluster_count; i++)
        render_reasons(out, &stats->clusters[i], survey->lines.items[i].cluster);
    emit_array_end(out);
    emit_array(out, "limits");
    for (size_t i = 0; i < stats->cluster_count; i++)
        advice_render(out, &stats->clusters[i].advice, &survey->lines.items[i]);
    emit_array_end(out);
}

static void free_rows(struct queue_rows *queue)
{
    struct reason_row *row = queue->rows, *next;
    HASH_CLEAR(hh, queue->rows);
    for (; row; row = next) {
        next = row->hh.next;
        lengths_free(&row->started);
        free(row);
    }
}

static void free_queues(struct cluster_stats *cluster)
{
    struct queue_rows *queue = cluster->queues, *next;
    HASH_CLEAR(hh, cluster->queues);
    for (; queue; queue = next) {
        next = queue->hh.next;
        free_rows(queue);
        free(queue);
    }
}

static void destroy(struct survey *survey)
{
    struct stats *stats = (struct stats *)survey;
    for (size_t i = 0; i < stats->cluster_count; i++)
        free_queues(&stats->clusters[i]);
    for (size_t i = 0; i < stats->policy_count; i++)
        settings_clear(&stats->policies[i]);
    free(stats->policies);
    free(stats->clusters);
    free(stats);
}

void stats_get(struct request *request)
{
    static const struct survey_ops ops = {begin, wants, visit, end, destroy};
    struct stats *stats = mem_alloc(sizeof(*stats));
    copy_policies(stats, request->engine->config);
    survey_start(&stats->survey, &ops, request);
}
