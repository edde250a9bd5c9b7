/* Asks a plugin something in a process of its own, apart from the one that polls. */
#pragma once

#include "daemon/config/config.h"

/* Sends `hello`, then `request` unless that is nullptr. `done` comes later, with an array of the
 * lines of the last answer; a failure of any kind is a last line with `error`. The lines last for
 * the call only, and the configuration need not last at all. */
void probe_start(const struct cluster_config *cluster, const char *request,
                 void (*done)(void *arg, const json_t *lines), void *arg);
/* At exit: ends every probe now, with its call to `done`. */
void probe_stop_all(void);

/* Reads a configuration and has its plugins check it. `done` comes at once or later, and owns the
 * configuration; that is nullptr if there is an error. */
void probe_config(const char *file, void (*done)(struct config *config, const char *error));
