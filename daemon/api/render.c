#include "daemon/api/render.h"

#include "common/emit.h"
#include "daemon/engine/explain.h"
#include "daemon/engine/gate.h"
#include "daemon/engine/watch.h"

#include <sys/param.h>

void render_text(struct buffer *out, const char *key, const char *text)
{
    emit_text(out, key, text && *text ? text : nullptr);
}

void render_seconds(struct buffer *out, const char *key, int64_t duration)
{
    emit_real(out, key, duration / 1000.0);
}

void render_seconds_if(struct buffer *out, const char *key, bool known, int64_t duration)
{
    if (known)
        render_seconds(out, key, duration);
    else
        emit_raw(out, key, "null");
}

static void render_ending(struct buffer *out, const char *key, const struct job *job)
{
    if (!job->closed) {
        emit_raw(out, key, "null");
        return;
    }
    struct buffer text = {};
    explain_job(&text, job);
    emit_object(out, key);
    emit_number(out, "exit", explain_exit(job));
    emit_text(out, "text", buffer_text(&text));
    emit_object_end(out);
    buffer_free(&text);
}

#define JOB_FIELDS(X)                                                                              \
    X(cluster, render_text, job->cluster ? job->cluster->name : nullptr)                           \
    X(id, emit_text, *facts->tasks ? JOB_ID(job) : job->id)                                        \
    X(group, render_text, facts->group)                                                            \
    X(attempt, emit_optional, facts->attempt, 0)                                                   \
    X(user, render_text, facts->user)                                                              \
    X(account, render_text, facts->account)                                                        \
    X(queue, render_text, facts->queue)                                                            \
    X(qos, render_text, facts->qos)                                                                \
    X(name, render_text, facts->name)                                                              \
    X(workdir, render_text, facts->workdir)                                                        \
    X(state, emit_text, state_names[facts->state])                                                 \
    X(native_state, render_text, facts->native_state)                                              \
    X(reason, render_text, job->why->reason)                                                       \
    X(detail, render_text, job->why->detail)                                                       \
    X(verdict, render_text, verdict_names[job->why->verdict])                                      \
    X(evidence, render_text, job->why->evidence)                                                   \
    X(submitted, emit_optional, facts->submitted, 0)                                               \
    X(started, emit_optional, facts->started, 0)                                                   \
    X(ended, emit_optional, facts->ended, 0)                                                       \
    X(time_limit, emit_optional, facts->time_limit, 0)                                             \
    X(exit_code, emit_optional, facts->exit_code, -1)                                              \
    X(nodes, render_text, facts->nodes)                                                            \
    X(node_count, emit_optional, facts->node_count, 0)                                             \
    X(labels, emit_raw, job->watch && job->watch->labels ? job->watch->labels : "{}")              \
    X(findings, emit_raw, job->findings ? job->findings : "[]")                                    \
    X(stale, emit_bool, stale)                                                                     \
    X(ending, render_ending, job)

#define NAME(name, ...) #name,
const char *const job_field_names[] = {JOB_FIELDS(NAME) nullptr};

void render_job(struct buffer *out, const struct job *job, uint32_t fields)
{
    const struct job_facts *facts = job->facts;
    bool stale = job->cluster && cluster_is_stale(job->cluster);
    uint32_t bit = 0;
#define WRITE(name, write, ...)                                                                    \
    if (fields >> bit++ & 1)                                                                       \
        write(out, #name, __VA_ARGS__);
    JOB_FIELDS(WRITE)
}

void render_jobs(struct buffer *out, struct job *const *jobs, size_t count, uint32_t fields)
{
    for (size_t i = 0; i < count; i++) {
        emit_object(out, nullptr);
        render_job(out, jobs[i], fields);
        emit_object_end(out);
    }
}

void render_change(struct buffer *out, const struct stored_change *change)
{
    emit_number(out, "time", change->time);
    emit_number(out, "attempt", change->attempt);
    emit_text(out, "state", state_names[change->state]);
    render_text(out, "reason", change->reason);
    render_text(out, "verdict", verdict_names[change->verdict]);
}

void render_history_entry(void *out, const struct stored_change *change)
{
    if (change->quiet)
        return;
    emit_object(out, nullptr);
    render_change(out, change);
    emit_object_end(out);
}

void render_action(struct buffer *out, const struct stored_action *action)
{
    emit_number(out, "time", action->time);
    emit_text(out, "cluster", action->cluster);
    emit_text(out, "id", action->id);
    emit_number(out, "attempt", action->attempt);
    emit_text(out, "user", action->user);
    render_text(out, "name", action->name);
    emit_text(out, "policy", action->policy);
    emit_text(out, "rule", action->rule);
    render_seconds(out, "limit", action->limit);
    render_seconds(out, "elapsed", action->elapsed);
    emit_text(out, "action", action->action);
    render_text(out, "evidence", action->evidence);
    emit_text(out, "outcome", action->outcome);
    render_text(out, "note", action->note);
    emit_number(out, "tries", action->tries);
    emit_optional(out, "settled", action->settled, 0);
}

static const char *note_of(const struct job *job, const struct ruling *ruling, struct error *note)
{
    if (ruling->note)
        return ruling->note;
    if (job->absence)
        return "the scheduler does not list it";
    if (ruling->counting && gate_check(job, ruling, note) != GATE_OPEN)
        return note->text;
    if (ruling->counting)
        return cluster_is_stale(job->cluster) ? "the cluster is stale" : nullptr;
    if (ruling->rule == KEY_FATAL_OUTPUT)
        return "no line of its output has matched";
    if (ruling->rule == KEY_MAX_SILENCE)
        return "silence counts from the first line that matches 'progress', and none has";
    if (ruling->rule == KEY_MAX_SLOWDOWN)
        return "its last steps are not known to be that slow";
    if (job->facts->state != STATE_PENDING)
        return "the job is not pending";
    struct overrides overrides =
        rules_overrides(job->plan, ruling->side == SIDE_WATCH ? ruling->policy : nullptr);
    error_format(note, "its verdict is %s",
                 verdict_names[clocks_verdict(&job->clocks.now, &overrides)]);
    return note->text;
}

void render_ruling(struct buffer *out, const struct job *job, const struct ruling *ruling)
{
    struct error note;
    emit_text(out, "policy", ruling->policy->name);
    emit_text(out, "rule", keys[ruling->rule].name);
    emit_text(out, "action", action_names[ruling->action]);
    render_seconds(out, "limit", ruling->limit);
    render_seconds(out, "elapsed", ruling->elapsed);
    render_seconds_if(out, "due_in", ruling->counting, MAX(0, ruling->limit - ruling->elapsed));
    emit_bool(out, "due", ruling->due);
    emit_text(out, "note", note_of(job, ruling, &note));
}
