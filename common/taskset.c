#include "common/taskset.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>

static bool read_index(const char **at, int64_t *index)
{
    if (!isdigit((unsigned char)**at))
        return false;
    for (*index = 0; isdigit((unsigned char)**at) && *index <= TASK_MAX; ++*at)
        *index = *index * 10 + (**at - '0');
    return *index <= TASK_MAX;
}

/* Reads the index after `mark`, if the mark is there. */
static bool read_after(const char **at, char mark, int64_t *index)
{
    if (**at != mark)
        return true;
    ++*at;
    return read_index(at, index);
}

bool taskset_parse(struct taskset *set, const char *text)
{
    /* Overlapping ranges cannot make a short text cost more than one full set. */
    int64_t budget = TASK_MAX + 1;
    for (const char *at = text; *at;) {
        int64_t first, step = 1;
        if ((at != text && *at++ != ',') || !read_index(&at, &first))
            return false;
        int64_t last = first;
        if (!read_after(&at, '-', &last) || !read_after(&at, ':', &step) || last < first || !step)
            return false;
        budget -= (last - first) / step + 1;
        if (budget < 0)
            return false;
        for (int64_t task = first; task <= last; task += step) {
            taskset_add(set, task);
            if (step == 1 && task % 64 == 0 && task + 63 <= last) {
                set->words[task / 64] = UINT64_MAX;
                task += 63;
            }
        }
    }
    return true;
}

void taskset_add(struct taskset *set, int64_t task)
{
    size_t word = task / 64;
    if (word >= set->count) {
        size_t count = MAX(word + 1, 2 * set->count);
        set->words = mem_resize(set->words, count * sizeof(*set->words));
        memset(set->words + set->count, 0, (count - set->count) * sizeof(*set->words));
        set->count = count;
    }
    set->words[word] |= UINT64_C(1) << task % 64;
}

bool taskset_has(const struct taskset *set, int64_t task)
{
    return task >= 0 && (size_t)task / 64 < set->count && set->words[task / 64] >> task % 64 & 1;
}

void taskset_remove(struct taskset *set, int64_t task)
{
    if (taskset_has(set, task))
        set->words[task / 64] &= ~(UINT64_C(1) << task % 64);
}

void taskset_subtract(struct taskset *set, const struct taskset *other)
{
    for (size_t i = 0; i < MIN(set->count, other->count); i++)
        set->words[i] &= ~other->words[i];
}

bool taskset_overlaps(const struct taskset *set, const struct taskset *other)
{
    for (size_t i = 0; i < MIN(set->count, other->count); i++)
        if (set->words[i] & other->words[i])
            return true;
    return false;
}

int64_t taskset_next(const struct taskset *set, int64_t task)
{
    for (; (size_t)task / 64 < set->count; task = (task | 63) + 1) {
        uint64_t rest = set->words[task / 64] >> task % 64;
        if (rest)
            return task + __builtin_ctzll(rest);
    }
    return -1;
}

void taskset_format(const struct taskset *set, struct buffer *out)
{
    const char *comma = "";
    for (int64_t first = taskset_next(set, 0), last; first >= 0;
         first = taskset_next(set, last + 1)) {
        for (last = first; taskset_has(set, last + 1);)
            last++;
        buffer_puts(out, comma);
        buffer_number(out, first);
        if (last > first) {
            buffer_puts(out, "-");
            buffer_number(out, last);
        }
        comma = ",";
    }
}

void taskset_free(struct taskset *set)
{
    free(set->words);
    *set = (struct taskset){};
}
