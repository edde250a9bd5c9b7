#include "daemon/store/state.h"

#include "daemon/store/sql.h"

#define NUMBER(column) sqlite3_column_int64(row, column)
#define TEXT(column) column_text(row, column)

void store_put_cluster(struct store *store, const struct stored_cluster *cluster)
{
    store_write(store, "REPLACE INTO clusters VALUES (?, ?, ?)", "tii", cluster->name,
                cluster->clock, cluster->polled);
}

void store_clusters(struct db *db, void (*visit)(void *, const struct stored_cluster *), void *arg)
{
    for (sqlite3_stmt *row = db_query(db, "SELECT * FROM clusters", ""); db_step(db, row);)
        visit(arg, &(struct stored_cluster){TEXT(0), NUMBER(1), NUMBER(2)});
}

void store_put_outage(struct store *store, const struct stored_outage *outage)
{
    store_write(store, "INSERT INTO outages VALUES (?, ?, ?, ?, ?)", "tiiit", outage->cluster,
                outage->ended, outage->clock, outage->length, outage->error);
}

void store_outages(struct db *db, void (*visit)(void *, const struct stored_outage *), void *arg)
{
    sqlite3_stmt *row = db_query(db, "SELECT * FROM outages ORDER BY rowid", "");
    while (db_step(db, row))
        visit(arg, &(struct stored_outage){TEXT(0), TEXT(4), NUMBER(1), NUMBER(2), NUMBER(3)});
}

void store_put_pause(struct store *store, const struct stored_pause *pause)
{
    store_write(store, "REPLACE INTO pauses VALUES (?, ?, ?, ?, ?)", "ttiit", pause->cluster,
                pause->user, pause->time, pause->until, pause->note);
}

void store_drop_pause(struct store *store, const char *cluster)
{
    store_write(store, "DELETE FROM pauses WHERE cluster = ?", "t", cluster);
}

void store_pauses(struct db *db, void (*visit)(void *, const struct stored_pause *), void *arg)
{
    for (sqlite3_stmt *row = db_query(db, "SELECT * FROM pauses", ""); db_step(db, row);)
        visit(arg, &(struct stored_pause){TEXT(0), TEXT(1), TEXT(4), NUMBER(2), NUMBER(3)});
}

void store_put_breaker(struct store *store, const struct stored_breaker *breaker)
{
    store_write(store, "REPLACE INTO breakers VALUES (?, ?, ?)", "tti", breaker->cluster,
                breaker->policy, breaker->time);
}

void store_drop_breaker(struct store *store, const char *cluster, const char *policy)
{
    store_write(store, "DELETE FROM breakers WHERE cluster = ? AND policy = ?", "tt", cluster,
                policy);
}

void store_breakers(struct db *db, void (*visit)(void *, const struct stored_breaker *), void *arg)
{
    for (sqlite3_stmt *row = db_query(db, "SELECT * FROM breakers", ""); db_step(db, row);)
        visit(arg, &(struct stored_breaker){TEXT(0), TEXT(1), NUMBER(2)});
}

void store_put_watch(struct store *store, const struct stored_watch *watch)
{
    store_write(store, "REPLACE INTO unbound_watches VALUES (?, ?, ?, ?, ?, ?, ?, ?)", "tittiitt",
                watch->id, watch->uid, watch->cluster, watch->user, watch->after, watch->before,
                watch->watch, watch->labels);
}

void store_drop_watch(struct store *store, const char *id, int64_t uid, const char *cluster)
{
    store_write(store, "DELETE FROM unbound_watches WHERE id = ? AND uid = ? AND cluster = ?",
                "tit", id, uid, cluster);
}

void store_watches(struct db *db, void (*visit)(void *, const struct stored_watch *), void *arg)
{
    for (sqlite3_stmt *row = db_query(db, "SELECT * FROM unbound_watches", ""); db_step(db, row);)
        visit(arg, &(struct stored_watch){TEXT(0), TEXT(2), TEXT(3), TEXT(6), TEXT(7), NUMBER(1),
                                          NUMBER(4), NUMBER(5)});
}
