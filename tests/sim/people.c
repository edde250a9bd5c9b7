#include "tests/sim/people.h"

#include "common/text.h"
#include "daemon/engine/breaker.h"
#include "daemon/engine/docket.h"
#include "daemon/engine/gate.h"
#include "daemon/engine/pause.h"
#include "daemon/engine/watch.h"
#include "daemon/engine/wishes.h"
#include "tests/sim/disk.h"
#include "tests/sim/host.h"
#include "tests/sim/oracle.h"
#include "tests/sim/run.h"

#include <sys/param.h>

static struct wisher owner_of(const struct submission *whole)
{
    return (struct wisher){FIRST_UID + whole->user, user_names[whole->user], whole->id,
                           host_cluster()};
}

static void set_duration(json_t *settings, const char *key, int64_t *field, int most)
{
    int seconds = (int)chance_between(20, most);
    json_object_set_new(settings, key, json_sprintf("%ds", seconds));
    disk_set(field, seconds * SECOND);
}

/* A watch cannot be known to mean this job while an older one with its id still looks alive, nor
 * while the daemon's clock says that the job has yet to be submitted. */
static void watch(struct submission *whole)
{
    if (whole->id_freed > run.settled || machine_now() < whole->parts->hidden_until + 3 * MINUTE ||
        machine_wall() < machine_true_time())
        return;
    enum rule rule = chance_below(RULES);
    json_t *settings = json_object();
    if (rule == CANCEL_NOW) {
        json_object_set_new(settings, "cancel", json_true());
        disk_set(&whole->watch[rule], 1);
    } else {
        set_duration(settings, rule_names[rule], &whole->watch[rule], 600);
    }
    if (one_in(6))
        set_duration(settings, "warn_before", &whole->watch_warning, 120);
    struct error err;
    struct watch *made = watch_new(settings, nullptr, &err);
    struct wisher owner = owner_of(whole);
    if (made)
        wishes_place(host_cluster()->engine, &owner, made);
    else
        run_fault(&run.tally->bad_records, whole->id, "watch: %s", err.text);
    char *text = mem_printf("%s %s", whole->id, made ? made->policy.values : "");
    run_trace("watch", text, strlen(text));
    free(text);
    watch_release(made);
    json_decref(settings);
    whole->watched = machine_now();
    run.tally->watches++;
}

static void unwatch(struct submission *whole)
{
    struct wisher owner = owner_of(whole);
    run_trace("unwatch", whole->id, strlen(whole->id));
    wishes_remove(host_cluster()->engine, &owner);
    for (int rule = 0; rule < RULES; rule++)
        disk_set(&whole->watch[rule], 0);
    disk_set(&whole->watch_warning, 0);
}

/* To exempt the last component of a heterogeneous job must spare all of it. */
static void turn_exemption(struct submission *whole)
{
    struct job_list found = {};
    bool lift = whole->exempt, one = !lift && whole->shape == SHAPE_HET && one_in(2);
    names_find(host_cluster(), one ? whole->parts[whole->count - 1].id : whole->id, &found);
    if (found.count && text_equal(found.jobs[0]->facts->workdir, whole->workdir)) {
        for (size_t i = 0; i < found.count; i++) {
            mem_replace(&found.jobs[i]->exempt, lift ? nullptr : "by ops");
            job_save(found.jobs[i]);
        }
        run_trace(lift ? "unexempt" : "exempt", whole->id, strlen(whole->id));
        disk_set(&whole->exempt, !lift);
        run.tally->exemptions += !lift;
    }
    free(found.jobs);
}

static void pause_all(void)
{
    int64_t now = machine_wall() / SECOND, until = one_in(2) ? 0 : now + chance_between(1, 600);
    pause_begin(host_cluster()->engine,
                &(struct stored_pause){"", "ops", "", .time = now, .until = until});
    disk_set(&brakes.paused_until, MAX(brakes.paused_until, until ? until : INT64_MAX));
    run.tally->pauses++;
}

void people_meddle(struct submission *whole)
{
    if (one_in(120))
        pause_all();
    else if (!whole->listed)
        return;
    else if (one_in(5))
        turn_exemption(whole);
    else if (whole->watched && one_in(3))
        unwatch(whole);
    else
        watch(whole);
}

static void release(struct cluster *cluster, struct breaker *breaker)
{
    int policy = text_index(breaker->policy, policy_names);
    struct job *job;
    JOBS_EACH (job, cluster) {
        struct ruling rulings[SLOT_COUNT];
        struct error note;
        for (size_t i = job_rulings(job, rulings); i-- > 0;) {
            if (!rulings[i].due || !text_equal(rulings[i].policy->name, breaker->policy) ||
                gate_check(job, &rulings[i], &note) != GATE_BREAKER)
                continue;
            enum rule rule = text_index(keys[rulings[i].rule].name, rule_names);
            docket_slot(job, ruling_slot(&rulings[i]))->released = cluster->engine->configs;
            oracle_mark(scheduler_part(job->facts->workdir, job->id), rule, false)->released =
                policy + 1;
        }
    }
    breaker_reset(cluster, breaker);
    oracle_reset(policy);
}

void people_release(bool now)
{
    struct cluster *cluster = host_cluster();
    if (brakes.paused_until && (now || one_in(15))) {
        pause_end(cluster->engine, nullptr);
        disk_set(&brakes.paused_until, 0);
    }
    if (cluster->breakers && (now || one_in(60)))
        release(cluster, cluster->breakers);
}
