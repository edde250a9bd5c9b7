/* Text and small records that live and die together. Equal strings are stored once. Start with {0}.
 */
#pragma once

#include "common/buffer.h"

struct pool {
    struct pool_entry *entries;
};

/* nullptr and "" give "". */
const char *pool_text(struct pool *pool, const char *text);
PRINTF(2, 3) const char *pool_printf(struct pool *pool, const char *format, ...);
/* The `size` bytes kept under a key, zeroed when it is new. One pool holds one kind of record. */
void *pool_record(struct pool *pool, const void *key, size_t length, size_t size);
/* Makes `key` of some bytes and some texts, in which nullptr counts as "". */
void pool_key(struct buffer *key, const void *bytes, size_t size, const char *const *texts,
              size_t count);
void pool_clear(struct pool *pool);
