#include "daemon/store/migrate.h"

#include "daemon/store/sql.h"

#include <stdlib.h>

/* "qwdn" */
#define APPLICATION_ID 0x7177646e

/* Item N turns format N into format N + 1. */
static const unsigned char *const migrations[] = {
    (const unsigned char[]){
#embed "../../schema/001-core.sql" suffix(, 0)
    },
    (const unsigned char[]){
#embed "../../schema/002-output.sql" suffix(, 0)
    },
    (const unsigned char[]){
#embed "../../schema/003-notices.sql" suffix(, 0)
    },
    (const unsigned char[]){
#embed "../../schema/004-views.sql" suffix(, 0)
    },
};

/* Returns the format's version, looking through a connection that cannot write. */
static int inspect(const char *path, struct error *err)
{
    struct db *db = db_open(path, SQLITE_OPEN_READONLY, err);
    if (!db)
        return -1;
    int version = (int)db_number(db, "PRAGMA user_version");
    int newest = COUNT(migrations);
    bool foreign = db_number(db, "PRAGMA application_id") != APPLICATION_ID &&
                   (version || db_number(db, "SELECT count(*) FROM sqlite_master"));
    if (db_error(db))
        version = error_set(err, "cannot read %s: %s", path, db_error(db));
    else if (foreign || version < 0)
        version = error_set(err, "%s is not a qwarden database", path);
    else if (version > newest)
        version = error_set(err,
                            "%s is from a newer release of qwarden (format %d; this one knows up "
                            "to %d), and was left untouched",
                            path, version, newest);
    db_close(db);
    return version;
}

struct db *migrate_open(const char *path, struct error *err)
{
    int version = inspect(path, err);
    struct db *db = version < 0 ? nullptr : db_open(path, SQLITE_OPEN_READWRITE, err);
    if (!db)
        return nullptr;
    /* A new file needs no journal to become a WAL file, and a crash then leaves none to undo. */
    db_script(db, db_number(db, "PRAGMA page_count") ? "" : "PRAGMA journal_mode = OFF");
    db_script(db, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                  "PRAGMA journal_size_limit = 16777216; PRAGMA cache_size = -4096");
    for (size_t i = version; i < COUNT(migrations) && !db_error(db); i++) {
        char *script = mem_printf(
            "BEGIN IMMEDIATE; %s; PRAGMA application_id = %d; PRAGMA user_version = %zu; COMMIT",
            (const char *)migrations[i], APPLICATION_ID, i + 1);
        db_script(db, script);
        free(script);
    }
    if (!db_error(db))
        return db;
    error_format(err, "cannot set up %s: %s", path, db_error(db));
    db_close(db);
    return nullptr;
}
