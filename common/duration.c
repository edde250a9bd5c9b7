#include "common/duration.h"

#include "common/text.h"

#include <ctype.h>
#include <stdio.h>
#include <time.h>

#define DIGITS "0123456789"

static const char *const unit_names[] = {"w",    "week",   "weeks",   "d",       "day",   "days",
                                         "h",    "hr",     "hrs",     "hour",    "hours", "m",
                                         "min",  "mins",   "minute",  "minutes", "s",     "sec",
                                         "secs", "second", "seconds", "ms",      nullptr};

static int64_t unit_size(const char *name)
{
    switch (*name) {
    case 'w':
        return 7 * DAY;
    case 'd':
        return DAY;
    case 'h':
        return HOUR;
    case 'm':
        return name[1] == 's' ? 1 : MINUTE;
    default:
        return SECOND;
    }
}

/* Reads digits with an optional fraction, whatever the locale. */
static bool read_amount(const char **at, double *amount)
{
    if (!isdigit((unsigned char)**at))
        return false;
    for (*amount = 0; isdigit((unsigned char)**at); ++*at)
        *amount = *amount * 10 + (**at - '0');
    if (**at == '.' && isdigit((unsigned char)(*at)[1])) {
        double scale = 1;
        for (++*at; isdigit((unsigned char)**at); ++*at)
            *amount += (**at - '0') * (scale /= 10);
    }
    return true;
}

static int parse_clock(const char *text, double *total, struct error *err)
{
    const char *at = text;
    double days = 0, hours, minutes, seconds;
    if (text[strspn(text, DIGITS)] == '-' && read_amount(&at, &days))
        at++;
    if (!read_amount(&at, &hours) || *at++ != ':' || !read_amount(&at, &minutes) || *at++ != ':' ||
        !read_amount(&at, &seconds) || at[strspn(at, " ")] || minutes >= 60 || seconds >= 60)
        return error_set(err,
                         "'%.80s' is not [D-]HH:MM:SS; write all three parts, or units as in "
                         "1h30m",
                         text);
    *total = days * DAY + hours * HOUR + minutes * MINUTE + seconds * SECOND;
    return 0;
}

static int parse_units(const char *text, double *total, struct error *err)
{
    const char *at = text;
    int64_t previous = INT64_MAX;
    do {
        double amount;
        if (!read_amount(&at, &amount))
            return error_set(err, "'%.80s' is not a duration such as 90s, 1h30m or 2d", text);
        at += strspn(at, " ");
        if (at[0] == 'M' && !isalpha((unsigned char)at[1]))
            return error_set(err, "'%.80s' could mean minutes or months; write m or d", text);
        char unit[16] = "";
        for (size_t i = 0; isalpha((unsigned char)*at) && i < sizeof(unit) - 1; i++)
            unit[i] = (char)tolower((unsigned char)*at++);
        if (!*unit)
            return error_set(err, "'%.80s' needs a unit: s, m, h or d, as in 30m", text);
        if (text_index(unit, unit_names) < 0) {
            error_unknown(err, "unit", unit, unit_names);
            return error_set(err, "'%.80s' has the %s", text, err->text);
        }
        if (unit_size(unit) >= previous)
            return error_set(err, "'%.80s' must give each unit once, the largest first", text);
        previous = unit_size(unit);
        *total += amount * previous;
        at += strspn(at, " ");
    } while (*at);
    return 0;
}

int duration_parse(const char *text, int64_t *duration, struct error *err)
{
    double total = 0;
    text += strspn(text, " ");
    if ((strchr(text, ':') ? parse_clock : parse_units)(text, &total, err) < 0)
        return -1;
    if (!(total <= DURATION_MAX))
        return error_set(err, "'%.80s' is longer than 100 years", text);
    *duration = (int64_t)total + (total - (int64_t)total >= 0.5);
    return 0;
}

struct duration_text duration_text(int64_t duration)
{
    static const struct {
        int64_t size;
        char name;
    } units[] = {{DAY, 'd'}, {HOUR, 'h'}, {MINUTE, 'm'}, {SECOND, 's'}};
    struct duration_text out;
    if (duration < 10 * SECOND) {
        snprintf(out.text, sizeof(out.text), "%.3gs", duration / 1000.0);
        return out;
    }
    size_t i = 0;
    while (i + 1 < COUNT(units) && duration < units[i].size)
        i++;
    long long rest = i + 1 < COUNT(units) ? duration % units[i].size / units[i + 1].size : 0;
    int length = snprintf(out.text, sizeof(out.text), "%lld%c",
                          (long long)(duration / units[i].size), units[i].name);
    if (rest)
        snprintf(out.text + length, sizeof(out.text) - length, "%lld%c", rest, units[i + 1].name);
    return out;
}

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec / 1000000;
}

int64_t monotonic_now(void)
{
    return read_clock(CLOCK_BOOTTIME);
}

int64_t wall_now(void)
{
    return read_clock(CLOCK_REALTIME);
}
