/* A request is served at one moment and answered at a later one, so every answer can be stale. */
#include "tests/sim/plugin.h"

#include "common/emit.h"
#include "common/text.h"
#include "plugins/sdk/diff.h"
#include "tests/sim/audit.h"
#include "tests/sim/host.h"
#include "tests/sim/oracle.h"
#include "tests/sim/run.h"
#include "tests/sim/trouble.h"

enum mishap { GOES_WELL, SAYS_ERROR, DIES, BABBLES, MISCOUNTS, MISHAPS };

static json_t *request;
static enum { OP_POLL, OP_LOOK, OP_ORDER } op;
static int order;
static int64_t *intents; /* the action of each job of an order */
static enum mishap mishap;
static bool in_step, served;
static struct buffer out;
static struct shown *shown;
static size_t shown_count;

/* `note` is false for a record that the daemon must not take for news of any job that it knows. */
static void show(struct part *part, bool note)
{
    static const struct job_why no_wait = {.reason = "None"};
    const struct submission *whole = part->whole;
    bool stale = op == OP_POLL && machine_now() < part->stale_until;
    enum wait wait = stale ? part->stale_wait : part->wait;
    struct job_facts facts = {
        .id = part->id,
        .group = whole->shape == SHAPE_PLAIN ? "" : whole->id,
        .tasks = part_is_range(part) ? whole->tasks_text : "",
        .leader = part_follows(part) ? whole->parts->id : "",
        .protected = whole->cron ? "it is a cron job" : "",
        .user = user_names[whole->user],
        .uid = FIRST_UID + whole->user,
        .queue = queue_names[part->queues],
        .workdir = whole->workdir,
        .cancelled_by = part->cancelled_by == NOBODY ? "" : user_names[part->cancelled_by],
        .task = part->task,
        .exit_code = -1,
        .attempt = run.counts_attempts ? part->attempt : 0,
        .submitted = part->submitted,
        .started = part->started,
        .state = part->state,
    };
    const struct job_why *why = part->state == STATE_PENDING ? &waits[wait] : &no_wait;
    if (op == OP_POLL)
        diff_job(&out, &facts, why);
    else
        diff_bypass(&out, &facts, why);
    if (note)
        APPEND(shown, shown_count) = (struct shown){part,
                                                    part->state,
                                                    wait,
                                                    facts.attempt,
                                                    part->submitted,
                                                    part->started,
                                                    part_is_range(part) ? whole->tasks : 0};
}

static void result(const char *id, const char *outcome)
{
    buffer_printf(&out, "{\"result\":{\"id\":\"%s\",\"outcome\":\"%s\"}}\n", id, outcome);
}

/* A list that is cut off still has the count of the whole. */
static void serve_poll(void)
{
    bool full = !in_step || json_is_true(json_object_get(request, "full"));
    size_t count;
    struct part *const *queue = scheduler_queue(&count);
    diff_begin(full);
    for (size_t i = 0; i < count; i++)
        if (queue[i]->listed && machine_now() >= queue[i]->hidden_until)
            show(queue[i], true);
    count = diff_end(&out, false);
    if (mishap == MISCOUNTS && full && count)
        out.length = 0;
    else if (mishap == MISCOUNTS)
        count++;
    buffer_printf(&out, "{\"end\":{\"full\":%s,\"jobs\":%zu}}\n", full ? "true" : "false", count);
    in_step = true;
}

static bool accounting_answers(void)
{
    return run.has_accounting && machine_now() >= run.accounting_down_until;
}

/* Returns whether the part is accounted for. */
static bool look_up(struct part *part)
{
    bool hidden = part->listed && machine_now() < part->hidden_until && one_in(2);
    if (hidden || (!part->listed && !accounting_answers()))
        return false;
    show(part, true);
    return true;
}

static bool look_up_tasks(struct part *range, const struct job_facts *asked)
{
    bool whole = true, as_range = range->listed && text_equal(asked->id, range->id);
    unsigned tasks = scheduler_tasks(asked->tasks) & ~(as_range ? range->whole->tasks : 0);
    if (as_range)
        show(range, true);
    for (; tasks; tasks &= tasks - 1)
        whole &= look_up(&range[__builtin_ctz(tasks)]);
    return whole || as_range;
}

static void look(struct part *part, const struct job_facts *asked)
{
    if (part && part->listed && one_in(8))
        scheduler_jolt(part);
    struct submission *holder = part ? scheduler_holder(part->whole) : nullptr;
    if (!part) {
        result(asked->id, "absent");
    } else if (holder != part->whole && holder->parts->listed &&
               text_equal(holder->parts->id, asked->id)) {
        show(holder->parts, false);
    } else if (!(part_is_range(part) ? look_up_tasks(part, asked) : look_up(part))) {
        bool sure = !run.has_accounting && (!part->listed || part_is_range(part));
        part->dossier->denied |= sure;
        witness.calm = part->listed && !sure ? 0 : witness.calm;
        result(asked->id, sure ? "absent" : "unsure");
    }
}

/* A careful plugin: it acts on that job, in that state, and on no other. */
static void obey(struct part *part, const struct job_facts *asked, int64_t intent)
{
    if (part && one_in(10))
        scheduler_jolt(part);
    unsigned tasks = part ? scheduler_tasks(asked->tasks) & part->whole->tasks : 0;
    if (!part || !part->listed || part->state != asked->state ||
        part->submitted != asked->submitted || (part_is_range(part) && !tasks)) {
        result(asked->id, "spared");
        return;
    }
    /* Some jobs resist every try, and a range may go only in part. */
    if (part->submitted % 16 == 0 || one_in(16)) {
        result(asked->id, one_in(2) ? "failed" : "sent");
        return;
    }
    if (order != ORDER_CANCEL) {
        bool done = order == ORDER_SIGNAL || scheduler_requeue(part);
        part->dossier->requeued |= done && order == ORDER_REQUEUE;
        result(asked->id, done ? "sent" : "failed");
        return;
    }
    if (tasks && one_in(8))
        tasks &= -tasks;
    scheduler_cancel(part, tasks, DAEMON_USER);
    if (intent)
        audit_killed(intent, part, tasks);
    result(asked->id, "sent");
}

static struct part *read_entry(size_t index, struct job_facts *asked)
{
    struct error err;
    if (job_facts_read(json_array_get(json_object_get(request, "jobs"), index), asked, &err) == 0)
        return scheduler_part(asked->workdir, asked->id);
    run_fault(&run.tally->false_cancels, "-", "step 7: %s", err.text);
    *asked = (struct job_facts){.id = "-", .workdir = "", .tasks = ""};
    return nullptr;
}

static size_t entry_count(void)
{
    return json_array_size(json_object_get(request, "jobs"));
}

static void serve(void)
{
    bool down = machine_now() < run.scheduler_down_until;
    size_t count = down ? 0 : entry_count();
    mishap = down ? SAYS_ERROR : run.stormy && one_in(6) ? chance_below(MISHAPS) : GOES_WELL;
    mishap = mishap == MISCOUNTS && op != OP_POLL ? DIES : mishap;
    served = true;
    out.length = shown_count = 0;
    if (op == OP_POLL) {
        serve_poll();
        return;
    }
    for (size_t i = 0; i < count && (!mishap || !one_in(3)); i++) {
        struct job_facts asked;
        struct part *part = read_entry(i, &asked);
        if (op == OP_LOOK)
            look(part, &asked);
        else
            obey(part, &asked, intents[i]);
    }
    buffer_puts(&out, "{\"end\":{}}\n");
}

/* Cuts the answer short at some line, before its end. */
static void spoil(void)
{
    out.length = chance_below(out.length);
    while (out.length && out.data[out.length - 1] != '\n')
        out.length--;
    if (mishap == SAYS_ERROR)
        buffer_puts(&out, "{\"error\":\"the scheduler is down\"}\n");
    else if (mishap == BABBLES)
        buffer_puts(&out, "LSF is down. Please wait\n");
}

static void answer(void)
{
    if (mishap && mishap != MISCOUNTS)
        spoil();
    if (mishap && op == OP_POLL) {
        witness_break();
        run.tally->failed_polls++;
    }
    if (mishap)
        witness.calm = in_step = false;
    else if (op != OP_ORDER)
        witness_answer(shown, shown_count, op == OP_POLL);
    json_decref(request);
    request = nullptr;
    /* The last line may bring the next request, which is not served before a later turn. */
    bool alive = true;
    for (char *line = out.data, *end; alive && line < out.data + out.length; line = end + 1) {
        end = memchr(line, '\n', out.data + out.length - line);
        run_trace("<", line, end - line);
        alive = host_line(line, end - line, mishap == BABBLES);
    }
    if (mishap == DIES)
        host_lose_plugin();
}

static void proceed(void);
static struct timer timer = {.fire = proceed};

static int64_t latency(void)
{
    return chance_between(1, run.stormy && one_in(12) ? 100 * SECOND : 400);
}

static void proceed(void)
{
    if (served) {
        answer();
    } else {
        serve();
        timer_after(&timer, latency());
    }
}

void plugin_ask(const char *line)
{
    run_trace(">", line, strlen(line) - 1);
    if (request)
        run_fault(&run.tally->bad_records, "-", "protocol: a request came before an answer");
    json_decref(request);
    request = json_loads(line, 0, nullptr);
    const char *name = json_string_value(json_object_get(request, "op"));
    op = text_equal(name, "poll") ? OP_POLL : text_equal(name, "look") ? OP_LOOK : OP_ORDER;
    order = text_index(name, order_names);
    served = false;
    timer_after(&timer, latency());
    if (op != OP_POLL && (!entry_count() || (op == OP_ORDER && order < 0)))
        run_fault(&run.tally->false_cancels, "-", "step 7: an empty or unknown request: %s", name);
    size_t count = 0;
    for (size_t i = 0; op != OP_POLL && i < entry_count(); i++) {
        struct job_facts asked;
        struct part *part = read_entry(i, &asked);
        if (op == OP_ORDER)
            APPEND(intents, count) = oracle_order(part, &asked, order < 0 ? ORDER_CANCEL : order);
        if (i == 0 && part && part->listed)
            trouble_ambush(part);
    }
}

void plugin_kill(void)
{
    if (request && op == OP_ORDER && !served && one_in(2))
        serve();
    json_decref(request);
    request = nullptr;
    timer.set = in_step = false;
}
