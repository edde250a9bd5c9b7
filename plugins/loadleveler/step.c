/* Three of LoadLeveler's words mislead: Pending is a step that is being started, Completed says
 * nothing of success, and Dispatch Time stays set on a step that is back in the queue. No message
 * is known that proves a step hopeless, so none is worse than `queued`. */
#include "plugins/loadleveler/step.h"

#include "common/text.h"
#include "plugins/sdk/scan.h"

#include <ctype.h>
#include <strings.h>

enum { CLOCK_SLACK = 600 /* seconds */, CC_REMOVED = 1001, CC_NOTRUN = 1002 };

struct status {
    const char *code, *name;
    enum job_state state;
    enum verdict verdict; /* where the status is itself the reason */
    const char *reason, *evidence;
};

#define BOTH_HOLDS                                                                                 \
    STATE_PENDING, VERDICT_WAITING, "HeldByUserAndSystem",                                         \
        "It is held by its owner, and by an administrator too."
#define VACATED                                                                                    \
    STATE_PENDING, VERDICT_TRANSIENT, "Vacated", "It was taken off its machines, and may run again."
#define REJECTED                                                                                   \
    STATE_PENDING, VERDICT_TRANSIENT, "Rejected", "A machine refused it, and another may take it."

static const struct status statuses[] = {
    {"I", "Idle", .state = STATE_PENDING},
    {"R", "Running", .state = STATE_RUNNING},
    {"NQ", "Not Queued", STATE_PENDING, VERDICT_WAITING, "NotQueued",
     "It is not queued yet: it has an open dependency, or its owner has many steps queued."},
    {"D", "Deferred", STATE_PENDING, VERDICT_WAITING, "Deferred", "It is deferred."},
    {"H", "User Hold", STATE_PENDING, VERDICT_WAITING, "HeldByUser", "It is held."},
    {"S", "System Hold", STATE_PENDING, VERDICT_BLOCKED, "HeldBySystem",
     "It is in a system hold, which only an administrator can release."},
    {"HS", "User & System Hold", BOTH_HOLDS},
    {"HS", "User and System Hold", BOTH_HOLDS},
    {"VP", "Vacate Pending", VACATED},
    {"V", "Vacated", VACATED},
    {"XP", "Reject Pending", REJECTED},
    {"X", "Rejected", REJECTED},
    {"P", "Pending", .state = STATE_STARTING},
    {"ST", "Starting", .state = STATE_STARTING},
    {"CK", "Checkpointing", .state = STATE_SUSPENDED},
    {"E", "Preempted", .state = STATE_SUSPENDED},
    {"EP", "Preempt Pending", .state = STATE_SUSPENDED},
    {"MP", "Resume Pending", .state = STATE_SUSPENDED},
    {"CP", "Complete Pending", .state = STATE_RUNNING},
    {"RP", "Remove Pending", .state = STATE_RUNNING},
    {"C", "Completed", .state = STATE_COMPLETED},
    {"CA", "Canceled", .state = STATE_CANCELLED},
    {"CA", "Cancelled", .state = STATE_CANCELLED},
    {"RM", "Removed", .state = STATE_CANCELLED},
    {"NR", "Not Run", .state = STATE_CANCELLED},
    {"TX", "Terminated", .state = STATE_FAILED},
    {"SX", "Submission Error", .state = STATE_FAILED},
    {.state = STATE_UNKNOWN},
};

/* The rows with no wording are the codes that a status gives. */
const struct reason loadleveler_reasons[] = {
    {"TopDog", VERDICT_QUEUED, SCOPE_JOB, "This step is top-dog"},
    {"TopDog", VERDICT_QUEUED, SCOPE_JOB, "Will start by: *"},
    {"UserStepLimit", VERDICT_QUEUED, SCOPE_JOB,
     "User = * has reached the maximum number of job steps allowed running*"},
    {"Resources", VERDICT_QUEUED, SCOPE_JOB, "Not enough resources to start now"},
    {"Resources", VERDICT_QUEUED, SCOPE_JOB, "Not enough resources for this step as backfill"},
    {"Initiators", VERDICT_QUEUED, SCOPE_JOB,
     "The number of available initiators of this class is not sufficient for this job step"},
    {"None", VERDICT_QUEUED, SCOPE_ASIDE, "Considered at: *"},
    {"None", VERDICT_QUEUED, SCOPE_ASIDE, "The class of this job step is *"},
    {"None", VERDICT_QUEUED, SCOPE_ASIDE, "Total number of available initiators of this class *"},
    {"None", VERDICT_QUEUED, SCOPE_ASIDE, "Minimum number of initiators of this class *"},
    {"NotQueued", .pattern = ""},
    {"Deferred", .pattern = ""},
    {"HeldByUser", .pattern = ""},
    {"HeldBySystem", .pattern = ""},
    {"HeldByUserAndSystem", .pattern = ""},
    {"Vacated", .pattern = ""},
    {"Rejected", .pattern = ""},
    {},
};

static struct buffer workdir, stdout_path, stderr_path;

void step_put(struct step *step, enum label label, const char *text)
{
    step->values[label].length = 0;
    buffer_puts(&step->values[label], text);
}

void step_reset(struct step *step)
{
    for (int label = 0; label < LABEL_COUNT; label++)
        step->values[label].length = 0;
    step->header.length = 0;
    step->nodes_wanted = 0;
    step->repeats = false;
}

void step_free(struct step *step)
{
    for (int label = 0; label < LABEL_COUNT; label++)
        buffer_free(&step->values[label]);
    buffer_free(&step->header);
}

/* The length of the id without a closing `.NUMBER`, or 0 if it has none. */
static size_t without_number(const char *id, size_t length)
{
    const char *dot = memrchr(id, '.', length);
    size_t digits = dot ? id + length - dot - 1 : 0;
    return digits && strspn(dot + 1, DIGITS) == digits ? (size_t)(dot - id) : 0;
}

bool step_id_valid(const char *id, bool whole)
{
    size_t length = 0;
    while (isalnum((unsigned char)id[length]) ||
           (length && id[length] && strchr("._-", id[length])))
        length++;
    if (id[length] || length > JOB_ID_MAX)
        return false;
    length = without_number(id, length);
    if (whole)
        length = without_number(id, length);
    /* With no host, llcancel would take the local one's job of that number. */
    return length > strspn(id, DIGITS);
}

void step_id_shorten(const char *id, char out[JOB_ID_MAX + 1])
{
    size_t host = without_number(id, without_number(id, strlen(id)));
    stpcpy(mempcpy(out, id, strcspn(id, ".")), id + host);
}

static int refuse(struct step *step, const char *label, enum label value, struct error *err)
{
    return error_set(err, "printed a line that cannot be read, in step %.255s: '%s: %.200s'",
                     buffer_text(&step->header), label, step_get(step, value));
}

/* 0 where it is empty or cannot be read. */
static int64_t read_time(struct step *step, enum label label, int64_t now)
{
    int64_t time;
    return *step_get(step, label) && scan_time(step_get(step, label), now, &time) ? time : 0;
}

/* `07:59:00 (28740 seconds)` or `undefined`. */
static int64_t read_limit(const char *text)
{
    const char *open = strchr(text, '(');
    int64_t seconds = open ? strtoll(open + 1, nullptr, 10) : 0;
    return seconds > 0 && seconds < INT32_MAX ? seconds : 0;
}

static void read_ending(struct step *step, const struct status *status, struct job_facts *facts)
{
    int64_t code;
    bool coded = text_number(step_get(step, LABEL_CODE), &code) && code <= 0xffff &&
                 code != CC_REMOVED && code != CC_NOTRUN;
    if (status->state == STATE_COMPLETED && !coded) {
        facts->state = STATE_UNKNOWN;
        facts->ended = 0;
    } else if (status->state == STATE_COMPLETED) {
        /* It is a wait status. */
        facts->state = code ? STATE_FAILED : STATE_COMPLETED;
        facts->exit_code = code & 0x7f ? -1 : code >> 8;
    }
    if (state_is_final(facts->state) && facts->exit_code < 0 && facts->started &&
        facts->time_limit && facts->ended - facts->started >= facts->time_limit)
        facts->state = STATE_TIMEOUT;
}

/* On a Blue Gene, the allocated host is only the front end. */
static void read_nodes(struct step *step, struct job_facts *facts)
{
    enum label list = *step_get(step, LABEL_BG_BOARDS)      ? LABEL_BG_BOARDS
                      : *step_get(step, LABEL_BG_MIDPLANES) ? LABEL_BG_MIDPLANES
                                                            : LABEL_HOSTS;
    int64_t size = strtoll(step_get(step, LABEL_BG_SIZE), nullptr, 10);
    if (size <= 0)
        size = strtoll(step_get(step, LABEL_BG_SIZE_REQUESTED), nullptr, 10);
    if (facts->state != STATE_PENDING && (size <= 0 || list != LABEL_HOSTS)) {
        facts->node_count = scan_nodes(&step->values[list]);
        facts->nodes = step_get(step, list);
    }
    if (size > 0 || !facts->node_count)
        facts->node_count = size > 0 ? size : step->nodes_wanted;
    const char *block = step_get(step, LABEL_BG_BLOCK_STATUS);
    if (facts->state == STATE_RUNNING &&
        (strcasecmp(block, "Allocated") == 0 || strcasecmp(block, "Booting") == 0))
        facts->state = STATE_STARTING;
}

static const char *protection(struct step *step, const struct status *status,
                              const struct job_facts *facts, int64_t now)
{
    const char *home = step_get(step, LABEL_SUBMITTING_CLUSTER);
    if (state_is_final(facts->state))
        return nullptr;
    if (step->repeats)
        return "its own text makes its record unreadable";
    if (text_equal(status->code, "CP") || text_equal(status->code, "RP"))
        return "it is already ending";
    if (strcasecmp(step_get(step, LABEL_RECURRING), "True") == 0)
        return "it is a recurring job";
    if (*home && !text_equal(home, step_get(step, LABEL_SCHEDULING_CLUSTER)))
        return "it belongs to another cluster";
    if (facts->submitted > now + CLOCK_SLACK)
        return "its Queue Date lies in the future, so a clock or a time zone is wrong";
    return nullptr;
}

static void judge(struct step *step, const struct status *status, int64_t now,
                  struct judgement *judgement)
{
    struct job_why *why = &judgement->why;
    reasons_judge(step_get(step, LABEL_MESSAGES), judgement);
    int64_t until = read_time(step, LABEL_HOLD_UNTIL, now);
    if (*step_get(step, LABEL_HOLD_UNTIL) && (!until || until > now) &&
        status->verdict != VERDICT_WAITING)
        *why = (struct job_why){"Deferred", why->detail, "Its start date has not come.",
                                .verdict = VERDICT_WAITING};
    else if (status->verdict)
        *why = (struct job_why){status->reason, why->detail, status->evidence,
                                .verdict = status->verdict};
    why->expected_start = text_equal(why->reason, "TopDog");
}

int step_translate(struct step *step, int64_t now, job_sink *sink, void *context, struct error *err)
{
    struct job_facts facts = JOB_FACTS_INIT;
    facts.id = step_get(step, LABEL_ID);
    facts.user = step_get(step, LABEL_OWNER);
    facts.native_state = step_get(step, LABEL_STATUS);
    facts.submitted = read_time(step, LABEL_QUEUED, now);
    if (!step_id_valid(facts.id, true))
        return refuse(step, "Job Step Id", LABEL_ID, err);
    if (!*facts.user)
        return refuse(step, "Owner", LABEL_OWNER, err);
    if (!*facts.native_state)
        return refuse(step, "Status", LABEL_STATUS, err);
    if (!facts.submitted && !step->repeats)
        return refuse(step, "Queue Date", LABEL_QUEUED, err);

    char group[JOB_ID_MAX + 1];
    *(char *)mempcpy(group, facts.id, without_number(facts.id, strlen(facts.id))) = '\0';
    facts.group = group;
    facts.name = step_get(step, LABEL_NAME);
    facts.queue = step_get(step, LABEL_CLASS);
    facts.account = step_get(step, LABEL_ACCOUNT);
    facts.time_limit = read_limit(step_get(step, LABEL_LIMIT));
    facts.workdir = scan_path(&workdir, nullptr, step_get(step, LABEL_WORKDIR));
    facts.stdout_path = scan_path(&stdout_path, facts.workdir, step_get(step, LABEL_OUT));
    facts.stderr_path = scan_path(&stderr_path, facts.workdir, step_get(step, LABEL_ERR));

    const struct status *status = statuses;
    while (status->code && strcmp(status->name, facts.native_state) != 0 &&
           strcmp(status->code, facts.native_state) != 0)
        status++;
    facts.state = status->state;
    if (facts.state != STATE_PENDING)
        facts.started = read_time(step, LABEL_DISPATCHED, now);
    if (state_is_final(facts.state)) {
        facts.ended = read_time(step, LABEL_COMPLETED, now);
        read_ending(step, status, &facts);
    }
    read_nodes(step, &facts);
    facts.protected = protection(step, status, &facts, now);

    struct judgement judgement;
    if (facts.state == STATE_PENDING)
        judge(step, status, now, &judgement);
    else
        judgement.why = (struct job_why){};
    if (!judgement.why.detail || !*judgement.why.detail)
        judgement.why.detail = step_get(step, LABEL_BG_ERROR);
    sink(context, &facts, &judgement.why);
    return 0;
}
