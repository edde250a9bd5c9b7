/* How far each file has been read. A file is known by what it holds, since names rotate, inodes
 * are reused and sizes lag. */
#pragma once

#include "common/buffer.h"

#include <jansson.h>
#include <stdint.h>

enum presence {
    MARK_PRESENT,
    MARK_AWAITED, /* the job may still be writing to it, under another name or none */
    MARK_GONE,
};

struct mark {
    int64_t inode, modified;
    int64_t origin;     /* the first byte that is sure to be this attempt's */
    int64_t counted;    /* progress lines before this have been reported */
    int64_t offset;     /* where the next scan starts */
    int64_t end;        /* of all bytes seen */
    int64_t head, tail; /* digests of the first bytes, and of the last before `end` */
    int64_t inside;     /* `offset` is within a line */
    int64_t written;    /* in this attempt */
    int64_t presence;
    bool taken; /* by a file of this look; not saved */
};

/* Start with {0}. */
struct marks {
    struct mark *items;
    size_t count;
    bool complete; /* any file without a mark did not exist at the last look */
};

/* `json` may be nullptr. */
void marks_read(struct marks *marks, const json_t *json);
void marks_emit(struct buffer *out, const char *key, const struct marks *marks);
bool marks_equal(const struct marks *a, const struct marks *b);

/* Each reads the file, and returns -1 with errno on a fault. */
int mark_seal(struct mark *mark, int fd);
/* 1 if the file starts as the marked one did. */
int mark_same_head(const struct mark *mark, int fd);
/* 1 if it holds the same bytes just before `end`; `grown` then says whether more follow. */
int mark_same_tail(const struct mark *mark, int fd, bool *grown);
