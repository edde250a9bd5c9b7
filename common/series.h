/* The steps of one run, in bounded memory. Times are seconds, and count from the run's start. */
#pragma once

#include <stddef.h>

/* Past SERIES_MAX, neighbours are merged; the first and the last SERIES_KEPT never are. */
enum { SERIES_MAX = 512, SERIES_KEPT = 64 };

/* One step, or several of which only the mean is known. */
struct step {
    double number;  /* how many were done by its end */
    double count;   /* how many it stands for */
    double seconds; /* for each; -1 if not known */
    double error;   /* `seconds` may be off by this much; 0 where the line gave it */
    double at;      /* when it was read */
    double blur;    /* it may have been written this much earlier */
};

/* Start with {0}. */
struct series {
    struct step *steps;
    size_t count;
};

/* Returns true if earlier steps were merged to make room. */
bool series_add(struct series *series, const struct step *step);
void series_clear(struct series *series);
/* The usual time of these steps: a median where lines gave times, else a mean. -1 if unknown. */
double steps_typical(const struct step *steps, size_t count);
/* Sorts the values, of which there is at least one. `share` is from 0 to 1. */
double values_quantile(double *values, size_t count, double share);
