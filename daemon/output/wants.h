/* What one side's settings ask to have read of a job. */
#pragma once

#include "daemon/engine/cluster.h"

/* Digests, which change when what has been read no longer answers the settings. */
struct seals {
    int64_t files, fatal, progress;
};

/* Valid until the loop's next turn. A setting that is off is nullptr. */
struct wants {
    const struct setting *fatal, *silence, *slowdown;
    const struct setting *output, *progress, *total, *baseline, *slow_steps;
    struct seals seals;
};

/* False if this side reads nothing. */
bool wants_find(struct wants *wants, const struct job *job, enum side side);
/* Equal for runs whose steps can be compared; never 0. */
int64_t wants_kind(const struct wants *wants, const struct job *job);
/* Writes the members of a reader's request that tell its files, into an open object. */
int wants_emit_files(struct buffer *out, const struct wants *wants, const struct job *job,
                     struct error *err);
/* The seconds by which a start or an end may be later than the scheduler says: see `grain` in
 * docs/plugin-protocol.md. */
int64_t times_grain(const struct job *job);
/* Whether the scheduler's path for stdout or stderr names a file. */
bool path_is_file(const char *path);
