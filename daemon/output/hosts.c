#include "daemon/output/hosts.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct walk {
    void (*visit)(void *arg, const char *name);
    void *arg;
    long left;
    char name[256];
};

/* The first `length` bytes of the name are made; the text from `at` to `end` gives the rest. */
static void expand(struct walk *walk, size_t length, const char *at, const char *end)
{
    while (at < end && *at != '[' && length + 1 < sizeof(walk->name))
        walk->name[length++] = *at++;
    const char *close = at < end && *at == '[' ? memchr(at, ']', end - at) : nullptr;
    if (at == end && length && walk->left-- > 0) {
        walk->name[length] = '\0';
        walk->visit(walk->arg, walk->name);
    }
    while (close && at < close && isdigit((unsigned char)at[1])) {
        char *stop;
        unsigned long first = strtoul(at + 1, &stop, 10), last = first;
        int width = (int)(stop - at - 1);
        if (*stop == '-' && isdigit((unsigned char)stop[1]))
            last = strtoul(stop + 1, &stop, 10);
        for (unsigned long number = first; number <= last && walk->left > 0; number++) {
            long before = walk->left;
            size_t room = sizeof(walk->name) - length;
            size_t digits = snprintf(walk->name + length, room, "%0*lu", width, number);
            if (digits < room)
                expand(walk, length + digits, close + 1, end);
            if (walk->left == before)
                return;
        }
        at = *stop == ',' ? stop : close;
    }
}

void hosts_each(const char *list, void (*visit)(void *arg, const char *name), void *arg)
{
    static const char separators[] = ",:;+ \t'\"";
    struct walk walk = {.visit = visit, .arg = arg, .left = HOSTS_MAX};
    while (*list && walk.left > 0) {
        /* A bracket before no number is that of a printed list. */
        if (strchr(separators, *list) || *list == ']' ||
            (*list == '[' && !isdigit((unsigned char)list[1]))) {
            list++;
            continue;
        }
        size_t slots = strspn(list, "0123456789");
        list += list[slots] == '*' ? slots + 1 : 0;
        const char *end = list;
        while (*end && *end != ']' && !strchr(separators, *end)) {
            end += *end == '[' ? strcspn(end, "]") : 0;
            end += *end != '\0';
        }
        expand(&walk, 0, list, end);
        list = end;
    }
}
