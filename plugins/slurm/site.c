/* Shapes and members are worked out on first use after a load, so a healthy cluster pays little. */
#include "plugins/slurm/site.h"

#include "common/duration.h"
#include "common/text.h"
#include "plugins/slurm/transport.h"

#include <stdlib.h>
#include <time.h>

constexpr int64_t LAYOUT_KEEPS = 5 * MINUTE;
enum { LAYOUT_ROUNDS = 20 };

struct partition_entry {
    struct partition partition;
    struct members members;
};

static struct node *nodes;
static struct partition_entry *partitions;
static struct reservation *reservations;
static struct shape *shapes;
static size_t node_count, partition_count, reservation_count, shape_count;
static struct pool node_text, layout_text, node_indexes, partition_indexes;
static bool indexed, nodes_fresh, layout_fresh, nodes_hidden, layout_hidden, have_nodes;
static int64_t layout_expires, layout_rounds;

static void drop_index(void)
{
    for (size_t i = 0; i < partition_count; i++) {
        struct members *members = &partitions[i].members;
        free(members->has);
        free(members->counts);
        free(members->faulty);
        *members = (struct members){};
    }
    free(shapes);
    shapes = nullptr;
    shape_count = 0;
    indexed = false;
}

void site_clear_nodes(void)
{
    drop_index();
    free(nodes);
    nodes = nullptr;
    node_count = 0;
    pool_clear(&node_text);
    pool_clear(&node_indexes);
}

/* Pools give new records as 0, so an index is kept as one more. */
static size_t *index_slot(struct pool *pool, const char *name)
{
    return pool_record(pool, name, strlen(name), sizeof(size_t));
}

void site_add_node(const struct node *node)
{
    if (!is_set(node->name))
        return;
    struct node copy = *node;
    copy.name = pool_text(&node_text, node->name);
    copy.note = pool_text(&node_text, node->note);
    copy.shape.features = pool_text(&node_text, node->shape.features);
    copy.shape.gres = pool_text(&node_text, node->shape.gres);
    if (!(copy.shape.flags & NODE_FAULTS))
        copy.shape.flags = 0;
    APPEND(nodes, node_count) = copy;
    *index_slot(&node_indexes, copy.name) = node_count;
}

void site_clear_layout(void)
{
    drop_index();
    free(partitions);
    free(reservations);
    partitions = nullptr;
    reservations = nullptr;
    partition_count = reservation_count = 0;
    pool_clear(&layout_text);
    pool_clear(&partition_indexes);
}

void site_add_partition(const struct partition *partition)
{
    struct partition copy = *partition;
    const char **texts[] = {&copy.name,          &copy.nodes,       &copy.qos,
                            &copy.allow_qos,     &copy.deny_qos,    &copy.allow_accounts,
                            &copy.deny_accounts, &copy.allow_groups};
    for (size_t i = 0; i < COUNT(texts); i++)
        *texts[i] = pool_text(&layout_text, *texts[i]);
    APPEND(partitions, partition_count) = (struct partition_entry){.partition = copy};
    *index_slot(&partition_indexes, copy.name) = partition_count;
}

void site_add_reservation(const struct reservation *reservation)
{
    struct reservation copy = *reservation;
    copy.name = pool_text(&layout_text, copy.name);
    copy.nodes = pool_text(&layout_text, copy.nodes);
    APPEND(reservations, reservation_count) = copy;
}

void site_begin(bool afresh)
{
    nodes_fresh = layout_fresh = false;
    have_nodes &= !afresh;
    if (afresh || ++layout_rounds >= LAYOUT_ROUNDS)
        layout_expires = 0;
}

int site_load(bool layout, struct error *err)
{
    bool changed = false;
    if (!layout_fresh && (layout || monotonic_now() >= layout_expires)) {
        layout_expires = layout_rounds = 0;
        int status = transport_layout(err);
        if (status < 0)
            return -1;
        if ((layout_hidden = status == LOAD_DENIED))
            site_clear_layout();
        changed = status == LOAD_NEW;
        layout_fresh = true;
        layout_expires = monotonic_now() + LAYOUT_KEEPS;
    }
    if (!nodes_fresh) {
        int status = transport_nodes(have_nodes, err);
        have_nodes = status == LOAD_NEW || status == LOAD_SAME;
        if (status < 0)
            return -1;
        if ((nodes_hidden = status == LOAD_DENIED))
            site_clear_nodes();
        changed |= status == LOAD_NEW;
        nodes_fresh = true;
    }
    return changed;
}

bool site_layout_is_fresh(void)
{
    return layout_fresh;
}

const char *site_warning(void)
{
    return nodes_hidden || layout_hidden ? "Slurm does not show its nodes or partitions to this "
                                           "user, as with PrivateData, so no job is judged by them."
                                         : nullptr;
}

const struct partition *site_partition(const char *name)
{
    size_t place = *index_slot(&partition_indexes, name);
    return place ? &partitions[place - 1].partition : nullptr;
}

const struct reservation *site_reservation(const char *name)
{
    for (size_t i = 0; i < reservation_count; i++)
        if (text_equal(reservations[i].name, name))
            return &reservations[i];
    return nullptr;
}

long site_node_index(const char *name)
{
    return (long)*index_slot(&node_indexes, name) - 1;
}

static void reserve_node(const char *name, void *context)
{
    const struct reservation *reservation = context;
    long index = site_node_index(name);
    struct shape *shape = index < 0 ? nullptr : &nodes[index].shape;
    if (shape && shape->flags &&
        (!shape->reservation || reservation->start < shape->reservation->start))
        shape->reservation = reservation;
}

static void build_index(void)
{
    if (indexed)
        return;
    indexed = true;
    for (size_t i = 0; i < node_count; i++)
        nodes[i].shape.reservation = nullptr;
    for (size_t i = 0; i < reservation_count; i++)
        if (reservations[i].end > time(nullptr))
            hosts_visit(reservations[i].nodes, reserve_node, &reservations[i]);
    struct pool seen = {};
    for (size_t i = 0; i < node_count; i++) {
        size_t *place = pool_record(&seen, &nodes[i].shape, sizeof(struct shape), sizeof(size_t));
        if (!*place) {
            APPEND(shapes, shape_count) = nodes[i].shape;
            *place = shape_count;
        }
        nodes[i].shape_index = *place - 1;
    }
    pool_clear(&seen);
}

const struct node *site_nodes(size_t *count)
{
    build_index();
    *count = node_count;
    return nodes;
}

const struct shape *site_shapes(size_t *count)
{
    build_index();
    *count = shape_count;
    return shapes;
}

static void add_member(const char *name, void *context)
{
    struct members *members = context;
    long index = site_node_index(name);
    members->incomplete |= index < 0;
    if (index < 0 || members->has[index])
        return;
    members->has[index] = true;
    members->counts[nodes[index].shape_index]++;
    if (nodes[index].shape.flags)
        APPEND(members->faulty, members->faulty_count) = index;
}

const struct members *site_members(const struct partition *partition)
{
    struct members *members = &((struct partition_entry *)partition)->members;
    if (!members->has) {
        build_index();
        members->has = mem_alloc(node_count + 1);
        members->counts = mem_alloc((shape_count + 1) * sizeof(*members->counts));
        if (!hosts_visit(partition->nodes, add_member, members))
            members->incomplete = true;
    }
    return members;
}
