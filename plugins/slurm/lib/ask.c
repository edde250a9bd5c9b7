/* Accounting through libslurm. All but transport_ask runs in a child that exits straight after,
 * so nothing is freed. */
#include "common/text.h"
#include "plugins/sdk/users.h"
#include "plugins/slurm/lib/lib.h"
#include "plugins/slurm/tree.h"

#include <errno.h>
#include <stdlib.h>

struct inquiry {
    enum question question;
    const char *subject, *cluster;
};

static list_t *tres_list;

static void put_text(json_t *row, const char *path, const char *text)
{
    struct buffer valid = {};
    text_repair(&valid, text ? text : "", text ? strlen(text) : 0);
    tree_put(row, path, json_string(buffer_text(&valid)));
    buffer_free(&valid);
}

static void put_number(json_t *row, const char *path, int64_t number)
{
    tree_put(row, path, json_integer(number));
}

/* From a list such as `1=4,1001=2`, by TRES id. */
static void put_tres(json_t *row, const char *path, const char *limits)
{
    json_t *entries = json_array();
    char item[64], *equals;
    while (list_take(&limits, item, sizeof(item))) {
        unsigned long id = strtoul(item, &equals, 10);
        list_itr_t *each = slurm_list_iterator_create(tres_list);
        for (slurmdb_tres_rec_t *tres; (tres = slurm_list_next(each));) {
            if (tres->id != id || *equals != '=')
                continue;
            json_t *entry = json_object();
            put_text(entry, "type", tres->type);
            put_text(entry, "name", tres->name);
            put_number(entry, "count", strtoll(equals + 1, nullptr, 10));
            json_array_append_new(entries, entry);
        }
        slurm_list_iterator_destroy(each);
    }
    tree_put(row, path, entries);
}

static void put_job(json_t *row, const void *record)
{
    const slurmdb_job_rec_t *job = record;
    uint32_t base = job->state & JOB_STATE_BASE;
    put_text(row, "state/current",
             job->state & JOB_REVOKED                    ? "REVOKED"
             : job->state & (JOB_REQUEUE | JOB_RESIZING) ? "REQUEUED"
             : base < BASE_UNKNOWN                       ? base_names[base]
                                                         : "");
    put_number(row, "job_id", job->jobid);
    put_number(row, "array/job_id", job->array_job_id);
    put_number(row, "array/task_id", job->array_task_id);
    put_number(row, "het/job_id", job->het_job_id);
    put_number(row, "het/job_offset", job->het_job_offset);
    /* A row whose start record was lost has uid 0, but its association still names the owner. */
    if (job->uid == 0 && is_set(job->user) && !text_equal(job->user, "root"))
        put_text(row, "user", job->user);
    else
        put_number(row, "user_id", job->uid);
    put_number(row, "time/submission", job->submit);
    put_number(row, "time/start", job->start);
    put_number(row, "time/end", job->end);
    put_number(row, "time/limit", job->timelimit);
    put_number(row, "allocation_nodes", job->alloc_nodes);
    put_number(row, "exit_code", job->exitcode);
    if (job->requid < NO_VAL)
        put_text(row, "kill_request_user", users_name(job->requid));
    put_text(row, "account", job->account);
    put_text(row, "partition", job->partition);
    put_text(row, "name", job->jobname);
    put_text(row, "working_directory", job->work_dir);
    put_text(row, "nodes", job->nodes);
}

static void put_qos(json_t *row, const void *record)
{
    const slurmdb_qos_rec_t *qos = record;
    put_text(row, "name", qos->name);
    put_text(row, "flags", qos->flags & QOS_FLAG_OVER_PART_QOS ? "OVERRIDE_PARTITION_QOS" : "");
    tree_put(row, "usage_factor", json_real(qos->usage_factor));
    tree_put(row, "limits/factor", json_real(qos->limit_factor));
    put_number(row, "limits/max/wall_clock/per/job", qos->max_wall_pj);
    put_number(row, "limits/max/active_jobs/count", qos->grp_jobs);
    put_number(row, "limits/max/jobs/active_jobs/per/user", qos->max_jobs_pu);
    put_number(row, "limits/max/jobs/active_jobs/per/account", qos->max_jobs_pa);
    put_tres(row, "limits/min/tres/per/job", qos->min_tres_pj);
    put_tres(row, "limits/max/tres/total", qos->grp_tres);
    put_tres(row, "limits/max/tres/per/job", qos->max_tres_pj);
    put_tres(row, "limits/max/tres/per/node", qos->max_tres_pn);
    put_tres(row, "limits/max/tres/per/user", qos->max_tres_pu);
    put_tres(row, "limits/max/tres/per/account", qos->max_tres_pa);
    put_tres(row, "limits/max/tres/minutes/per/job", qos->max_tres_mins_pj);
    put_tres(row, "limits/max/tres/minutes/per/qos", qos->grp_tres_run_mins);
    put_tres(row, "limits/max/tres/minutes/per/user", qos->max_tres_run_mins_pu);
    put_tres(row, "limits/max/tres/minutes/per/account", qos->max_tres_run_mins_pa);
}

static void put_association(json_t *row, const void *record)
{
    const slurmdb_assoc_rec_t *association = record;
    put_text(row, "account", association->acct);
    put_text(row, "cluster", association->cluster);
    put_text(row, "partition", association->partition);
    put_text(row, "user", association->user);
    put_number(row, "max/jobs/per/wall_clock", association->max_wall_pj);
    put_number(row, "max/jobs/per/count", association->grp_jobs);
    put_number(row, "max/jobs/active", association->max_jobs);
    put_tres(row, "max/tres/total", association->grp_tres);
    put_tres(row, "max/tres/per/job", association->max_tres_pj);
    put_tres(row, "max/tres/per/node", association->max_tres_pn);
    put_tres(row, "max/tres/minutes/per/job", association->max_tres_mins_pj);
    put_tres(row, "max/tres/group/active", association->grp_tres_run_mins);
}

static void put_user(json_t *row, const void *record)
{
    const slurmdb_user_rec_t *user = record;
    put_text(row, "administrator_level",
             user->admin_level >= SLURMDB_ADMIN_OPERATOR ? "Operator" : "None");
}

static json_t *to_rows(list_t *records, void (*put)(json_t *row, const void *record))
{
    if (!records) {
        fprintf(stderr, "slurmdbd does not answer: %s\n", slurm_strerror(errno));
        return nullptr;
    }
    json_t *rows = json_array();
    list_itr_t *each = slurm_list_iterator_create(records);
    for (const void *record; (record = slurm_list_next(each));) {
        json_t *row = json_object();
        put(row, record);
        json_array_append_new(rows, row);
    }
    return rows;
}

static list_t *name_list(const char *names)
{
    list_t *list = slurm_list_create(nullptr);
    char name[256];
    while (list_take(&names, name, sizeof(name)))
        slurm_list_append(list, mem_copy(name));
    return list;
}

static list_t *step_list(const char *ids)
{
    list_t *list = slurm_list_create(nullptr);
    char id[16];
    while (list_take(&ids, id, sizeof(id))) {
        slurm_selected_step_t *step = mem_alloc(sizeof(*step));
        step->array_task_id = step->het_job_offset = NO_VAL;
        step->step_id.step_id = step->step_id.step_het_comp = NO_VAL;
        step->step_id.job_id = (uint32_t)strtoul(id, nullptr, 10);
        slurm_list_append(list, step);
    }
    return list;
}

static json_t *inquire(const void *context)
{
    const struct inquiry *inquiry = context;
    void *db = slurmdb_connection_get(nullptr);
    list_t *cluster = name_list(inquiry->cluster);
    if (inquiry->question == ASK_JOBS) {
        slurmdb_job_cond_t jobs = {.cluster_list = cluster,
                                   .step_list = step_list(inquiry->subject),
                                   .db_flags = SLURMDB_JOB_FLAG_NOTSET,
                                   .flags = JOBCOND_FLAG_DUP | JOBCOND_FLAG_NO_STEP |
                                            JOBCOND_FLAG_NO_TRUNC | JOBCOND_FLAG_NO_DEFAULT_USAGE};
        return to_rows(slurmdb_jobs_get(db, &jobs), put_job);
    }
    if (inquiry->question == ASK_USER) {
        slurmdb_assoc_cond_t name = {.user_list = name_list(inquiry->subject)};
        return to_rows(slurmdb_users_get(db, &(slurmdb_user_cond_t){.assoc_cond = &name}),
                       put_user);
    }
    if (!(tres_list = slurmdb_tres_get(db, &(slurmdb_tres_cond_t){})))
        return to_rows(nullptr, nullptr);
    if (inquiry->question == ASK_QOS)
        return to_rows(slurmdb_qos_get(db, &(slurmdb_qos_cond_t){}), put_qos);
    slurmdb_assoc_cond_t accounts = {.cluster_list = cluster,
                                     .acct_list = name_list(inquiry->subject)};
    return to_rows(slurmdb_associations_get(db, &accounts), put_association);
}

int transport_ask(enum question question, const char *subject, int64_t patience, json_t **rows,
                  struct error *err)
{
    const struct controller *controller = transport_open(err);
    if (!controller || !lib_has_accounting())
        return controller ? 0 : -1;
    *rows =
        lib_apart(inquire, &(struct inquiry){question, subject, controller->name}, patience, err);
    return *rows ? 1 : -1;
}
