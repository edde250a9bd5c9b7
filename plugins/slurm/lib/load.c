/* Jobs, nodes and the layout through libslurm. A job's text stays in the library's reply. */
#include "plugins/sdk/users.h"
#include "plugins/slurm/call.h"
#include "plugins/slurm/lib/lib.h"
#include "plugins/slurm/site.h"

#include <ctype.h>

#define SHOW (SHOW_ALL | SHOW_LOCAL)

/* With more users than this, one call for all jobs is cheaper than one for each. */
enum { USERS_MAX = 8 };

static_assert((int)JOB_OOM == (int)BASE_OUT_OF_MEMORY, "base states are in Slurm's order");

static uint32_t finite(uint32_t number)
{
    return number >= NO_VAL ? 0 : number;
}

static unsigned marks_of(const slurm_job_info_t *job)
{
    uint32_t state = job->job_state;
    return (state & (JOB_COMPLETING | JOB_STAGE_OUT) ? MARK_COMPLETING : 0) |
           (state & JOB_CONFIGURING ? MARK_CONFIGURING : 0) |
           (state & JOB_STOPPED ? MARK_STOPPED : 0) | (state & JOB_REVOKED ? MARK_REVOKED : 0) |
           (state & JOB_REQUEUE ? MARK_REQUEUED : 0) | (job->priority ? 0 : MARK_HELD) |
           (job->batch_flag ? MARK_BATCH : 0) | (job->bitflags & CRON_JOB ? MARK_CRON : 0) |
           (job->bitflags & JOB_MEM_SET ? MARK_OWN_MEMORY : 0) |
           (is_set(job->fed_origin_str) ? MARK_FEDERATED : 0);
}

static void add_job(struct joblist *list, const slurm_job_info_t *job)
{
    uint32_t base = job->job_state & JOB_STATE_BASE;
    int64_t memory =
        job->pn_min_memory >= NO_VAL64 ? 0 : (int64_t)(job->pn_min_memory & ~MEM_PER_CPU);
    const char *reason = REASON_NAME(job->state_reason);
    *joblist_add(list) = (struct sjob){
        .id = job->job_id,
        .array_id = job->array_job_id,
        .het_id = job->het_job_id,
        .het_offset = job->het_job_offset,
        .task = job->array_task_id >= NO_VAL ? -1 : (int32_t)job->array_task_id,
        .exit_code = sjob_exit_code(job->exit_code),
        .base = base < BASE_UNKNOWN ? (enum base_state)base : BASE_UNKNOWN,
        .unknown_state = base < BASE_UNKNOWN ? nullptr : pool_printf(&list->pool, "%u", base),
        .marks = marks_of(job),
        .restarts = job->restart_cnt,
        .minutes = finite(job->time_limit),
        .min_minutes = finite(job->time_min),
        .node_count = finite(job->num_nodes),
        .max_nodes = finite(job->max_nodes),
        .cpus = finite(job->num_cpus),
        .node_cpus = job->pn_min_cpus >= NO_VAL16 ? 0 : job->pn_min_cpus,
        .uid = job->user_id,
        .submitted = job->submit_time,
        .eligible = job->eligible_time,
        .started = job->start_time,
        .ended = job->end_time,
        .node_memory = job->pn_min_memory & MEM_PER_CPU ? 0 : memory,
        .cpu_memory = job->pn_min_memory & MEM_PER_CPU ? memory : 0,
        /* An unknown code comes as its number, in a buffer that the next call reuses. */
        .reason = isdigit((unsigned char)*reason) ? pool_text(&list->pool, reason) : reason,
        .detail = job->state_desc,
        .tasks = job->array_task_str,
        .account = job->account,
        .partitions = job->partition,
        .qos = job->qos,
        .name = job->name,
        .workdir = job->work_dir,
        .nodes = job->nodes,
        .batch_host = job->batch_host,
        .stdout_path = job->std_out,
        .stderr_path = job->std_err,
        .required = job->req_nodes,
        .excluded = job->exc_nodes,
        .features = job->features,
        .reservation = job->resv_name,
        .dependency = job->dependency,
        .tres = job->tres_req_str,
        .gres_per_node = job->tres_per_node,
        .gres_per_job = job->tres_per_job,
        .gres_per_socket = job->tres_per_socket,
        .gres_per_task = job->tres_per_task,
    };
}

static void free_reply(void *reply)
{
    slurm_free_job_info_msg(reply);
}

static int add_reply(struct joblist *list, int status, job_info_msg_t *reply, struct error *err)
{
    if (status != SLURM_SUCCESS || !reply)
        return lib_fail(err, "jobs", lib_code(status ? status : SLURM_ERROR));
    list->free_reply = free_reply;
    APPEND(list->replies, list->reply_count) = reply;
    for (uint32_t i = 0; i < reply->record_count; i++)
        add_job(list, &reply->job_array[i]);
    return LOAD_NEW;
}

/* The distinct uids of the configured users, or none if all jobs should be loaded. */
static size_t few_users(uint32_t uids[USERS_MAX])
{
    size_t count = 0;
    for (const char *const *user = call_config()->users; *user; user++) {
        int64_t uid = users_uid(*user);
        size_t same = 0;
        while (same < count && uids[same] != uid)
            same++;
        if (uid < 0 || same < count)
            continue;
        if (count == USERS_MAX)
            return 0;
        uids[count++] = (uint32_t)uid;
    }
    return count;
}

int transport_jobs(struct joblist *list, bool if_changed, struct error *err)
{
    static time_t last_update;
    job_info_msg_t *reply = nullptr;
    uint32_t uids[USERS_MAX];
    size_t count = few_users(uids);
    for (size_t i = 0; i < count; i++) {
        int status = slurm_load_job_user(&reply, uids[i], SHOW);
        if (add_reply(list, status, reply, err) < 0)
            return -1;
    }
    if (count)
        return LOAD_NEW;
    int status = slurm_load_jobs(if_changed ? last_update : 0, &reply, SHOW);
    if (if_changed && lib_code(status) == SLURM_NO_CHANGE_IN_DATA)
        return LOAD_SAME;
    if (status == SLURM_SUCCESS && reply)
        last_update = reply->last_update;
    return add_reply(list, status, reply, err);
}

int transport_job(struct joblist *list, uint32_t id, struct error *err)
{
    job_info_msg_t *reply = nullptr;
    int status = slurm_load_job(&reply, JOB_ARGUMENT(id), SHOW);
    return lib_code(status) == ESLURM_INVALID_JOB_ID ? LOAD_NEW
                                                     : add_reply(list, status, reply, err);
}

static int load_failure(int status, const char *what, struct error *err)
{
    int code = lib_code(status);
    if (code == SLURM_NO_CHANGE_IN_DATA)
        return LOAD_SAME;
    return code == ESLURM_ACCESS_DENIED ? LOAD_DENIED : lib_fail(err, what, code);
}

static int64_t node_flags(const node_info_t *node)
{
    uint32_t state = node->node_state;
    uint32_t power = NODE_STATE_POWERED_DOWN | NODE_STATE_POWERING_UP | NODE_STATE_POWERING_DOWN |
                     NODE_STATE_POWER_DOWN | NODE_STATE_POWER_DRAIN;
    return ((state & NODE_STATE_BASE) == NODE_STATE_DOWN ? NODE_DOWN : 0) |
           (state & NODE_STATE_DRAIN ? NODE_DRAINED : 0) |
           (state & NODE_STATE_FAIL ? NODE_FAILING : 0) |
           (state & NODE_STATE_INVALID_REG ? NODE_INVALID : 0) |
           (state & power ? NODE_POWER_SAVING : 0) |
           (state & (NODE_STATE_REBOOT_REQUESTED | NODE_STATE_REBOOT_ISSUED) ? NODE_REBOOTING : 0) |
           (state & NODE_STATE_MAINT ? NODE_MAINTENANCE : 0) |
           (NODE_RESUME_AFTER(node) ? NODE_RESUMING : 0);
}

int transport_nodes(bool if_changed, struct error *err)
{
    static time_t last_update;
    node_info_msg_t *reply;
    int status = slurm_load_node(if_changed ? last_update : 0, &reply, SHOW);
    if (status != SLURM_SUCCESS)
        return load_failure(status, "nodes", err);
    last_update = reply->last_update;
    site_clear_nodes();
    for (uint32_t i = 0; i < reply->record_count; i++) {
        const node_info_t *node = &reply->node_array[i];
        site_add_node(&(struct node){.name = node->name,
                                     .note = node->reason,
                                     .shape = {.features = node->features,
                                               .gres = node->gres,
                                               .cpus = node->cpus,
                                               .memory = (int64_t)node->real_memory,
                                               .flags = node_flags(node)}});
    }
    slurm_free_node_info_msg(reply);
    return LOAD_NEW;
}

static void add_partition(const partition_info_t *partition)
{
    site_add_partition(&(struct partition){
        .name = partition->name,
        .nodes = partition->nodes,
        .qos = partition->qos_char,
        .allow_qos = partition->allow_qos,
        .deny_qos = partition->deny_qos,
        .allow_accounts = partition->allow_accounts,
        .deny_accounts = partition->deny_accounts,
        .allow_groups = partition->allow_groups,
        .state = partition->state_up & PARTITION_SCHED   ? PART_OPEN
                 : partition->state_up == PARTITION_DOWN ? PART_DOWN
                                                         : PART_INACTIVE,
        .max_minutes = partition->max_time >= NO_VAL ? -1 : (int64_t)partition->max_time,
        .max_nodes = partition->max_nodes >= NO_VAL ? -1 : (int64_t)partition->max_nodes,
        .min_nodes = finite(partition->min_nodes),
        .node_count = partition->total_nodes,
        .cpus = partition->total_cpus,
    });
}

static void add_reservation(const reserve_info_t *reservation)
{
    site_add_reservation(&(struct reservation){
        .name = reservation->name,
        .nodes = reservation->node_list,
        .start = reservation->start_time,
        .end = reservation->end_time,
        .binding = reservation->flags & (RESERVE_FLAG_SPEC_NODES | RESERVE_FLAG_STATIC) &&
                   !(reservation->flags &
                     (RESERVE_FLAG_FLEX | RESERVE_FLAG_ANY_NODES | RESERVE_FLAG_MAGNETIC)),
    });
}

int transport_layout(struct error *err)
{
    partition_info_msg_t *partitions;
    reserve_info_msg_t *reservations;
    int status = slurm_load_partitions(0, &partitions, SHOW);
    if (status != SLURM_SUCCESS)
        return load_failure(status, "partitions", err);
    site_clear_layout();
    for (uint32_t i = 0; i < partitions->record_count; i++)
        add_partition(&partitions->partition_array[i]);
    slurm_free_partition_info_msg(partitions);
    if ((status = slurm_load_reservations(0, &reservations)) != SLURM_SUCCESS)
        return load_failure(status, "reservations", err);
    for (uint32_t i = 0; i < reservations->record_count; i++)
        add_reservation(&reservations->reservation_array[i]);
    slurm_free_reservation_info_msg(reservations);
    return LOAD_NEW;
}
