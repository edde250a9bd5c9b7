/* What a run's steps and silences show: a pure function. Times are seconds. */
#pragma once

#include "common/series.h"

#include <stdint.h>

/* Steps at this many times the baseline are slow, unless max_slowdown is lower. */
constexpr double SLOW_FACTOR = 2.0;
/* A run or a task whose usual time is this many times its peers' is not a healthy one. */
constexpr double UNHEALTHY_FACTOR = 1.5;

enum { SILENCES_MAX = 32, SILENCE_POLLS = 4 };

/* The stretches between writes. Start with {0}. */
struct silences {
    struct silence {
        double end, length;
        bool after_chatter; /* the stretch before it was much shorter */
    } items[SILENCES_MAX];  /* those of SILENCE_POLLS or more: the first ones and the latest */
    size_t count;
    double last; /* the length of the latest stretch, or 0 if it is not known */
};

/* Until `stepping`, only the latest is kept: the silences of start-up are no gaps. */
void silences_add(struct silences *silences, double end, double length, double poll, bool stepping);

enum baseline_source { BASELINE_NONE, BASELINE_SETTING, BASELINE_HISTORY, BASELINE_FIRST_STEPS };
/* nullptr for BASELINE_NONE. */
extern const char *const baseline_names[];

struct run {
    const struct series *series;
    const struct silences *silences;
    enum baseline_source source; /* BASELINE_NONE while it is not known yet */
    double baseline;             /* from the setting or from history */
    double slow_factor;
    size_t slow_steps;
    double total, time_limit; /* 0 if not known */
    double poll;
};

struct pace {
    enum baseline_source source;
    double baseline;
    double typical, present; /* of all steps and of the last few; -1 if not known */
    double slowdown;         /* as in struct output_facts */
    struct {
        const struct step *first, *last; /* of the latest slow stretch; nullptr if there is none */
        double seconds;
        bool over;
    } slow;
    struct {
        size_t count; /* 0 if there are none */
        double length;
    } gaps;
    struct {
        double end; /* 0 if it cannot be projected */
        double start_up, period, steps;
        int64_t shards; /* the fewest that would each fit the limit, or 0 if none would */
    } forecast;
};

/* The least that the step can have taken, over the baseline. */
double step_ratio(const struct step *step, double baseline);
void pace_judge(const struct run *run, struct pace *pace);
