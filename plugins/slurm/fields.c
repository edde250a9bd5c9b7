#include "plugins/slurm/fields.h"

#include "plugins/slurm/tree.h"

static int32_t read_exit_code(const json_t *row)
{
    int64_t status = tree_number(row, "exit_code", -1);
    int64_t signal =
        tree_number(row, "exit_code/signal/id", tree_number(row, "exit_code/signal/signal_id", 0));
    int64_t code = tree_number(row, "exit_code/return_code", -1);
    if (status >= 0 || signal)
        return sjob_exit_code((uint32_t)(signal ? signal & 0x7f : status));
    return code > UINT8_MAX || tree_has(row, "exit_code/status", "PENDING") ? -1 : (int32_t)code;
}

struct sjob *fields_read(const json_t *row, const struct field *fields, const char *state_path,
                         struct joblist *list)
{
    struct sjob *job = joblist_add(list);
    for (const struct field *field = fields; field->path; field++) {
        void *member = (char *)job + field->offset;
        int64_t number = field->size ? tree_number(row, field->path, -1) : -1;
        if (!field->size)
            *(const char **)member = pool_text(&list->pool, tree_text(row, field->path));
        else if (number >= 0 && field->size == sizeof(int64_t))
            *(int64_t *)member = number;
        else if (number >= 0 && number <= UINT32_MAX)
            *(uint32_t *)member = (uint32_t)number;
    }
    const char *word;
    for (size_t i = 0; (word = tree_word(row, state_path, i)); i++)
        sjob_state_word(job, word, &list->pool);
    job->exit_code = read_exit_code(row);
    return job;
}
