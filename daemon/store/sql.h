/* How the files of daemon/store/ run SQL; no other folder includes this.
 * `sql` is a string constant: its statement is prepared once and found again by its address.
 * `types` has a letter for each argument: i int64_t, n int or bool, r double, t text (nullptr gives
 * NULL), b a pointer and a size_t. */
#pragma once

#include "common/buffer.h"
#include "daemon/store/store.h"

#include <sqlite3.h>
#include <stdarg.h>

/* Queues a statement, with a copy of its arguments. Only the loop may call it. */
void store_write(struct store *store, const char *sql, const char *types, ...);

/* Starts a query. A fault is kept for db_error and ends the rows, so callers need no checks:
 *     for (sqlite3_stmt *row = db_query(...); db_step(db, row);)
 * Text and blobs must outlive the loop. It may be left early. */
sqlite3_stmt *db_query(struct db *db, const char *sql, const char *types, ...);
bool db_step(struct db *db, sqlite3_stmt *row);
/* The first column of the first row of a query with no arguments, or 0. */
int64_t db_number(struct db *db, const char *sql);
sqlite3 *db_handle(struct db *db);

/* Valid until the next step; nullptr for NULL. */
static inline const char *column_text(sqlite3_stmt *row, int column)
{
    return (const char *)sqlite3_column_text(row, column);
}

/* The rest is for store.c. */
struct db *db_open(const char *path, int flags, struct error *err);
void db_close(struct db *db);
/* Runs statements that take no arguments. */
bool db_script(struct db *db, const char *sql);
/* Ends every query and any transaction, and forgets the fault. */
void db_reset(struct db *db);
void batch_add(struct buffer *batch, const char *sql, const char *types, va_list args);
/* Runs a batch as one transaction. */
bool batch_run(struct db *db, const struct buffer *batch);
