/* Fuzzes a plugin's lines, through the engine and into the store, on the simulation's virtual time.
 * Before each line the daemon runs on until it has asked something. Then it must be able to start
 * again from what it wrote. */
#include "tests/fuzz/fuzz.h"

#include "daemon/base/log.h"
#include "daemon/engine/cycle.h"
#include "daemon/engine/outside.h"
#include "daemon/engine/watch.h"
#include "daemon/engine/wishes.h"
#include "daemon/store/sql.h"
#include "tests/sim/disk.h"
#include "tests/sim/machine.h"

static const char site[] = "{clusters: {c: {plugin: /bin/false, privileged: true}}, policies: "
                           "[{name: p, max_blocked: 1s, max_actions: 4, action: cancel}]}";
static const char wipe[] =
    "DELETE FROM jobs; DELETE FROM changes; DELETE FROM actions; DELETE FROM action_changes;"
    "DELETE FROM clusters; DELETE FROM outages; DELETE FROM breakers; DELETE FROM unbound_watches";

static struct config *config;
static struct store *store;

void outside_ask(struct cluster *, const char *request)
{
    json_t *json = json_loads(request, JSON_REJECT_DUPLICATES, nullptr);
    const json_t *jobs = json_object_get(json, "jobs");
    REQUIRE(json && (!jobs || json_array_size(jobs)));
    json_decref(json);
}

void outside_saved(struct cluster *)
{
}

void outside_idle(struct cluster *)
{
}

void output_read(struct cluster *cluster)
{
    cycle_output_read(cluster);
}

void notice_post(const struct notice *notice)
{
    REQUIRE(notice->text && *notice->text);
}

static void rest(void)
{
}

static void settle(void)
{
    while (machine_turn())
        ;
}

static struct engine *start(void)
{
    struct error err;
    if (!store) {
        char *path = fuzz_path("qwarden.db");
        log_threshold = LEVEL_NONE;
        config = config_parse("qwarden.yaml", site, strlen(site), &err);
        store = disk_open(path);
        free(path);
    }
    struct engine *engine = config ? engine_new(config, store, 0, &err) : nullptr;
    REQUIRE(engine);
    return engine;
}

static void watch_job(struct engine *engine, const char *id)
{
    struct watch *watch = watch_load("{\"max_pending\":\"1m\"}", nullptr);
    wishes_place(engine, &(struct wisher){0, "root", id, engine->clusters}, watch);
    watch_release(watch);
}

static void feed(struct cluster *cluster, const char *line, size_t length)
{
    static struct timer interval = {.fire = rest};
    struct error err;
    settle();
    if (cycle_is_idle(cluster)) {
        timer_after(&interval, 30 * SECOND);
        settle();
        cycle_start(cluster);
    }
    if (cycle_line(cluster, line, length, &err) < 0)
        cycle_lost(cluster, err.text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct engine *engine = start();
    watch_job(engine, "9");
    for (const char *line = (const char *)data, *end = line + size, *next; line < end;
         line = next) {
        next = memchr(line, '\n', end - line);
        next = next ? next + 1 : end;
        feed(engine->clusters, line, next - line);
    }
    cycle_lost(engine->clusters, "the plugin has exited");
    settle();
    size_t held = HASH_COUNT(engine->clusters->jobs);
    engine_free(engine);

    engine = start();
    REQUIRE(HASH_COUNT(engine->clusters->jobs) == held);
    settle();
    engine_free(engine);
    db_reset(store_db(store));
    REQUIRE(db_script(store_db(store), wipe));
    return 0;
}
