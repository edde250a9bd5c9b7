/* Shared by the files of the libslurm transport. */
#pragma once

#include "plugins/slurm/lib/compat.h"
#include "plugins/slurm/transport.h"

/* The error number of a call that returned `status`, which is -1 or the number itself. */
int lib_code(int status);
/* Returns -1 with a sentence about the failure to read `what`. */
int lib_fail(struct error *err, const char *what, int code);
/* As of the last transport_open. */
bool lib_has_accounting(void);

/* Runs `work` in a child that is killed after `patience`, since libslurm exits on some errors and
 * waits many minutes on others. Returns what `work` did, or nullptr with what the child complained
 * of.
 */
json_t *lib_apart(json_t *(*work)(const void *context), const void *context, int64_t patience,
                  struct error *err);
