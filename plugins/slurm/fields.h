/* Reads a job from JSON by a table of paths. */
#pragma once

#include "plugins/slurm/sjob.h"

#include <jansson.h>

struct field {
    const char *path;
    size_t offset, size; /* size 0 is text */
};

#define FIELD_TEXT(member, path) {path, offsetof(struct sjob, member), 0}
#define FIELD_NUMBER(member, path)                                                                 \
    {path, offsetof(struct sjob, member), sizeof(((struct sjob *)nullptr)->member)}

/* Adds a job with these fields, its state, and the exit code in any of its shapes. */
struct sjob *fields_read(const json_t *row, const struct field *fields, const char *state_path,
                         struct joblist *list);
