/* The real store on virtual time. Linked ahead of libcore.a, disk.c stands in for the loop and the
 * worker threads, so that a transaction begins, commits and is acknowledged at three moments. */
#pragma once

#include "daemon/store/store.h"

struct disk {
    int64_t failing_until; /* every commit is refused until then */
    int64_t slow_until;    /* and may take many seconds */
    int64_t refusals;
};
extern struct disk disk;

/* Ends the process if it cannot. */
struct store *disk_open(const char *path);
/* With `crash`, nothing more reaches the disk. Either way, the store's callbacks still run. */
void disk_close(struct store *store, bool crash);

/* Sets a value that stands for something which the daemon has just learned or been told. If what
 * the daemon writes in this turn never reaches the disk, disk_close puts the old value back. */
void disk_set(int64_t *field, int64_t value);
