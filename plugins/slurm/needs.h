/* What a job asks of its nodes, as a lower bound: whatever is not understood asks for nothing. */
#pragma once

#include "plugins/slurm/site.h"
#include "plugins/slurm/sjob.h"

enum { QUOTAS_MAX = 4 };

/* Nodes, CPUs, and the job's quotas: features with a count, and GRES for the whole job. */
struct amounts {
    int64_t nodes, cpus, quotas[QUOTAS_MAX];
};

struct needs {
    const struct sjob *job;
    struct amounts total;
    int64_t node_cpus, node_memory;
    struct {
        bool is_gres;
        char name[128];
    } quotas[QUOTAS_MAX];
    size_t quota_count;
};

/* The numbers alone, which cost little. */
void needs_measure(struct needs *needs, const struct sjob *job);
/* Adds the quotas. */
void needs_complete(struct needs *needs);
bool needs_suits(const struct needs *needs, const struct shape *shape);
/* Adds what `count` nodes of this shape give. */
void needs_add(const struct needs *needs, const struct shape *shape, int64_t count,
               struct amounts *sum);
bool needs_met(const struct needs *needs, const struct amounts *sum);

/* Whether a node with these features can be one of those that satisfy a --constraint. */
bool features_allow(const char *constraint, const char *features);
