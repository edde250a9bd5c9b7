/* POST /v1/replay. Anyone may send a file, so it is only parsed: no plugin is started and no path
 * in it is touched. Its plugins' options and reasons are checked by what the running ones said. */
#include "common/text.h"
#include "daemon/api/render.h"
#include "daemon/insight/rerun.h"
#include "daemon/insight/routes.h"
#include "daemon/insight/survey.h"
#include "daemon/insight/trips.h"

enum { DEFAULT_LIMIT = 1000, LIMIT_MAX = 1000000, TRIPS_MAX = 1000 };

/* What in fact came of a job after the poll at which it was due. */
enum fate { FATE_COMPLETED, FATE_STARTED, FATE_PENDING, FATE_CANCELLED, FATE_LEFT, FATE_COUNT };
static const char *const fate_names[] = {"completed", "started", "pending", "cancelled", "left"};

struct tally {
    int64_t fates[FATE_COUNT], cancels;
};

struct replay {
    struct survey survey;
    const char *text, *file;
    json_t *greetings; /* by plugin */
    struct config *config;
    struct engine engine;
    struct cluster *clusters; /* by timeline */
    struct rerun rerun;

    struct tally *rules; /* by policy, then rule */
    struct tally jobs;
    int64_t last_job;
    struct trips trips;
    int64_t limit;
    /* Those that went on to start, and the others. */
    struct listing {
        struct buffer rows;
        size_t *ends, count;
    } lists[2];
    struct buffer notes;
};

static void add_note(struct replay *replay, char *note)
{
    emit_text(&replay->notes, nullptr, note);
    free(note);
}

static int read_config(struct replay *replay, struct error *err)
{
    struct config *config = config_parse(replay->file, replay->text, strlen(replay->text), err);
    if (!(replay->config = config))
        return -1;
    bool all_known = true;
    for (size_t i = 0; i < config->cluster_count; i++) {
        struct cluster_config *cluster = &config->clusters[i];
        const json_t *greeting = json_object_get(replay->greetings, cluster->plugin);
        if (greeting && config_greeted(cluster, greeting, err) < 0)
            return -1;
        if (!greeting)
            add_note(replay, mem_printf("The daemon does not run the plugin of cluster %s, so its "
                                        "options and the file's reasons are not checked.",
                                        cluster->name));
        all_known &= greeting != nullptr;
    }
    if (all_known && config_check_reasons(config, err) < 0)
        return -1;
    return config_check_warnings(config, err);
}

static void note_other_rules(struct replay *replay, const struct policy *policy)
{
    for (int rule = PENDING_RULES; rule < RULE_COUNT; rule++)
        if (policy_get(policy, rule))
            add_note(replay, mem_printf("%s of policy %s is about running jobs, and is not "
                                        "replayed; 'qwarden try' runs it on a file.",
                                        keys[rule].name, policy->name));
}

static void begin(struct survey *survey)
{
    struct replay *replay = (struct replay *)survey;
    buffer_puts(&replay->notes, "[");
    if (read_config(replay, &survey->study.fault) < 0) {
        survey->study.status = STATUS_BAD;
        return;
    }
    const struct config *config = replay->config;
    replay->rules = mem_alloc(config->policy_count * PENDING_RULES * sizeof(*replay->rules));
    replay->clusters = mem_alloc(survey->lines.count * sizeof(*replay->clusters));
    for (size_t i = 0; i < config->cluster_count; i++) {
        const char *name = config->clusters[i].name;
        const struct timeline *line = timelines_find(&survey->lines, name);
        if (line)
            replay->clusters[survey_line_index(survey, line)] =
                (struct cluster){.engine = &replay->engine, .config = &config->clusters[i]};
        else if (list_allows(survey->clusters, name))
            add_note(replay, mem_printf("Cluster %s has no history in this time.", name));
    }
    for (size_t i = 0; i < survey->lines.count; i++)
        if (!replay->clusters[i].config)
            add_note(replay, mem_printf("Cluster %s is not in the file, and is left out.",
                                        survey->lines.items[i].cluster));
    for (size_t i = 0; i < config->policy_count; i++)
        note_other_rules(replay, &config->policies[i]);
}

static enum fate fate_of(const struct trace *trace, size_t poll)
{
    if (timeline_poll_of(trace->line, trace->completed_seq) > poll)
        return FATE_COMPLETED;
    if (timeline_poll_of(trace->line, trace->started_seq) > poll)
        return FATE_STARTED;
    return trace_is_pending(trace) ? FATE_PENDING : trace->job->claim ? FATE_CANCELLED : FATE_LEFT;
}

/* The job as that poll showed it. */
static const struct change *change_at(const struct trace *trace, size_t poll)
{
    size_t at = trace->count - 1;
    while (at && timeline_poll_of(trace->line, trace->steps[at].seq) > poll)
        at--;
    return &trace->steps[at].change;
}

static void add_due(void *arg, const struct trace *trace, size_t poll, const struct ruling *ruling,
                    const char *held)
{
    struct replay *replay = arg;
    const struct stored_job *job = trace->job;
    enum fate fate = fate_of(trace, poll);
    struct tally *rule =
        &replay->rules[(ruling->policy - replay->config->policies) * PENDING_RULES + ruling->rule];
    rule->fates[fate]++;
    rule->cancels += !held;
    replay->jobs.fates[fate] += replay->last_job != job->number;
    replay->jobs.cancels += !held;
    replay->last_job = job->number;

    struct listing *list = &replay->lists[fate > FATE_STARTED];
    if ((int64_t)list->count > replay->limit)
        return;
    const struct change *change = change_at(trace, poll);
    struct buffer *out = &list->rows;
    emit_object(out, nullptr);
    emit_number(out, "time", trace->line->polls[poll].time);
    emit_text(out, "cluster", job->cluster);
    emit_text(out, "id", shown_id(job->facts.id, job->facts.tasks).text);
    emit_number(out, "attempt", change->attempt);
    emit_text(out, "user", job->facts.user);
    render_text(out, "name", job->facts.name);
    render_text(out, "queue", job->facts.queue);
    render_text(out, "reason", change->reason);
    emit_text(out, "policy", ruling->policy->name);
    emit_text(out, "rule", keys[ruling->rule].name);
    render_seconds(out, "limit", ruling->limit);
    render_seconds(out, "elapsed", ruling->elapsed);
    emit_text(out, "action", action_names[held ? ACTION_REPORT : ruling->action]);
    render_text(out, "note", ruling->action == ACTION_REPORT ? nullptr : held);
    emit_text(out, "fate", fate_names[fate]);
    emit_object_end(out);
    APPEND(list->ends, list->count) = out->length;
}

static bool wants(struct survey *survey, const struct trace *trace)
{
    struct replay *replay = (struct replay *)survey;
    const struct stored_job *job = trace->job;
    const struct config *config = replay->config;
    replay->rerun.cluster = &replay->clusters[survey_line_index(survey, trace->line)];
    if (!replay->rerun.cluster->config || *job->facts.leader ||
        !cluster_polls_for(replay->rerun.cluster, &job->facts))
        return false;
    plan_make(&replay->rerun.plan, config->policies, config->policy_count, job->cluster,
              &job->facts);
    return replay->rerun.plan.has_rules;
}

static void visit(struct survey *survey, const struct trace *trace)
{
    rerun_job(&((struct replay *)survey)->rerun, trace);
}

static void render_tally(struct buffer *out, const struct tally *tally)
{
    int64_t due = 0;
    for (int fate = 0; fate < FATE_COUNT; fate++) {
        due += tally->fates[fate];
        emit_number(out, fate_names[fate], fate <= FATE_STARTED ? due : tally->fates[fate]);
    }
    emit_number(out, "due", due);
    emit_number(out, "would_cancel", tally->cancels);
}

static void render_rules(struct buffer *out, const struct replay *replay)
{
    emit_array(out, "rules");
    for (size_t i = 0; i < replay->config->policy_count * PENDING_RULES; i++) {
        const struct policy *policy = &replay->config->policies[i / PENDING_RULES];
        if (!policy_get(policy, i % PENDING_RULES))
            continue;
        emit_object(out, nullptr);
        emit_text(out, "policy", policy->name);
        emit_text(out, "rule", keys[i % PENDING_RULES].name);
        render_seconds(out, "limit", policy_number(policy, i % PENDING_RULES, 0));
        emit_text(out, "action", action_names[policy_number(policy, KEY_ACTION, ACTION_REPORT)]);
        render_tally(out, &replay->rules[i]);
        emit_object_end(out);
    }
    emit_array_end(out);
}

static void render_jobs_due(struct buffer *out, const struct replay *replay)
{
    size_t room = replay->limit;
    emit_array(out, "jobs");
    for (const struct listing *list = replay->lists; list < replay->lists + 2; list++) {
        size_t shown = list->count < room ? list->count : room;
        if (!shown)
            continue;
        buffer_puts(out, room < (size_t)replay->limit ? "," : "");
        buffer_add(out, list->rows.data, list->ends[shown - 1]);
        room -= shown;
    }
    emit_array_end(out);
    emit_bool(out, "more", replay->lists[0].count + replay->lists[1].count > (size_t)replay->limit);
}

static void end(struct survey *survey, struct db *, struct buffer *out)
{
    struct replay *replay = (struct replay *)survey;
    render_tally(out, &replay->jobs);
    render_rules(out, replay);
    emit_array(out, "breakers");
    size_t trips = trips_render(out, &replay->trips, TRIPS_MAX);
    emit_array_end(out);
    emit_number(out, "trips", (int64_t)trips);
    emit_array_end(&replay->notes);
    emit_raw(out, "notes", buffer_text(&replay->notes));
    render_jobs_due(out, replay);
}

static void destroy(struct survey *survey)
{
    struct replay *replay = (struct replay *)survey;
    for (size_t i = 0; i < COUNT(replay->lists); i++) {
        buffer_free(&replay->lists[i].rows);
        free(replay->lists[i].ends);
    }
    buffer_free(&replay->notes);
    trips_free(&replay->trips);
    config_free(replay->config);
    json_decref(replay->greetings);
    free(replay->clusters);
    free(replay->rules);
    free(replay);
}

void replay_post(struct request *request)
{
    static const struct survey_ops ops = {begin, wants, visit, end, destroy};
    const struct config *running = request->engine->config;
    struct replay *replay = mem_alloc(sizeof(*replay));
    replay->rerun = (struct rerun){.due = add_due, .arg = replay, .trips = &replay->trips};
    replay->engine.uid = request->engine->uid;
    replay->text = request_text(request, "config");
    replay->file = request_text(request, "file");
    replay->file = replay->file ? replay->file : "config";
    replay->limit = request_number(request, "limit", DEFAULT_LIMIT);
    if (!replay->text)
        request_fault(request, "'config' is needed: the text of a configuration file");
    if (replay->limit > LIMIT_MAX)
        request_fault(request, "'limit' may be up to %d", LIMIT_MAX);
    replay->greetings = json_object();
    for (size_t i = 0; i < running->cluster_count; i++)
        json_object_set_new(replay->greetings, running->clusters[i].plugin,
                            json_deep_copy(running->clusters[i].greeting));
    survey_start(&replay->survey, &ops, request);
}
