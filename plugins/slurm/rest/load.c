/* Jobs, nodes and the layout through slurmrestd. It is never asked for changes only, since some
 * versions answer "no change" with an empty list. */
#include "common/text.h"
#include "plugins/slurm/fields.h"
#include "plugins/slurm/rest/rest.h"
#include "plugins/slurm/site.h"
#include "plugins/slurm/tree.h"

#include <stdio.h>
#include <time.h>

enum { NOBODY = 65534, OTHER_MEMBERS = 9 };

static const struct field job_fields[] = {
    FIELD_NUMBER(id, "job_id"),
    FIELD_NUMBER(array_id, "array_job_id"),
    FIELD_NUMBER(task, "array_task_id"),
    FIELD_NUMBER(het_id, "het_job_id"),
    FIELD_NUMBER(het_offset, "het_job_offset"),
    FIELD_NUMBER(restarts, "restart_cnt"),
    FIELD_NUMBER(minutes, "time_limit"),
    FIELD_NUMBER(min_minutes, "time_minimum"),
    FIELD_NUMBER(node_count, "node_count"),
    FIELD_NUMBER(max_nodes, "max_nodes"),
    FIELD_NUMBER(cpus, "cpus"),
    FIELD_NUMBER(node_cpus, "minimum_cpus_per_node"),
    FIELD_NUMBER(node_memory, "memory_per_node"),
    FIELD_NUMBER(cpu_memory, "memory_per_cpu"),
    FIELD_NUMBER(uid, "user_id"),
    FIELD_NUMBER(submitted, "submit_time"),
    FIELD_NUMBER(eligible, "eligible_time"),
    FIELD_NUMBER(started, "start_time"),
    FIELD_NUMBER(ended, "end_time"),
    FIELD_TEXT(reason, "state_reason"),
    FIELD_TEXT(detail, "state_description"),
    FIELD_TEXT(tasks, "array_task_string"),
    FIELD_TEXT(user, "user_name"),
    FIELD_TEXT(account, "account"),
    FIELD_TEXT(partitions, "partition"),
    FIELD_TEXT(qos, "qos"),
    FIELD_TEXT(name, "name"),
    FIELD_TEXT(workdir, "current_working_directory"),
    FIELD_TEXT(nodes, "nodes"),
    FIELD_TEXT(batch_host, "batch_host"),
    FIELD_TEXT(stdout_path, "standard_output"),
    FIELD_TEXT(stderr_path, "standard_error"),
    FIELD_TEXT(required, "required_nodes"),
    FIELD_TEXT(excluded, "excluded_nodes"),
    FIELD_TEXT(features, "features"),
    FIELD_TEXT(reservation, "resv_name"),
    FIELD_TEXT(dependency, "dependency"),
    FIELD_TEXT(tres, "tres_req_str"),
    FIELD_TEXT(gres_per_node, "tres_per_node"),
    FIELD_TEXT(gres_per_job, "tres_per_job"),
    FIELD_TEXT(gres_per_socket, "tres_per_socket"),
    FIELD_TEXT(gres_per_task, "tres_per_task"),
    {},
};

static const char *const *job_members(void)
{
    static const char *members[COUNT(job_fields) + OTHER_MEMBERS] = {
        "job_state", "exit_code", "priority",         "hold", "batch_flag", "flags",
        "cron",      "cluster",   "federation_origin"};
    for (size_t i = 0; i < COUNT(job_fields); i++)
        members[i + OTHER_MEMBERS] = job_fields[i].path;
    return members;
}

static unsigned marks_of(const json_t *row)
{
    bool held = json_is_true(json_object_get(row, "hold")) || tree_number(row, "priority", 1) == 0;
    bool own_memory =
        tree_has(row, "flags", "EXACT_MEMORY_REQUESTED") || tree_has(row, "flags", "JOB_MEM_SET");
    return (held ? MARK_HELD : 0) | (own_memory ? MARK_OWN_MEMORY : 0) |
           (json_is_true(json_object_get(row, "batch_flag")) ? MARK_BATCH : 0) |
           (*tree_text(row, "cron") || tree_has(row, "flags", "CRON_JOB") ? MARK_CRON : 0) |
           (*tree_text(row, "federation_origin") ? MARK_FEDERATED : 0);
}

struct job_reader {
    struct joblist *list;
    bool malformed;
};

static void add_job(const json_t *row, void *context)
{
    struct job_reader *reader = context;
    struct sjob *job = fields_read(row, job_fields, "job_state", reader->list);
    job->marks |= marks_of(row);
    rest_learn_name(tree_text(row, "cluster"));
    /* The server may be on another host, so a name is worth more than a uid, if it found one. */
    if (text_equal(job->user, "nobody") && job->uid != NOBODY)
        job->user = nullptr;
    if (is_set(job->user))
        job->uid = -1;
    /* Old versions do not say what a completing job has become. A requeue renews its submit time.
     */
    if (job->marks & MARK_COMPLETING && json_is_string(json_object_get(row, "job_state")) &&
        job->restarts && (job->submitted > job->started || job->ended > time(nullptr) + 1))
        job->base = BASE_PENDING;
    reader->malformed |= !job->id || (job->uid < 0 && !is_set(job->user)) || !job->submitted ||
                         (job->base == BASE_UNKNOWN && !is_set(job->unknown_state));
}

static int load_jobs(struct joblist *list, const char *path, struct response *response,
                     struct error *err)
{
    struct job_reader reader = {list, false};
    if (rest_list(path, &(struct listing){"jobs", job_members(), add_job, &reader}, 0, response,
                  err) < 0)
        return -1;
    if (reader.malformed)
        return error_set(err, "slurmrestd lists a job with no id, owner, state or submit time");
    return LOAD_NEW;
}

int transport_jobs(struct joblist *list, bool, struct error *err)
{
    struct response response;
    return load_jobs(list, rest_path("slurm", rest_server()->api, "jobs", nullptr), &response, err);
}

int transport_job(struct joblist *list, uint32_t id, struct error *err)
{
    struct response response;
    char text[16];
    snprintf(text, sizeof(text), "%u", id);
    int status =
        load_jobs(list, rest_path("slurm", rest_server()->api, "job/", text), &response, err);
    return response.code == CODE_UNKNOWN_JOB ? LOAD_NEW : status;
}

static int load_site(const char *key, const char *const *members,
                     void (*add)(const json_t *row, void *context), struct error *err)
{
    struct response response;
    struct pulse pulse;
    for (int tries = 0; tries < 2; tries++) {
        if (rest_list(rest_path("slurm", rest_server()->api, key, nullptr),
                      &(struct listing){key, members, add, nullptr}, 0, &response, err) == 0)
            return LOAD_NEW;
        if (response.code == CODE_DENIED)
            return LOAD_DENIED;
        /* The server may give no cause. It is a refusal if it lasts while the controller answers.
         */
        if ((response.status != 500 && response.status != 422) || response.code ||
            transport_pulse(&pulse, err) < 0)
            return -1;
    }
    return LOAD_DENIED;
}

static int64_t node_flags(const json_t *row)
{
    static const struct {
        const char *word;
        int flag;
    } words[] = {
        {"DOWN", NODE_DOWN},
        {"DRAIN", NODE_DRAINED},
        {"FAIL", NODE_FAILING},
        {"INVALID_REG", NODE_INVALID},
        {"POWERED_DOWN", NODE_POWER_SAVING},
        {"POWERING_UP", NODE_POWER_SAVING},
        {"POWERING_DOWN", NODE_POWER_SAVING},
        {"POWER_DOWN", NODE_POWER_SAVING},
        {"POWER_DRAIN", NODE_POWER_SAVING},
        {"REBOOT_REQUESTED", NODE_REBOOTING},
        {"REBOOT_ISSUED", NODE_REBOOTING},
        {"MAINTENANCE", NODE_MAINTENANCE},
    };
    int64_t flags = tree_number(row, "resume_after", 0) ? NODE_RESUMING : 0;
    for (size_t i = 0; i < COUNT(words); i++)
        if (tree_has(row, "state", words[i].word) || tree_has(row, "state_flags", words[i].word))
            flags |= words[i].flag;
    return flags;
}

static void add_node(const json_t *row, void *)
{
    struct buffer features = {};
    const char *word;
    for (size_t i = 0; (word = tree_word(row, "features", i)); i++)
        buffer_printf(&features, "%s%s", i ? "," : "", word);
    site_add_node(&(struct node){.name = tree_text(row, "name"),
                                 .note = tree_text(row, "reason"),
                                 .shape = {.features = buffer_text(&features),
                                           .gres = tree_text(row, "gres"),
                                           .cpus = tree_number(row, "cpus", UINT16_MAX),
                                           .memory = tree_number(row, "real_memory", INT64_MAX),
                                           .flags = node_flags(row)}});
    buffer_free(&features);
}

int transport_nodes(bool, struct error *err)
{
    static const char *const members[] = {"name",        "reason",      "features",     "gres",
                                          "cpus",        "real_memory", "resume_after", "state",
                                          "state_flags", nullptr};
    site_clear_nodes();
    return load_site("nodes", members, add_node, err);
}

static void add_partition(const json_t *row, void *)
{
    /* Flat in v0.0.38, and nested since. v0.0.39 has no state. */
    bool flat = json_is_string(json_object_get(row, "nodes"));
    const char *state = flat ? "state" : "partition/state";
    site_add_partition(&(struct partition){
        .name = tree_text(row, "name"),
        .nodes = tree_text(row, flat ? "nodes" : "nodes/configured"),
        .qos = tree_text(row, flat ? "qos" : "qos/assigned"),
        .allow_qos = tree_text(row, flat ? "allowed_qos" : "qos/allowed"),
        .deny_qos = tree_text(row, flat ? "denied_qos" : "qos/deny"),
        .allow_accounts = tree_text(row, flat ? "allowed_accounts" : "accounts/allowed"),
        .deny_accounts = tree_text(row, flat ? "denied_accounts" : "accounts/deny"),
        .allow_groups = tree_text(row, flat ? "allowed_groups" : "groups/allowed"),
        .state = tree_has(row, state, "UP") || tree_has(row, state, "DRAIN") ? PART_OPEN
                 : tree_has(row, state, "DOWN")                              ? PART_DOWN
                 : tree_has(row, state, "INACTIVE")                          ? PART_INACTIVE
                                                                             : PART_UNKNOWN,
        .max_minutes = tree_number(row, flat ? "max_time_limit" : "maximums/time", -1),
        .max_nodes = tree_number(row, flat ? "maximum_nodes_per_job" : "maximums/nodes", -1),
        .min_nodes = tree_number(row, flat ? "min nodes per job" : "minimums/nodes", 0),
        .node_count = tree_number(row, flat ? "total_nodes" : "nodes/total", INT32_MAX),
        .cpus = tree_number(row, flat ? "total_cpus" : "cpus/total", INT32_MAX),
    });
}

static void add_reservation(const json_t *row, void *)
{
    site_add_reservation(&(struct reservation){
        .name = tree_text(row, "name"),
        .nodes = tree_text(row, "node_list"),
        .start = tree_number(row, "start_time", 0),
        .end = tree_number(row, "end_time", INT64_MAX),
        .binding = (tree_has(row, "flags", "SPEC_NODES") || tree_has(row, "flags", "STATIC")) &&
                   !tree_has(row, "flags", "FLEX") && !tree_has(row, "flags", "ANY_NODES") &&
                   !tree_has(row, "flags", "MAGNETIC"),
    });
}

int transport_layout(struct error *err)
{
    site_clear_layout();
    int status = load_site("partitions", nullptr, add_partition, err);
    return status == LOAD_NEW ? load_site("reservations", nullptr, add_reservation, err) : status;
}
