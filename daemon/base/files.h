/* Folders for the daemon's own files. */
#pragma once

#include "common/error.h"

#include <sys/types.h>

/* Makes the folders that lead to `path`; only those that it makes get `mode`. */
int files_make_parents(const char *path, mode_t mode, struct error *err);
