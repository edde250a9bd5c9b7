#include "plugins/slurm/pool.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <uthash.h>

/* The record, then its key with a NUL after it. */
struct pool_entry {
    UT_hash_handle hh;
    int64_t bytes[];
};

void *pool_record(struct pool *pool, const void *key, size_t length, size_t size)
{
    struct pool_entry *entry;
    HASH_FIND(hh, pool->entries, key, length, entry);
    if (!entry) {
        entry = mem_alloc(sizeof(*entry) + size + length + 1);
        char *copy = memcpy((char *)entry->bytes + size, key, length);
        HASH_ADD_KEYPTR(hh, pool->entries, copy, length, entry);
    }
    return entry->bytes;
}

const char *pool_text(struct pool *pool, const char *text)
{
    return text && *text ? pool_record(pool, text, strlen(text), 0) : "";
}

const char *pool_printf(struct pool *pool, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    return pool_text(pool, text);
}

void pool_key(struct buffer *key, const void *bytes, size_t size, const char *const *texts,
              size_t count)
{
    key->length = 0;
    buffer_add(key, bytes, size);
    for (size_t i = 0; i < count; i++)
        buffer_add(key, texts[i] ? texts[i] : "", texts[i] ? strlen(texts[i]) + 1 : 1);
}

void pool_clear(struct pool *pool)
{
    struct pool_entry *entry = pool->entries;
    HASH_CLEAR(hh, pool->entries);
    for (struct pool_entry *next; entry; entry = next) {
        next = entry->hh.next;
        free(entry);
    }
}
