#include "daemon/store/snapshot.h"

#include "daemon/store/sql.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { STEP_PAGES = 1024, MEBIBYTE = 1 << 20, SPARE = 64 * MEBIBYTE };

static int check_room(struct db *db, int fd, struct error *err)
{
    int64_t size = db_number(db, "PRAGMA page_count") * db_number(db, "PRAGMA page_size");
    struct statvfs disk;
    if (fstatvfs(fd, &disk) < 0)
        return error_set(err, "cannot tell the free space: %s", strerror(errno));
    int64_t free_bytes = (int64_t)(disk.f_bavail * disk.f_frsize);
    if (free_bytes < size + SPARE)
        return error_set(err,
                         "a backup needs %lld MiB beside the database for a while, and %lld MiB "
                         "are free there",
                         (long long)(size + SPARE) / MEBIBYTE, (long long)free_bytes / MEBIBYTE);
    return 0;
}

static int copy(struct db *from, struct db *to, bool (*report)(void *arg, double share), void *arg,
                struct error *err)
{
    sqlite3_backup *backup = sqlite3_backup_init(db_handle(to), "main", db_handle(from), "main");
    int status = backup ? SQLITE_OK : sqlite3_errcode(db_handle(to));
    while (status == SQLITE_OK && (status = sqlite3_backup_step(backup, STEP_PAGES)) == SQLITE_OK) {
        double left = (double)sqlite3_backup_remaining(backup) / sqlite3_backup_pagecount(backup);
        status = report(arg, 1 - left) ? SQLITE_OK : SQLITE_INTERRUPT;
    }
    sqlite3_backup_finish(backup);
    return status == SQLITE_DONE
               ? 0
               : error_set(err, "cannot copy the database: %s", sqlite3_errstr(status));
}

int store_snapshot(struct db *db, bool (*report)(void *arg, double share), void *arg,
                   struct error *err)
{
    /* The first read fixes what the transaction sees, so that no write makes the copy start over.
     */
    db_number(db, "SELECT seq FROM pruned");
    char *path = mem_printf("%s.copy-XXXXXX", sqlite3_db_filename(db_handle(db), "main"));
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0) {
        error_format(err, "cannot create %s: %s", path, strerror(errno));
        free(path);
        return -1;
    }
    struct db *to = db_open(path, SQLITE_OPEN_READWRITE, err);
    if (to)
        db_script(to, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
    unlink(path);
    free(path);
    bool copied = to && check_room(db, fd, err) == 0 && copy(db, to, report, arg, err) == 0;
    db_close(to);
    if (!copied)
        close(fd);
    return copied ? fd : -1;
}
