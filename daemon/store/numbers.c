#include "daemon/store/numbers.h"

#include "daemon/store/changes.h"
#include "daemon/store/sql.h"

#include <uthash.h>

/* Only a plugin whose codes are not stable gets this far. */
enum { REASONS_MAX = 65536 };

struct reason {
    int64_t number;
    UT_hash_handle hh;
    char code[];
};

static struct reason *add_reason(struct numbers *numbers, int64_t number, const char *code)
{
    struct reason *reason = mem_alloc(sizeof(*reason) + strlen(code) + 1);
    reason->number = numbers->reason = number;
    memcpy(reason->code, code, strlen(code) + 1);
    HASH_ADD_STR(numbers->reasons, code, reason);
    return reason;
}

void numbers_load(struct numbers *numbers, struct db *db)
{
    numbers->job =
        db_number(db, "SELECT max(job, ifnull((SELECT max(job) FROM jobs), 0)) FROM pruned");
    numbers->change =
        db_number(db, "SELECT max(seq, ifnull((SELECT max(seq) FROM changes), 0)) FROM pruned");
    numbers->action = db_number(db, "SELECT max(seq) FROM actions");
    sqlite3_stmt *row = db_query(db, "SELECT reason, code FROM reasons ORDER BY reason", "");
    while (db_step(db, row))
        add_reason(numbers, sqlite3_column_int64(row, 0), column_text(row, 1));
}

void numbers_free(struct numbers *numbers)
{
    struct reason *all = numbers->reasons, *reason, *next;
    HASH_CLEAR(hh, numbers->reasons);
    HASH_ITER (hh, all, reason, next) {
        free(reason);
    }
}

const char *store_reason(struct store *store, const char *code)
{
    struct numbers *numbers = store_numbers(store);
    struct reason *reason;
    HASH_FIND_STR(numbers->reasons, code, reason);
    if (!reason && numbers->reason >= REASONS_MAX) {
        code = "";
        HASH_FIND_STR(numbers->reasons, code, reason);
    }
    if (!reason) {
        reason = add_reason(numbers, numbers->reason + 1, code);
        store_write(store, "INSERT INTO reasons VALUES (?, ?)", "it", reason->number, code);
    }
    return reason->code;
}

int64_t reason_number(const char *code)
{
    return ((const struct reason *)(code - offsetof(struct reason, code)))->number;
}
