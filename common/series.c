#include "common/series.h"

#include "common/mem.h"

#include <stdlib.h>

static void merge(struct step *into, const struct step *next)
{
    struct step merged = *next;
    merged.count += into->count;
    if (into->seconds >= 0 && next->seconds >= 0) {
        merged.seconds = (into->seconds * into->count + next->seconds * next->count) / merged.count;
        merged.error = (into->error > next->error ? into->error : next->error) / 2;
    } else if (into->seconds >= 0) {
        merged.seconds = into->seconds;
        merged.error = into->error;
    }
    *into = merged;
}

/* Any two neighbours that remain stand for more than `most`, so a third of the middle goes. */
static void thin(struct series *series)
{
    size_t end = series->count - SERIES_KEPT, kept = SERIES_KEPT + 1;
    struct step *steps = series->steps;
    double most = 0;
    for (size_t i = SERIES_KEPT; i < end; i++)
        most += 3 * steps[i].count / (end - SERIES_KEPT);
    for (size_t i = kept; i < series->count; i++) {
        if (i < end && steps[kept - 1].count + steps[i].count <= most)
            merge(&steps[kept - 1], &steps[i]);
        else
            steps[kept++] = steps[i];
    }
    series->count = kept;
}

bool series_add(struct series *series, const struct step *step)
{
    bool full = series->count == SERIES_MAX;
    if (full)
        thin(series);
    APPEND(series->steps, series->count) = *step;
    return full;
}

void series_clear(struct series *series)
{
    free(series->steps);
    *series = (struct series){};
}

static int by_seconds(const void *a, const void *b)
{
    double x = ((const struct step *)a)->seconds, y = ((const struct step *)b)->seconds;
    return (x > y) - (x < y);
}

double steps_typical(const struct step *steps, size_t count)
{
    struct step *known = nullptr;
    size_t size = 0;
    double weight = 0, sum = 0;
    bool measured = false;
    for (const struct step *step = steps; step < steps + count; step++) {
        if (step->seconds < 0)
            continue;
        APPEND(known, size) = *step;
        weight += step->count;
        sum += step->count * step->seconds;
        measured |= step->error > 0;
    }
    double typical = size ? sum / weight : -1, below = 0;
    if (size && !measured) {
        qsort(known, size, sizeof(*known), by_seconds);
        for (size_t i = 0; i < size && below <= weight / 2; i++) {
            typical =
                i && below == weight / 2 ? (typical + known[i].seconds) / 2 : known[i].seconds;
            below += known[i].count;
        }
    }
    free(known);
    return typical;
}

static int by_value(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double values_quantile(double *values, size_t count, double share)
{
    qsort(values, count, sizeof(*values), by_value);
    return values[(size_t)((count - 1) * share + 0.5)];
}
