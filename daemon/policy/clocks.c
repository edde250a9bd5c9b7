#include "daemon/policy/clocks.h"

#include "common/text.h"

static bool is_counted(const struct change *change)
{
    return change->state == STATE_PENDING && change->verdict != VERDICT_WAITING;
}

static bool same_kind(const struct change *a, const struct change *b)
{
    return a->reason == b->reason && a->verdict == b->verdict &&
           a->expected_start == b->expected_start;
}

static void remember(struct clocks *clocks, int64_t ended)
{
    size_t at = 0;
    while (at < clocks->past_count && !same_kind(&clocks->past[at], &clocks->now))
        at++;
    if (at == COUNT(clocks->past)) {
        /* Forgetting a kind can only shorten a spell. */
        clocks->floor = clocks->past[0].clock;
        at = 0;
    }
    if (at < clocks->past_count) {
        clocks->past_count--;
        memmove(&clocks->past[at], &clocks->past[at + 1],
                (clocks->past_count - at) * sizeof(clocks->past[0]));
    }
    clocks->past[clocks->past_count] = clocks->now;
    clocks->past[clocks->past_count++].clock = ended;
}

void clocks_advance(struct clocks *clocks, const struct change *change)
{
    bool same_attempt = change->attempt == clocks->now.attempt;
    clocks->pending = same_attempt ? clocks_pending(clocks, change->clock) : 0;
    if (same_attempt && is_counted(&clocks->now) && is_counted(change)) {
        remember(clocks, change->clock);
    } else {
        clocks->floor = change->clock;
        clocks->past_count = 0;
    }
    clocks->now = *change;
}

static bool lists(char *const *reasons, const char *reason)
{
    return reasons && text_index(reason, (const char *const *)reasons) >= 0;
}

enum verdict clocks_verdict(const struct change *change, const struct overrides *overrides)
{
    enum verdict given = change->verdict, read = given;
    if (!is_counted(change))
        return given;
    if (lists(overrides->transient, change->reason))
        read = VERDICT_TRANSIENT;
    else if (lists(overrides->blocked, change->reason))
        read = VERDICT_BLOCKED;
    return change->expected_start && read > given ? given : read;
}

int64_t clocks_pending(const struct clocks *clocks, int64_t now)
{
    return clocks->pending + (is_counted(&clocks->now) ? now - clocks->now.clock : 0);
}

static bool holds(const struct change *change, enum verdict verdict,
                  const struct overrides *overrides)
{
    enum verdict read = clocks_verdict(change, overrides);
    return read == verdict || (read == VERDICT_DOOMED && verdict == VERDICT_BLOCKED);
}

int64_t clocks_spell(const struct clocks *clocks, enum verdict verdict,
                     const struct overrides *overrides)
{
    if (!is_counted(&clocks->now) || !holds(&clocks->now, verdict, overrides))
        return -1;
    for (size_t i = clocks->past_count; i-- > 0;)
        if (!holds(&clocks->past[i], verdict, overrides))
            return clocks->past[i].clock;
    return clocks->floor;
}

void outages_add(struct outages *outages, int64_t clock, int64_t length)
{
    while (outages->count && outages->items[outages->count - 1].length <= length)
        outages->count--;
    APPEND(outages->items, outages->count) = (struct outage){clock, length};
}

int64_t outages_break(const struct outages *outages, int64_t limit)
{
    for (size_t i = outages->count; i-- > 0;)
        if (outages->items[i].length > limit)
            return outages->items[i].clock;
    return 0;
}
