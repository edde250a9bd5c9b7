/* The document is one object whose RECORDS are flat objects of strings. It is read as it arrives
 * and not through jansson, which would hold all of it, and would refuse it for one job name that is
 * not UTF-8. Should a name ever break out of its quotes, it repeats a key or upsets the count. */
#include "plugins/lsf/parse.h"

#include "common/text.h"
#include "plugins/sdk/scan.h"

#include <ctype.h>
#include <sys/param.h>

enum { STRING_LIMIT = 16 << 20 };

struct reader {
    struct lines lines;
    const char *at, *end; /* the rest of the line */
    bool ended;
    struct buffer key, ignored;
    struct record record;
    struct error *err;
};

static bool next_line(struct reader *reader)
{
    reader->ended = reader->ended || !scan_line(&reader->lines);
    reader->at = reader->ended ? "" : reader->lines.text;
    reader->end = reader->at + (reader->ended ? 0 : reader->lines.length);
    return !reader->ended;
}

static int fail(struct reader *reader)
{
    if (reader->ended)
        return error_set(reader->err, "printed a list that is cut off");
    const char *line = reader->at - MIN(reader->at - reader->lines.text, 100);
    return error_set(reader->err, "printed a line that cannot be read: '%.200s'",
                     line + strspn(line, " \t"));
}

/* The next character that is no blank, or EOF. */
static int peek(struct reader *reader)
{
    do {
        for (; reader->at < reader->end; reader->at++)
            if (*reader->at != ' ' && *reader->at != '\t' && *reader->at != '\r')
                return (unsigned char)*reader->at;
    } while (next_line(reader));
    return EOF;
}

static bool take(struct reader *reader, char mark)
{
    bool there = peek(reader) == mark;
    reader->at += there;
    return there;
}

static bool is_code_escape(const char *at)
{
    size_t length = scan_after(at, "\\u") ? 2 : 0;
    while (length && length < 6 && isxdigit((unsigned char)at[length]))
        length++;
    return length == 6;
}

/* At a backslash. One that starts no escape stands for itself. */
static void read_escape(struct reader *reader, struct buffer *out)
{
    size_t run = is_code_escape(reader->at) ? 6 : 0;
    /* A pair of surrogates is one character. */
    if (run && strchr("dD", reader->at[2]) && strchr("89abAB", reader->at[3]) &&
        is_code_escape(reader->at + run))
        run *= 2;
    if (run) {
        char *quoted = mem_printf("\"%.*s\"", (int)run, reader->at);
        json_t *text = json_loads(quoted, JSON_DECODE_ANY, nullptr);
        buffer_puts(out, text ? json_string_value(text) : TEXT_REPLACEMENT);
        json_decref(text);
        free(quoted);
        reader->at += run;
        return;
    }
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = reader->at[1] ? strchr(letters, reader->at[1]) : nullptr;
    buffer_add(out, letter ? &meanings[letter - letters] : "\\", 1);
    reader->at += letter ? 2 : 1;
}

static bool read_string(struct reader *reader, struct buffer *out)
{
    out->length = 0;
    if (!take(reader, '"'))
        return false;
    while (out->length < STRING_LIMIT) {
        size_t plain = strcspn(reader->at, "\"\\");
        buffer_add(out, reader->at, plain);
        reader->at += plain;
        if (*reader->at == '"') {
            reader->at++;
            return true;
        }
        if (*reader->at == '\\')
            read_escape(reader, out);
        else if (reader->at == reader->end && next_line(reader))
            buffer_puts(out, "\n");
        else
            return false;
    }
    return false;
}

/* A string, or a bare word such as a number. */
static bool read_value(struct reader *reader, struct buffer *out)
{
    if (peek(reader) == '"')
        return read_string(reader, out);
    size_t length = strspn(reader->at, DIGITS "+-.Eaeflnrstu");
    out->length = 0;
    if (!scan_after(reader->at, "null"))
        buffer_add(out, reader->at, length);
    reader->at += length;
    return length > 0;
}

/* Keys come in the order in which they were asked for, so the search starts after the last. */
static int find_field(const char *key, int last)
{
    for (int i = 1; i <= FIELD_ERROR + 1; i++) {
        int field = (last + i) % (FIELD_ERROR + 1);
        if (strcmp(key, field_names[field]) == 0)
            return field;
    }
    return -1;
}

/* A width pads a value, and volclava writes a dash for none. */
static void tidy(struct buffer *value, int field)
{
    if (field >= FIELD_SUB_CWD && field <= FIELD_JOB_NAME)
        return;
    buffer_text(value);
    const char *text = scan_trim(value->data);
    value->length = strcmp(text, "-") == 0 ? 0 : strlen(text);
    memmove(value->data, text, value->length);
}

static int read_record(struct reader *reader)
{
    uint32_t seen = 0;
    int last = -1;
    record_reset(&reader->record);
    if (!take(reader, '{'))
        return fail(reader);
    do {
        if (!read_string(reader, &reader->key) || !take(reader, ':'))
            return fail(reader);
        int field = find_field(buffer_text(&reader->key), last);
        struct buffer *value = field < 0 ? &reader->ignored : &reader->record.fields[field];
        if ((field >= 0 && seen & 1U << field) || !read_value(reader, value))
            return fail(reader);
        if (field >= 0) {
            tidy(value, field);
            seen |= 1U << field;
            last = field;
        }
    } while (take(reader, ','));
    return take(reader, '}') ? 0 : fail(reader);
}

static int read_records(struct reader *reader, record_sink *sink, void *context, size_t *count)
{
    if (!take(reader, '['))
        return fail(reader);
    if (take(reader, ']'))
        return 0;
    do {
        if (read_record(reader) < 0 || sink(context, &reader->record, reader->err) < 0)
            return -1;
        ++*count;
    } while (take(reader, ','));
    return take(reader, ']') ? 0 : fail(reader);
}

static int read_document(struct reader *reader, record_sink *sink, void *context, size_t *count)
{
    int64_t promised = -1;
    do {
        if (!read_string(reader, &reader->key) || !take(reader, ':'))
            return fail(reader);
        const char *key = buffer_text(&reader->key);
        if (strcmp(key, "RECORDS") == 0) {
            if (read_records(reader, sink, context, count) < 0)
                return -1;
        } else if (!read_value(reader, &reader->ignored) ||
                   (strcmp(key, "JOBS") == 0 &&
                    (promised >= 0 || !text_number(buffer_text(&reader->ignored), &promised)))) {
            return fail(reader);
        }
    } while (take(reader, ','));
    if (!take(reader, '}') || peek(reader) != EOF)
        return fail(reader);
    if (promised != (int64_t)*count)
        return error_set(reader->err, "printed %zu records, but its count of JOBS is %lld", *count,
                         (long long)promised);
    return 0;
}

int parse_json(FILE *from, record_sink *sink, void *context, struct json_outline *outline,
               struct error *err)
{
    struct reader reader = {.lines.from = from, .at = "", .err = err};
    reader.end = reader.at;
    *outline = (struct json_outline){};
    while (peek(&reader) != EOF && !(outline->found = take(&reader, '{'))) {
        snprintf(outline->chatter, sizeof(outline->chatter), "%s", reader.at);
        reader.at = reader.end;
    }
    int status = outline->found ? read_document(&reader, sink, context, &outline->records) : 0;
    free(reader.lines.text);
    buffer_free(&reader.key);
    buffer_free(&reader.ignored);
    record_free(&reader.record);
    return status;
}
