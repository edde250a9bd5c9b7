#include "daemon/insight/lengths.h"

#include "common/mem.h"

#include <stdlib.h>
#include <sys/param.h>

void lengths_add(struct lengths *lengths, int64_t length)
{
    /* The first two octaves have a bin for each value, and each later one's bins are twice as wide.
     */
    int64_t bin = MAX(length, 0);
    int octave = bin >= LENGTH_BINS;
    for (; bin >= 2 * LENGTH_BINS && octave < LENGTH_OCTAVES - 1; bin /= 2)
        octave++;
    if (!lengths->octaves[octave])
        lengths->octaves[octave] = mem_alloc(LENGTH_BINS * sizeof(struct length_bin));
    struct length_bin *own = &lengths->octaves[octave][MIN(bin, 2 * LENGTH_BINS - 1) % LENGTH_BINS];
    own->count++;
    own->longest = MAX(own->longest, length);
    lengths->count++;
    lengths->longest = MAX(lengths->longest, length);
}

int64_t lengths_percentile(const struct lengths *lengths, int percent)
{
    int64_t rank = (lengths->count * percent + 99) / 100;
    for (int octave = 0; octave < LENGTH_OCTAVES; octave++)
        for (int bin = 0; lengths->octaves[octave] && bin < LENGTH_BINS; bin++)
            if ((rank -= lengths->octaves[octave][bin].count) <= 0)
                return lengths->octaves[octave][bin].longest;
    return 0;
}

void lengths_free(struct lengths *lengths)
{
    for (int octave = 0; octave < LENGTH_OCTAVES; octave++)
        free(lengths->octaves[octave]);
}
