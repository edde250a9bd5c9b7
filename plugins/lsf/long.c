/* A record is a header, `Job <15[3]>, User <ci>, ...`, and then dated events, of which the last
 * decides. A long line goes on after 21 blanks, even in the middle of a word. */
#include "plugins/lsf/parse.h"

#include "plugins/sdk/scan.h"

#define WRAP "                     "

enum { DATE_MAX = 32, LINE_LIMIT = 16 << 20 };

enum section { IN_EVENTS, IN_REASONS, IN_LIMITS };

struct stanza {
    struct record record;
    bool open, requeuing;
    enum section section;
    size_t limit_column;
    struct buffer reasons;
};

/* The end of a value: the first `>` that the end of the line or another item follows. */
static const char *value_end(const char *value)
{
    const char *end = strchr(value, '>');
    while (end && end[1] && !(end[1] == ',' && end[2] == ' ') && !(end[1] == ';' && !end[2]))
        end = strchr(end + 1, '>');
    return end;
}

/* `label` ends in `<`. */
static void read_item(struct record *record, enum field field, const char *line, const char *label)
{
    const char *value = strstr(line, label);
    const char *end = value ? value_end(value += strlen(label)) : nullptr;
    if (end)
        record_set(record, field, value, end - value);
}

static void read_header(struct record *record, const char *id)
{
    size_t length = strspn(id, DIGITS);
    record_set(record, FIELD_JOBID, id, length);
    if (id[length] == '[')
        record_set(record, FIELD_JOBINDEX, id + length + 1, strspn(id + length + 1, DIGITS));

    /* The name comes before the owner and may hold anything, so work back from the project. */
    const char *project = strstr(id, ">, Project <"), *user = nullptr;
    for (const char *at = id; project && (at = strstr(at, ">, User <")) && at < project; at++)
        user = at;
    const char *name = scan_after(id + strcspn(id, ">"), ">, Job Name <");
    if (name && user && user >= name)
        record_set(record, FIELD_JOB_NAME, name, user - name);
    if (!user)
        return;
    read_item(record, FIELD_USER, user, ", User <");
    read_item(record, FIELD_PROJ_NAME, user, ", Project <");
    if (!name)
        read_item(record, FIELD_JOB_NAME, user, ", Command <");
}

static void read_submission(struct record *record, const char *event)
{
    read_item(record, FIELD_QUEUE, event, ", to Queue <");
    read_item(record, FIELD_SUB_CWD, event, ", CWD <");
    read_item(record, FIELD_OUTPUT_FILE, event, ", Output File <");
    read_item(record, FIELD_OUTPUT_FILE, event, ", Output File (overwrite) <");
    read_item(record, FIELD_ERROR_FILE, event, ", Error File <");
    read_item(record, FIELD_ERROR_FILE, event, ", Error File (overwrite) <");
    read_item(record, FIELD_SPECIFIED_START_TIME, event, ", Specified Start Time <");
    read_item(record, FIELD_DEPENDENCY, event, ", Dependency Condition <");
}

/* The first run of `<a> <b>`. */
static void read_hosts(struct record *record, const char *event)
{
    struct buffer *hosts = &record->fields[FIELD_EXEC_HOST];
    for (const char *at = strpbrk(event, "<,"); at && *at == '<';) {
        size_t length = strcspn(++at, ">");
        buffer_puts(hosts, hosts->length ? ":" : "");
        buffer_add(hosts, at, length);
        at += length + (at[length] == '>');
        at += *at == ' ';
    }
}

static void begin_attempt(struct stanza *stanza, const char *state)
{
    static const enum field past[] = {FIELD_START_TIME, FIELD_FINISH_TIME, FIELD_EXEC_HOST,
                                      FIELD_EXIT_CODE,  FIELD_EXIT_REASON, FIELD_KILLED_BY};
    for (size_t i = 0; i < COUNT(past); i++)
        record_put(&stanza->record, past[i], "");
    record_put(&stanza->record, FIELD_STAT, state);
    stanza->requeuing = false;
}

static void read_ending(struct stanza *stanza, const char *date, const char *event)
{
    struct record *record = &stanza->record;
    const char *code = scan_after(event, "Exited with exit code "), *term = strstr(event, "TERM_");
    bool done = scan_after(event, "Done successfully") || scan_after(event, "Completed <done>");
    if (!done && (stanza->requeuing || strstr(event, "will be requeued"))) {
        begin_attempt(stanza, "PEND");
        stanza->requeuing = true;
        return;
    }
    record_put(record, FIELD_STAT, done ? "DONE" : "EXIT");
    record_put(record, FIELD_FINISH_TIME, date);
    if (code)
        record_set(record, FIELD_EXIT_CODE, code, strspn(code, DIGITS));
    if (term)
        record_set(record, FIELD_EXIT_REASON, term, strcspn(term, ".;"));
}

static void read_event(struct stanza *stanza, const char *date, const char *event)
{
    struct record *record = &stanza->record;
    event += strspn(event, " []" DIGITS);
    if (scan_after(event, "Submitted from host") && !*record_get(record, FIELD_SUBMIT_TIME)) {
        begin_attempt(stanza, "PEND");
        record_put(record, FIELD_SUBMIT_TIME, date);
        read_submission(record, event);
    } else if (!strncasecmp(event, "Dispatched ", 11) || !strncasecmp(event, "Started ", 8)) {
        begin_attempt(stanza, "RUN");
        record_put(record, FIELD_START_TIME, date);
        read_hosts(record, event);
        read_item(record, FIELD_EXEC_HOME, event, "Execution Home <");
        read_item(record, FIELD_EXEC_CWD, event, "Execution CWD <");
    } else if (scan_after(event, "Running with execution home")) {
        read_item(record, FIELD_EXEC_HOME, event, "execution home <");
        read_item(record, FIELD_EXEC_CWD, event, "Execution CWD <");
    } else if (scan_after(event, "Signal <KILL> requested")) {
        read_item(record, FIELD_KILLED_BY, event, "administrator <");
        stanza->requeuing = false;
    } else if (scan_after(event, "Signal <REQUEUE")) {
        stanza->requeuing = true;
    } else if (scan_after(event, "Pending")) {
        begin_attempt(stanza, "PEND");
    } else if (scan_after(event, "Done successfully") || scan_after(event, "Exited") ||
               scan_after(event, "Completed <")) {
        read_ending(stanza, date, event);
    }
}

/* `Tue Dec  2 21:39:11: Event`, perhaps with a year. */
static void read_dated(struct stanza *stanza, const char *line)
{
    const char *colon = line[0] >= 'A' && line[0] <= 'Z' ? strstr(line, ": ") : nullptr;
    if (!colon || colon - line < 19 || colon - line >= DATE_MAX || line[13] != ':')
        return;
    char date[DATE_MAX];
    *(char *)mempcpy(date, line, colon - line) = '\0';
    read_event(stanza, date, colon + 2);
}

/* Reasons count only once a blank line has closed them: those of a cut list may be the worst. */
static void read_body(struct stanza *stanza, const char *line)
{
    const char *limit = *line == ' ' ? strstr(line, " RUNLIMIT") : nullptr;
    if (stanza->section == IN_REASONS && *line) {
        buffer_puts(&stanza->reasons, line + !stanza->reasons.length);
        return;
    }
    if (stanza->section == IN_REASONS)
        record_put(&stanza->record, FIELD_PEND_REASON, buffer_text(&stanza->reasons));
    if (stanza->section == IN_LIMITS && strlen(line) > stanza->limit_column)
        record_put(&stanza->record, FIELD_RUNTIMELIMIT, line + stanza->limit_column);
    stanza->reasons.length = 0;
    stanza->limit_column = limit ? limit - line : 0;
    stanza->section = limit                                    ? IN_LIMITS
                      : strcmp(line, " PENDING REASONS:") == 0 ? IN_REASONS
                                                               : IN_EVENTS;
    read_dated(stanza, line);
}

static int read_line(struct stanza *stanza, const char *line, record_sink *sink, void *context,
                     struct error *err)
{
    const char *id = line ? scan_after(line, "Job <") : nullptr;
    if (line && !(id && strstr(id, ">, "))) {
        if (stanza->open)
            read_body(stanza, line);
        return 0;
    }
    int status = stanza->open ? sink(context, &stanza->record, err) : 0;
    record_reset(&stanza->record);
    stanza->open = line != nullptr;
    stanza->section = IN_EVENTS;
    if (line)
        read_header(&stanza->record, id);
    return status;
}

int parse_long(FILE *from, record_sink *sink, void *context, struct error *err)
{
    struct lines lines = {.from = from};
    struct buffer whole = {};
    struct stanza stanza = {};
    int status = 0;
    while (status == 0 && scan_line(&lines)) {
        const char *more = scan_after(lines.text, WRAP);
        if (!more) {
            status = read_line(&stanza, buffer_text(&whole), sink, context, err);
            whole.length = 0;
        }
        if (whole.length < LINE_LIMIT)
            buffer_puts(&whole, more ? more : lines.text);
    }
    if (status == 0)
        status = read_line(&stanza, buffer_text(&whole), sink, context, err);
    if (status == 0)
        status = read_line(&stanza, nullptr, sink, context, err);
    free(lines.text);
    buffer_free(&whole);
    buffer_free(&stanza.reasons);
    record_free(&stanza.record);
    return status;
}
