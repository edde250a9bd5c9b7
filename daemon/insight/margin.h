/* From the spells that a limit must spare, a limit that will spare those to come.
 * The next month's longest spell passes this month's every other time, so the longest alone will
 * not do. And one dead node blocks a thousand jobs, so the evidence is episodes, not jobs: spells
 * that end within the same hour of observed time count as one, the longest of them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* With fewer episodes than this, the evidence is thin. */
enum { MARGIN_EPISODES = 10 };

/* The longest episodes, longest first. Start with {0}. */
struct margin {
    struct episode {
        int64_t hour, length;
    } top[MARGIN_EPISODES + 1];
    size_t count;
};

void margin_add(struct margin *margin, int64_t ended, int64_t length);
/* A round duration that is at least twice the longest spell, and more where the episodes are few
 * or their lengths scatter. 0 if there is none. */
int64_t margin_limit(const struct margin *margin);
