#include "daemon/output/reader/marks.h"

#include "common/emit.h"

#include <stddef.h>
#include <sys/param.h>
#include <unistd.h>
#include <uthash.h>

enum { SAMPLE = 512 };

#define FIELD(name) offsetof(struct mark, name)
static const size_t fields[] = {FIELD(inode),  FIELD(modified), FIELD(origin),  FIELD(counted),
                                FIELD(offset), FIELD(end),      FIELD(head),    FIELD(tail),
                                FIELD(inside), FIELD(written),  FIELD(presence)};

static int64_t *field_of(struct mark *mark, size_t index)
{
    return (int64_t *)((char *)mark + fields[index]);
}

void marks_read(struct marks *marks, const json_t *json)
{
    marks->complete = json_is_true(json_array_get(json, 0));
    for (size_t i = 1; i < json_array_size(json); i++) {
        struct mark mark = {};
        for (size_t j = 0; j < COUNT(fields); j++)
            *field_of(&mark, j) = json_integer_value(json_array_get(json_array_get(json, i), j));
        APPEND(marks->items, marks->count) = mark;
    }
}

void marks_emit(struct buffer *out, const char *key, const struct marks *marks)
{
    emit_array(out, key);
    emit_bool(out, nullptr, marks->complete);
    for (size_t i = 0; i < marks->count; i++) {
        emit_array(out, nullptr);
        for (size_t j = 0; j < COUNT(fields); j++)
            emit_number(out, nullptr, *field_of(&marks->items[i], j));
        emit_array_end(out);
    }
    emit_array_end(out);
}

bool marks_equal(const struct marks *a, const struct marks *b)
{
    bool equal = a->count == b->count && a->complete == b->complete;
    for (size_t i = 0; equal && i < a->count; i++)
        equal = memcmp(&a->items[i], &b->items[i], FIELD(taken)) == 0;
    return equal;
}

/* Of the SAMPLE bytes before `end`, or -2 if the file is shorter. */
static int64_t digest(int fd, int64_t end, bool *more)
{
    char bytes[SAMPLE + 1];
    ssize_t length = MIN(end, SAMPLE), got = pread(fd, bytes, length + 1, end - length);
    if (got < length)
        return got < 0 ? -1 : -2;
    unsigned hash;
    HASH_JEN(bytes, length, hash);
    *more = got > length;
    return hash;
}

int mark_seal(struct mark *mark, int fd)
{
    bool more;
    mark->head = digest(fd, MIN(mark->end, SAMPLE), &more);
    mark->tail = digest(fd, mark->end, &more);
    return mark->head == -1 || mark->tail == -1 ? -1 : 0;
}

int mark_same_head(const struct mark *mark, int fd)
{
    bool more;
    int64_t head = digest(fd, MIN(mark->end, SAMPLE), &more);
    return head == -1 ? -1 : head >= 0 && head == mark->head;
}

int mark_same_tail(const struct mark *mark, int fd, bool *grown)
{
    int64_t tail = digest(fd, mark->end, grown);
    return tail == -1 ? -1 : tail >= 0 && tail == mark->tail;
}
