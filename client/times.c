/* Text that could name two different moments is refused. */
#include "client/times.h"

#include "common/duration.h"
#include "common/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

enum { UNSET = -1, TEXT_MAX = 80, FIRST_YEAR = 70, EPOCH_DIGITS = 10 };

/* For strptime, in which a space stands for any number of them. */
static const char *const date_forms[] = {
    "%Y-%m-%d", "%Y%m%d",   "%Y/%m/%d",    "%Y.%m.%d", "%d.%m.%Y", "%m/%d/%Y",    "%d/%m/%Y",
    "%m-%d-%Y", "%d-%m-%Y", "%d %b %Y",    "%d-%b-%Y", "%b %d %Y", "%a %d %b %Y", "%d %b",
    "%b %d",    "%a %b %d", "%a %b %d %Y", "%a",       "",
};
static const char *const clock_forms[] = {
    "", " %H:%M", " %H:%M:%S", "T%H:%M", "T%H:%M:%S", " %I:%M %p", " %I:%M:%S %p", " %I %p",
};
static const char *const zone_forms[] = {"", " %z", " UTC", " GMT", " UTC %Y", " %Y"};

/* False for a day that the month does not have. */
static bool to_moment(struct tm fields, bool zoned, int64_t *moment)
{
    struct tm probe = {
        .tm_year = fields.tm_year, .tm_mon = fields.tm_mon, .tm_mday = fields.tm_mday};
    timegm(&probe);
    long offset = fields.tm_gmtoff;
    fields.tm_isdst = -1;
    bool exists = probe.tm_mday == fields.tm_mday;
    *moment = zoned ? timegm(&fields) - offset : mktime(&fields);
    return exists;
}

static struct tm days_before(time_t now, int days)
{
    struct tm day;
    localtime_r(&now, &day);
    day.tm_mday -= days;
    timegm(&day);
    return day;
}

/* What the text left out is filled in to give the latest such moment that is not after `now`. */
static bool complete(struct tm fields, bool zoned, int64_t now, int64_t *moment)
{
    if (fields.tm_year != UNSET)
        return fields.tm_year >= FIRST_YEAR && fields.tm_mday && to_moment(fields, zoned, moment);
    bool dated = fields.tm_mday;
    for (int back = 0; back <= 7; back++) {
        struct tm day = days_before(now, dated ? 0 : back);
        if (!dated && fields.tm_wday != UNSET && fields.tm_wday != day.tm_wday)
            continue;
        fields.tm_year = day.tm_year - (dated ? back : 0);
        if (!dated) {
            fields.tm_mon = day.tm_mon;
            fields.tm_mday = day.tm_mday;
        }
        if (to_moment(fields, zoned, moment) && *moment <= now)
            return true;
    }
    return false;
}

static const char *read_form(const char *text, const char *form, struct tm *fields)
{
    const char *end = strptime(text, form, fields);
    if (end && text_equal(form, "%Y%m%d") && strspn(text, "0123456789") != strlen("YYYYMMDD"))
        return nullptr;
    return end && *form && isdigit((unsigned char)*end) ? nullptr : end;
}

/* Reads what follows the date in `fields`. */
static bool read_clock(const char *text, struct tm fields, int64_t now, int64_t *moment)
{
    for (size_t i = 0; i < COUNT(clock_forms); i++) {
        struct tm timed = fields;
        const char *rest = read_form(text, clock_forms[i], &timed);
        if (rest && i && *rest == '.')
            rest += strspn(rest, ".0123456789");
        for (size_t j = 0; rest && j < (i ? COUNT(zone_forms) : 1); j++) {
            struct tm whole = timed;
            const char *end = strptime(rest, zone_forms[j], &whole);
            if (end && !*end && complete(whole, strpbrk(zone_forms[j], "zUG"), now, moment))
                return true;
        }
    }
    return false;
}

/* Gives the number of different moments that the text could be: 0, 1, or 2 for more. */
static int read_date(const char *text, int64_t now, int64_t *moment)
{
    static const char *const recent[] = {"today", "yesterday"};
    for (int back = 0; back < (int)COUNT(recent); back++)
        if (strncasecmp(text, recent[back], strlen(recent[back])) == 0) {
            struct tm day = days_before(now, back);
            day.tm_hour = day.tm_min = day.tm_sec = 0;
            return read_clock(text + strlen(recent[back]), day, now, moment);
        }
    int readings = 0;
    for (size_t i = 0; i < COUNT(date_forms); i++) {
        struct tm fields = {.tm_year = UNSET, .tm_wday = UNSET};
        const char *rest = read_form(text, date_forms[i], &fields);
        int64_t reading;
        if (!rest || !read_clock(rest, fields, now, &reading))
            continue;
        if (readings && reading != *moment)
            return 2;
        readings = 1;
        *moment = reading;
    }
    return readings;
}

static void tidy(const char *text, char out[TEXT_MAX])
{
    snprintf(out, TEXT_MAX, "%s", text + strspn(text, " \t"));
    for (char *at = out; (at = strchr(at, ','));)
        *at = ' ';
    size_t length = strlen(out);
    while (length && isspace((unsigned char)out[length - 1]))
        length--;
    out[length] = '\0';
}

static int read_moment(char *text, int64_t now, int64_t *moment, struct error *err)
{
    if (strcasecmp(text, "now") == 0) {
        *moment = now;
        return 0;
    }
    if ((*text == '@' || strlen(text) == EPOCH_DIGITS) &&
        text_number(text + (*text == '@'), moment))
        return 0;
    int readings = *text ? read_date(text, now, moment) : 0;
    if (readings > 1)
        return error_set(err, "'%s' could have the day or the month first; write YYYY-MM-DD", text);
    char *ago = strcasestr(text, " ago");
    if (ago && !ago[strlen(" ago")])
        *ago = '\0';
    int64_t length;
    bool is_duration = duration_parse(text + (*text == '-'), &length, err) == 0;
    if (readings && is_duration)
        return error_set(err, "'%s' could be a time of day or a duration; write 'today %s' or '%s'",
                         text, text, duration_text(length).text);
    if (is_duration)
        *moment = length / SECOND < now ? now - length / SECOND : 0;
    else if (!readings && (strpbrk(text, "-/:") || !isdigit((unsigned char)*text)))
        return error_set(err,
                         "'%s' is neither a duration such as 24h nor a real date such as "
                         "2024-03-09 14:00",
                         text);
    return readings || is_duration ? 0 : -1;
}

int time_parse(const char *text, int64_t now, int64_t *moment, struct error *err)
{
    char tidied[TEXT_MAX];
    tidy(text, tidied);
    if (read_moment(tidied, now, moment, err) < 0)
        return -1;
    return *moment > now ? error_set(err, "'%s' is in the future", tidied) : 0;
}

struct time_text time_text(int64_t moment)
{
    struct time_text out = {""};
    struct tm fields;
    if (moment && localtime_r(&(time_t){moment}, &fields))
        strftime(out.text, sizeof(out.text), "%F %T", &fields);
    return out;
}
