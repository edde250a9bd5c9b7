/* Needs no daemon. Each pattern has a scanner of its own, so that none hides another's matches. */
#include "client/call.h"
#include "client/field.h"
#include "client/print.h"
#include "client/steps.h"
#include "client/table.h"
#include "common/lines.h"
#include "common/series.h"
#include "common/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* The first lines that match are shown, and the last. */
enum { SHOWN_FIRST = 5 };

struct source {
    char bytes[SCAN_CHUNK];
    int64_t lines; /* before `bytes` */
};

struct test {
    struct scan scan; /* first, so that a pointer to it is one to the whole */
    const struct source *source;
    const char *key, *pattern;
    struct scanner *scanner;
    int64_t matches, numbers[3]; /* lines that gave each of `groups` */
    json_t *shown;
    struct line last; /* its text is nullptr once it is shown */
    struct progress last_progress;
    struct series steps;
};

static const char *const groups[] = {"seconds", "done", "total", "nodes", nullptr};

static int64_t count_lines(const char *from, const char *end)
{
    int64_t count = 0;
    for (; (from = memchr(from, '\n', end - from)); from++)
        count++;
    return count;
}

static void show_last(struct test *test)
{
    if (!test->last.text)
        return;
    const struct progress *progress = &test->last_progress;
    const double numbers[] = {progress->seconds, progress->done, progress->total};
    json_int_t number = test->source->lines + count_lines(test->source->bytes, test->last.text) + 1;
    char *text = line_excerpt(&test->last);
    json_t *row = json_pack("{sIss}", "line", number, "text", text);
    free(text);
    for (size_t i = 0; i < COUNT(numbers); i++)
        if (numbers[i] >= 0)
            json_object_set_new(row, groups[i], json_real(numbers[i]));
    if (progress->nodes) {
        text = line_excerpt(&(struct line){progress->nodes, progress->nodes_length});
        json_object_set_new(row, "nodes", json_string(text));
        free(text);
    }
    json_array_remove(test->shown, SHOWN_FIRST);
    json_array_append_new(test->shown, row);
    test->last.text = nullptr;
}

static void on_progress(struct scan *scan, const struct line *line, const struct progress *progress)
{
    struct test *test = (struct test *)scan;
    test->last = *line;
    test->last_progress = *progress;
    if (++test->matches <= SHOWN_FIRST)
        show_last(test);
    test->numbers[0] += progress->seconds >= 0;
    test->numbers[1] += progress->done >= 0;
    test->numbers[2] += progress->total >= 0;
    if (progress->seconds >= 0)
        series_add(&test->steps, &(struct step){test->matches, 1, progress->seconds});
}

static void on_fatal(struct scan *scan, const struct line *line, size_t)
{
    on_progress(scan, line, &(struct progress){-1, -1, -1});
}

static struct test test_of(const struct source *source, enum key key, const char *pattern)
{
    struct error err;
    bool fatal = key == KEY_FATAL_OUTPUT;
    struct scanner *scanner = scanner_new((const char *[]){fatal ? pattern : nullptr, nullptr},
                                          fatal ? nullptr : pattern, &err);
    if (!scanner)
        fail(EXIT_USAGE, "%s", err.text);
    return (struct test){{on_fatal, on_progress}, source, keys[key].name, pattern, scanner,
                         .shown = json_array()};
}

static void scan_file(const char *path, struct source *source, struct test *tests, size_t count)
{
    FILE *file = text_equal(path, "-") ? stdin : fopen(path, "rb");
    if (!file)
        fail(EXIT_USAGE, "cannot read %s: %s", path, strerror(errno));
    for (size_t held = 0, pieces = 0; !feof(file); pieces++) {
        held += fread(source->bytes + held, 1, SCAN_CHUNK - held, file);
        if (ferror(file))
            fail(EXIT_USAGE, "cannot read %s: %s", path, strerror(errno));
        if (!pieces && held > 2 && memcmp(source->bytes, "\x1f\x8b", 2) == 0)
            fail(EXIT_USAGE, "%s is compressed; pipe it through zcat, and name the file -", path);
        size_t used = 0;
        for (struct test *test = tests; test < tests + count; test++) {
            used = scanner_feed(test->scanner, &test->scan, source->bytes, held);
            if (feof(file))
                scanner_peek(test->scanner, &test->scan, source->bytes + used, held - used);
            show_last(test);
        }
        source->lines += count_lines(source->bytes, source->bytes + used);
        memmove(source->bytes, source->bytes + used, held -= used);
        if (feof(file) && held)
            remark("the last line has no line end, so it counts only if a fatal match is sure");
    }
    fclose(file);
}

static json_t *warnings_of(const struct test *test)
{
    json_t *warnings = json_array();
    struct error note;
    const char *name;
    for (size_t i = 0; (name = scanner_group(test->scanner, i)); i++) {
        int group = text_index(name, groups);
        if (group < 0)
            (void)error_unknown(&note, "group", name, groups);
        else if (group < (int)COUNT(test->numbers) && test->numbers[group] < test->matches)
            error_format(&note, "the group %s gave no number on %lld of the lines", name,
                         (long long)(test->matches - test->numbers[group]));
        else
            continue;
        json_array_append_new(warnings, json_string(note.text));
    }
    error_format(&note, "it is too costly to be matched against %lld of the lines",
                 (long long)test->scan.costly);
    if (test->scan.costly)
        json_array_append_new(warnings, json_string(note.text));
    return warnings;
}

/* Frees the test. */
static json_t *result_of(struct test *test)
{
    json_t *steps = json_array();
    for (size_t i = 0; i < test->steps.count; i++)
        json_array_append_new(steps, json_pack("{sfsf}", "step", test->steps.steps[i].number,
                                               "seconds", test->steps.steps[i].seconds));
    struct buffer pattern = {};
    text_repair(&pattern, test->pattern, strlen(test->pattern));
    double typical = steps_typical(test->steps.steps, test->steps.count);
    json_t *result =
        json_pack("{ss ss sI so so so so}", "key", test->key, "pattern", buffer_text(&pattern),
                  "matches", (json_int_t)test->matches, "lines", test->shown, "typical",
                  typical < 0 ? json_null() : json_real(typical), "steps", steps, "warnings",
                  warnings_of(test));
    buffer_free(&pattern);
    series_clear(&test->steps);
    scanner_free(test->scanner);
    return result;
}

static const struct column columns[] = {
    {"LINE", "line", .style = COLUMN_RIGHT},
    {"SECONDS", "seconds", .style = COLUMN_RIGHT | COLUMN_IF_ANY},
    {"DONE", "done", .style = COLUMN_RIGHT | COLUMN_IF_ANY},
    {"TOTAL", "total", .style = COLUMN_RIGHT | COLUMN_IF_ANY},
    {"NODES", "nodes", .style = COLUMN_SHRINKS | COLUMN_IF_ANY},
    {"TEXT", "text", .style = COLUMN_SHRINKS},
    {},
};

static void say_result(const json_t *result)
{
    long long matches = field_number(result, "matches");
    say("%s '%s' matches %lld line%s%s", flag_spelling(field_text(result, "key")).text,
        field_text(result, "pattern"), matches, plural(matches),
        matches > SHOWN_FIRST + 1 ? "; these are the first and the last" : "");
    table_print(columns, json_object_get(result, "lines"));
    struct buffer sparkline = {};
    write_sparkline(&sparkline, result);
    if (sparkline.length)
        say("A step usually took %s: %s", field_duration(result, "typical").text,
            buffer_text(&sparkline));
    else if (matches && text_equal(field_text(result, "key"), "progress"))
        say("No line gives (?<seconds>...), so steps would be timed by polling.");
    buffer_free(&sparkline);
    const json_t *warning;
    FIELD_FOREACH (result, "warnings", warning)
        say("Warning: %s", json_string_value(warning));
}

static int run(struct call *call)
{
    static struct source source;
    struct test *tests = nullptr;
    size_t count = 0;
    const json_t *pattern;
    FIELD_FOREACH (call->values, "fatal_output", pattern)
        APPEND(tests, count) = test_of(&source, KEY_FATAL_OUTPUT, json_string_value(pattern));
    if (call_has(call, "progress"))
        APPEND(tests, count) = test_of(&source, KEY_PROGRESS, call_text(call, "progress"));
    if (!count)
        fail(EXIT_USAGE, "give --progress or --fatal-output");
    scan_file(call_operand(call, 0), &source, tests, count);

    int status = 0;
    json_t *reply = json_pack("{s[]}", "patterns");
    for (size_t i = 0; i < count; i++) {
        status = tests[i].matches ? status : EXIT_FAILURE;
        json_t *result = result_of(&tests[i]);
        json_array_append_new(json_object_get(reply, "patterns"), result);
        if (call_has(call, "json"))
            continue;
        if (i)
            putchar('\n');
        say_result(result);
    }
    if (call_has(call, "json")) {
        json_dumpf(reply, stdout, JSON_COMPACT | JSON_REAL_PRECISION(15));
        putchar('\n');
    }
    json_decref(reply);
    free(tests);
    return status;
}

const struct command try_command = {
    .name = "try",
    .summary = "show what patterns would match in a log",
    .about = "Reads a file, or - for stdin, just as the daemon reads a job's output, and shows "
             "what each pattern matches and which numbers it finds. It needs no daemon.\n"
             "Exits with 1 if some pattern matches nothing.",
    .operands = "FILE",
    .operand_kind = OPERANDS_FILES,
    .least = 1,
    .most = 1,
    .keys = KEY_BIT(KEY_FATAL_OUTPUT) | KEY_BIT(KEY_PROGRESS),
    .examples =
        (const struct example[]){
            {"Does this find each step and its time?",
             "qwarden try cpl.log --progress 'avg dt = *[0-9.]+ dt = *(?<seconds>[0-9.]+)'"},
            {"Would this have caught the hang?",
             "qwarden try run.out --fatal-output 'MUSPI_GIBarrierPollWithTimeout failed'"},
            {},
        },
    .run = run,
};
