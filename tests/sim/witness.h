/* All that the daemon has been shown, kept whole, and how long each rule has therefore held. What a
 * crash takes from the daemon, it takes from here too. */
#pragma once

#include "tests/sim/site.h"

/* Where the daemon may rightly decide either way, as after a failed write, GENEROUS takes the
 * longer time and STRICT the shorter. A cancel needs the first; the second makes one owed. */
enum reading { GENEROUS, STRICT, READINGS };

/* One record as the plugin gave it. */
struct shown {
    struct part *part;
    enum job_state state;
    enum wait wait;
    int64_t attempt, submitted, started;
    unsigned tasks;
};

/* The oracle's notes on one rule of the site's or of the owner's. */
struct mark {
    int64_t first_due, last_due; /* polls' numbers */
    int64_t owed_since;          /* a round's number, or 0 */
    int64_t warning;             /* the number of the last one, or 0 */
    int64_t signalled;           /* when first, in the attempt of the last send */
    int sends, sends_attempt;
    int spent;    /* at least as many as the tries that the daemon has used up */
    int released; /* one more than the policy under which an admin approved it */
    bool reported;
};

struct dossier {
    struct sighting *sightings;
    int64_t count, room;
    struct shown last;
    int64_t exchange;    /* the last answer that had it */
    int64_t listed;      /* the last poll that did, counted without gaps */
    int64_t back_since;  /* the STRICT clock when polls last began to list it */
    bool requeued;       /* on the daemon's request */
    bool denied;         /* a look has found it absent */
    struct mark marks[]; /* the site's RULES, then the owner's */
};

struct witness {
    int64_t clock[READINGS];
    int64_t poll;     /* skips a number wherever good polls were not in a row */
    int64_t exchange; /* counts good answers */
    int64_t calm;     /* polls since the last trouble of any kind */
    struct part **listed;
    size_t listed_count;
};
extern struct witness witness;

/* A good answer is about to be given to the daemon. */
void witness_answer(const struct shown *records, size_t count, bool poll);
/* A poll has failed, or the plugin is lost. */
void witness_break(void);
/* The daemon has stopped. */
void witness_stop(void);

/* For how long the rule has held, or -1 if it does not hold now. */
int64_t witness_elapsed(const struct part *part, enum rule rule, int64_t limit,
                        enum reading reading);
/* The last state that the daemon knows of, or STATE_UNSEEN. */
enum job_state witness_state(const struct part *part);
