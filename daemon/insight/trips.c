#include "daemon/insight/trips.h"

#include "common/duration.h"
#include "common/emit.h"
#include "daemon/engine/breaker.h"

#include <assert.h>
#include <uthash.h>

/* In the order in which they apply within a poll. */
enum mark_kind { MARK_DUE, MARK_NO_LONGER, MARK_ACTS };

struct mark {
    const struct timeline *line;
    const struct policy *policy;
    int64_t family; /* an array counts once */
    uint32_t poll;
    enum mark_kind kind;
};

struct unit {
    int64_t family;
    int64_t clock; /* of its last action */
    int parts;     /* that are due */
    UT_hash_handle hh;
};

/* One breaker's sets of families. Those acted on are in the order of their last action. */
struct count {
    struct unit *due, *released, *acted;
};

void trips_count(struct trips *trips, const struct trace *trace, const struct policy *policy,
                 size_t from, size_t to, bool acts)
{
    struct mark mark = {trace->line, policy, trace->job->family, from, MARK_DUE};
    APPEND(trips->marks, trips->count) = mark;
    mark.kind = MARK_ACTS;
    if (acts)
        APPEND(trips->marks, trips->count) = mark;
    mark.kind = MARK_NO_LONGER;
    mark.poll = acts ? from + 1 : to;
    APPEND(trips->marks, trips->count) = mark;
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_breakers(const struct mark *a, const struct mark *b)
{
    return a->line != b->line ? ORDER(a->line, b->line) : ORDER(a->policy, b->policy);
}

static int compare(const void *left, const void *right)
{
    const struct mark *a = left, *b = right;
    int order = compare_breakers(a, b);
    return order ? order : a->poll != b->poll ? ORDER(a->poll, b->poll) : ORDER(a->kind, b->kind);
}

static struct unit *find(struct unit *units, int64_t family)
{
    struct unit *unit;
    HASH_FIND(hh, units, &family, sizeof(family), unit);
    return unit;
}

static struct unit *add(struct unit **units, int64_t family)
{
    struct unit *unit = find(*units, family);
    if (!unit) {
        unit = mem_alloc(sizeof(*unit));
        unit->family = family;
        HASH_ADD(hh, *units, family, sizeof(unit->family), unit);
    }
    return unit;
}

static void drop(struct unit **units, struct unit *unit)
{
    if (unit)
        HASH_DEL(*units, unit);
    free(unit);
}

static void drop_until(struct unit **units, int64_t clock)
{
    while (*units && (*units)->clock <= clock) {
        assert(!(*units)->hh.prev);
        drop(units, *units);
    }
}

static void apply(struct count *count, const struct mark *mark)
{
    bool released = find(count->released, mark->family);
    if (mark->kind != MARK_ACTS) {
        struct unit **units = released ? &count->released : &count->due;
        struct unit *unit = add(units, mark->family);
        unit->parts += mark->kind == MARK_DUE ? 1 : -1;
        drop(units, unit->parts ? nullptr : unit);
    } else if (!released) {
        drop(&count->acted, find(count->acted, mark->family));
        add(&count->acted, mark->family)->clock = mark->line->polls[mark->poll].clock;
    }
}

/* How many are due that have not been counted within the hour, if they trip the breaker. */
static int64_t excess(struct count *count, const struct mark *mark)
{
    int64_t limit = breaker_limit(mark->policy), due = 0;
    drop_until(&count->acted, mark->line->polls[mark->poll].clock - HOUR);
    int64_t past = HASH_COUNT(count->acted);
    if (past + HASH_COUNT(count->due) <= limit)
        return 0;
    for (const struct unit *unit = count->due; unit; unit = unit->hh.next)
        due += !find(count->acted, unit->family);
    return past + due > limit ? due : 0;
}

static void release(struct count *count)
{
    for (const struct unit *unit = count->due; unit; unit = unit->hh.next)
        add(&count->released, unit->family)->parts = unit->parts;
    drop_until(&count->due, INT64_MAX);
    drop_until(&count->acted, INT64_MAX);
}

static void render_trip(struct buffer *out, const struct mark *mark, int64_t due, int64_t past)
{
    emit_object(out, nullptr);
    emit_number(out, "time", mark->line->polls[mark->poll].time);
    emit_text(out, "cluster", mark->line->cluster);
    emit_text(out, "policy", mark->policy->name);
    emit_number(out, "due", due);
    emit_number(out, "past_hour", past);
    emit_number(out, "max_actions", breaker_limit(mark->policy));
    emit_object_end(out);
}

size_t trips_render(struct buffer *out, struct trips *trips, size_t room)
{
    if (trips->count)
        qsort(trips->marks, trips->count, sizeof(*trips->marks), compare);
    struct count count = {};
    size_t found = 0;
    const struct mark *checked = nullptr;
    for (size_t i = 0; i < trips->count; i++) {
        const struct mark *mark = &trips->marks[i];
        if (mark->kind == MARK_ACTS && (!checked || compare(checked, mark)) &&
            !find(count.released, mark->family)) {
            int64_t due = excess(&count, checked = mark);
            if (due && found++ < room)
                render_trip(out, mark, due, HASH_COUNT(count.acted));
            if (due)
                release(&count);
        }
        apply(&count, mark);
        /* By its last mark nothing is due any more. */
        if (i + 1 == trips->count || compare_breakers(mark, mark + 1))
            drop_until(&count.acted, INT64_MAX);
    }
    return found;
}

void trips_free(struct trips *trips)
{
    free(trips->marks);
}
