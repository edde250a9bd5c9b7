/* Allocation that cannot fail: out of memory ends the process, which is safe at any moment. */
#pragma once

#include <stddef.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(format_at, first) [[gnu::format(printf, format_at, first)]]

/* Zeroed. */
[[gnu::returns_nonnull]] void *mem_alloc(size_t size);
[[gnu::returns_nonnull]] void *mem_resize(void *block, size_t size);
/* nullptr gives nullptr. */
char *mem_copy(const char *text);
[[gnu::returns_nonnull]] PRINTF(1, 2) char *mem_printf(const char *format, ...);
/* Frees *slot and puts a copy of `text` there. */
void mem_replace(char **slot, const char *text);

/* Returns `array` with room for one more item. It must have grown through this call alone. */
[[gnu::returns_nonnull]] void *mem_grow(void *array, size_t count, size_t item_size);

/* Makes room for one more item and gives it as an lvalue: APPEND(jobs, count) = job. */
#define APPEND(array, count)                                                                       \
    (*((array) = mem_grow((array), (count), sizeof(*(array))), &(array)[(count)++]))
