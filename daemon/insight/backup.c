/* GET /v1/backup. The daemon writes to no path that a caller names: it sends the bytes, and the
 * caller stores them with its own rights. */
#include "daemon/insight/routes.h"
#include "daemon/insight/study.h"
#include "daemon/store/snapshot.h"

#include <errno.h>
#include <unistd.h>

enum { PIECE = 1 << 20 };

struct backup {
    struct study study;
    int fd;
    off_t sent;
};

static bool report(void *arg, double share)
{
    struct study *study = arg;
    study->progress = (int)(1000 * share);
    return !study->abandoned;
}

static void step(struct study *study, struct db *db)
{
    struct backup *backup = (struct backup *)study;
    if (backup->fd < 0 && (backup->fd = store_snapshot(db, report, study, &study->fault)) < 0) {
        study->status = STATUS_UNAVAILABLE;
        return;
    }
    buffer_reserve(&study->out, PIECE);
    ssize_t got = pread(backup->fd, study->out.data, PIECE, backup->sent);
    if (got < 0) {
        study->status = STATUS_UNAVAILABLE;
        error_format(&study->fault, "cannot read the copy: %s", strerror(errno));
        return;
    }
    study->out.length = got;
    study->finished = !got;
    backup->sent += got;
    /* Freeing a large file takes a while, so it is not left to the loop. */
    if (study->finished) {
        close(backup->fd);
        backup->fd = -1;
    }
}

static void destroy(struct study *study)
{
    struct backup *backup = (struct backup *)study;
    if (backup->fd >= 0)
        close(backup->fd);
    free(backup);
}

void backup_get(struct request *request)
{
    static const struct study_ops ops = {step, destroy, "application/vnd.sqlite3"};
    struct backup *backup = mem_alloc(sizeof(*backup));
    backup->fd = -1;
    study_start(&backup->study, &ops, request);
}
