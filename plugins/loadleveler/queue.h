/* Runs llq, and decides whether its answer can be believed. */
#pragma once

#include "plugins/sdk/listing.h"

/* `users` is nullptr-terminated, empty for everyone, and must last. */
void queue_setup(const char *const *users);
/* Works as struct batch's `read`. */
int queue_read(const char *const *ids, size_t count, struct listing *jobs, struct error *err);
