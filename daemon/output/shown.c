#include "daemon/output/shown.h"

#include "common/emit.h"
#include "daemon/engine/job.h"
#include "daemon/output/pace.h"

#include <math.h>

bool caller_reads_files(const struct caller *caller, int64_t uid, const char *user)
{
    return caller->uid == 0 ||
           job_owned_by(&(struct job_facts){.uid = uid, .user = user}, caller->uid, caller->name);
}

struct lines {
    struct buffer *out;
    int64_t attempt;
};

static void add_line(void *arg, const struct fatal_line *line)
{
    const struct lines *lines = arg;
    if (lines->attempt && lines->attempt != line->attempt)
        return;
    emit_object(lines->out, nullptr);
    emit_number(lines->out, "attempt", line->attempt);
    emit_number(lines->out, "time", line->time);
    emit_text(lines->out, "file", line->file);
    emit_text(lines->out, "line", line->line);
    emit_object_end(lines->out);
}

void shown_lines(struct buffer *out, struct db *db, int64_t job, int64_t attempt, bool allowed)
{
    emit_array(out, "fatal_lines");
    if (allowed)
        store_fatal_lines(db, job, add_line, &(struct lines){out, attempt});
    emit_array_end(out);
}

static void emit_seconds(struct buffer *out, const char *key, double seconds)
{
    emit_real(out, key, seconds < 0 ? NAN : round(seconds * 1e6) / 1e6);
}

int64_t shown_run(struct buffer *out, struct db *db, int64_t job)
{
    struct stored_run run;
    if (!store_shown_run(db, job, &run)) {
        emit_raw(out, "run", "null");
        return 0;
    }
    struct series series = {};
    struct pace pace;
    store_run_steps(db, &run.key, &series);
    pace_judge(&(struct run){.series = &series, .silences = &(struct silences){.count = 0}}, &pace);
    emit_object(out, "run");
    emit_number(out, "attempt", run.key.attempt);
    emit_seconds(out, "baseline", run.source ? run.baseline : -1);
    emit_text(out, "baseline_from", baseline_names[run.source & 3]);
    emit_seconds(out, "typical", pace.typical);
    emit_seconds(out, "present", pace.present);
    emit_array(out, "steps");
    for (size_t i = 0; i < series.count; i++) {
        const struct step *step = &series.steps[i];
        emit_object(out, nullptr);
        emit_real(out, "step", step->number);
        emit_real(out, "count", step->count);
        emit_seconds(out, "seconds", step->seconds);
        emit_number(out, "time", run.started + (int64_t)step->at);
        emit_bool(out, "slow", run.source && step_ratio(step, run.baseline) >= SLOW_FACTOR);
        emit_object_end(out);
    }
    emit_array_end(out);
    emit_object_end(out);
    series_clear(&series);
    return run.kind;
}
