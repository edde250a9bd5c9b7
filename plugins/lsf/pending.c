/* A row starts with the job's id, and its reasons follow, each indented and closed by a semicolon.
 * The only text of a user's here is the end of the name, which is too short to forge a row. */
#include "plugins/lsf/parse.h"

#include "plugins/sdk/scan.h"

enum { ROW_MIN = 40 };

static bool is_row(const char *line, size_t length)
{
    size_t digits = strspn(line, DIGITS);
    return digits && line[digits] == ' ' && length >= ROW_MIN;
}

static void read_row(struct record *record, const char *line)
{
    record_set(record, FIELD_JOBID, line, strspn(line, DIGITS));
    const char *close = strrchr(line, ']');
    size_t digits;
    const char *index = close ? lsf_index_in(line, close + 1 - line, &digits) : nullptr;
    if (index)
        record_set(record, FIELD_JOBINDEX, index, digits);
}

int parse_pending(FILE *from, record_sink *sink, void *context, struct error *err)
{
    struct lines lines = {.from = from};
    struct record record = {};
    struct buffer *reasons = &record.fields[FIELD_PEND_REASON];
    int status = 0;
    for (bool more = true; more && status == 0;) {
        more = scan_line(&lines);
        if (!more || is_row(lines.text, lines.length)) {
            if (*record_get(&record, FIELD_JOBID))
                status = sink(context, &record, err);
            record_reset(&record);
            if (more)
                read_row(&record, lines.text);
        } else if (*lines.text == ' ') {
            buffer_puts(reasons, reasons->length ? " " : "");
            buffer_puts(reasons, scan_trim(lines.text));
        }
    }
    free(lines.text);
    record_free(&record);
    return status;
}
