/* Threads for what would block the loop. */
#pragma once

#include <stddef.h>

struct workers;

struct workers *workers_new(size_t threads);
/* Runs `work` on a thread, numbered from 0, and later `done` on the loop. */
void workers_run(struct workers *workers, void (*work)(void *arg, size_t thread),
                 void (*done)(void *arg), void *arg);
/* Finishes all that is queued, `done` included. Accepts nullptr. */
void workers_free(struct workers *workers);
