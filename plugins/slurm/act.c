/* Every act starts from a fresh read, and names single records: a bare array id is never sent,
 * since it means running tasks too. A pending job is cancelled atomically, or else behind guard.h.
 */
#include "plugins/slurm/act.h"

#include "common/text.h"
#include "plugins/slurm/call.h"
#include "plugins/slurm/guard.h"
#include "plugins/slurm/lookup.h"
#include "plugins/slurm/record.h"

#include <signal.h>
#include <stdlib.h>

struct order {
    const struct job_ref *ref;
    struct target target;
};

static int signal_number(const char *name)
{
    static const struct {
        const char *name;
        int number;
    } signals[] = {{"HUP", SIGHUP},    {"INT", SIGINT},   {"QUIT", SIGQUIT}, {"ABRT", SIGABRT},
                   {"USR1", SIGUSR1},  {"USR2", SIGUSR2}, {"ALRM", SIGALRM}, {"TERM", SIGTERM},
                   {"CONT", SIGCONT},  {"TSTP", SIGTSTP}, {"URG", SIGURG},   {"XCPU", SIGXCPU},
                   {"WINCH", SIGWINCH}};
    for (size_t i = 0; i < COUNT(signals); i++)
        if (text_equal(name, signals[i].name))
            return signals[i].number;
    return 0;
}

static bool is_hold(const char *reason)
{
    return text_equal(reason, "JobHeldUser") || text_equal(reason, "JobHeldAdmin");
}

/* Why the job is no longer the one that was judged, or nullptr. */
static const char *change_in(const struct job_ref *ref, const struct sjob *job)
{
    enum job_state state = record_state(job), was = ref->facts.state;
    if (!record_same_job(&ref->facts, job))
        return "Its id now belongs to another job.";
    if (state_is_final(state) || (job->marks & MARK_COMPLETING && state != STATE_PENDING))
        return "It has ended.";
    if (job->marks & MARK_COMPLETING ||
        (ref->facts.attempt && job->restarts + 1 != ref->facts.attempt))
        return "It has been requeued.";
    if (state != was)
        return was == STATE_PENDING && state != STATE_UNKNOWN ? "It has started."
                                                              : "Its state has changed.";
    if (state == STATE_PENDING && is_set(ref->why.reason) && !is_hold(ref->why.reason) &&
        is_hold(job->reason))
        return "Somebody has held it.";
    return nullptr;
}

/* Why the plugin will not do this, or nullptr. */
static const char *objection(enum plugin_act act, const struct sjob *job,
                             const struct controller *controller)
{
    struct job_facts facts = record_facts(job);
    if (facts.protected)
        return "It is protected: a cron job, a federated job, or an array whose task list is cut.";
    if (facts.state == STATE_UNKNOWN)
        return "Its state is not known.";
    if (facts.leader)
        return "A part of a heterogeneous job is acted on only through its leader.";
    if (act != ACT_CANCEL && facts.state == STATE_PENDING)
        return "It is not running.";
    if (!call_config()->privileged && !text_equal(record_user(job), controller->caller))
        return "It is another user's job, and the cluster is not marked as privileged.";
    return nullptr;
}

/* For a range, the tasks that were judged and are still in it; nullptr if there are none. */
static char *target_id(const struct sjob *job, const struct taskset *judged)
{
    if (!job->array_id)
        return mem_printf("%u", job->id);
    if (!sjob_is_range(job))
        return mem_printf("%u_%d", job->array_id, job->task);
    struct taskset tasks = {}, others = {};
    struct buffer text = {};
    if (record_tasks(job, &tasks) && record_tasks(job, &others)) {
        taskset_subtract(&others, judged);
        taskset_subtract(&tasks, &others);
        taskset_format(&tasks, &text);
    }
    char *id = text.length ? mem_printf("%u_[%s]", job->array_id, buffer_text(&text)) : nullptr;
    buffer_free(&text);
    taskset_free(&tasks);
    taskset_free(&others);
    return id;
}

/* Fills in the order's target, or sends its result. */
static void prepare(struct order *order, enum plugin_act act, const struct lookup *lookup,
                    const struct controller *controller)
{
    const struct job_facts *facts = &order->ref->facts;
    struct record_id id;
    struct taskset tasks = {};
    const struct sjob *job = nullptr;
    bool valid = record_parse(facts, &id, &tasks);
    size_t count = 0;
    for (const struct sjob *part = valid ? lookup_family(lookup, id.family, &count) : nullptr;
         count; part++, count--)
        if (record_named(&id, part))
            job = part;

    const char *text;
    if (!valid)
        plugin_result(facts->id, RESULT_FAILED, "That is not a Slurm job id.");
    else if (!lookup_was_read(lookup, id.family))
        plugin_result(facts->id, RESULT_FAILED, lookup->why_unread.text);
    else if (!job)
        plugin_result(facts->id, RESULT_SPARED, "The controller no longer lists it under that id.");
    else if ((text = change_in(order->ref, job)))
        plugin_result(facts->id, RESULT_SPARED, text);
    else if ((text = objection(act, job, controller)))
        plugin_result(facts->id, RESULT_FAILED, text);
    else if (!(order->target.id = target_id(job, &tasks)))
        plugin_result(facts->id, RESULT_SPARED, "None of these tasks is still pending in it.");
    order->target.job = order->target.id ? job : nullptr;
    taskset_free(&tasks);
}

static void report(struct order *order)
{
    struct target *target = &order->target;
    const char *id = order->ref->facts.id;
    if (!target->code)
        plugin_result(id, RESULT_SENT, nullptr);
    else if (target->code == CODE_ENDED || target->code == CODE_UNKNOWN_JOB)
        plugin_result(id, RESULT_SPARED, "It has ended.");
    else if (target->code == CODE_NOT_PENDING || target->code == CODE_OTHER_STATE)
        plugin_result(id, RESULT_SPARED,
                      target->job->base == BASE_PENDING ? "It has started."
                                                        : "Its state has changed.");
    else
        plugin_result(id, RESULT_FAILED, target->refusal);
    free(target->id);
    free(target->refusal);
    *target = (struct target){};
}

/* Acts on all the orders whose jobs are in this state. */
static void act_together(struct order *orders, size_t count, enum base_state state, int signal,
                         const struct controller *controller)
{
    struct target **targets = nullptr;
    size_t target_count = 0;
    for (size_t i = 0; i < count; i++)
        if (orders[i].target.job && orders[i].target.job->base == state)
            APPEND(targets, target_count) = &orders[i].target;
    if (target_count && controller->atomic)
        transport_kill_if(targets, target_count, state, signal);
    else if (target_count)
        guard_cancel(targets, target_count, controller);
    for (size_t i = 0; i < count; i++)
        if (orders[i].target.job && orders[i].target.job->base == state)
            report(&orders[i]);
    free(targets);
}

static void carry_out(struct order *orders, size_t count, enum plugin_act act, int signal,
                      const struct controller *controller)
{
    enum base_state last = controller->atomic && act != ACT_REQUEUE ? BASE_SUSPENDED : BASE_PENDING;
    for (size_t i = 0; i < count; i++) {
        struct target *target = &orders[i].target;
        if (!target->job || target->job->base <= last)
            continue;
        if (call_left() <= 0)
            target_refuse(target, CODE_UNANSWERED, "There was no time left for it.");
        else if (act == ACT_REQUEUE)
            transport_requeue(target);
        else
            transport_kill(target, signal);
        report(&orders[i]);
    }
    for (enum base_state state = BASE_PENDING; state <= last; state++)
        act_together(orders, count, state, signal, controller);
}

int act_on_jobs(enum plugin_act act, const char *signal, const struct job_ref *refs, size_t count,
                struct error *err)
{
    int number = act == ACT_SIGNAL ? signal_number(signal) : SIGKILL;
    if (!number)
        return error_set(err, "the signal '%.40s' is not known", signal);
    const struct controller *controller = transport_open(err);
    struct lookup lookup = {};
    int status = controller ? lookup_load(&lookup, refs, count, controller, err) : -1;
    if (status == 0) {
        struct order *orders = mem_alloc(count * sizeof(*orders));
        for (size_t i = 0; i < count; i++) {
            orders[i].ref = &refs[i];
            prepare(&orders[i], act, &lookup, controller);
        }
        carry_out(orders, count, act, number, controller);
        free(orders);
    }
    lookup_free(&lookup);
    return status;
}
