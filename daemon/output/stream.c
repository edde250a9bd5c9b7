/* The output rules' clocks run only between two sound answers in a row, and whatever may have been
 * a sign of life is taken for one. Evidence goes to logs, notices and admins, so it quotes the
 * pattern and never the line. */
#include "daemon/output/stream.h"

#include "common/duration.h"
#include "common/emit.h"
#include "daemon/output/claims.h"

#include <math.h>
#include <sys/param.h>

enum { RUN_TASKS_MAX = 20000, RUN_TASK_BYTES_MAX = 4 << 20 };
/* How far the clocks of a scheduler and of a file server are allowed to differ. */
constexpr int64_t SKEW = MINUTE;

enum { REWIND_NONE, REWIND_FATAL, REWIND_ALL, REWIND_NEVER, REWIND_SKIP };
static const char *const rewind_names[] = {nullptr, "fatal", "all", "never", "skip"};

struct run_key stream_key(const struct stream *stream)
{
    return (struct run_key){stream->job->number, stream->reading.attempt, stream->side};
}

static void forget_steps(struct stream *stream)
{
    struct run_key key = stream_key(stream);
    struct reading *reading = &stream->reading;
    store_drop_run(stream->job->cluster->engine->store, &key);
    series_clear(&stream->series);
    reading->progressed = reading->stepped = -1;
    reading->tasks = reading->task_bytes = reading->slow = 0;
    stream->total = 0;
    stream->usual = (struct usual){};
    stream->pace = (struct pace){};
    stream->recorded = (struct stored_run){};
}

struct stream *stream_new(struct job *job, enum side side, const struct wants *wants)
{
    struct stream *stream = mem_alloc(sizeof(*stream));
    stream->job = job;
    stream->side = side;
    stream->reading = (struct reading){.attempt = job->facts->attempt,
                                       .seals = wants->seals,
                                       .progressed = -1,
                                       .stepped = -1,
                                       .fatal = -1};
    stream->facts.standstill = STREAM_UNREAD;
    if (wants->progress)
        forget_steps(stream);
    return stream;
}

void stream_free(struct stream *stream)
{
    if (!stream)
        return;
    errand_drop(stream->errand);
    json_decref(stream->answer);
    series_clear(&stream->series);
    free(stream->marks);
    free(stream->trouble);
    free(stream->fatal_evidence);
    free(stream->slowdown_evidence);
    free(stream);
}

void stream_adapt(struct stream *stream, const struct wants *wants)
{
    struct reading *reading = &stream->reading;
    bool fatal = reading->seals.fatal != wants->seals.fatal;
    bool progress = reading->seals.progress != wants->seals.progress;
    if (!fatal && !progress)
        return;
    errand_drop(stream->errand);
    json_decref(stream->answer);
    stream->errand = nullptr;
    stream->answer = nullptr;
    if (fatal) {
        reading->fatal = -1;
        mem_replace(&stream->fatal_evidence, nullptr);
    }
    if (progress) {
        forget_steps(stream);
        stream->behind = true;
    }
    reading->rewind = MAX(reading->rewind, progress ? REWIND_ALL : REWIND_FATAL);
    reading->seals = wants->seals;
    stream->facts = (struct output_facts){.standstill = STREAM_UNREAD};
    stream->unsaved = true;
}

void stream_ask(struct stream *stream, const struct wants *wants)
{
    const struct job *job = stream->job;
    struct buffer out = {};
    struct error err;
    emit_object(&out, nullptr);
    if (wants_emit_files(&out, wants, job, &err) == 0) {
        if (wants->fatal && stream->reading.fatal < 0) {
            emit_array(&out, "fatal");
            for (char **pattern = wants->fatal->texts; *pattern; pattern++)
                emit_text(&out, nullptr, *pattern);
            emit_array_end(&out);
        }
        if (wants->progress)
            emit_text(&out, "progress", wants->progress->texts[0]);
        if (wants->progress && strstr(wants->progress->texts[0], "nodes"))
            emit_text(&out, "nodes", job->facts->nodes);
        if (stream->reading.rewind)
            emit_text(&out, "rewind", rewind_names[stream->reading.rewind]);
        if (stream->marks)
            emit_raw(&out, "marks", stream->marks);
        emit_object_end(&out);
        if (job->facts->started)
            stream->errand = readers_ask(job, stream->side, buffer_text(&out), stream, &err);
        else
            error_format(&err, "the scheduler does not say when it started");
    }
    buffer_free(&out);
    stream->asked = job->cluster->polls;
    if (!stream->errand)
        stream_note(stream, err.text);
}

void stream_note(struct stream *stream, const char *trouble)
{
    mem_replace(&stream->trouble, trouble);
    if (stream->facts.standstill || trouble)
        stream->facts.standstill = trouble ? stream->trouble : STREAM_UNREAD;
}

void stream_interrupt(struct stream *stream)
{
    stream->unsaved |= stream->reading.sound;
    stream->reading.sound = stream->unbroken = stream->timed = false;
}

void stream_finish(struct stream *stream)
{
    mem_replace(&stream->marks, nullptr);
    series_clear(&stream->series);
    stream->pace = (struct pace){};
    stream->silences.count = 0;
    stream->facts = (struct output_facts){.standstill = "the job has ended"};
    stream->reading.finished = stream->unsaved = true;
}

static bool is_true(const json_t *answer, const char *name)
{
    return json_is_true(json_object_get(answer, name));
}

static double number_of(const json_t *answer, const char *name)
{
    return json_number_value(json_object_get(answer, name));
}

static double item_of(const json_t *array, size_t index)
{
    return json_number_value(json_array_get(array, index));
}

static bool is_shared(const struct stream *stream)
{
    int64_t since = stream->reading.read.wall;
    size_t index;
    const json_t *key;
    json_array_foreach (json_object_get(stream->answer, "keys"), index, key)
        if (json_is_string(key) &&
            claims_shared(json_string_value(key), stream->job,
                          since ? since : stream->job->facts->started * SECOND - SKEW))
            return true;
    return false;
}

static void take_fatal(struct stream *stream)
{
    struct reading *reading = &stream->reading;
    size_t index;
    const json_t *match;
    json_array_foreach (json_object_get(stream->answer, "fatal"), index, match) {
        struct fatal_line line = {reading->attempt, stream->answered.wall / SECOND,
                                  json_string_value(json_array_get(match, 1)),
                                  json_string_value(json_array_get(match, 2))};
        if (reading->fatal < 0) {
            reading->fatal = reading->ran;
            reading->fatal_pattern = json_integer_value(json_array_get(match, 0));
        }
        store_put_fatal_line(stream->job->cluster->engine->store, stream->job->number, &line);
    }
}

static void take_tasks(struct stream *stream)
{
    struct reading *reading = &stream->reading;
    struct run_key key = stream_key(stream);
    size_t index;
    const json_t *task;
    json_array_foreach (json_object_get(stream->answer, "tasks"), index, task) {
        const char *nodes = json_string_value(json_array_get(task, 1));
        if (!nodes || reading->tasks >= RUN_TASKS_MAX || reading->task_bytes >= RUN_TASK_BYTES_MAX)
            return;
        reading->task_bytes += (int64_t)strlen(nodes);
        store_put_task(stream->job->cluster->engine->store, &key, reading->tasks++,
                       item_of(task, 0), nodes);
    }
}

static struct step last_step(const struct series *series)
{
    return series->count ? series->steps[series->count - 1] : (struct step){.seconds = -1};
}

/* For lines that give no time: all of one answer share the time since the last step. */
static bool measure(const struct stream *stream, struct step *step)
{
    struct step last = last_step(&stream->series);
    double done = number_of(stream->answer, "done"), lines = number_of(stream->answer, "lines");
    step->number = done >= 0 ? done : last.number + lines;
    if (stream->series.count && (step->number == last.number || (last.seconds >= 0 && !last.error)))
        return false;
    bool onward = stream->series.count && step->number > last.number;
    step->count = onward ? step->number - last.number : MIN(lines, MAX(1, step->number));
    step->seconds = -1;
    if (onward && stream->timed) {
        step->seconds = (stream->reading.ran - stream->reading.stepped) / 1000.0 / step->count;
        step->error = MAX(0.001, MAX(step->blur, last.blur)) / step->count;
    }
    return true;
}

static void take_steps(struct stream *stream, struct step step)
{
    struct series *series = &stream->series;
    const json_t *given = json_object_get(stream->answer, "steps"), *each;
    size_t index, before = series->count;
    bool thinned = false;
    json_array_foreach (given, index, each) {
        double last = last_step(series).number;
        step.count = MAX(1, item_of(each, 1));
        step.number = item_of(each, 0) >= 0 ? item_of(each, 0) : last + step.count;
        step.seconds = item_of(each, 2);
        if (!series->count || step.number != last)
            thinned |= series_add(series, &step);
    }
    if (!json_array_size(given) && measure(stream, &step))
        thinned = series_add(series, &step);
    if (number_of(stream->answer, "total") > 0)
        stream->total = number_of(stream->answer, "total");
    stream->reading.uncounted &= number_of(stream->answer, "done") < 0;
    stream->reading.progressed = stream->reading.ran;
    if (!thinned && series->count == before)
        return;
    stream->reading.stepped = stream->reading.ran;
    stream->timed = stream->unjudged = true;
    struct run_key key = stream_key(stream);
    store_put_steps(stream->job->cluster->engine->store, &key, series, thinned ? 0 : before);
}

static void advance_clock(struct stream *stream, bool sound)
{
    struct reading *reading = &stream->reading;
    int64_t observed = MAX(0, stream->answered.clock - reading->read.clock);
    int64_t unobserved = stream->answered.wall - reading->read.wall - observed;
    if (!sound)
        stream_interrupt(stream);
    if (reading->sound)
        reading->ran += observed;
    if (llabs(unobserved) > stream->job->cluster->config->poll || stream->behind)
        stream->unbroken = stream->timed = false;
    stream->unsaved |= reading->sound != sound;
    reading->sound = sound;
}

static void take_lines(struct stream *stream, bool was_behind)
{
    struct reading *reading = &stream->reading;
    int64_t started = stream->job->facts->started * SECOND, now = stream->answered.wall;
    double at = MAX(0, now - started) / 1000.0, poll = stream->job->cluster->config->poll / 1000.0;
    bool prompt = reading->read.wall && !was_behind && !stream->behind;
    reading->uncounted |=
        is_true(stream->answer, "skipped") && at > 3 * poll + 1 + times_grain(stream->job);
    bool stepping = reading->stepped >= 0;
    take_fatal(stream);
    take_tasks(stream);
    if (number_of(stream->answer, "lines") > 0)
        take_steps(stream,
                   (struct step){.at = at,
                                 .blur = prompt ? MAX(0, now - reading->read.wall) / 1000.0 : at});
    if (!is_true(stream->answer, "active"))
        return;
    size_t count = stream->silences.count;
    if (stream->unbroken)
        silences_add(&stream->silences, at, (reading->ran - reading->wrote) / 1000.0, poll,
                     stepping);
    stream->unjudged |= stepping && (count != stream->silences.count || count == SILENCES_MAX);
    stream->unbroken = reading->sound;
}

void stream_take(struct stream *stream, const struct wants *wants)
{
    struct reading *reading = &stream->reading;
    const json_t *answer = stream->answer, *marks = json_object_get(answer, "marks");
    bool shared = is_shared(stream), was_behind = stream->behind;
    stream_note(stream, shared ? "another job writes to the same file"
                               : json_string_value(json_object_get(answer, "trouble")));
    if (marks) {
        free(stream->marks);
        stream->marks = json_dumps(marks, JSON_COMPACT);
    }
    stream->behind = is_true(answer, "behind");
    advance_clock(stream, !stream->trouble);
    if (!shared)
        take_lines(stream, was_behind);
    else if (wants->progress && number_of(answer, "lines") > 0)
        reading->uncounted = true;
    if (shared || is_true(answer, "active"))
        reading->wrote = reading->ran;
    if (reading->progressed >= 0 && (shared || stream->behind || is_true(answer, "skipped")))
        reading->progressed = reading->ran;
    stream->timed &= reading->sound && !stream->behind;

    int64_t rewind = !shared ? REWIND_NONE : stream->behind ? REWIND_SKIP : REWIND_NEVER;
    stream->unsaved |= marks || rewind != reading->rewind || json_object_get(answer, "fatal");
    reading->rewind = rewind;
    reading->read = stream->answered;
    stream->missed = 0;
    json_decref(stream->answer);
    stream->answer = nullptr;
}

static void conclude_silence(struct stream *stream, const struct wants *wants)
{
    const struct reading *reading = &stream->reading;
    struct output_facts *facts = &stream->facts;
    double total = stream->total ? stream->total : wants->total ? wants->total->number : INFINITY;
    /* Once the last step is done, no progress line is to be expected. */
    if (!wants->progress || last_step(&stream->series).number >= total) {
        facts->silent_for = reading->ran - reading->wrote;
        facts->silence_evidence = "Every read in that time found nothing new in its output.";
    } else {
        facts->silent_for = reading->progressed < 0 ? -1 : reading->ran - reading->progressed;
        facts->silence_evidence = "Every read in that time found no new progress line.";
    }
}

void stream_conclude(struct stream *stream, const struct wants *wants, bool fresh)
{
    const struct reading *reading = &stream->reading;
    struct output_facts *facts = &stream->facts;
    if (reading->fatal >= 0 && wants->fatal && !stream->fatal_evidence) {
        char **pattern = wants->fatal->texts;
        for (int64_t i = 0; i < reading->fatal_pattern && pattern[1]; i++)
            pattern++;
        stream->fatal_evidence =
            mem_printf("It wrote a line that matches '%.300s', and did not exit.", *pattern);
    }
    *facts = (struct output_facts){
        .standstill = stream->trouble ? stream->trouble
                      : fresh         ? nullptr
                                      : "its output could not be read in time for this poll",
        .fatal_for = reading->fatal < 0 ? -1 : reading->ran - reading->fatal,
        .slowdown = stream->behind ? 0 : stream->pace.slowdown,
        .fatal_evidence = stream->fatal_evidence,
        .slowdown_evidence = stream->slowdown_evidence,
    };
    conclude_silence(stream, wants);
}
