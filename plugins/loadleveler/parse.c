/* A step opens with a rule that holds its id. Its labels are right-aligned, and a line with none
 * continues the one before. A rule of dashes opens the Node blocks of a parallel step, whose labels
 * are not the step's. llsummary gives the owner and name once, under the rule of the whole job. */
#include "plugins/loadleveler/parse.h"

#include "plugins/sdk/scan.h"

enum { LABEL_WIDTH = 19, VALUE_LIMIT = 16 << 20, NODES_MAX = 1 << 24 };

#define NAME(text, label) {text, sizeof(text) - 1, label}
static const struct {
    const char *text;
    size_t length;
    enum label label;
} names[] = {
    NAME("Job Step Id", LABEL_ID),
    NAME("Job Name", LABEL_NAME),
    NAME("Owner", LABEL_OWNER),
    NAME("Queue Date", LABEL_QUEUED),
    NAME("Status", LABEL_STATUS),
    NAME("Recurring", LABEL_RECURRING),
    NAME("Scheduling Cluster", LABEL_SCHEDULING_CLUSTER),
    NAME("Submitting Cluster", LABEL_SUBMITTING_CLUSTER),
    NAME("Dispatch Time", LABEL_DISPATCHED),
    NAME("Completion Date", LABEL_COMPLETED),
    NAME("Completion Code", LABEL_CODE),
    NAME("Hold Job Until", LABEL_HOLD_UNTIL),
    NAME("Out", LABEL_OUT),
    NAME("Err", LABEL_ERR),
    NAME("Initial Working Dir", LABEL_WORKDIR),
    NAME("Allocated Host", LABEL_HOSTS),
    NAME("Class", LABEL_CLASS),
    NAME("Wall Clk Hard Limit", LABEL_LIMIT),
    NAME("Account", LABEL_ACCOUNT),
    NAME("Negotiator Messages", LABEL_MESSAGES),
    NAME("BG Size Requested", LABEL_BG_SIZE_REQUESTED),
    NAME("Size Requested", LABEL_BG_SIZE_REQUESTED),
    NAME("BG Size Allocated", LABEL_BG_SIZE),
    NAME("Size Allocated", LABEL_BG_SIZE),
    NAME("BG Block Status", LABEL_BG_BLOCK_STATUS),
    NAME("BG Midplane List", LABEL_BG_MIDPLANES),
    NAME("Base Partition List", LABEL_BG_MIDPLANES),
    NAME("BG Node Board List", LABEL_BG_BOARDS),
    NAME("BG Error Text", LABEL_BG_ERROR),
    NAME("Error Text", LABEL_BG_ERROR),
};

enum place { OUTSIDE, IN_JOB, IN_STEP, IN_NODES };

struct reader {
    struct step step, job;
    enum place place;
    uint32_t seen;
    int last; /* the label that a bare line continues, or -1 */
    step_sink *sink;
    void *context;
    struct outline *outline;
    struct error *err;
};

static int find_label(const char *text, size_t length)
{
    for (size_t i = 0; i < COUNT(names); i++)
        if (names[i].length == length && *names[i].text == *text &&
            memcmp(names[i].text, text, length) == 0)
            return (int)names[i].label;
    return -1;
}

/* The words between two runs of `=` or `-`, or nullptr if the line is no such rule. */
static char *rule_text(char *line)
{
    const char marks[] = {*line, '\0'};
    size_t run = strspn(line, marks);
    char *end = run >= 5 && line[run] == ' ' ? strrchr(line, ' ') : nullptr;
    if (!end || end <= line + run || strspn(end + 1, marks) < 5 || end[1 + strspn(end + 1, marks)])
        return nullptr;
    *end = '\0';
    return line + run + 1;
}

static int close_step(struct reader *reader)
{
    static const enum label inherited[] = {LABEL_NAME, LABEL_OWNER, LABEL_QUEUED};
    struct step *step = &reader->step;
    if (reader->place < IN_STEP)
        return 0;
    for (size_t i = 0; i < COUNT(inherited); i++)
        if (!*step_get(step, inherited[i]))
            step_put(step, inherited[i], step_get(&reader->job, inherited[i]));
    if (!(reader->seen & 1U << LABEL_ID))
        step_put(step, LABEL_ID, buffer_text(&step->header));
    step->repeats |=
        reader->job.repeats || strcmp(step_get(step, LABEL_ID), buffer_text(&step->header)) != 0;
    reader->outline->steps++;
    return reader->sink(reader->context, step, reader->err);
}

static int read_rule(struct reader *reader, char mark, const char *text)
{
    const char *id = scan_after(text, mark == '=' ? "Job Step " : "Step ");
    bool job = !id && mark == '=' && scan_after(text, "Job ") &&
               (reader->place == OUTSIDE || reader->job.header.length);
    if (!job && (!id || (mark == '-' && !reader->job.header.length)))
        return 0;
    int status = close_step(reader);
    struct step *step = job ? &reader->job : &reader->step;
    step_reset(step);
    if (!job && mark == '=')
        step_reset(&reader->job);
    buffer_puts(&step->header, job ? text : id);
    reader->place = job ? IN_JOB : IN_STEP;
    reader->seen = 0;
    reader->last = -1;
    return status;
}

static void extend(struct buffer *value, const char *joint, const char *text, size_t length)
{
    if (length && value->length < VALUE_LIMIT) {
        buffer_puts(value, value->length ? joint : "");
        buffer_add(value, text, length);
    }
}

static void read_node_line(struct step *step, const char *text)
{
    const char *colon = strchr(text, ':');
    /* Then the rule was a user's, put there to hide the true lines. */
    int label = colon ? find_label(text, colon - text) : -1;
    step->repeats |= label == LABEL_OWNER || label == LABEL_STATUS || label == LABEL_CLASS;
    const char *host =
        scan_after(text, "Allocated Hosts") && colon ? colon + 1 : scan_after(text, "+ ");
    if (host) {
        host += strspn(host, " ");
        extend(&step->values[LABEL_HOSTS], ",", host, strcspn(host, ": "));
    } else if (colon && scan_after(text, "Node minimum")) {
        int64_t count = strtoll(colon + 1, nullptr, 10);
        step->nodes_wanted += count > 0 && count < NODES_MAX ? count : 0;
    }
}

static void read_field(struct reader *reader, char *line, char *text)
{
    struct step *step = reader->place == IN_JOB ? &reader->job : &reader->step;
    char *colon = strchr(text, ':');
    /* A label ends in its column, or starts the line and overflows. */
    bool labelled =
        colon && (colon - line == LABEL_WIDTH ||
                  (text == line && colon - line > LABEL_WIDTH && reader->last != LABEL_MESSAGES));
    if (!labelled) {
        if (reader->last == LABEL_MESSAGES)
            extend(&step->values[LABEL_MESSAGES], "\n", text, strlen(text));
        else if (reader->last == LABEL_BG_MIDPLANES || reader->last == LABEL_BG_BOARDS)
            extend(&step->values[reader->last], ",", text, strlen(text));
        else if (*text && reader->last >= LABEL_OUT && reader->last <= LABEL_WORKDIR)
            step->repeats = true;
        return;
    }
    int label = reader->last = find_label(text, colon - text);
    if (label < 0)
        return;
    if (!(reader->seen & 1U << label))
        step_put(step, label, scan_trim(colon + 1));
    else if (label == LABEL_HOSTS)
        extend(&step->values[label], ",", colon + 1, strlen(colon + 1));
    else
        step->repeats = true;
    reader->seen |= 1U << label;
}

/* `3 job step(s) in query, ...`, or -1. */
static int64_t read_count(const char *line)
{
    size_t digits = strspn(line, DIGITS);
    bool whole = digits && digits < 10 && scan_after(line + digits, " job step(s) in que");
    return whole ? strtoll(line, nullptr, 10) : -1;
}

static int read_line(struct reader *reader, char *line)
{
    struct outline *outline = reader->outline;
    char *text = line + strspn(line, " \t");
    if (!*text)
        return 0;
    outline->counted = text == line ? read_count(line) : -1;
    const char *rule = *line == '=' || *line == '-' ? rule_text(scan_trim(line)) : nullptr;
    if (rule)
        return read_rule(reader, *line, rule);
    if (outline->counted >= 0)
        return 0;
    if (reader->place == OUTSIDE && strstr(line, "There is currently no job status to report"))
        outline->no_jobs = true;
    else if (reader->place == OUTSIDE)
        snprintf(outline->remark, sizeof(outline->remark), "%s", text);
    else if (reader->place >= IN_STEP && strspn(line, "-") >= 40)
        reader->place = reader->place == IN_STEP ? IN_NODES : IN_STEP;
    else if (reader->place == IN_NODES)
        read_node_line(&reader->step, text);
    else
        read_field(reader, line, text);
    return 0;
}

int parse_steps(FILE *from, step_sink *sink, void *context, struct outline *outline,
                struct error *err)
{
    struct reader reader = {.sink = sink, .context = context, .outline = outline, .err = err};
    struct lines lines = {.from = from};
    *outline = (struct outline){.counted = -1};
    int status = 0;
    while (status == 0 && scan_line(&lines))
        status = read_line(&reader, lines.text);
    if (status == 0)
        status = close_step(&reader);
    free(lines.text);
    step_free(&reader.step);
    step_free(&reader.job);
    return status;
}
