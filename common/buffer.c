#include "common/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

void buffer_reserve(struct buffer *buffer, size_t more)
{
    size_t needed = buffer->length + more + 1;
    if (buffer->data && needed <= buffer->capacity)
        return;
    buffer->capacity = MAX(MAX(needed, 2 * buffer->capacity), 128);
    buffer->data = mem_resize(buffer->data, buffer->capacity);
}

void buffer_number(struct buffer *buffer, long long number)
{
    char digits[24], *end = digits + sizeof(digits), *at = end;
    unsigned long long rest = number < 0 ? -(unsigned long long)number : (unsigned long long)number;
    do
        *--at = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        *--at = '-';
    buffer_add(buffer, at, end - at);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int length = vsnprintf(nullptr, 0, format, args);
    va_end(args);
    if (length < 0)
        return;
    buffer_reserve(buffer, length);
    va_start(args, format);
    buffer->length += vsnprintf(buffer->data + buffer->length, length + 1, format, args);
    va_end(args);
}

const char *buffer_text(struct buffer *buffer)
{
    buffer_reserve(buffer, 0);
    buffer->data[buffer->length] = '\0';
    return buffer->data;
}

char *buffer_take(struct buffer *buffer)
{
    buffer_text(buffer);
    char *text = buffer->data;
    *buffer = (struct buffer){};
    return text;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){};
}
