#include "plugins/slurm/lists.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HOSTS_MAX = 1000000, HOST_NAME_SIZE = 256, DIGITS_MAX = 12 };

bool list_take(const char **at, char *item, size_t size)
{
    if (!is_set(*at))
        return false;
    size_t length = 0;
    for (int depth = 0; **at && (**at != ',' || depth); ++*at) {
        depth += (**at == '(') - (**at == ')');
        if (length + 1 < size)
            item[length++] = **at;
    }
    item[length] = '\0';
    *at += **at == ',';
    return true;
}

/* Where the item that starts with `word` and then one of `ends` goes on, or nullptr. */
static const char *find_item(const char *list, const char *word, const char *ends)
{
    size_t length = strlen(word);
    for (const char *at = list; at; at = strchr(at, ',')) {
        at += *at == ',';
        if (strncmp(at, word, length) == 0 && strchr(ends, at[length]))
            return at + length;
    }
    return nullptr;
}

bool list_has(const char *list, const char *item)
{
    return is_set(item) && find_item(list, item, ",");
}

int64_t tres_amount(const char *tres, const char *name)
{
    const char *at = find_item(tres, name, "=");
    if (!at || !*at)
        return 0;
    char *unit;
    int64_t whole = strtoll(at + 1, &unit, 10);
    if (!*unit || *unit == ',')
        return whole;
    double amount = strtod(at + 1, &unit);
    const char *units = strcmp(name, "mem") == 0 ? "MGTP" : " KMGT";
    for (const char *larger = *unit ? strchr(units, *unit) : nullptr; larger && larger > units;)
        amount *= 1024, larger--;
    return amount < 1e18 ? (int64_t)amount : 0;
}

struct walk {
    void (*visit)(const char *name, void *context);
    void *context;
    long budget;
    char name[HOST_NAME_SIZE];
};

/* Reads `007` or `007-010`. */
static bool read_span(const char **at, long *first, long *last, int *width)
{
    char *end;
    if (!isdigit((unsigned char)**at))
        return false;
    *first = *last = strtol(*at, &end, 10);
    *width = (int)(end - *at);
    if (*end == '-' && isdigit((unsigned char)end[1]))
        *last = strtol(end + 1, &end, 10);
    *at = end;
    return *width <= DIGITS_MAX && *last >= *first && *last - *first < HOSTS_MAX;
}

/* Expands one item from `at` on, after the `length` bytes of name so far. Returns its end. */
static const char *expand(struct walk *walk, const char *at, size_t length)
{
    size_t plain = strcspn(at, ",[]");
    if (length + plain + DIGITS_MAX + 2 > sizeof(walk->name) || at[plain] == ']')
        return nullptr;
    memcpy(walk->name + length, at, plain);
    length += plain;
    at += plain;
    if (*at != '[') {
        walk->name[length] = '\0';
        if (--walk->budget < 0)
            return nullptr;
        if (length)
            walk->visit(walk->name, walk->context);
        return at;
    }
    const char *close = strchr(at, ']'), *end = nullptr;
    while (close && at < close) {
        long first, last;
        int width;
        at++;
        if (!read_span(&at, &first, &last, &width) || (*at != ',' && at != close))
            return nullptr;
        for (long number = first; number <= last; number++) {
            int digits = snprintf(walk->name + length, DIGITS_MAX + 2, "%0*ld", width, number);
            if (!(end = expand(walk, close + 1, length + digits)))
                return nullptr;
        }
    }
    return end;
}

bool hosts_visit(const char *hosts, void (*visit)(const char *name, void *context), void *context)
{
    struct walk walk = {.visit = visit, .context = context, .budget = HOSTS_MAX};
    for (const char *at = hosts; is_set(at); at += *at == ',')
        if (!(at = expand(&walk, at, 0)))
            return false;
    return true;
}
