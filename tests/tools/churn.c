/* A plugin whose queue never rests, and which may be killed at any moment. Each poll is one tick,
 * and a job's record follows from its number and the tick. All that it remembers is in the file
 * `state`, which opens with the tick; each cancel that it gets is first added to the file `ledger`.
 * `rate` jobs come at each tick, up to `jobs` in all. Job 1 and every 40th after it are blocked. */
#include "common/text.h"
#include "plugins/sdk/plugin.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

/* Lengths in ticks. */
enum { WAITS = 20, BLOCKED_FOR = 150, RUNS = 10, LINGERS = 5, LIFE = BLOCKED_FOR + RUNS + LINGERS };
enum { BLOCKED_EVERY = 40, VANISHES_EVERY = 7, SUBMITTED = 1700000000 };

static struct state {
    int64_t tick;
    int64_t cancelled[1 << 16]; /* the tick of each blocked job's cancel */
} *state;
static int ledger;
static int64_t rate = 1, total = INT64_MAX;

static int hello(const struct plugin_config *config, struct error *err)
{
    const char *state_path, *ledger_path;
    if (plugin_option("state", &state_path, err) < 0 ||
        plugin_option("ledger", &ledger_path, err) < 0 || !state_path || !ledger_path)
        return error_set(err, "it needs 'state' and 'ledger'");
    const char *number = json_string_value(json_object_get(config->options, "rate"));
    rate = number ? strtol(number, nullptr, 10) : rate;
    number = json_string_value(json_object_get(config->options, "jobs"));
    total = number ? strtol(number, nullptr, 10) : total;
    int fd = open(state_path, O_RDWR | O_CREAT, 0600);
    ledger = open(ledger_path, O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (fd < 0 || ledger < 0 || ftruncate(fd, sizeof(*state)) < 0)
        return error_set(err, "cannot open its files");
    state = mmap(nullptr, sizeof(*state), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    return 0;
}

static int64_t *cancel_of(int64_t number)
{
    static int64_t never;
    return number % BLOCKED_EVERY == 1
               ? &state->cancelled[number / BLOCKED_EVERY % COUNT(state->cancelled)]
               : &never;
}

static int64_t newest(void)
{
    return MIN(state->tick * rate, total);
}

/* Gives the job's state, and with `send` its record; unless `left_too`, only while it is listed. */
static enum job_state describe(int64_t number, bool send, bool left_too)
{
    static const char *const reasons[] = {"Priority", "Resources", "Licenses"};
    bool blocked = number % BLOCKED_EVERY == 1;
    int64_t came = (number + rate - 1) / rate, starts = came + (blocked ? BLOCKED_FOR : WAITS);
    int64_t cancelled = *cancel_of(number), ends = cancelled ? cancelled : starts + RUNS;
    char id[24];
    snprintf(id, sizeof(id), "%lld", (long long)number);
    struct job_facts facts = JOB_FACTS_INIT;
    struct job_why why = {"None", "", "", VERDICT_NONE, false};
    facts.id = id;
    facts.uid = getuid();
    facts.workdir = "/churn";
    facts.submitted = SUBMITTED;
    facts.state = cancelled              ? STATE_CANCELLED
                  : state->tick < starts ? STATE_PENDING
                  : state->tick < ends   ? STATE_RUNNING
                                         : STATE_COMPLETED;
    if (facts.state == STATE_PENDING && blocked)
        why = (struct job_why){"ReqNodeNotAvail", "", "n1 is down.", VERDICT_BLOCKED, false};
    else if (facts.state == STATE_PENDING)
        why.reason = reasons[(number + state->tick) / 8 % COUNT(reasons)];
    if (send && (left_too || state->tick < ends + (number % VANISHES_EVERY ? LINGERS : 0)))
        plugin_job(&facts, &why);
    return facts.state;
}

static int poll_jobs(bool, struct error *)
{
    state->tick++;
    for (int64_t number = MAX(1, (state->tick - LIFE) * rate); number <= newest(); number++)
        describe(number, true, false);
    return 0;
}

static int look(const struct job_ref *jobs, size_t count, struct error *)
{
    for (size_t i = 0; i < count; i++) {
        int64_t number;
        if (text_number(jobs[i].facts.id, &number) && number && number <= newest())
            describe(number, true, true);
        else
            plugin_result(jobs[i].facts.id, RESULT_ABSENT, nullptr);
    }
    return 0;
}

static int act(enum plugin_act, const char *, const struct job_ref *jobs, size_t count,
               struct error *err)
{
    for (size_t i = 0; i < count; i++) {
        int64_t number = strtol(jobs[i].facts.id, nullptr, 10);
        if (dprintf(ledger, "%s\n", jobs[i].facts.id) < 0)
            return error_set(err, "cannot write the ledger");
        bool due = number % BLOCKED_EVERY == 1 && describe(number, false, false) == STATE_PENDING;
        if (due)
            *cancel_of(number) = state->tick;
        plugin_result(jobs[i].facts.id, due ? RESULT_SENT : RESULT_SPARED, nullptr);
    }
    return 0;
}

static int check(int, struct error *err)
{
    return error_set(err, "there is nothing to check");
}

int main(void)
{
    static const char *const options[] = {"state", "ledger", "rate", "jobs", nullptr};
    return plugin_main(&(struct plugin){.options = options,
                                        .hello = hello,
                                        .poll = poll_jobs,
                                        .look = look,
                                        .act = act,
                                        .check = check});
}
