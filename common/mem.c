#include "common/mem.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *must(void *block)
{
    if (!block) {
        fputs("out of memory\n", stderr);
        abort();
    }
    return block;
}

void *mem_alloc(size_t size)
{
    return must(calloc(1, size ? size : 1));
}

void *mem_resize(void *block, size_t size)
{
    return must(realloc(block, size ? size : 1));
}

char *mem_copy(const char *text)
{
    return text ? must(strdup(text)) : nullptr;
}

char *mem_printf(const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    return must(length < 0 ? nullptr : text);
}

void mem_replace(char **slot, const char *text)
{
    char *copy = mem_copy(text);
    free(*slot);
    *slot = copy;
}

void *mem_grow(void *array, size_t count, size_t item_size)
{
    /* The capacity is implied: the next power of two. */
    if (count & (count - 1))
        return array;
    return mem_resize(array, (count ? count * 2 : 1) * item_size);
}
