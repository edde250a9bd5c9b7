/* How lengths of time are spread, in bounded memory. Start with {0}. */
#pragma once

#include <stdint.h>

enum { LENGTH_OCTAVES = 40, LENGTH_BINS = 64 };

struct lengths {
    int64_t count, longest;
    struct length_bin {
        int64_t count, longest;
    } *octaves[LENGTH_OCTAVES];
};

void lengths_add(struct lengths *lengths, int64_t length);
/* One of the lengths: the one at that percentile by nearest rank, or one up to 1/64 longer. 0 if
 * there is none. */
int64_t lengths_percentile(const struct lengths *lengths, int percent);
void lengths_free(struct lengths *lengths);
