#include "daemon/store/notices.h"

#include "daemon/store/sql.h"

#define OF_TOPIC " WHERE channel = ? AND reader = ? AND topic = ?"

void store_put_notice(struct store *store, struct stored_queue queue,
                      const struct stored_notice *notice)
{
    store_write(store, "INSERT INTO notices VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                "ttniittttitn", queue.channel, queue.reader, notice->topic, notice->seq,
                notice->time, notice->line, notice->json, notice->cluster, notice->id, notice->job,
                notice->receipt, notice->decisive);
}

void store_drop_notice(struct store *store, struct stored_queue queue, int topic, int64_t seq)
{
    store_write(store, "DELETE FROM notices" OF_TOPIC " AND seq = ?", "ttni", queue.channel,
                queue.reader, topic, seq);
}

void store_drop_notices(struct store *store, struct stored_queue queue, int topic, int64_t seq)
{
    store_write(store, "DELETE FROM notices" OF_TOPIC " AND seq <= ?", "ttni", queue.channel,
                queue.reader, topic, seq);
}

void store_queues(struct db *db,
                  void (*visit)(void *arg, struct stored_queue queue, int topic, int64_t count,
                                int64_t last),
                  void *arg)
{
    const char *sql = "SELECT channel, reader, topic, count(*), max(seq) FROM notices "
                      "GROUP BY channel, reader, topic";
    for (sqlite3_stmt *row = db_query(db, sql, ""); db_step(db, row);)
        visit(arg, (struct stored_queue){column_text(row, 0), column_text(row, 1)},
              sqlite3_column_int(row, 2), sqlite3_column_int64(row, 3),
              sqlite3_column_int64(row, 4));
}

void store_notices(struct db *db, struct stored_queue queue, int64_t seq,
                   void (*visit)(void *arg, const struct stored_notice *notice), void *arg)
{
    const char *sql = "SELECT topic, seq, time, job, line, json, cluster, id, receipt, decisive "
                      "FROM notices WHERE channel = ? AND reader = ? AND seq <= ? "
                      "ORDER BY topic, seq";
    for (sqlite3_stmt *row = db_query(db, sql, "tti", queue.channel, queue.reader, seq);
         db_step(db, row);)
        visit(arg, &(struct stored_notice){.topic = sqlite3_column_int(row, 0),
                                           .seq = sqlite3_column_int64(row, 1),
                                           .time = sqlite3_column_int64(row, 2),
                                           .job = sqlite3_column_int64(row, 3),
                                           .line = column_text(row, 4),
                                           .json = column_text(row, 5),
                                           .cluster = column_text(row, 6),
                                           .id = column_text(row, 7),
                                           .receipt = column_text(row, 8),
                                           .decisive = sqlite3_column_int(row, 9)});
}

void store_announce_outage(struct store *store, const char *cluster, bool announced)
{
    store_write(store,
                announced ? "INSERT OR IGNORE INTO announced_outages VALUES (?)"
                          : "DELETE FROM announced_outages WHERE cluster = ?",
                "t", cluster);
}

void store_announced_outages(struct db *db, void (*visit)(void *arg, const char *cluster),
                             void *arg)
{
    for (sqlite3_stmt *row = db_query(db, "SELECT cluster FROM announced_outages", "");
         db_step(db, row);)
        visit(arg, column_text(row, 0));
}
