#include "tests/sim/host.h"

#include "common/text.h"
#include "daemon/engine/cycle.h"
#include "daemon/engine/docket.h"
#include "daemon/engine/outside.h"
#include "tests/sim/audit.h"
#include "tests/sim/disk.h"
#include "tests/sim/oracle.h"
#include "tests/sim/plugin.h"
#include "tests/sim/run.h"

#include <stdio.h>
#include <sys/param.h>

static struct config *config;
static struct engine *engine;
static struct cluster *running;
static int64_t began;

struct cluster *host_cluster(void)
{
    return running;
}

static void begin_cycle(void)
{
    began = machine_now();
    if (running && cycle_is_idle(running))
        cycle_start(running);
}

static void judge(void)
{
    struct job *job;
    JOBS_EACH (job, running)
        job->output = job->facts->state == STATE_RUNNING ? (struct output *)job : nullptr;
    if (!running->error)
        oracle_round();
    cycle_output_read(running);
}

static void tell_delivered(const char *receipt)
{
    docket_delivered(engine, receipt);
}

static void deliver(void);
static struct timer cycle_timer = {.fire = begin_cycle}, read_timer = {.fire = judge},
                    post_timer = {.fire = deliver};

static void deliver(void)
{
    oracle_deliver(tell_delivered);
    timer_after(&post_timer, chance_between(SECOND, 10 * SECOND));
}

void outside_ask(struct cluster *cluster, const char *request)
{
    if (cluster == running)
        plugin_ask(request);
}

void outside_saved(struct cluster *cluster)
{
    if (cluster == running)
        audit_endings();
}

void outside_idle(struct cluster *cluster)
{
    if (cluster == running)
        timer_after(&cycle_timer, MAX(began + POLL - machine_now(), SECOND));
}

void output_read(struct cluster *cluster)
{
    if (cluster == running)
        timer_after(&read_timer, chance_between(0, 200));
}

void notice_post(const struct notice *notice)
{
    int policy = text_index(notice->policy, policy_names);
    if (notice->kind == NOTICE_BREAKER) {
        disk_set(&brakes.tripped[policy], true);
        run.tally->trips++;
    }
    if (!running || !notice->job || !notice->rule)
        return;
    const struct part *part = scheduler_part(notice->job->facts->workdir, notice->job->id);
    enum rule rule = text_index(notice->rule, rule_names);
    if (notice->kind == NOTICE_WARNING)
        oracle_warned(oracle_mark(part, rule, policy == THE_WATCH), notice->receipt);
    else if (text_equal(notice->outcome, "reported"))
        oracle_reported(part, rule, policy == THE_WATCH);
    run.tally->spared += text_equal(notice->outcome, "spared");
    run.tally->withheld += text_equal(notice->outcome, "withheld");
}

static void give_up(const struct error *err)
{
    fprintf(stderr, "the daemon cannot start: %s\n", err->text);
    abort();
}

static struct config *read_config(void)
{
    char *text = site_revise();
    struct error err;
    struct config *read = config_parse("sim.yaml", text, strlen(text), &err);
    json_t *greeting = json_pack("{s{si si}}", "end", "protocol", 1, "lag", one_in(2) ? 30 : 0);
    if (!read || config_greeted(&read->clusters[0], greeting, &err) < 0)
        give_up(&err);
    json_decref(greeting);
    run_trace("=", text, strlen(text));
    free(text);
    return read;
}

void host_start(void)
{
    struct error err;
    config = config ? config : read_config();
    engine = engine_new(config, disk_open(run.database), FIRST_UID + DAEMON_USER, &err);
    if (!engine)
        give_up(&err);
    running = engine_find(engine, "sim");
    timer_after(&cycle_timer, 0);
    timer_after(&post_timer, 0);
}

void host_stop(bool crash)
{
    run_trace("=", crash ? "crash" : "stop", crash ? 5 : 4);
    if (crash)
        plugin_kill();
    else
        host_lose_plugin();
    running = nullptr;
    cycle_timer.set = read_timer.set = post_timer.set = false;
    disk_close(engine->store, crash);
    engine_free(engine);
    oracle_stop();
    witness_stop();
}

void host_reload(void)
{
    struct config *old = config;
    config = read_config();
    engine_configure(engine, config);
    config_free(old);
    witness.calm = 0;
}

void host_lose_plugin(void)
{
    bool idle = cycle_is_idle(running);
    plugin_kill();
    witness_break();
    cycle_lost(running, "the plugin was killed");
    if (idle)
        outside_idle(running);
}

bool host_line(const char *line, size_t length, bool bad)
{
    struct error err;
    if (cycle_line(running, line, length, &err) == 0)
        return true;
    if (!bad)
        run_fault(&run.tally->bad_records, "-", "protocol: %s", err.text);
    host_lose_plugin();
    return false;
}
