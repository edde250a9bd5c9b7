/* A growing string. Start with {0}. */
#pragma once

#include "common/mem.h"

#include <string.h>

struct buffer {
    char *data; /* not terminated until buffer_text or buffer_take */
    size_t length, capacity;
};

void buffer_reserve(struct buffer *buffer, size_t more);

static inline void buffer_add(struct buffer *buffer, const void *bytes, size_t length)
{
    if (!buffer->data || buffer->capacity - buffer->length <= length)
        buffer_reserve(buffer, length);
    memcpy(buffer->data + buffer->length, bytes, length);
    buffer->length += length;
}

static inline void buffer_puts(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

void buffer_number(struct buffer *buffer, long long number);
PRINTF(2, 3) void buffer_printf(struct buffer *buffer, const char *format, ...);
/* The text so far, valid until the next change. */
const char *buffer_text(struct buffer *buffer);
/* The text, for the caller to free; the buffer is empty again. */
char *buffer_take(struct buffer *buffer);
void buffer_free(struct buffer *buffer);
