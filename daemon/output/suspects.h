/* Which nodes are in more of the slow runs and tasks than chance explains. It is pure. */
#pragma once

#include <stddef.h>

/* With no node at fault, any is named in at most this share of cases. */
constexpr double FALSE_ALARM = 0.01;

/* A run or a task. */
struct trial {
    const char *cluster, *nodes;
    /* It is compared only with those of its group that are within a factor of two in size. */
    const char *group;
    /* Those of one kind should take like times; nullptr leaves the judgement to `slow` alone. */
    const char *kind;
    double seconds, baseline; /* `baseline` is 0 if there is none */
    bool slow;                /* known to be */
    bool is_task;
};

struct suspect {
    const char *cluster, *node;
    size_t slow, total; /* of the trials that it was in */
    double expected;    /* how many of those would be slow on any node */
    double chance;      /* that some node of all would look as bad */
    size_t tied;        /* other nodes that were in just the same trials */
};

struct ranking {
    struct suspect *suspects; /* worst first */
    size_t count;
    size_t runs, slow_runs, tasks, slow_tasks; /* that could be judged */
    size_t nodes;
    size_t testable; /* nodes in so many trials that they could have been named */
};

struct lineup;

struct lineup *lineup_new(void);
void lineup_add(struct lineup *lineup, const struct trial *trial);
/* Call it once. The ranking lasts as long as the lineup. */
const struct ranking *lineup_rank(struct lineup *lineup);
void lineup_free(struct lineup *lineup);
