/* What the lines of one request showed, in bounded memory. */
#pragma once

#include "common/buffer.h"
#include "common/lines.h"
#include "common/series.h"

struct harvest {
    struct scan scan;   /* first, so that a pointer to it is one to the whole */
    const char *repeat; /* progress lines that start before this byte were reported earlier */
    const char *path;
    const char *allocation; /* the job's nodes */
    struct host *hosts;
    struct buffer fatal, tasks, named;
    size_t fatal_count, task_count;
    int64_t lines;
    double done, total;
    struct series steps; /* of lines that give a time; a number is `done`, or -1 */
};

/* `allocation` may be nullptr. */
void harvest_start(struct harvest *harvest, const char *allocation);
/* Writes members into an open object, and frees what it holds. */
void harvest_finish(struct harvest *harvest, struct buffer *out);
