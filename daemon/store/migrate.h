/* Brings a database to this release's format, by the numbered files of schema/. */
#pragma once

#include "daemon/store/store.h"

/* Opens it for writing. Another program's file, or a newer release's, is refused untouched. */
struct db *migrate_open(const char *path, struct error *err);
