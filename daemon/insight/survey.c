#include "daemon/insight/survey.h"

#include "common/duration.h"
#include "daemon/api/render.h"

enum { STEP_MS = 25 };

struct visit {
    struct survey *survey;
    struct db *db;
};

bool survey_wants(const struct survey *survey, int64_t uid, const char *user)
{
    return caller_sees(&survey->study.request->caller, uid, user) &&
           list_allows(survey->users, user);
}

static void render_lines(struct buffer *out, const struct timelines *lines)
{
    emit_array(out, "clusters");
    for (size_t i = 0; i < lines->count; i++) {
        const struct timeline *line = &lines->items[i];
        emit_object(out, nullptr);
        emit_text(out, "name", line->cluster);
        emit_number(out, "since", line->polls->time);
        emit_number(out, "until", timeline_last(line)->time);
        render_seconds(out, "observed", timeline_observed(line));
        emit_object_end(out);
    }
    emit_array_end(out);
}

/* A job may wait in several queues at once. */
static bool wants_queue(const struct survey *survey, const char *queues)
{
    if (!survey->queues)
        return true;
    bool wanted = false;
    char *copy = mem_copy(queues);
    for (char *rest = copy, *queue; (queue = strsep(&rest, ","));)
        wanted |= list_allows(survey->queues, queue);
    free(copy);
    return wanted;
}

static bool visit_job(void *arg, const struct stored_job *job)
{
    const struct visit *visit = arg;
    struct survey *survey = visit->survey;
    struct trace trace = {.job = job, .line = timelines_find(&survey->lines, job->cluster)};
    if (trace.line && survey_wants(survey, job->facts.uid, job->facts.user) &&
        wants_queue(survey, job->facts.queue) &&
        (!survey->ops->wants || survey->ops->wants(survey, &trace)))
        trace_read(&trace, visit->db, &survey->past);
    if (trace.count)
        survey->ops->visit(survey, &trace);
    return true;
}

static void choose(void *arg, int64_t job)
{
    struct survey *survey = arg;
    int64_t bit = job - survey->past.first_job;
    survey->chosen[bit / 8] |= 1 << bit % 8;
    survey->total++;
}

static void begin(struct survey *survey, struct db *db)
{
    past_load(&survey->past, db);
    survey->chosen = mem_alloc((survey->past.last_job - survey->past.first_job) / 8 + 1);
    timelines_load(&survey->lines, db, survey->since, survey->clusters);
    survey->ops->begin(survey);
    if (survey->lines.count && !survey->study.status)
        store_job_numbers(db, survey->since, choose, survey);
}

static void end(struct survey *survey, struct db *db)
{
    struct buffer *out = &survey->study.out;
    emit_object(out, nullptr);
    emit_bool(out, "own_jobs_only", !survey->study.request->caller.reader);
    render_lines(out, &survey->lines);
    survey->ops->end(survey, db, out);
    buffer_puts(out, "}\n");
    survey->study.finished = true;
}

static void visit_some(struct survey *survey, struct db *db)
{
    int64_t until = monotonic_now() + STEP_MS;
    store_widen_cache(db, true);
    while (survey->done < survey->total) {
        int64_t bit = survey->next++;
        if (!(survey->chosen[bit / 8] & 1 << bit % 8))
            continue;
        store_numbered_job(db, survey->past.first_job + bit, visit_job,
                           &(struct visit){survey, db});
        if (++survey->done % 16 == 0 && monotonic_now() > until)
            break;
    }
    store_widen_cache(db, false);
}

static void step(struct study *study, struct db *db)
{
    struct survey *survey = (struct survey *)study;
    if (!survey->chosen)
        begin(survey, db);
    if (study->status)
        return;
    visit_some(survey, db);
    if (survey->done == survey->total)
        end(survey, db);
    else
        study->progress = (int)(1000 * survey->done / survey->total);
}

static void destroy(struct study *study)
{
    struct survey *survey = (struct survey *)study;
    timelines_free(&survey->lines);
    past_free(&survey->past);
    free(survey->chosen);
    json_decref(survey->clusters);
    survey->ops->destroy(survey);
}

static json_t *read_clusters(struct request *request)
{
    const json_t *given = request_list(request, "cluster", true), *name;
    json_t *names = given ? json_array() : nullptr;
    size_t index;
    json_array_foreach (given, index, name) {
        const struct cluster *cluster = request_find_cluster(request, json_string_value(name));
        if (cluster && !list_allows(names, cluster->name))
            json_array_append_new(names, json_string_nocheck(cluster->name));
    }
    return names;
}

void survey_start(struct survey *survey, const struct survey_ops *ops, struct request *request)
{
    static const struct study_ops study_ops = {step, destroy, "application/json"};
    survey->ops = ops;
    survey->clusters = read_clusters(request);
    survey->since = request_number(request, "since", survey->since);
    survey->users = request_list(request, "user", true);
    survey->queues = request_list(request, "queue", true);
    study_start(&survey->study, &study_ops, request);
}
