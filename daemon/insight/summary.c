/* GET /v1/summary: what happened since a time, for a hand-over. */
#include "common/duration.h"
#include "common/text.h"
#include "daemon/api/render.h"
#include "daemon/insight/routes.h"
#include "daemon/insight/survey.h"
#include "daemon/store/state.h"

#include <sys/param.h>

enum { POINTS = 480, ROWS_MAX = 200, VERDICTS = VERDICT_DOOMED + 1 };

/* The pending jobs of a cluster at evenly spaced moments, the last of which is its last poll. */
struct plot {
    int64_t from, every;
    /* A point shows the changes after its own `seq`, up to the next one's. */
    struct stored_poll points[POINTS];
    struct timeline line;
    bool unobserved[POINTS];
    int64_t steps[VERDICTS][POINTS]; /* from the point before */
    int64_t ended[STATE_LOST + 1];
};

struct summary {
    struct survey survey;
    int64_t until;
    struct plot *plots; /* by timeline */
    struct buffer *out;
    int64_t left_out;
    struct total {
        char *policy, *rule, *action, *outcome;
        int64_t count;
    } *totals;
    size_t total_count;
};

static void place_points(struct plot *plot, const struct timeline *line)
{
    int64_t last = timeline_last(line)->time, span = MAX(last - line->polls->time, 0);
    plot->every = span / POINTS + 1;
    plot->line = (struct timeline){.polls = plot->points, .count = span / plot->every + 1};
    plot->from = last - span / plot->every * plot->every;
    size_t next = 1;
    for (size_t point = 0; point + 1 < plot->line.count; point++) {
        int64_t time = plot->from + (int64_t)point * plot->every;
        while (next + 1 < line->count && line->polls[next].time <= time)
            next++;
        plot->points[point + 1].seq = line->polls[next].seq;
        plot->unobserved[point] =
            timeline_epoch(line, next)->from == (int64_t)next && line->polls[next - 1].time < time;
    }
}

static void begin(struct survey *survey)
{
    struct summary *summary = (struct summary *)survey;
    summary->plots = mem_alloc(survey->lines.count * sizeof(*summary->plots));
    for (size_t i = 0; i < survey->lines.count; i++)
        place_points(&summary->plots[i], &survey->lines.items[i]);
}

static void visit(struct survey *survey, const struct trace *trace)
{
    struct plot *plot = &((struct summary *)survey)->plots[survey_line_index(survey, trace->line)];
    int shown = VERDICT_NONE;
    for (const struct step *step = trace->steps; step < trace->steps + trace->count; step++) {
        int verdict = step->change.state == STATE_PENDING ? step->change.verdict : VERDICT_NONE;
        if (verdict == shown || verdict >= VERDICTS)
            continue;
        size_t point = timeline_poll_of(&plot->line, step->seq);
        plot->steps[shown][point]--;
        plot->steps[verdict][point]++;
        shown = verdict;
    }
    enum job_state state = trace->job->facts.state;
    if (state_is_final(state) && state <= STATE_LOST && !trace->job->dissolved &&
        trace->job->closed >= survey->since)
        plot->ended[state]++;
}

static void render_plot(struct buffer *out, const struct plot *plot, const struct timeline *line)
{
    emit_object(out, nullptr);
    emit_text(out, "cluster", line->cluster);
    emit_number(out, "from", plot->from);
    emit_number(out, "every", plot->every);
    emit_object(out, "pending");
    for (int verdict = VERDICT_QUEUED; verdict < VERDICTS; verdict++) {
        emit_array(out, verdict_names[verdict]);
        int64_t jobs = 0;
        for (size_t point = 0; point < plot->line.count; point++) {
            jobs += plot->steps[verdict][point];
            emit_optional(out, nullptr, plot->unobserved[point] ? -1 : jobs, -1);
        }
        emit_array_end(out);
    }
    emit_object_end(out);
    emit_object(out, "ended");
    for (int state = STATE_COMPLETED; state <= STATE_LOST; state++)
        emit_number(out, state_names[state], plot->ended[state]);
    emit_object_end(out);
    emit_object_end(out);
}

static void count_action(struct summary *summary, const struct stored_action *action)
{
    for (size_t i = 0; i < summary->total_count; i++) {
        struct total *total = &summary->totals[i];
        if (text_equal(total->policy, action->policy) && text_equal(total->rule, action->rule) &&
            text_equal(total->action, action->action) &&
            text_equal(total->outcome, action->outcome)) {
            total->count++;
            return;
        }
    }
    APPEND(summary->totals, summary->total_count) =
        (struct total){mem_copy(action->policy), mem_copy(action->rule), mem_copy(action->action),
                       mem_copy(action->outcome), 1};
}

/* A flood of reports must not push a cancel off the page, so each outcome has room of its own. */
static bool add_action(void *arg, const struct stored_action *action)
{
    struct summary *summary = arg;
    if (!survey_wants(&summary->survey, action->uid, action->user) ||
        !list_allows(summary->survey.clusters, action->cluster))
        return true;
    count_action(summary, action);
    int64_t alike = 0;
    for (size_t i = 0; i < summary->total_count; i++)
        alike += text_equal(summary->totals[i].outcome, action->outcome) * summary->totals[i].count;
    summary->left_out += alike > ROWS_MAX;
    if (alike <= ROWS_MAX) {
        emit_object(summary->out, nullptr);
        render_action(summary->out, action);
        emit_object_end(summary->out);
    }
    return true;
}

static void render_actions(struct buffer *out, struct summary *summary, struct db *db)
{
    emit_array(out, "actions");
    store_recent_actions(db, summary->survey.since, nullptr, add_action, summary);
    emit_array_end(out);
    emit_number(out, "actions_left_out", summary->left_out);
    emit_array(out, "totals");
    for (size_t i = 0; i < summary->total_count; i++) {
        const struct total *total = &summary->totals[i];
        emit_object(out, nullptr);
        emit_text(out, "policy", total->policy);
        emit_text(out, "rule", total->rule);
        emit_text(out, "action", total->action);
        emit_text(out, "outcome", total->outcome);
        emit_number(out, "count", total->count);
        emit_object_end(out);
    }
    emit_array_end(out);
}

/* A fault may quote a scheduler's output, which is not for everyone. */
static void add_outage(void *arg, const struct stored_outage *outage)
{
    struct summary *summary = arg;
    struct buffer *out = summary->out;
    if (outage->ended < summary->survey.since ||
        !list_allows(summary->survey.clusters, outage->cluster))
        return;
    bool measured = outage->length < DURATION_MAX;
    emit_object(out, nullptr);
    emit_text(out, "cluster", outage->cluster);
    emit_optional(out, "began", measured ? outage->ended - outage->length / SECOND : 0, 0);
    emit_number(out, "ended", outage->ended);
    render_seconds_if(out, "length", measured, outage->length);
    emit_text(out, "error", summary->survey.study.request->caller.reader ? outage->error : nullptr);
    emit_object_end(out);
}

static void end(struct survey *survey, struct db *db, struct buffer *out)
{
    struct summary *summary = (struct summary *)survey;
    summary->out = out;
    emit_number(out, "since", survey->since);
    emit_number(out, "until", summary->until);
    emit_array(out, "activity");
    for (size_t i = 0; i < survey->lines.count; i++)
        render_plot(out, &summary->plots[i], &survey->lines.items[i]);
    emit_array_end(out);
    emit_array(out, "outages");
    store_outages(db, add_outage, summary);
    emit_array_end(out);
    render_actions(out, summary, db);
}

static void destroy(struct survey *survey)
{
    struct summary *summary = (struct summary *)survey;
    for (size_t i = 0; i < summary->total_count; i++) {
        free(summary->totals[i].policy);
        free(summary->totals[i].rule);
        free(summary->totals[i].action);
        free(summary->totals[i].outcome);
    }
    free(summary->totals);
    free(summary->plots);
    free(summary);
}

void summary_get(struct request *request)
{
    static const struct survey_ops ops = {begin, nullptr, visit, end, destroy};
    struct summary *summary = mem_alloc(sizeof(*summary));
    summary->until = wall_now() / SECOND;
    summary->survey.since = summary->until - DAY / SECOND;
    survey_start(&summary->survey, &ops, request);
}
