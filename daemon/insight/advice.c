/* Spells are measured by the rules' own clocks, but across outages, which can only make a limit
 * longer. A wait that has not ended in a start is at least as long as was seen: it must be spared
 * too if nothing was wrong with the job when it was last seen. */
#include "daemon/insight/advice.h"

#include "common/duration.h"
#include "common/emit.h"
#include "daemon/api/render.h"

#include <sys/param.h>

/* A site's load has a weekly rhythm. */
constexpr int64_t OBSERVED_ENOUGH = 6 * DAY;

const char *const sequel_names[] = {"started", "pending", "cut_short", nullptr};

struct walk {
    struct advice *advice;
    const struct trace *trace;
    bool hopeful;
};

enum sequel sequel_of(const struct trace *trace, int64_t ended)
{
    return ended <= trace->started_clock ? SEQUEL_STARTED
           : trace_is_pending(trace)     ? SEQUEL_PENDING
                                         : SEQUEL_CUT_SHORT;
}

void extent_add(struct extent *extent, int64_t length)
{
    extent->count++;
    extent->longest = MAX(extent->longest, length);
}

void extent_render(struct buffer *out, const struct extent *extent)
{
    emit_number(out, "count", extent->count);
    render_seconds_if(out, "longest", extent->count, extent->longest);
}

static void add_spell(const struct walk *walk, enum key rule, int64_t ended, int64_t length)
{
    const struct trace *trace = walk->trace;
    struct rule_evidence *evidence = &walk->advice->rules[rule];
    enum sequel sequel = sequel_of(trace, ended);
    /* Tasks may start out of a range in the middle of its spell. */
    int64_t before_start = length - (ended - trace->started_clock);
    if (sequel != SEQUEL_STARTED && trace->started_seq && before_start > 0) {
        extent_add(&evidence->spells[SEQUEL_STARTED], before_start);
        margin_add(&evidence->margin, trace->started_clock, before_start);
    }
    extent_add(&evidence->spells[sequel], length);
    if (sequel == SEQUEL_CUT_SHORT && trace->job->claim)
        evidence->cancelled_after = MAX(evidence->cancelled_after, length);
    if (sequel == SEQUEL_STARTED || walk->hopeful)
        margin_add(&evidence->margin, ended, length);
}

static bool is_hopeful(const struct trace *trace, const struct overrides *overrides)
{
    size_t last = trace->count - 1;
    while (last && trace->steps[last].change.state != STATE_PENDING)
        last--;
    return clocks_verdict(&trace->steps[last].change, overrides) < VERDICT_BLOCKED;
}

void advice_add(struct advice *advice, const struct trace *trace, const struct overrides *overrides,
                int64_t since)
{
    static const enum verdict verdicts[] = {[KEY_MAX_DOOMED] = VERDICT_DOOMED,
                                            [KEY_MAX_BLOCKED] = VERDICT_BLOCKED,
                                            [KEY_MAX_TRANSIENT] = VERDICT_TRANSIENT};
    const struct walk walk = {advice, trace, is_hopeful(trace, overrides)};
    /* A step in no state and no attempt ends the spells that are still going on. */
    const struct step end = {.change = {.clock = timeline_last(trace->line)->clock, .reason = ""},
                             .time = INT64_MAX};
    struct clocks clocks = {};
    int64_t began[COUNT(verdicts)] = {-1, -1, -1};
    for (size_t i = 0; i <= trace->count; i++) {
        const struct step *step = i < trace->count ? &trace->steps[i] : &end;
        int64_t now = step->change.clock, pending = clocks_pending(&clocks, now);
        bool same_attempt = step->change.attempt == clocks.now.attempt;
        if (clocks.now.state == STATE_PENDING && pending && step->time >= since &&
            (step->change.state != STATE_PENDING || !same_attempt))
            add_spell(&walk, KEY_MAX_PENDING, now, pending);
        clocks_advance(&clocks, &step->change);
        for (size_t rule = 0; rule < COUNT(verdicts); rule++) {
            int64_t spell = clocks_spell(&clocks, verdicts[rule], overrides);
            if (began[rule] >= 0 && (spell < 0 || !same_attempt)) {
                if (step->time >= since)
                    add_spell(&walk, rule, now, now - began[rule]);
                began[rule] = -1;
            }
            began[rule] = began[rule] < 0 ? spell : began[rule];
        }
    }
}

/* Why the limit cannot be trusted, if it cannot. */
static void write_doubt(struct buffer *note, const struct rule_evidence *evidence, int64_t observed)
{
    size_t episodes = evidence->margin.count;
    if (!episodes)
        buffer_puts(note, "No such wait has ended in a start, so history sets no limit. ");
    else if (observed < OBSERVED_ENOUGH)
        buffer_printf(note, "Only %s has been observed; wait for a week. ",
                      duration_text(observed).text);
    else if (episodes < MARGIN_EPISODES)
        buffer_printf(note, "It rests on only %zu separate episode%s. ", episodes,
                      episodes == 1 ? "" : "s");
    else if (2 * evidence->margin.top->length > observed)
        buffer_puts(note, "The longest waits take up most of the time observed. ");
}

static void render_rule(struct buffer *out, const struct rule_evidence *evidence, int64_t observed)
{
    struct buffer note = {};
    write_doubt(&note, evidence, observed);
    emit_bool(out, "thin", note.length);
    int64_t limit = margin_limit(&evidence->margin);
    if (evidence->cancelled_after) {
        limit = limit ? MAX(limit, (evidence->cancelled_after + MINUTE - 1) / MINUTE * MINUTE) : 0;
        buffer_printf(&note,
                      "qwarden has cancelled jobs after up to %s of it, so history cannot show "
                      "whether they would have started. ",
                      duration_text(evidence->cancelled_after).text);
    }
    if (limit && evidence->spells[SEQUEL_PENDING].longest > limit)
        buffer_printf(&note, "A job that is still pending has had %s of it, and may yet start. ",
                      duration_text(evidence->spells[SEQUEL_PENDING].longest).text);
    emit_optional(out, "limit", limit / SECOND, 0);
    note.length -= note.length > 0;
    render_text(out, "note", buffer_text(&note));
    buffer_free(&note);
    for (int sequel = 0; sequel < SEQUEL_COUNT; sequel++) {
        emit_object(out, sequel_names[sequel]);
        extent_render(out, &evidence->spells[sequel]);
        emit_object_end(out);
    }
}

void advice_render(struct buffer *out, const struct advice *advice, const struct timeline *line)
{
    for (int rule = 0; rule < PENDING_RULES; rule++) {
        emit_object(out, nullptr);
        emit_text(out, "cluster", line->cluster);
        emit_text(out, "rule", keys[rule].name);
        render_rule(out, &advice->rules[rule], timeline_observed(line));
        emit_object_end(out);
    }
}
