/* Patterns see one line at a time, as bytes. */
#include "common/lines.h"

#include "common/duration.h"
#include "common/text.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>
#include <sys/param.h>

enum { MATCH_LIMIT = 1000000, HEAP_LIMIT_KIB = 8192, JIT_STACK_MAX = 1 << 20 };
/* Pieces of a long line overlap. A piece's first bytes are only there to be looked back at. */
enum { OVERLAP = 4096, LOOK_BACK = 256 };
enum { OPENING_MIN = 3 };
enum { EXCERPT_MAX = 400, EXCERPT_LEAD = 100 };
constexpr double NUMBER_MAX = 1e15;

/* One of two bytes that every match holds, and where each next is among the bytes being fed. */
struct need {
    int bytes[2];
    const char *next[2];
};

struct pattern {
    pcre2_code *code;
    bool compiled;        /* to machine code */
    pcre2_code *opening;  /* plain text that every match starts with, or nullptr */
    struct need needs[2]; /* where there is no such text */
    size_t need_count;
    const char *next; /* lines that end before this cannot match */
};

struct scanner {
    struct pattern *patterns; /* the fatal ones, then that for progress */
    size_t count, fatal_count;
    pcre2_match_data *match;
    pcre2_match_context *context;
    pcre2_jit_stack *stack;
};

/* PCRE2 does not say whether the case of such a byte matters, so both are looked for. */
static void find_needed(struct pattern *pattern)
{
    static const uint32_t kinds[][2] = {{PCRE2_INFO_LASTCODETYPE, PCRE2_INFO_LASTCODEUNIT},
                                        {PCRE2_INFO_FIRSTCODETYPE, PCRE2_INFO_FIRSTCODEUNIT}};
    for (size_t i = 0; i < COUNT(kinds); i++) {
        uint32_t type = 0, unit = 0;
        pcre2_pattern_info(pattern->code, kinds[i][0], &type);
        pcre2_pattern_info(pattern->code, kinds[i][1], &unit);
        bool letter = (unit | 0x20) >= 'a' && (unit | 0x20) <= 'z';
        if (type == 1)
            pattern->needs[pattern->need_count++] =
                (struct need){.bytes = {(int)unit, (int)(letter ? unit ^ 0x20 : unit)}};
    }
}

/* The last plain character is left off, since a quantifier may follow it. */
static pcre2_code *compile_opening(const char *text)
{
    size_t length = strcspn(text, "\\^$.[()?*+{");
    if (length <= OPENING_MIN || strchr(text, '|'))
        return nullptr;
    int fault;
    PCRE2_SIZE offset;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)text, length - 1, PCRE2_LITERAL, &fault, &offset, nullptr);
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
    return code;
}

static int add_pattern(struct scanner *scanner, const char *text, struct error *err)
{
    int fault;
    PCRE2_SIZE offset;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED,
                                     PCRE2_NEVER_UTF | PCRE2_NEVER_UCP, &fault, &offset, nullptr);
    if (!code) {
        PCRE2_UCHAR message[256];
        pcre2_get_error_message(fault, message, sizeof(message));
        return error_set(err, "the pattern '%.80s' is wrong at character %zu: %s", text, offset,
                         (char *)message);
    }
    size_t size = 0;
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE | PCRE2_JIT_PARTIAL_HARD);
    pcre2_pattern_info(code, PCRE2_INFO_JITSIZE, &size);
    struct pattern pattern = {.code = code, .compiled = size > 0, .opening = compile_opening(text)};
    if (!pattern.opening)
        find_needed(&pattern);
    APPEND(scanner->patterns, scanner->count) = pattern;
    return 0;
}

struct scanner *scanner_new(const char *const *fatal, const char *progress, struct error *err)
{
    struct scanner *scanner = mem_alloc(sizeof(*scanner));
    int status = 0;
    for (; fatal && *fatal && status == 0; fatal++)
        status = add_pattern(scanner, *fatal, err);
    scanner->fatal_count = scanner->count;
    if (status < 0 || (progress && add_pattern(scanner, progress, err) < 0)) {
        scanner_free(scanner);
        return nullptr;
    }
    scanner->match = progress ? pcre2_match_data_create_from_pattern(
                                    scanner->patterns[scanner->fatal_count].code, nullptr)
                              : pcre2_match_data_create(1, nullptr);
    scanner->context = pcre2_match_context_create(nullptr);
    scanner->stack = pcre2_jit_stack_create(32768, JIT_STACK_MAX, nullptr);
    if (!scanner->match || !scanner->context)
        abort();
    pcre2_set_match_limit(scanner->context, MATCH_LIMIT);
    pcre2_set_heap_limit(scanner->context, HEAP_LIMIT_KIB);
    pcre2_jit_stack_assign(scanner->context, nullptr, scanner->stack);
    return scanner;
}

void scanner_free(struct scanner *scanner)
{
    if (!scanner)
        return;
    for (size_t i = 0; i < scanner->count; i++) {
        pcre2_code_free(scanner->patterns[i].code);
        pcre2_code_free(scanner->patterns[i].opening);
    }
    pcre2_match_data_free(scanner->match);
    pcre2_match_context_free(scanner->context);
    pcre2_jit_stack_free(scanner->stack);
    free(scanner->patterns);
    free(scanner);
}

const char *scanner_group(const struct scanner *scanner, size_t index)
{
    if (scanner->count == scanner->fatal_count)
        return nullptr;
    const pcre2_code *code = scanner->patterns[scanner->fatal_count].code;
    uint32_t count, size;
    const char *table;
    pcre2_pattern_info(code, PCRE2_INFO_NAMECOUNT, &count);
    pcre2_pattern_info(code, PCRE2_INFO_NAMEENTRYSIZE, &size);
    pcre2_pattern_info(code, PCRE2_INFO_NAMETABLE, &table);
    return index < count ? table + index * size + 2 : nullptr;
}

static bool matches(struct scanner *scanner, const struct pattern *pattern, struct scan *scan,
                    struct line *line, uint32_t options)
{
    size_t start = scan->inside ? LOOK_BACK : 0;
    if (line->length <= start)
        return false;
    int result = (pattern->compiled ? pcre2_jit_match : pcre2_match)(
        pattern->code, (PCRE2_SPTR)line->text, line->length, start, options, scanner->match,
        scanner->context);
    if (result >= 0)
        line->match = pcre2_get_ovector_pointer(scanner->match)[0];
    else if (result != PCRE2_ERROR_NOMATCH && result != PCRE2_ERROR_PARTIAL)
        scan->costly++;
    return result >= 0;
}

static const char *group_text(const struct scanner *scanner, const struct line *line,
                              const char *name, size_t *length)
{
    PCRE2_SPTR first, last;
    const PCRE2_SIZE *spans = pcre2_get_ovector_pointer(scanner->match);
    int size = pcre2_substring_nametable_scan(scanner->patterns[scanner->fatal_count].code,
                                              (PCRE2_SPTR)name, &first, &last);
    for (; size > 0 && first <= last; first += size) {
        uint32_t number = first[0] << 8 | first[1];
        if (pcre2_substring_length_bynumber(scanner->match, number, length) == 0)
            return line->text + spans[2 * number];
    }
    *length = 0;
    return nullptr;
}

/* Takes 12.5, Fortran's 1.25D+01 and, for a time, 3m20s or 00:03:20. */
static double group_number(const struct scanner *scanner, const struct line *line, const char *name,
                           bool is_time)
{
    size_t length;
    const char *found = group_text(scanner, line, name, &length);
    char text[64], *end;
    if (!found || length >= sizeof(text))
        return -1;
    *(char *)mempcpy(text, found, length) = '\0';
    char *exponent = strpbrk(text, "Dd");
    if (exponent && (exponent[1] == '+' || exponent[1] == '-'))
        *exponent = 'e';
    double number = strtod(text, &end);
    int64_t duration;
    struct error ignored;
    if (end == text || end[strspn(end, " \t.")])
        number = is_time && duration_parse(text, &duration, &ignored) == 0 ? duration / 1000.0 : -1;
    return number >= 0 && number <= (is_time ? DURATION_MAX / 1000.0 : NUMBER_MAX) ? number : -1;
}

static const char *find(const char *from, const char *end, int byte)
{
    const char *found = memchr(from, byte, end - from);
    return found ? found : end;
}

static void scan_line(struct scanner *scanner, struct scan *scan, struct line *line)
{
    bool fatal = false;
    for (size_t i = 0; i < scanner->count; i++) {
        const struct pattern *pattern = &scanner->patterns[i];
        bool is_fatal = i < scanner->fatal_count;
        if (pattern->next > line->text + line->length || (is_fatal ? fatal : scan->inside) ||
            !matches(scanner, pattern, scan, line, 0))
            continue;
        if (is_fatal) {
            fatal = true;
            scan->fatal(scan, line, i);
            continue;
        }
        struct progress progress = {.seconds = group_number(scanner, line, "seconds", true),
                                    .done = group_number(scanner, line, "done", false),
                                    .total = group_number(scanner, line, "total", false)};
        progress.nodes = group_text(scanner, line, "nodes", &progress.nodes_length);
        scan->progress(scan, line, &progress);
    }
}

static const char *find_opening(struct scanner *scanner, const pcre2_code *opening,
                                const char *from, const char *end)
{
    int result = pcre2_match(opening, (PCRE2_SPTR)from, end - from, 0, 0, scanner->match, nullptr);
    if (result == PCRE2_ERROR_NOMATCH)
        return end;
    return result < 0 ? from : from + pcre2_get_ovector_pointer(scanner->match)[0];
}

/* With `anew`, what was found among earlier bytes is forgotten. */
static const char *next_chance(struct scanner *scanner, const char *at, const char *end, bool anew)
{
    const char *first = end;
    for (size_t i = 0; i < scanner->count; i++) {
        struct pattern *pattern = &scanner->patterns[i];
        if (anew || pattern->next < at)
            pattern->next =
                pattern->opening ? find_opening(scanner, pattern->opening, at, end) : at;
        for (struct need *need = pattern->needs; need < pattern->needs + pattern->need_count;
             need++) {
            for (int j = 0; j < 2; j++)
                if (anew || need->next[j] < at)
                    need->next[j] = find(at, end, need->bytes[j]);
            pattern->next = MAX(pattern->next, MIN(need->next[0], need->next[1]));
        }
        first = MIN(first, pattern->next);
    }
    return first;
}

/* Just past the last line end before `end`, or `from`. */
static const char *line_start(const char *from, const char *end)
{
    const char *newline = memrchr(from, '\n', end - from);
    from = newline ? newline + 1 : from;
    const char *carriage = memrchr(from, '\r', end - from);
    return carriage ? carriage + 1 : from;
}

size_t scanner_feed(struct scanner *scanner, struct scan *scan, const char *bytes, size_t length)
{
    const char *end = line_start(bytes, bytes + length);
    if (end == bytes && length == SCAN_CHUNK) {
        scanner_peek(scanner, scan, bytes, length);
        scan->inside = true;
        return length - OVERLAP;
    }
    const char *newline = nullptr, *carriage = nullptr;
    for (const char *at = bytes; at < end; scan->inside = false) {
        const char *chance = next_chance(scanner, at, end, at == bytes);
        if (chance > at)
            at = line_start(at, chance);
        scan->inside &= at == bytes;
        if (at == end)
            break;
        newline = newline && newline >= at ? newline : find(at, end, '\n');
        carriage = carriage && carriage >= at ? carriage : find(at, end, '\r');
        struct line line = {at, MIN(newline, carriage) - at, 0};
        scan_line(scanner, scan, &line);
        at += line.length + 1;
    }
    return end - bytes;
}

void scanner_peek(struct scanner *scanner, struct scan *scan, const char *bytes, size_t length)
{
    struct line line = {bytes, length, 0};
    for (size_t i = 0; i < scanner->fatal_count; i++) {
        if (matches(scanner, &scanner->patterns[i], scan, &line, PCRE2_PARTIAL_HARD)) {
            scan->fatal(scan, &line, i);
            return;
        }
    }
}

char *line_excerpt(const struct line *line)
{
    size_t from = line->length > EXCERPT_MAX && line->match > EXCERPT_LEAD
                      ? MIN(line->match, line->length) - EXCERPT_LEAD
                      : 0;
    size_t length = MIN(line->length - from, EXCERPT_MAX);
    struct buffer out = {};
    buffer_puts(&out, from ? "..." : "");
    text_repair(&out, line->text + from, length);
    buffer_puts(&out, from + length < line->length ? "..." : "");
    for (char *zero; (zero = memchr(out.data, '\0', out.length));)
        *zero = '?';
    return buffer_take(&out);
}
