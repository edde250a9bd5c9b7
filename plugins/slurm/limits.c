/* Only the limit that the reason names is checked, since an operator can exempt a job from others
 * without that showing in its record. */
#include "plugins/slurm/limits.h"

#include "common/duration.h"
#include "common/text.h"
#include "plugins/slurm/accounting.h"
#include "plugins/slurm/record.h"
#include "plugins/slurm/tree.h"

#include <stdio.h>

constexpr int64_t KEEPS = 30 * SECOND;

enum { ACCOUNTS_MAX = 100, NAME_SIZE = 128 };

/* Where slurmrestd puts each limit, and to whom it applies. */
static const struct {
    const char *qos, *association, *whom;
} scopes[] = {
    [LIMIT_WALL] = {"limits/max/wall_clock/per/job", "max/jobs/per/wall_clock", "a job"},
    [LIMIT_PER_JOB] = {"limits/max/tres/per/job", "max/tres/per/job", "a job"},
    [LIMIT_PER_NODE] = {"limits/max/tres/per/node", "max/tres/per/node", "a node"},
    [LIMIT_MINIMUM] = {"limits/min/tres/per/job", nullptr, "a job"},
    [LIMIT_JOB_MINUTES] = {"limits/max/tres/minutes/per/job", "max/tres/minutes/per/job", "a job"},
    [LIMIT_GROUP] = {"limits/max/tres/total", "max/tres/total", "all of its jobs together"},
    [LIMIT_PER_USER] = {"limits/max/tres/per/user", nullptr, "a user"},
    [LIMIT_PER_ACCOUNT] = {"limits/max/tres/per/account", nullptr, "an account"},
    [LIMIT_GROUP_RUN_MINUTES] = {"limits/max/tres/minutes/per/qos", "max/tres/group/active",
                                 "all of its running jobs"},
    [LIMIT_USER_RUN_MINUTES] = {"limits/max/tres/minutes/per/user", nullptr,
                                "a user's running jobs"},
    [LIMIT_ACCOUNT_RUN_MINUTES] = {"limits/max/tres/minutes/per/account", nullptr,
                                   "an account's running jobs"},
    [LIMIT_GROUP_JOBS] = {"limits/max/active_jobs/count", "max/jobs/per/count", nullptr},
    [LIMIT_USER_JOBS] = {"limits/max/jobs/active_jobs/per/user", "max/jobs/active", nullptr},
    [LIMIT_ACCOUNT_JOBS] = {"limits/max/jobs/active_jobs/per/account", nullptr, nullptr},
};

struct source {
    json_t *rows;
    enum accounting status;
    int64_t expires;
};

static struct source qos_source, association_source;
static struct buffer accounts; /* those in association_source */
static const char *cluster_name;
static struct pool findings, sentences;

static bool is_checkable(const struct reason *reason)
{
    return reason->kind == REASON_LIMIT && reason->scope != LIMIT_OTHER &&
           (reason->tres || reason->scope == LIMIT_WALL || reason->scope >= LIMIT_GROUP_JOBS);
}

static void refresh(struct source *source, enum question question, const char *subject, bool now)
{
    if (!now && source->status == ACCOUNTING_UP && monotonic_now() < source->expires)
        return;
    json_decref(source->rows);
    source->status = accounting_ask(question, subject, &source->rows);
    source->expires = monotonic_now() + KEEPS;
}

void limits_begin(const struct joblist *list, const char *cluster, bool afresh)
{
    pool_clear(&findings);
    pool_clear(&sentences);
    cluster_name = cluster;
    struct buffer wanted = {};
    bool any = false, new_account = false;
    for (size_t i = 0, count = 0; i < list->count; i++) {
        const struct sjob *job = &list->jobs[i];
        const struct reason *reason =
            job->base == BASE_PENDING ? reason_find(job->reason) : nullptr;
        if (!reason || !is_checkable(reason))
            continue;
        any = true;
        if (reason->of_association && count < ACCOUNTS_MAX && is_set(job->account) &&
            !list_has(buffer_text(&wanted), job->account)) {
            buffer_printf(&wanted, "%s%s", count++ ? "," : "", job->account);
            new_account |= !list_has(buffer_text(&accounts), job->account);
        }
    }
    if (any)
        refresh(&qos_source, ASK_QOS, "", afresh);
    if (wanted.length) {
        refresh(&association_source, ASK_ASSOCIATIONS, buffer_text(&wanted), afresh || new_account);
        accounts.length = 0;
        buffer_puts(&accounts, buffer_text(&wanted));
    }
    buffer_free(&wanted);
}

static const json_t *find_qos(const char *name)
{
    for (size_t i = 0; is_set(name) && i < json_array_size(qos_source.rows); i++)
        if (text_equal(tree_text(json_array_get(qos_source.rows, i), "name"), name))
            return json_array_get(qos_source.rows, i);
    return nullptr;
}

/* An empty `user` finds the account's own association. */
static const json_t *find_association(const struct sjob *job, const char *user,
                                      const char *partition)
{
    const json_t *general = nullptr;
    for (size_t i = 0; i < json_array_size(association_source.rows); i++) {
        const json_t *row = json_array_get(association_source.rows, i);
        if (!text_equal(tree_text(row, "account"), job->account) ||
            !text_equal(tree_text(row, "user"), user) ||
            !text_equal(tree_text(row, "cluster"), cluster_name))
            continue;
        if (text_equal(tree_text(row, "partition"), partition))
            return row;
        if (!*tree_text(row, "partition"))
            general = row;
    }
    return general;
}

/* One QOS or association, as it bears on one job. */
struct holder {
    const json_t *limit;  /* a number, or a list of TRES */
    const json_t *before; /* the same limit of a QOS that takes precedence */
    const char *title;
    double usage_factor, limit_factor;
};

static struct finding check_number(const struct sjob *job, const struct reason *reason,
                                   int64_t limit, const char *title)
{
    int64_t minutes = job->min_minutes ? job->min_minutes : job->minutes;
    if (limit == 0)
        return (struct finding){FOUND_CLOSED,
                                pool_printf(&sentences, "%s lets no job run now.", title)};
    if (limit < 0 || reason->scope != LIMIT_WALL || (minutes && minutes <= limit))
        return (struct finding){FOUND_WITHIN, nullptr};
    return (struct finding){
        FOUND_EXCEEDED,
        pool_printf(&sentences, "%s allows a job %s, and it asks for %s.", title,
                    duration_text(limit * MINUTE).text,
                    minutes ? duration_text(minutes * MINUTE).text : "unlimited time")};
}

static void tres_name(const json_t *entry, char name[NAME_SIZE])
{
    const char *kind = tree_text(entry, "name");
    snprintf(name, NAME_SIZE, "%s%s%s", tree_text(entry, "type"), *kind ? "/" : "", kind);
}

static bool sets_tres(const json_t *list, const char *name)
{
    char other[NAME_SIZE];
    for (size_t i = 0; i < json_array_size(list); i++) {
        tres_name(json_array_get(list, i), other);
        if (strcmp(name, other) == 0 && tree_number(json_array_get(list, i), "count", -1) >= 0)
            return true;
    }
    return false;
}

static bool counts_minutes(enum limit_scope scope)
{
    return scope == LIMIT_JOB_MINUTES ||
           (scope >= LIMIT_GROUP_RUN_MINUTES && scope <= LIMIT_ACCOUNT_RUN_MINUTES);
}

static double asked_of(const struct sjob *job, const struct reason *reason, const char *name,
                       const struct holder *holder)
{
    /* Slurm only estimates these, so they can bear out its refusal but never make one. */
    bool estimated = strcmp(name, "billing") == 0 ||
                     (strcmp(name, "mem") == 0 && !job->node_memory && !job->cpu_memory);
    if (estimated && reason->verdict != VERDICT_DOOMED)
        return 0;
    double asked = (double)tres_amount(job->tres, name);
    if (reason->scope == LIMIT_PER_NODE)
        return asked / (job->max_nodes ? job->max_nodes : job->node_count ? job->node_count : 1);
    if (counts_minutes(reason->scope))
        return asked * (job->min_minutes ? job->min_minutes : job->minutes) * holder->usage_factor;
    return asked;
}

static struct finding check_tres(const struct sjob *job, const struct reason *reason,
                                 const struct holder *holder)
{
    char name[NAME_SIZE];
    for (size_t i = 0; i < json_array_size(holder->limit); i++) {
        const json_t *entry = json_array_get(holder->limit, i);
        tres_name(entry, name);
        double limit = tree_real(entry, "count", -1) * holder->limit_factor;
        if (limit < 0 || !text_equal(tree_text(entry, "type"), reason->tres) ||
            sets_tres(holder->before, name))
            continue;
        double asked = asked_of(job, reason, name, holder);
        bool minimum = reason->scope == LIMIT_MINIMUM;
        if (minimum ? asked >= limit : asked <= limit)
            continue;
        const char *unit = strcmp(name, "mem") == 0    ? "MiB"
                           : strcmp(name, "cpu") == 0  ? "CPUs"
                           : strcmp(name, "node") == 0 ? "nodes"
                                                       : name;
        return (struct finding){
            limit ? FOUND_EXCEEDED : FOUND_CLOSED,
            pool_printf(&sentences, "%s %s %s %.0f %s%s, and this job alone asks for %.0f.",
                        holder->title, minimum ? "requires of" : "allows",
                        scopes[reason->scope].whom, limit, unit,
                        counts_minutes(reason->scope) ? " times minutes" : "", asked)};
    }
    return (struct finding){FOUND_WITHIN, nullptr};
}

static struct finding check_pair(const struct sjob *job, const struct reason *reason,
                                 const json_t *rows[2], const json_t *qos)
{
    bool association = reason->of_association;
    const char *path = association ? scopes[reason->scope].association : scopes[reason->scope].qos;
    struct finding finding = {path && (rows[0] || rows[1]) ? FOUND_WITHIN : FOUND_NOTHING, nullptr};
    double factor = association ? tree_real(qos, "limits/factor", 0) : 0;
    struct holder holder = {.usage_factor = tree_real(qos, "usage_factor", 1),
                            .limit_factor = factor > 0 ? factor : 1};
    for (int i = 0; i < 2 && finding.kind == FOUND_WITHIN; i++) {
        holder.before = association ? nullptr : holder.limit;
        holder.limit = tree_get(rows[i], path);
        holder.title = pool_printf(&sentences, "%s %s", association ? "Account" : "QOS",
                                   tree_text(rows[i], association ? "account" : "name"));
        int64_t number = tree_number(rows[i], path, -1);
        if (reason->tres)
            finding = check_tres(job, reason, &holder);
        else if (number >= 0 && !association)
            return check_number(job, reason, number, holder.title);
        else
            finding = check_number(job, reason, number, holder.title);
    }
    return finding;
}

static struct finding check(const struct sjob *job, const struct reason *reason,
                            const struct partition *partition)
{
    const json_t *qos = find_qos(job->qos), *rows[2] = {nullptr, nullptr};
    const json_t *partition_qos = partition ? find_qos(partition->qos) : nullptr;
    if (!partition || !qos || (*partition->qos && !partition_qos))
        return (struct finding){FOUND_NOTHING, nullptr};
    if (!reason->of_association) {
        bool overrides = tree_has(qos, "flags", "OVERRIDE_PARTITION_QOS");
        rows[overrides] = partition_qos;
        rows[!overrides] = qos;
    } else if (*record_user(job)) {
        /* A user's row has the inherited limits per job, but not the account's shared ones. */
        rows[0] = find_association(job, record_user(job), partition->name);
        if (reason->verdict == VERDICT_QUEUED && reason->scope != LIMIT_USER_JOBS)
            rows[1] = find_association(job, "", "");
    }
    return check_pair(job, reason, rows, qos);
}

struct finding limits_check(const struct sjob *job, const struct reason *reason,
                            const struct partition *partition)
{
    if (!is_checkable(reason) || qos_source.status == ACCOUNTING_NONE)
        return (struct finding){FOUND_NOTHING, nullptr};
    if (qos_source.status == ACCOUNTING_DOWN ||
        (reason->of_association && (association_source.status == ACCOUNTING_DOWN ||
                                    !list_has(buffer_text(&accounts), job->account))))
        return (struct finding){FOUND_OUTAGE, nullptr};

    static struct buffer key;
    int64_t numbers[] = {
        (intptr_t)reason, (intptr_t)partition, job->uid,       job->minutes,
        job->min_minutes, job->node_count,     job->max_nodes, job->node_memory || job->cpu_memory};
    const char *texts[] = {job->user, job->account, job->qos, job->tres};
    pool_key(&key, numbers, sizeof(numbers), texts, COUNT(texts));
    struct {
        struct finding finding;
        bool known;
    } *kept = pool_record(&findings, key.data, key.length, sizeof(*kept));
    if (!kept->known)
        kept->finding = check(job, reason, partition);
    kept->known = true;
    return kept->finding;
}
