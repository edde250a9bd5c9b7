/* A consistent copy of the database, made while it is in use. */
#pragma once

#include "daemon/store/store.h"

/* On a reader: copies the database into a file with no name, in its own folder, and gives that
 * file's descriptor, or -1. It refuses to take room that the database may need. `report` is told
 * the share that is done, and stops the copy by returning false. */
int store_snapshot(struct db *db, bool (*report)(void *arg, double share), void *arg,
                   struct error *err);
