/* A set of array task indexes, written `3-10,12,20-30:2`. Start with {0}. */
#pragma once

#include "common/buffer.h"

#include <stdint.h>

/* Slurm's largest MaxArraySize is 4,000,001. */
enum { TASK_MAX = (1 << 22) - 1 };

struct taskset {
    uint64_t *words;
    size_t count;
};

/* Adds the tasks in `text`. False if it is malformed, cut off or past TASK_MAX. */
bool taskset_parse(struct taskset *set, const char *text);
/* `task` is from 0 to TASK_MAX. */
void taskset_add(struct taskset *set, int64_t task);
void taskset_remove(struct taskset *set, int64_t task);
void taskset_subtract(struct taskset *set, const struct taskset *other);
bool taskset_has(const struct taskset *set, int64_t task);
bool taskset_overlaps(const struct taskset *set, const struct taskset *other);
/* The first task at or after `task`, or -1. */
int64_t taskset_next(const struct taskset *set, int64_t task);
/* Appends the set as ranges with no steps. */
void taskset_format(const struct taskset *set, struct buffer *out);
void taskset_free(struct taskset *set);
