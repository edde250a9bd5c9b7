/* A program in a process group of its own, spoken to in lines. When it ends, for whatever reason,
 * its whole group is killed. Its stderr goes to the log. */
#pragma once

#include "common/error.h"

#include <stdint.h>

enum { CHILD_LINE_MAX = 32 << 20 };

struct child;

struct child_ops {
    /* A line of stdout without its newline, terminated. nullptr sends stdout to the log too. */
    void (*line)(void *arg, char *line, size_t length);
    /* The last call; the child is no more. `how` completes "The program ...". */
    void (*ended)(void *arg, bool success, const char *how);
};

/* argv[0] is a path. `env` holds NAME=VALUE, is nullptr-terminated or nullptr, and is laid over the
 * few variables that every child gets. `name` starts its lines in the log. */
struct child *child_start(const char *name, char *const *argv, char *const *env,
                          const struct child_ops *ops, void *arg, struct error *err);
/* Never blocks. */
void child_write(struct child *child, const void *bytes, size_t length);
/* Closes its stdin once all is written. */
void child_close(struct child *child);
/* Ends it if this many milliseconds pass before the next call; 0 lifts the deadline. */
void child_deadline(struct child *child, int64_t milliseconds);
/* Kills it, with no further calls. Accepts nullptr, and is safe inside `line`. */
void child_stop(struct child *child);
/* At exit: kills and forgets all that are left. */
void child_stop_all(void);

/* The path of one of qwarden's own programs, for the caller to free. */
char *child_program(const char *name);
