/* Slurm's ways of writing lists. nullptr counts as an empty list. */
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline bool is_set(const char *text)
{
    return text && *text;
}

/* Copies the next item of a comma-separated list, cut to `size`, and moves past it. A comma in
 * parentheses separates nothing. */
bool list_take(const char **at, char *item, size_t size);
bool list_has(const char *list, const char *item);

/* Visits each name of a list such as `n[1-3,07]x[1-2],m7`. False, perhaps after some visits, if it
 * is malformed or holds more than a million names. */
bool hosts_visit(const char *hosts, void (*visit)(const char *name, void *context), void *context);

/* The amount of `name` in a list such as `cpu=4,mem=2G,gres/gpu=1`, with memory in MiB, or 0. */
int64_t tres_amount(const char *tres, const char *name);
