#include "tests/sim/witness.h"

#include "tests/sim/disk.h"
#include "tests/sim/run.h"

#include <sys/param.h>

/* The longest gap between two good polls that counts as observed. */
constexpr int64_t PATIENCE = 3 * POLL + 2 * SECOND;
enum { SETTLING_POLLS = 6 };

struct sighting {
    int64_t clock[READINGS], attempt, started;
    enum job_state state;
    enum wait wait;
};

struct witness witness;

static struct gap {
    int64_t ended[READINGS], length[READINGS];
} *gaps;
static int64_t gap_count;
static int64_t polled, polled_wall, refusals, polls;
static bool broken, restarted;

void witness_break(void)
{
    broken = true;
    witness.calm = 0;
}

void witness_stop(void)
{
    witness_break();
    restarted = true;
}

/* Between two daemons there is only the wall clock to go by. */
static int64_t since_last_poll(void)
{
    int64_t gap = restarted ? machine_wall() - polled_wall : machine_now() - polled;
    return gap < 0 ? DURATION_MAX : gap;
}

static void advance_clocks(void)
{
    int64_t since = since_last_poll();
    struct gap gap = {};
    for (int reading = 0; polled_wall && reading < READINGS; reading++) {
        bool in_a_row = !broken && (reading == GENEROUS || disk.refusals == refusals);
        int64_t observed = !in_a_row ? 0 : since <= PATIENCE ? since : POLL;
        disk_set(&witness.clock[reading], witness.clock[reading] + observed);
        gap.ended[reading] = witness.clock[reading];
        gap.length[reading] = since - observed;
    }
    if (gap.length[STRICT]) {
        gaps = mem_resize(gaps, (gap_count + 1) * sizeof(*gaps));
        gaps[gap_count] = gap;
        disk_set(&gap_count, gap_count + 1);
    }
    witness.calm = gap.length[STRICT] || run.stormy ? 0 : witness.calm + 1;
    witness.poll += broken ? 2 : 1;
    disk_set(&polled_wall, machine_wall());
    polled = machine_now();
    refusals = disk.refusals;
    broken = restarted = false;
}

static void note_poll(void)
{
    static int64_t times[SETTLING_POLLS];
    advance_clocks();
    int64_t *oldest = &times[++polls % SETTLING_POLLS];
    if (witness.calm > SETTLING_POLLS)
        run.settled = *oldest;
    *oldest = machine_now();
    witness.listed_count = 0;
    run.tally->polls++;
}

static struct dossier *dossier_of(struct part *part)
{
    if (!part->dossier) {
        part->dossier = mem_alloc(sizeof(struct dossier) + sizeof(struct mark) * 2 * RULES);
        run.tally->jobs += !part_is_range(part) && !part_follows(part);
    }
    return part->dossier;
}

static void note_record(const struct shown *shown, bool poll)
{
    struct dossier *dossier = dossier_of(shown->part);
    dossier->last = *shown;
    dossier->exchange = witness.exchange;
    const struct sighting *last =
        dossier->count ? &dossier->sightings[dossier->count - 1] : nullptr;
    if (last && last->state == shown->state && last->attempt == shown->attempt &&
        last->started == shown->started &&
        (last->wait == shown->wait || last->state != STATE_PENDING))
        return;
    /* A look that keeps contradicting the polls rightly spares the job each time. */
    for (int slot = 0; !poll && slot < 2 * RULES; slot++)
        dossier->marks[slot].owed_since = 0;
    if (!dossier->sightings || dossier->count == dossier->room) {
        dossier->room += 4;
        dossier->sightings = mem_resize(dossier->sightings, dossier->room * sizeof(*last));
    }
    dossier->sightings[dossier->count] =
        (struct sighting){{witness.clock[GENEROUS], witness.clock[STRICT]},
                          shown->attempt,
                          shown->started,
                          shown->state,
                          shown->wait};
    disk_set(&dossier->count, dossier->count + 1);
}

void witness_answer(const struct shown *records, size_t count, bool poll)
{
    witness.exchange++;
    if (poll)
        note_poll();
    for (size_t i = 0; i < count; i++) {
        note_record(&records[i], poll);
        struct dossier *dossier = records[i].part->dossier;
        if (!poll)
            continue;
        if (dossier->listed != polls - 1)
            dossier->back_since = witness.clock[STRICT];
        dossier->listed = polls;
        APPEND(witness.listed, witness.listed_count) = records[i].part;
    }
}

enum job_state witness_state(const struct part *part)
{
    const struct dossier *dossier = part->dossier;
    return dossier && dossier->count ? dossier->sightings[dossier->count - 1].state : STATE_UNSEEN;
}

static bool holds(const struct part *part, enum wait wait, enum rule rule)
{
    enum verdict verdict = site_verdict(part, wait);
    return rule == MAX_PENDING     ? verdict != VERDICT_WAITING
           : rule == MAX_TRANSIENT ? verdict == VERDICT_TRANSIENT
           : rule == MAX_BLOCKED   ? verdict >= VERDICT_BLOCKED
                                   : verdict == VERDICT_DOOMED;
}

static int64_t time_waiting(const struct part *part, enum rule rule, enum reading reading)
{
    const struct dossier *dossier = part->dossier;
    int64_t until = witness.clock[reading], elapsed = 0;
    for (int64_t i = dossier->count - 1; i >= 0; i--) {
        const struct sighting *seen = &dossier->sightings[i];
        bool counts = holds(part, seen->wait, rule);
        if (seen->state != STATE_PENDING || (!counts && rule != MAX_PENDING) ||
            seen->attempt != dossier->sightings[dossier->count - 1].attempt)
            break;
        elapsed += counts ? until - seen->clock[reading] : 0;
        until = seen->clock[reading];
    }
    return elapsed;
}

int64_t witness_elapsed(const struct part *part, enum rule rule, int64_t limit,
                        enum reading reading)
{
    enum job_state state = witness_state(part);
    if (state != STATE_PENDING && state != STATE_RUNNING)
        return -1;
    if (rule == CANCEL_NOW)
        return limit;
    const struct sighting *last = &part->dossier->sightings[part->dossier->count - 1];
    if (rule == MAX_SILENCE ? state != STATE_RUNNING || !run_hangs(last->started)
                            : state != STATE_PENDING || !holds(part, last->wait, rule))
        return -1;

    int64_t now = witness.clock[reading];
    int64_t elapsed =
        rule == MAX_SILENCE ? now - last->clock[reading] : time_waiting(part, rule, reading);
    for (int64_t i = gap_count - 1; rule != MAX_PENDING && i >= 0; i--) {
        if (now - gaps[i].ended[reading] >= elapsed)
            break;
        if (gaps[i].length[reading] > limit)
            elapsed = now - gaps[i].ended[reading];
    }
    return reading == STRICT ? MIN(elapsed, now - part->dossier->back_since) : elapsed;
}
