/* GET /v1/actions */
#include "common/text.h"
#include "daemon/api/lookup.h"
#include "daemon/api/render.h"
#include "daemon/api/routes.h"
#include "daemon/engine/docket.h"
#include "daemon/output/shown.h"

enum { DEFAULT_LIMIT = 1000, LIMIT_MAX = 1000000 };

struct listing {
    struct lookup ids;
    const struct cluster *cluster;
    const json_t *users, *policies, *outcomes;
    int64_t since, room;
    struct db *db;
    struct task_name *tasks; /* while a group's actions are searched for some tasks' */
    struct buffer out;
};

static bool add(void *arg, const struct stored_action *action)
{
    struct listing *listing = arg;
    if (!caller_sees(&listing->ids.request->caller, action->uid, action->user) ||
        (listing->cluster && !text_equal(listing->cluster->name, action->cluster)) ||
        action->time < listing->since || !list_allows(listing->users, action->user) ||
        !list_allows(listing->policies, action->policy) ||
        !list_allows(listing->outcomes, action->outcome) ||
        (listing->tasks && !names_overlap(listing->tasks, action->id)))
        return true;
    if (listing->room < 0 || listing->room-- == 0)
        return false;
    emit_object(&listing->out, nullptr);
    render_action(&listing->out, action);
    if (listing->ids.count) {
        emit_array(&listing->out, "history");
        store_action_changes(listing->db, action->seq, render_history_entry, &listing->out);
        emit_array_end(&listing->out);
        shown_lines(&listing->out, listing->db, action->job, action->attempt,
                    caller_reads_files(&listing->ids.request->caller, action->uid, action->user));
    }
    emit_object_end(&listing->out);
    return true;
}

static void add_named(struct listing *listing, const struct named *named)
{
    int64_t room = listing->room;
    listing->cluster = named->cluster;
    store_named_actions(listing->db, named->id, add, listing);
    struct task_name tasks;
    if (names_parse_tasks(named->id, &tasks) && listing->room == room) {
        listing->tasks = &tasks;
        store_named_actions(listing->db, tasks.group, add, listing);
        listing->tasks = nullptr;
    }
    taskset_free(&tasks.tasks);
}

static void read_actions(struct db *db, void *arg)
{
    struct listing *listing = arg;
    const struct caller *caller = &listing->ids.request->caller;
    const char *user = caller->reader ? nullptr : caller->name;
    if (json_array_size(listing->users) == 1)
        user = json_string_value(json_array_get(listing->users, 0));
    listing->db = db;
    buffer_puts(&listing->out, "{\"actions\":[");
    for (size_t i = 0; i < listing->ids.count; i++)
        add_named(listing, &listing->ids.names[i]);
    if (!listing->ids.count)
        store_recent_actions(db, listing->since, user, add, listing);
    emit_array_end(&listing->out);
    emit_bool(&listing->out, "more", listing->room < 0);
    emit_object_end(&listing->out);
}

static void listing_free(struct listing *listing)
{
    lookup_clear(&listing->ids);
    buffer_free(&listing->out);
    free(listing);
}

static void actions_read(void *arg, const char *error)
{
    struct listing *listing = arg;
    if (error)
        request_fail(listing->ids.request, STATUS_UNAVAILABLE, "%s", error);
    else
        request_reply(listing->ids.request, &listing->out);
    listing_free(listing);
}

static void saved(void *arg, bool)
{
    struct listing *listing = arg;
    bool scans = !listing->ids.count && (listing->room > DEFAULT_LIMIT || listing->policies ||
                                         listing->outcomes || listing->cluster);
    store_read(listing->ids.request->engine->store, scans ? LANE_LONG : LANE_SHORT, read_actions,
               actions_read, listing);
}

static void get_actions(struct request *request)
{
    struct listing *listing = mem_alloc(sizeof(*listing));
    listing->ids.request = request;
    if (json_object_get(request->params, "id"))
        lookup_read(&listing->ids, request);
    listing->cluster = request_cluster(request);
    listing->users = request_list(request, "user", true);
    listing->policies = request_list(request, "policy", true);
    listing->outcomes = request_choices(request, "outcome", outcome_names);
    listing->since = request_number(request, "since", 0);
    listing->room = request_number(request, "limit", DEFAULT_LIMIT);
    if (listing->room > LIMIT_MAX)
        request_fault(request, "'limit' may be up to %d", LIMIT_MAX);
    struct store *store = request->engine->store;
    if (request_refused(request))
        listing_free(listing);
    else if (store_busy(store) && !store_error(store))
        store_sync(store, saved, listing);
    else
        saved(listing, true);
}

const struct route actions_routes[] = {
    {"GET", "/v1/actions", FOR_ANYONE,
     PARAMS("id", "cluster", "user", "policy", "outcome", "since", "limit"), get_actions},
    {},
};
