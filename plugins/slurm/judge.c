/* A job is condemned only by the cluster's records, or by a reason code that nothing contradicts.
 * With several partitions the most hopeful one decides, and a planned start vetoes. */
#include "plugins/slurm/judge.h"

#include "common/duration.h"
#include "common/text.h"
#include "plugins/slurm/capacity.h"
#include "plugins/slurm/limits.h"
#include "plugins/slurm/record.h"

#include <ctype.h>
#include <time.h>

/* How far the controller's clock may be ahead before a new job seems to wait for its begin time. */
enum { SKEW = 30, NAME_SIZE = 256 };

static struct pool sentences;
static int64_t now;
/* What the verdicts of the last pass rested on. */
static struct basis {
    bool nodes, layout, limits;
} basis;

struct trial {
    struct outlook outlook;
    enum { CODE_UNTESTED, CODE_CANNOT_TEST, CODE_REFUTED, CODE_PROVEN } code;
};

static void give(struct job_why *why, enum verdict verdict, const char *evidence)
{
    why->verdict = verdict;
    why->evidence = evidence;
}

static bool excludes(const char *allowed, const char *denied, const char *name)
{
    if (*allowed && strcasecmp(allowed, "ALL") != 0)
        return !list_has(allowed, name);
    return list_has(denied, name);
}

static const char *over_nodes(const struct sjob *job, const struct partition *p)
{
    long long least = sjob_min_nodes(job), most = job->max_nodes ? job->max_nodes : least;
    if (least > p->node_count)
        return pool_printf(&sentences, "It asks for %lld nodes, and partition %s has %lld.", least,
                           p->name, (long long)p->node_count);
    if (p->max_nodes >= 0 && most > p->max_nodes)
        return pool_printf(&sentences,
                           "It asks for %lld nodes, and partition %s allows a job %lld.", most,
                           p->name, (long long)p->max_nodes);
    if (least < p->min_nodes)
        return pool_printf(&sentences, "Partition %s takes no job of fewer than %lld nodes.",
                           p->name, (long long)p->min_nodes);
    return nullptr;
}

/* A QOS or an operator can lift a partition's limits on time and size, so those count only when
 * Slurm itself names them. */
static const char *partition_bar(const struct sjob *job, const struct reason *reason,
                                 const struct partition *p)
{
    int64_t minutes = job->min_minutes ? job->min_minutes : job->minutes;
    if (is_set(job->qos) && !strchr(job->qos, ',') && excludes(p->allow_qos, p->deny_qos, job->qos))
        return pool_printf(&sentences, "Partition %s does not admit QOS %s.", p->name, job->qos);
    /* AllowAccounts also admits the accounts below those that it names. */
    if (!*p->allow_accounts && list_has(p->deny_accounts, job->account))
        return pool_printf(&sentences, "Partition %s does not admit account %s.", p->name,
                           job->account);
    if (reason->kind == REASON_PARTITION_TIME && p->max_minutes >= 0 &&
        (!minutes || minutes > p->max_minutes))
        return pool_printf(&sentences, "It asks for %s, and partition %s allows a job %s.",
                           minutes ? duration_text(minutes * MINUTE).text : "unlimited time",
                           p->name, duration_text(p->max_minutes * MINUTE).text);
    if (reason->kind == REASON_PARTITION_NODES)
        return over_nodes(job, p);
    if (reason->kind == REASON_PARTITION_OTHER && tres_amount(job->tres, "cpu") > p->cpus)
        return pool_printf(&sentences, "It asks for %lld CPUs, and partition %s has %lld.",
                           (long long)tres_amount(job->tres, "cpu"), p->name, (long long)p->cpus);
    return nullptr;
}

/* For a partition that neither bars the job nor is down. */
static bool refutes(const struct sjob *job, const struct reason *reason, const struct partition *p)
{
    switch (reason->kind) {
    case REASON_PARTITION_STATE:
        return p->state == PART_OPEN;
    case REASON_PARTITION_TIME:
    case REASON_PARTITION_NODES:
        return true;
    case REASON_PARTITION_QOS:
        return !excludes(p->allow_qos, p->deny_qos, job->qos);
    case REASON_PARTITION_ACCOUNT:
        return !excludes(p->allow_accounts, p->deny_accounts, job->account) && !*p->allow_groups;
    case REASON_PARTITION_OTHER:
        /* At submission this code also stands for a time limit that backfill will shorten. */
        return job->min_minutes && job->min_minutes <= p->max_minutes &&
               job->minutes > p->max_minutes;
    default:
        return false;
    }
}

static struct trial try_partition(const struct sjob *job, const struct reason *reason,
                                  const char *name)
{
    const struct partition *p = site_partition(name);
    struct trial trial = {{FIT_OPEN, nullptr}, CODE_UNTESTED};
    basis.layout |= !p;
    if (p && p->state >= PART_DOWN) {
        trial.outlook =
            (struct outlook){FIT_BLOCKED, pool_printf(&sentences, "Partition %s is %s.", p->name,
                                                      p->state == PART_DOWN ? "down" : "inactive")};
        return trial;
    }
    const char *bar = p ? partition_bar(job, reason, p) : nullptr;
    if (bar)
        return (struct trial){{FIT_BARRED, bar}, CODE_UNTESTED};
    if (reason->kind == REASON_LIMIT) {
        struct finding found = limits_check(job, reason, p);
        basis.limits |= found.kind != FOUND_NOTHING;
        if (found.kind >= FOUND_CLOSED)
            return (struct trial){
                {found.kind == FOUND_CLOSED ? FIT_BLOCKED : FIT_BARRED, found.evidence},
                CODE_PROVEN};
        trial.code = found.kind == FOUND_WITHIN   ? CODE_REFUTED
                     : found.kind == FOUND_OUTAGE ? CODE_CANNOT_TEST
                                                  : CODE_UNTESTED;
    } else if (p && refutes(job, reason, p)) {
        trial.code = CODE_REFUTED;
    }
    if (p)
        trial.outlook = capacity_outlook(job, p);
    return trial;
}

static struct trial try_partitions(const struct sjob *job, const struct reason *reason)
{
    struct trial best = {{FIT_NEVER, nullptr}, CODE_UNTESTED};
    char name[NAME_SIZE];
    bool first = true;
    for (const char *at = job->partitions; list_take(&at, name, sizeof(name)); first = false) {
        struct trial trial = try_partition(job, reason, name);
        if (first || trial.outlook.fit < best.outlook.fit)
            best = trial;
    }
    return best;
}

/* For a code that condemns the job where the records do not. */
static const char *doubt_about(const struct sjob *job, const struct trial *trial)
{
    if (strchr(job->partitions, ',') || (job->qos && strchr(job->qos, ',')))
        return "Slurm's reason is about one of its partitions or QOS, and another may take it.";
    if (trial->code == CODE_REFUTED)
        return "Whatever Slurm's reason says, the settings now in force do not rule it out.";
    if (trial->code == CODE_CANNOT_TEST)
        return "Slurm names a limit that cannot be checked while accounting does not answer.";
    return nullptr;
}

static void judge_by_records(const struct sjob *job, const struct reason *reason,
                             struct job_why *why)
{
    struct trial trial = try_partitions(job, reason);
    enum fit fit = trial.outlook.fit;
    if (fit == FIT_BLOCKED || fit == FIT_BARRED) {
        give(why, fit == FIT_BLOCKED ? VERDICT_BLOCKED : VERDICT_DOOMED, trial.outlook.evidence);
        if (strchr(job->partitions, ','))
            why->evidence =
                pool_printf(&sentences, "%.*s, and its other partitions cannot take it either.",
                            (int)strlen(why->evidence) - 1, why->evidence);
    } else if (reason->verdict >= VERDICT_BLOCKED && doubt_about(job, &trial)) {
        give(why, VERDICT_TRANSIENT, doubt_about(job, &trial));
    } else if (fit == FIT_RETURNING && reason->verdict < VERDICT_BLOCKED) {
        give(why, VERDICT_TRANSIENT, trial.outlook.evidence);
    }
    basis.layout |= (fit != FIT_OPEN && fit != FIT_NEVER) || reason->verdict >= VERDICT_BLOCKED;
    if (why->verdict < VERDICT_BLOCKED)
        return;
    /* A start that has fallen due and not happened is a leftover. Backfill also makes one up for a
     * job that a limit has refused. */
    why->expected_start &= job->started > now && trial.code != CODE_PROVEN;
    if (why->expected_start)
        give(why, VERDICT_TRANSIENT,
             pool_printf(&sentences, "Slurm still plans a start for it, although %c%s",
                         isupper((unsigned char)why->evidence[1])
                             ? *why->evidence
                             : tolower((unsigned char)*why->evidence),
                         why->evidence + 1));
}

/* Slurm never tests such a job again, but an edit or another branch can still let it run. */
static void judge_dependency(const struct sjob *job, struct job_why *why)
{
    const char *text = job->dependency ? job->dependency : "", *failed = strstr(text, "(failed)");
    if (!failed || (strchr(text, '?') && strstr(text, "(unfulfilled)")) ||
        (sjob_is_range(job) && strstr(text, "aftercorr"))) {
        give(why, VERDICT_TRANSIENT,
             "Slurm calls its dependency hopeless, but the dependency itself does not show that.");
        return;
    }
    const char *item = failed;
    while (item > text && item[-1] != ',' && item[-1] != '?')
        item--;
    why->evidence = pool_printf(&sentences, "Its dependency %.*s can no longer be met.",
                                (int)(failed - item), item);
}

static bool waits_for_begin(const struct sjob *job)
{
    return job->eligible > now + SKEW;
}

/* The code for a wait on purpose that the job's own fields show, whatever its reason says. */
static const char *deliberate_wait(const struct sjob *job)
{
    if (job->marks & MARK_HELD)
        return "JobHeldAdmin";
    if (is_set(job->dependency))
        return "Dependency";
    return waits_for_begin(job) ? "BeginTime" : nullptr;
}

/* Gives every verdict that needs no records, and returns false for a job that needs them. */
static bool judge_alone(const struct sjob *job, const struct reason *reason, struct job_why *why)
{
    const char *wait = deliberate_wait(job);
    give(why, reason->verdict, reason->evidence);
    why->expected_start = false;
    if (job->marks & MARK_COMPLETING)
        give(why, VERDICT_TRANSIENT, reason_find("Cleaning")->evidence);
    else if (job->marks & MARK_HELD && job->detail && strstr(job->detail, "requeued held"))
        give(why, VERDICT_BLOCKED,
             "Slurm held it after a failed launch; check the node and its prolog, then try "
             "scontrol release.");
    else if (reason->kind == REASON_WHOLE_JOB && reason == reason_find("DependencyNeverSatisfied"))
        judge_dependency(job, why);
    else if (reason->kind == REASON_WHOLE_JOB)
        return true;
    else if (reason->verdict == VERDICT_WAITING)
        return wait || !text_equal(reason->name, "Reservation");
    else if (wait)
        give(why, VERDICT_WAITING, reason_find(wait)->evidence);
    else
        return !is_set(job->partitions);
    return true;
}

static bool reservation_has_begun(const struct sjob *job)
{
    const struct reservation *reservation = site_reservation(job->reservation);
    return reservation && reservation->start <= now;
}

static int judge_pending(const struct sjob *job, struct job_why *why, struct error *err)
{
    const struct reason *reason = reason_find(job->reason);
    if (judge_alone(job, reason, why))
        return 0;
    if (!basis.nodes && site_load(false, err) < 0)
        return -1;
    basis.nodes = true;
    why->expected_start = job->started != 0;
    if (is_set(job->reservation) && !reservation_has_begun(job)) {
        basis.layout |= !site_reservation(job->reservation);
        if (site_reservation(job->reservation) || reason->verdict == VERDICT_WAITING) {
            give(why, VERDICT_WAITING, reason_find("Reservation")->evidence);
            return 0;
        }
    }
    judge_by_records(job, reason, why);
    return 0;
}

/* Every pending part of a heterogeneous job takes the most hopeful verdict among them all. */
static void join_parts(const struct joblist *list, struct job_why *whys)
{
    struct pool families = {};
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < list->count; i++) {
            const struct sjob *job = &list->jobs[i];
            if (!job->het_id || state_is_final(record_state(job)))
                continue;
            struct job_why *best =
                pool_record(&families, &job->het_id, sizeof(job->het_id), sizeof(*best));
            struct job_why *why = &whys[i];
            enum verdict own = why->verdict ? why->verdict : VERDICT_QUEUED;
            if (pass == 0 && (!best->verdict || own < best->verdict))
                best->verdict = own;
            best->expected_start |= why->expected_start;
            if (pass == 0 || !why->verdict)
                continue;
            why->expected_start = best->expected_start;
            if (why->verdict > best->verdict)
                give(why, best->verdict,
                     pool_printf(&sentences, "%.*s, but another part of the job is only %s.",
                                 (int)strlen(why->evidence) - 1, why->evidence,
                                 verdict_names[best->verdict]));
        }
    }
    pool_clear(&families);
}

static int judge_all(const struct joblist *list, struct job_why *whys, struct error *err)
{
    pool_clear(&sentences);
    capacity_begin(now);
    basis = (struct basis){};
    bool any_parts = false;
    for (size_t i = 0; i < list->count; i++) {
        const struct sjob *job = &list->jobs[i];
        enum job_state state = record_state(job);
        whys[i] = (struct job_why){};
        /* Jobs keep the reason that they waited for, which is then no longer true. */
        if (state == STATE_PENDING ||
            (state_is_final(state) && reason_find(job->reason)->kind == REASON_ENDING))
            whys[i] = (struct job_why){.reason = job->reason, .detail = job->detail};
        if (state == STATE_PENDING && judge_pending(job, &whys[i], err) < 0)
            return -1;
        any_parts |= job->het_id && state == STATE_PENDING;
    }
    if (any_parts)
        join_parts(list, whys);
    return 0;
}

const struct job_why *judge_jobs(const struct joblist *list, const struct controller *controller,
                                 bool afresh, struct error *err)
{
    static struct job_why *whys;
    whys = mem_resize(whys, (list->count + 1) * sizeof(*whys));
    now = time(nullptr);
    limits_begin(list, controller->name, afresh);
    if (judge_all(list, whys, err) < 0)
        return nullptr;
    /* The layout seldom changes, so it is loaded again only when a verdict turns on it. */
    if (basis.layout && !site_layout_is_fresh()) {
        int changed = site_load(true, err);
        if (changed > 0)
            limits_begin(list, controller->name, false);
        if (changed < 0 || (changed && judge_all(list, whys, err) < 0))
            return nullptr;
    }
    return whys;
}

int judge_recheck(struct error *err)
{
    int changed = basis.nodes ? site_load(basis.layout, err) : 0;
    return changed ? changed : basis.limits;
}
