#include "daemon/store/sql.h"

#include <uthash.h>

enum { BUSY_TIMEOUT_MS = 5000 };
enum { REPEAT = -2 };

struct prepared {
    const char *sql;
    sqlite3_stmt *statement;
    UT_hash_handle hh;
};

struct db {
    sqlite3 *handle;
    struct prepared *prepared;
    struct error fault;
};

struct value {
    union {
        int64_t number; /* or the length of the bytes; -1 for nullptr */
        double real;
    };
    const void *bytes;
};

struct db *db_open(const char *path, int flags, struct error *err)
{
    struct db *db = mem_alloc(sizeof(*db));
    if (sqlite3_open_v2(path, &db->handle, flags | SQLITE_OPEN_NOMUTEX, nullptr) != SQLITE_OK) {
        error_format(err, "cannot open %s: %s", path, sqlite3_errmsg(db->handle));
        db_close(db);
        return nullptr;
    }
    sqlite3_busy_timeout(db->handle, BUSY_TIMEOUT_MS);
    return db;
}

void db_close(struct db *db)
{
    if (!db)
        return;
    struct prepared *all = db->prepared, *entry, *next;
    HASH_CLEAR(hh, db->prepared);
    HASH_ITER (hh, all, entry, next) {
        sqlite3_finalize(entry->statement);
        free(entry);
    }
    sqlite3_close(db->handle);
    free(db);
}

sqlite3 *db_handle(struct db *db)
{
    return db->handle;
}

const char *db_error(const struct db *db)
{
    return *db->fault.text ? db->fault.text : nullptr;
}

static bool fail(struct db *db)
{
    if (!db_error(db))
        error_format(&db->fault, "%s", sqlite3_errmsg(db->handle));
    return false;
}

bool db_script(struct db *db, const char *sql)
{
    return sqlite3_exec(db->handle, sql, nullptr, nullptr, nullptr) == SQLITE_OK || fail(db);
}

void db_reset(struct db *db)
{
    for (struct prepared *entry = db->prepared; entry; entry = entry->hh.next)
        sqlite3_reset(entry->statement);
    if (!sqlite3_get_autocommit(db->handle))
        db_script(db, "ROLLBACK");
    *db->fault.text = '\0';
}

static sqlite3_stmt *prepare(struct db *db, const char *sql)
{
    struct prepared *entry;
    HASH_FIND_PTR(db->prepared, &sql, entry);
    if (entry) {
        sqlite3_reset(entry->statement);
        return entry->statement;
    }
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v3(db->handle, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr)) {
        fail(db);
        return nullptr;
    }
    entry = mem_alloc(sizeof(*entry));
    *entry = (struct prepared){.sql = sql, .statement = statement};
    HASH_ADD_PTR(db->prepared, sql, entry);
    return statement;
}

static struct value take(char type, va_list *args)
{
    struct value value = {};
    if (type == 'r') {
        value.real = va_arg(*args, double);
    } else if (type == 'i' || type == 'n') {
        value.number = type == 'i' ? va_arg(*args, int64_t) : (int64_t)va_arg(*args, int);
    } else {
        value.bytes = va_arg(*args, const void *);
        size_t size = type == 'b' ? va_arg(*args, size_t) : value.bytes ? strlen(value.bytes) : 0;
        value.number = value.bytes ? (int64_t)size : -1;
    }
    return value;
}

static bool has_bytes(char type)
{
    return type == 't' || type == 'b';
}

static void bind_value(sqlite3_stmt *statement, int place, char type, const struct value *value)
{
    if (type == 'r')
        sqlite3_bind_double(statement, place, value->real);
    else if (!has_bytes(type))
        sqlite3_bind_int64(statement, place, value->number);
    else if (value->number < 0)
        sqlite3_bind_null(statement, place);
    else if (type == 't')
        sqlite3_bind_text(statement, place, value->bytes, (int)value->number, SQLITE_STATIC);
    else
        sqlite3_bind_blob(statement, place, value->bytes, (int)value->number, SQLITE_STATIC);
}

sqlite3_stmt *db_query(struct db *db, const char *sql, const char *types, ...)
{
    sqlite3_stmt *statement = prepare(db, sql);
    va_list args;
    va_start(args, types);
    for (int i = 0; statement && types[i]; i++) {
        struct value value = take(types[i], &args);
        bind_value(statement, i + 1, types[i], &value);
    }
    va_end(args);
    return statement;
}

bool db_step(struct db *db, sqlite3_stmt *row)
{
    int status = row ? sqlite3_step(row) : SQLITE_DONE;
    return status == SQLITE_ROW || (status != SQLITE_DONE && fail(db));
}

int64_t db_number(struct db *db, const char *sql)
{
    sqlite3_stmt *row = db_query(db, sql, "");
    int64_t number = db_step(db, row) ? sqlite3_column_int64(row, 0) : 0;
    sqlite3_reset(row);
    return number;
}

/* Seven bits a byte, with the sign lowest: most numbers in a batch are small. */
static void pack_number(struct buffer *batch, int64_t number)
{
    unsigned char bytes[10], *at = bytes;
    uint64_t rest = number < 0 ? ~((uint64_t)number << 1) : (uint64_t)number << 1;
    for (; rest > 127; rest >>= 7)
        *at++ = rest | 128;
    *at++ = rest;
    buffer_add(batch, bytes, at - bytes);
}

static int64_t unpack_number(const char **at)
{
    uint64_t bits = 0;
    for (int shift = 0, more = 1; more; shift += 7) {
        more = **at & 128;
        bits |= (uint64_t)(*(*at)++ & 127) << shift;
    }
    return (int64_t)(bits & 1 ? ~(bits >> 1) : bits >> 1);
}

/* A batch holds, for each statement, its two strings' addresses, then each argument's number,
 * followed by its bytes if it has any. Bytes that repeat the argument before are just REPEAT. */
void batch_add(struct buffer *batch, const char *sql, const char *types, va_list args)
{
    const char *head[] = {sql, types};
    buffer_add(batch, head, sizeof(head));
    va_list rest;
    va_copy(rest, args);
    for (struct value last = {}, value; *types; types++, last = value) {
        value = take(*types, &rest);
        bool repeats = value.bytes && value.bytes == last.bytes && value.number == last.number;
        pack_number(batch, repeats ? REPEAT : value.number);
        if (value.bytes && !repeats)
            buffer_add(batch, value.bytes, value.number);
    }
    va_end(rest);
}

bool batch_run(struct db *db, const struct buffer *batch)
{
    db_script(db, "BEGIN IMMEDIATE");
    for (const char *at = batch->data; at < batch->data + batch->length && !db_error(db);) {
        const char *head[2];
        memcpy(head, at, sizeof(head));
        at += sizeof(head);
        sqlite3_stmt *statement = prepare(db, head[0]);
        struct value value = {};
        for (int i = 0; statement && head[1][i]; i++) {
            int64_t number = unpack_number(&at);
            if (!has_bytes(head[1][i]) || number != REPEAT)
                value = (struct value){.number = number, .bytes = at};
            at += has_bytes(head[1][i]) && number > 0 ? number : 0;
            bind_value(statement, i + 1, head[1][i], &value);
        }
        while (db_step(db, statement))
            ;
    }
    return !db_error(db) && db_script(db, "COMMIT");
}
