#include "daemon/output/findings.h"

#include "common/duration.h"
#include "common/emit.h"
#include "daemon/engine/outside.h"
#include "daemon/output/usual.h"

#include <math.h>
#include <sys/param.h>

enum { SLOW_STEPS = 2 };
/* A whole job is slow past LONG_FACTOR times the median of at least LONG_RUNS, well past the
 * longest of them, and LONG_POLLS later than usual. */
enum { LONG_FACTOR = 3, LONG_RUNS = 3, LONG_POLLS = 10 };

enum kind { KIND_SLOW, KIND_GAPS, KIND_OVERRUN };
static const char *const kind_names[] = {"slow", "gaps", "overrun"};

#define TIME(seconds) (duration_text(llround(MIN((seconds) * 1000, DURATION_MAX))).text)

static void add_baseline(struct buffer *text, const struct stream *stream)
{
    const struct pace *pace = &stream->pace;
    buffer_printf(text, "the baseline of %s, ", TIME(pace->baseline));
    if (pace->source == BASELINE_HISTORY)
        buffer_printf(text, "from %zu earlier healthy run%s", stream->usual.runs,
                      stream->usual.runs == 1 ? "" : "s");
    else
        buffer_puts(text,
                    pace->source == BASELINE_SETTING ? "as set" : "from this run's first steps");
}

static void record_run(struct stream *stream, const struct wants *wants)
{
    const struct job *job = stream->job;
    const struct pace *pace = &stream->pace;
    struct stored_run *old = &stream->recorded;
    struct stored_run run = {
        .key = stream_key(stream),
        .kind = wants_kind(wants, job),
        .started = job->facts->started,
        .typical = pace->typical,
        .baseline = pace->baseline,
        .source = pace->source,
        .slow = stream->reading.slow,
        .nodes = job->facts->nodes,
    };
    run.healthy = !run.slow && run.typical > 0 &&
                  (!run.source || run.source == BASELINE_FIRST_STEPS ||
                   run.typical < UNHEALTHY_FACTOR * run.baseline);
    if (job->closed || run.kind != old->kind || run.slow != old->slow ||
        run.healthy != old->healthy || run.baseline != old->baseline ||
        fabs(run.typical - old->typical) > fabs(old->typical) / 50) {
        store_put_run(job->cluster->engine->store, &run);
        *old = run;
    }
}

static struct run describe(const struct stream *stream, const struct wants *wants)
{
    const struct job *job = stream->job;
    double total = stream->total ? stream->total : wants->total ? wants->total->number : 0;
    return (struct run){
        .series = &stream->series,
        .silences = &stream->silences,
        .source = wants->baseline      ? BASELINE_SETTING
                  : stream->usual.runs ? BASELINE_HISTORY
                                       : BASELINE_FIRST_STEPS,
        .baseline = wants->baseline ? wants->baseline->number / 1000.0 : stream->usual.median,
        .slow_factor = wants->slowdown ? MIN(SLOW_FACTOR, wants->slowdown->factor) : SLOW_FACTOR,
        .slow_steps = wants->slow_steps ? wants->slow_steps->number : SLOW_STEPS,
        .total = stream->reading.uncounted || job->facts->state == STATE_COMPLETED ? 0 : total,
        .time_limit = job->facts->time_limit,
        .poll = job->cluster->config->poll / 1000.0,
    };
}

static bool are_same_terms(const struct run *a, const struct run *b)
{
    return a->source == b->source && a->baseline == b->baseline &&
           a->slow_factor == b->slow_factor && a->slow_steps == b->slow_steps &&
           a->total == b->total && a->time_limit == b->time_limit;
}

bool findings_judge(struct stream *stream, const struct wants *wants)
{
    if (!stream->series.count)
        return false;
    if (!wants->baseline && stream->usual.state != USUAL_KNOWN) {
        if (stream->usual.state == USUAL_UNASKED)
            usual_ask(stream->job, stream, wants);
        stream->pace = (struct pace){};
        stream->unjudged = true;
        return false;
    }
    struct run run = describe(stream, wants);
    if (!stream->unjudged && are_same_terms(&run, &stream->terms))
        return false;
    stream->terms = run;
    stream->unjudged = false;
    const struct pace *pace = &stream->pace;
    pace_judge(&run, &stream->pace);
    stream->unsaved |= stream->reading.slow != (pace->slow.first != nullptr);
    stream->reading.slow = pace->slow.first != nullptr;
    record_run(stream, wants);

    struct buffer text = {};
    buffer_printf(&text, "Its last %zu steps each took at least %.1f times ", run.slow_steps,
                  floor(pace->slowdown * 10) / 10);
    add_baseline(&text, stream);
    buffer_puts(&text, ".");
    free(stream->slowdown_evidence);
    stream->slowdown_evidence = buffer_take(&text);
    return true;
}

/* Opens the finding's object, and empties `text`. `stream` may be nullptr. */
static void open_finding(struct buffer *out, struct job *job, struct stream *stream, enum kind kind,
                         struct buffer *text)
{
    emit_object(out, nullptr);
    emit_text(out, "kind", kind_names[kind]);
    emit_text(out, "text", buffer_text(text));
    char *member = mem_printf("\"kind\":\"%s\"", kind_names[kind]);
    bool told = job->findings && strstr(job->findings, member);
    free(member);
    if (stream) {
        told |= stream->reading.told >> kind & 1;
        stream->unsaved |= !(stream->reading.told >> kind & 1);
        stream->reading.told |= 1 << kind;
    }
    if (!told)
        notice_post(&(struct notice){.kind = NOTICE_FINDING,
                                     .cluster = job->cluster,
                                     .job = job,
                                     .rule = kind_names[kind],
                                     .text = buffer_text(text)});
    buffer_free(text);
}

/* When a step began: all that were read together with it came before that read. */
static double time_before(const struct series *series, const struct step *first)
{
    double time = first->at;
    for (const struct step *step = first;
         step < series->steps + series->count && step->at == first->at; step++)
        time -= MAX(0, step->seconds) * step->count;
    return MAX(0, time);
}

static void add_slow(struct buffer *out, struct stream *stream)
{
    const struct pace *pace = &stream->pace;
    const struct step *first = pace->slow.first;
    double number = first->number - MAX(0, first->count - 1),
           factor = pace->slow.seconds / pace->baseline;
    double began = time_before(&stream->series, first);
    struct buffer text = {};
    buffer_printf(&text, "%s step %.10g", pace->slow.over ? "From" : "Since", number);
    if (first->blur < first->at && began > 0)
        buffer_printf(&text, " (%s into the run)", TIME(began));
    if (pace->slow.over)
        buffer_printf(&text, " to step %.10g", pace->slow.last->number);
    buffer_printf(&text, ", a step %s %s: %.1f times ", pace->slow.over ? "took" : "takes",
                  TIME(pace->slow.seconds), factor);
    add_baseline(&text, stream);
    buffer_puts(&text, ".");
    open_finding(out, stream->job, stream, KIND_SLOW, &text);
    emit_real(out, "factor", round(factor * 100) / 100);
    emit_real(out, "baseline", pace->baseline);
    emit_text(out, "baseline_from", baseline_names[pace->source]);
    emit_number(out, "since", stream->job->facts->started + (int64_t)began);
    emit_optional(out, "until",
                  pace->slow.over ? stream->job->facts->started + (int64_t)pace->slow.last->at : 0,
                  0);
    emit_real(out, "step", number);
    emit_object_end(out);
}

static void add_gaps(struct buffer *out, struct stream *stream)
{
    const struct pace *pace = &stream->pace;
    struct buffer text = {};
    buffer_printf(&text, "It has stood silent for about %s and then gone on by itself, %zu times.",
                  TIME(pace->gaps.length), pace->gaps.count);
    open_finding(out, stream->job, stream, KIND_GAPS, &text);
    emit_real(out, "length", pace->gaps.length);
    emit_number(out, "count", (int64_t)pace->gaps.count);
    emit_object_end(out);
}

static void add_overrun(struct buffer *out, struct stream *stream)
{
    const struct pace *pace = &stream->pace;
    struct buffer text = {};
    buffer_printf(&text,
                  "At this pace it needs %s, past its limit of %s: %s of start-up, and %.10g steps "
                  "of %s. ",
                  TIME(pace->forecast.end), TIME(stream->terms.time_limit),
                  TIME(pace->forecast.start_up), pace->forecast.steps, TIME(pace->forecast.period));
    if (pace->forecast.shards)
        buffer_printf(&text, "%lld shards would fit.", (long long)pace->forecast.shards);
    else
        buffer_puts(&text, "No number of shards would fit.");
    open_finding(out, stream->job, stream, KIND_OVERRUN, &text);
    emit_real(out, "projected", round(pace->forecast.end * 10) / 10);
    emit_real(out, "start_up", round(pace->forecast.start_up * 10) / 10);
    emit_real(out, "period", pace->forecast.period);
    emit_optional(out, "shards", pace->forecast.shards, 0);
    emit_object_end(out);
}

static void set_findings(struct job *job, struct buffer *out)
{
    emit_array_end(out);
    job_set_findings(job, out->length > 2 ? buffer_text(out) : nullptr);
    buffer_free(out);
}

void findings_of_steps(struct job *job)
{
    struct stream *stream = job->output->streams[SIDE_WATCH];
    if (!stream || stream->reading.stepped < 0)
        stream = job->output->streams[SIDE_SITE];
    if (!stream || !stream->series.count || stream->unjudged)
        return;
    const struct pace *pace = &stream->pace;
    struct buffer out = {};
    emit_array(&out, nullptr);
    if (pace->slow.first)
        add_slow(&out, stream);
    if (pace->gaps.count)
        add_gaps(&out, stream);
    if (stream->terms.time_limit > 0 && pace->forecast.end > stream->terms.time_limit)
        add_overrun(&out, stream);
    set_findings(job, &out);
}

void findings_of_time(struct job *job)
{
    struct usual *usual = &job->output->usual;
    double ran = job->cluster->polled / 1000.0 - job->facts->started;
    double margin = 1 + times_grain(job) + LONG_POLLS * job->cluster->config->poll / 1000.0;
    if (!job->facts->started || ran < margin || job->output->was_suspended || job->absence)
        return;
    if (usual->state == USUAL_UNASKED)
        usual_ask(job, nullptr, nullptr);
    double typical = MAX(1, usual->median);
    double limit =
        MAX(MAX(LONG_FACTOR * typical, typical + margin), UNHEALTHY_FACTOR * usual->longest);
    if (usual->runs < LONG_RUNS || ran < limit)
        return;
    /* A whole factor, so that the job is not written anew at each poll. */
    double factor = floor(ran / typical);
    struct buffer out = {}, text = {};
    buffer_printf(
        &text,
        "It has run for over %.0f times the baseline of %s, which is the usual whole time "
        "of %zu earlier healthy runs.",
        factor, TIME(typical), usual->runs);
    emit_array(&out, nullptr);
    open_finding(&out, job, nullptr, KIND_SLOW, &text);
    emit_real(&out, "factor", factor);
    emit_real(&out, "baseline", typical);
    emit_text(&out, "baseline_from", "run_times");
    emit_number(&out, "since", job->facts->started + (int64_t)typical);
    emit_object_end(&out);
    set_findings(job, &out);
}
