#include "common/job.h"

#include "common/emit.h"
#include "common/text.h"

#include <stdlib.h>

const char *const state_names[] = {"unseen",    "pending",   "starting", "running", "suspended",
                                   "unknown",   "completed", "failed",   "timeout", "interrupted",
                                   "cancelled", "lost",      nullptr};
const char *const verdict_names[] = {"",        "queued", "waiting", "transient",
                                     "blocked", "doomed", nullptr};

struct field {
    const char *name;
    size_t offset;
    int64_t bound; /* text: the longest that is sent, or 0 for any; a number: its unset value */
};

/* Lists that name jobs or nodes are never cut short of these sizes: a cut list names others. */
#define FACT(name) #name, offsetof(struct job_facts, name)
static const struct field fact_texts[] = {
    {FACT(id), 0},
    {FACT(group), 0},
    {FACT(tasks), 0},
    {FACT(leader), 0},
    {FACT(protected), 256},
    {FACT(user), 256},
    {FACT(account), 1024},
    {FACT(queue), 4096},
    {FACT(qos), 1024},
    {FACT(name), 4096},
    {FACT(workdir), 4096},
    {FACT(native_state), 256},
    {FACT(cancelled_by), 256},
    {FACT(nodes), 1 << 20},
    {"stdout", offsetof(struct job_facts, stdout_path), 4096},
    {"stderr", offsetof(struct job_facts, stderr_path), 4096},
    {},
};
static const struct field fact_numbers[] = {
    {FACT(uid), -1},       {FACT(task), -1},
    {FACT(exit_code), -1}, {FACT(attempt), 0},
    {FACT(submitted), 0},  {FACT(started), 0},
    {FACT(ended), 0},      {FACT(time_limit), 0},
    {FACT(node_count), 0}, {},
};
static const struct field why_texts[] = {
    {"reason", offsetof(struct job_why, reason), 256},
    {"detail", offsetof(struct job_why, detail), 4096},
    {"evidence", offsetof(struct job_why, evidence), 1024},
    {},
};

/* Far above any time or count, and safe to turn into milliseconds. */
#define NUMBER_MAX (INT64_C(1) << 40)

#define TEXT(record, field) (*(const char **)((char *)(record) + (field)->offset))
#define NUMBER(record, field) (*(int64_t *)((char *)(record) + (field)->offset))

/* As stderr mostly repeats stdout. */
static bool repeats(const void *record, const struct field *texts, const struct field *field)
{
    return field > texts && text_equal(TEXT(record, field), TEXT(record, field - 1));
}

/* A copy is one block: its count, the struct, then the text. */
static const void *pack(const void *record, size_t size, const struct field *texts)
{
    size_t total = sizeof(int64_t) + size;
    for (const struct field *field = texts; field->name; field++)
        if (TEXT(record, field) && *TEXT(record, field) && !repeats(record, texts, field))
            total += strlen(TEXT(record, field)) + 1;
    int64_t *block = mem_resize(nullptr, total);
    *block = 1;
    char *at = mempcpy(block + 1, record, size);
    for (const struct field *field = texts; field->name; field++) {
        const char *text = TEXT(record, field);
        if (!text || !*text) {
            TEXT(block + 1, field) = "";
        } else if (repeats(record, texts, field)) {
            TEXT(block + 1, field) = TEXT(block + 1, field - 1);
        } else {
            TEXT(block + 1, field) = at;
            at = stpcpy(at, text) + 1;
        }
    }
    return block + 1;
}

static const void *hold(const void *copy)
{
    ++((int64_t *)copy)[-1];
    return copy;
}

static void release(const void *copy)
{
    if (copy && --((int64_t *)copy)[-1] == 0)
        free((int64_t *)copy - 1);
}

const struct job_facts *job_facts_copy(const struct job_facts *facts)
{
    return pack(facts, sizeof(*facts), fact_texts);
}

const struct job_facts *job_facts_hold(const struct job_facts *copy)
{
    return hold(copy);
}

void job_facts_release(const struct job_facts *copy)
{
    release(copy);
}

const struct job_why *job_why_copy(const struct job_why *why)
{
    return pack(why, sizeof(*why), why_texts);
}

const struct job_why *job_why_hold(const struct job_why *copy)
{
    return hold(copy);
}

void job_why_release(const struct job_why *copy)
{
    release(copy);
}

static bool texts_equal(const void *a, const void *b, const struct field *field)
{
    for (; field->name; field++) {
        const char *left = TEXT(a, field), *right = TEXT(b, field);
        if (left && right ? strcmp(left, right) != 0 : (left && *left) || (right && *right))
            return false;
    }
    return true;
}

bool job_facts_equal(const struct job_facts *a, const struct job_facts *b)
{
    for (const struct field *field = fact_numbers; field->name; field++)
        if (NUMBER(a, field) != NUMBER(b, field))
            return false;
    return a->state == b->state && texts_equal(a, b, fact_texts);
}

bool job_why_equal(const struct job_why *a, const struct job_why *b)
{
    return a == b || (a->verdict == b->verdict && a->expected_start == b->expected_start &&
                      texts_equal(a, b, why_texts));
}

static void emit_texts(struct buffer *out, const void *record, const struct field *field)
{
    for (; field->name; field++) {
        const char *text = TEXT(record, field);
        if (!text || !*text)
            continue;
        char *cut = field->bound && strlen(text) > (size_t)field->bound
                        ? mem_printf("%.*s...", (int)field->bound - 3, text)
                        : nullptr;
        emit_text(out, field->name, cut ? cut : text);
        free(cut);
    }
}

void job_facts_emit(struct buffer *out, const struct job_facts *facts)
{
    emit_texts(out, facts, fact_texts);
    emit_text(out, "state", state_names[facts->state]);
    for (const struct field *field = fact_numbers; field->name; field++)
        if (NUMBER(facts, field) > field->bound && NUMBER(facts, field) <= NUMBER_MAX)
            emit_number(out, field->name, NUMBER(facts, field));
}

void job_why_emit(struct buffer *out, const struct job_why *why)
{
    emit_texts(out, why, why_texts);
    if (why->verdict != VERDICT_NONE)
        emit_text(out, "verdict", verdict_names[why->verdict]);
    if (why->expected_start)
        emit_bool(out, "expected_start", true);
}

static int read_texts(const json_t *object, void *record, const struct field *field,
                      struct error *err)
{
    if (!json_is_object(object))
        return error_set(err, "a job record must be an object");
    for (; field->name; field++) {
        const json_t *value = json_object_get(object, field->name);
        if (value && !json_is_string(value) && !json_is_null(value))
            return error_set(err, "a job's '%s' must be a string", field->name);
        TEXT(record, field) = json_is_string(value) ? json_string_value(value) : "";
    }
    return 0;
}

int job_facts_read(const json_t *object, struct job_facts *facts, struct error *err)
{
    *facts = JOB_FACTS_INIT;
    if (read_texts(object, facts, fact_texts, err) < 0)
        return -1;
    for (const struct field *field = fact_numbers; field->name; field++) {
        const json_t *value = json_object_get(object, field->name);
        if (!value || json_is_null(value))
            continue;
        json_int_t number = json_integer_value(value);
        if (!json_is_integer(value) || number < field->bound || number > NUMBER_MAX)
            return error_set(err, "a job's '%s' must be a whole number in range", field->name);
        NUMBER(facts, field) = number;
    }
    if (!job_id_valid(facts->id) || (*facts->group && !job_id_valid(facts->group)))
        return error_set(err, "'%.80s' is not a job id", facts->id);
    const char *word = json_string_value(json_object_get(object, "state"));
    if (!word)
        return error_set(err, "job %s has no state", facts->id);
    int state = text_index(word, state_names);
    facts->state = state < 0 ? STATE_UNKNOWN : state;
    if (state < 0 && !*facts->native_state)
        facts->native_state = word;
    return 0;
}

int job_why_read(const json_t *object, struct job_why *why, struct error *err)
{
    *why = (struct job_why){};
    if (read_texts(object, why, why_texts, err) < 0)
        return -1;
    int verdict = text_index(json_string_value(json_object_get(object, "verdict")), verdict_names);
    why->verdict = verdict < 0 ? VERDICT_NONE : verdict;
    why->expected_start = json_is_true(json_object_get(object, "expected_start"));
    return 0;
}

bool job_id_valid(const char *id)
{
    size_t length = 0;
    for (; id && id[length]; length++)
        if (id[length] <= ' ' || id[length] > '~' || id[length] == '/')
            return false;
    return length > 0 && length <= JOB_ID_MAX && *id != '-';
}
