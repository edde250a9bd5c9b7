/* The cluster's nodes, and its layout: partitions and reservations. What is missing here is
 * unknown, never out of service. Pointers last until the next load. */
#pragma once

#include "common/error.h"

#include <stdint.h>

enum {
    NODE_DOWN = 1 << 0,
    NODE_DRAINED = 1 << 1,
    NODE_FAILING = 1 << 2,
    NODE_INVALID = 1 << 3,
    NODE_POWER_SAVING = 1 << 4,
    NODE_REBOOTING = 1 << 5,
    NODE_MAINTENANCE = 1 << 6,
    NODE_RESUMING = 1 << 7, /* a time is set for its return */
    NODE_FAULTS = NODE_DOWN | NODE_DRAINED | NODE_FAILING | NODE_INVALID,
};

struct reservation {
    const char *name, *nodes;
    int64_t start, end;
    bool binding; /* its jobs can use no other nodes, and Slurm does not replace dead ones */
};

/* Nodes that are alike in all this are counted together. */
struct shape {
    const char *features, *gres;
    const struct reservation *reservation; /* the first over a node with a fault */
    int64_t cpus, memory;
    int64_t flags;
};

struct node {
    const char *name, *note;
    struct shape shape;
    size_t shape_index; /* the site's to set */
};

struct partition {
    const char *name, *nodes, *qos;
    const char *allow_qos, *deny_qos, *allow_accounts, *deny_accounts, *allow_groups;
    enum { PART_UNKNOWN, PART_OPEN, PART_DOWN, PART_INACTIVE } state;
    int64_t max_minutes, max_nodes; /* -1 for no limit */
    int64_t min_nodes, node_count, cpus;
};

/* For transports. The text is copied. */
void site_clear_nodes(void);
void site_add_node(const struct node *node);
void site_clear_layout(void);
void site_add_partition(const struct partition *partition);
void site_add_reservation(const struct reservation *reservation);

/* Starts a round, in which each part is loaded at most once. With `afresh` nothing older is used.
 */
void site_begin(bool afresh);
/* Loads the nodes, and the layout if it is old. With `layout`, that too whatever its age. Returns 1
 * if anything may have changed. */
int site_load(bool layout, struct error *err);
bool site_layout_is_fresh(void);
/* A sentence if Slurm hides its nodes or partitions from the plugin, or nullptr. */
const char *site_warning(void);

const struct partition *site_partition(const char *name);
const struct reservation *site_reservation(const char *name);
/* The nodes in Slurm's order, and the index of one of them or -1. */
const struct node *site_nodes(size_t *count);
long site_node_index(const char *name);
const struct shape *site_shapes(size_t *count);

struct members {
    bool *has;       /* by node index */
    int64_t *counts; /* by shape index */
    size_t *faulty;  /* node indexes */
    size_t faulty_count;
    bool incomplete; /* it has nodes that are not listed */
};

const struct members *site_members(const struct partition *partition);
