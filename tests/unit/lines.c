/* The line scanner, against the plainest use of PCRE2. */
#include "common/lines.h"

#include "common/buffer.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/param.h>

#include <cmocka.h>

struct tally {
    struct scan scan;
    size_t fatal, lines;
    struct progress last;
};

static void on_fatal(struct scan *scan, const struct line *, size_t)
{
    ((struct tally *)scan)->fatal++;
}

static void on_progress(struct scan *scan, const struct line *, const struct progress *progress)
{
    ((struct tally *)scan)->lines++;
    ((struct tally *)scan)->last = *progress;
}

/* The text arrives `step` bytes at a time. */
static struct tally feed(const char *fatal, const char *progress, const char *text, size_t length,
                         size_t step)
{
    struct error err;
    struct scanner *scanner = scanner_new((const char *[]){fatal, nullptr}, progress, &err);
    assert_non_null(scanner);
    struct tally tally = {.scan = {.fatal = on_fatal, .progress = on_progress}};
    for (size_t offset = 0, end = 0, used = 0; end < length || used; offset += used) {
        end = MIN(length, end + step);
        used = scanner_feed(scanner, &tally.scan, text + offset, MIN(SCAN_CHUNK, end - offset));
    }
    scanner_free(scanner);
    return tally;
}

static size_t count_plainly(const char *pattern, const char *text, size_t length)
{
    int fault;
    PCRE2_SIZE offset;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, 0, &fault, &offset, nullptr);
    pcre2_match_data *match = pcre2_match_data_create(1, nullptr);
    size_t count = 0;
    for (size_t start = 0, end = 0; end < length; end++) {
        if (text[end] != '\n' && text[end] != '\r')
            continue;
        count += end > start && pcre2_match(code, (PCRE2_SPTR)text + start, end - start, 0, 0,
                                            match, nullptr) >= 0;
        start = end + 1;
    }
    pcre2_match_data_free(match);
    pcre2_code_free(code);
    return count;
}

static void no_short_cut_misses_a_line(void **)
{
    static const char *const patterns[] = {
        "ab",         "^ab$",       "(?i)ab",         "a(?i)b",
        "(?i:a)b",    "[aA]b",      "[aA][bB]",       "a|B",
        "(?:a|A)b",   "\\Aa.\\z",   "a\\s+b",         "a[^x]*B",
        "(?<!\\s)b=", ".*b(?!\\s)", "\\xff\\0",       "(?<=a)b",
        "(?^i)ab",    "(?x) a b",   "\\w+=(?=B)",     "a(*ACCEPT)x",
        "(?xi) A",    "xxxa",       "xxxab?",         "xxxxa*b",
        "xxxa{0}b",   "xxxa\\E?b",  "xxxa(?#)?b",     "xxxx|B",
        "xxxx(?i)a",  "xxx $",      "xxxx(?<=^x{4})",
    };
    static const char alphabet[] = "abAB= \n\r\xff\0xxxxxxxx";
    static char text[30000];
    unsigned short random[3] = {1, 2, 3};
    for (size_t i = 0; i < sizeof(text); i++)
        text[i] = alphabet[nrand48(random) % sizeof(alphabet)];
    for (size_t i = 0; i < COUNT(patterns); i++) {
        const char *other = patterns[(i + 1) % COUNT(patterns)];
        for (size_t step = 1; step < 2 * sizeof(text); step *= 31) {
            struct tally tally = feed(patterns[i], other, text, sizeof(text), step);
            assert_true(tally.fatal > 0);
            assert_int_equal(tally.fatal, count_plainly(patterns[i], text, sizeof(text)));
            assert_int_equal(tally.lines, count_plainly(other, text, sizeof(text)));
        }
    }
}

static void a_long_line_is_searched_at_every_place(void **)
{
    static char text[3 * SCAN_CHUNK];
    for (size_t at = SCAN_CHUNK - 4500; at < SCAN_CHUNK + 100; at += 3) {
        memset(text, 'x', sizeof(text));
        mempcpy(text + at, "no error", strlen("no error"));
        text[sizeof(text) - 1] = '\n';
        assert_true(feed("error", nullptr, text, sizeof(text), SCAN_CHUNK).fatal > 0);
        struct tally tally =
            feed("(?<!no )error|^error|error$", "x", text, sizeof(text), SCAN_CHUNK);
        assert_int_equal(tally.fatal + tally.lines, 0);
    }
}

static void numbers_are_read_as_programs_print_them(void **)
{
    static const struct {
        const char *line;
        double seconds;
    } cases[] = {
        {"t=28.44\n", 28.44},  {"t= 1.5E+02 \n", 150}, {"t=1.5D+02\n", 150}, {"t=3m20s\n", 200},
        {"t=00:03:20\n", 200}, {"t=12.5.\r\n", 12.5},  {"t=*****\n", -1},    {"t=nan\n", -1},
        {"t=-4\n", -1},        {"t=1e300\n", -1},      {"t=1,5\n", -1},      {"t=\n", -1},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct tally tally =
            feed(nullptr, "t=(?<seconds>.*)", cases[i].line, strlen(cases[i].line), 99);
        assert_int_equal(tally.lines, 1);
        assert_true(tally.last.seconds == cases[i].seconds && tally.last.done == -1);
    }
    struct tally tally = feed(nullptr, "(?J)a(?<done>\\d)|b(?<done>\\d)/(?<total>\\d)", "b3/7\n",
                              strlen("b3/7\n"), 99);
    assert_true(tally.last.done == 3 && tally.last.total == 7);
}

static void a_runaway_pattern_is_stopped(void **)
{
    static const char text[] =
        "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!b\n";
    struct tally tally = feed("^(a|aa)+b", nullptr, text, strlen(text), 999);
    assert_int_equal(tally.fatal, 0);
    assert_int_equal(tally.scan.costly, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_short_cut_misses_a_line),
        cmocka_unit_test(a_long_line_is_searched_at_every_place),
        cmocka_unit_test(numbers_are_read_as_programs_print_them),
        cmocka_unit_test(a_runaway_pattern_is_stopped),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
