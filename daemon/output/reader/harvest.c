#include "daemon/output/reader/harvest.h"

#include "common/emit.h"
#include "daemon/output/hosts.h"

#include <stdlib.h>
#include <uthash.h>

enum { FATAL_LINES_MAX = 3, TASKS_MAX = 10000, TASKS_SIZE_MAX = 4 << 20 };

static void on_fatal(struct scan *scan, const struct line *line, size_t pattern)
{
    struct harvest *harvest = (struct harvest *)scan;
    if (harvest->fatal_count++ >= FATAL_LINES_MAX)
        return;
    char *excerpt = line_excerpt(line);
    emit_array(&harvest->fatal, nullptr);
    emit_number(&harvest->fatal, nullptr, (int64_t)pattern);
    emit_text(&harvest->fatal, nullptr, harvest->path);
    emit_text(&harvest->fatal, nullptr, excerpt);
    emit_array_end(&harvest->fatal);
    free(excerpt);
}

struct host {
    UT_hash_handle hh; /* by the name without its domain */
    size_t task;       /* the last that named it */
    char name[];
};

static struct host *find_host(const struct harvest *harvest, const char *name)
{
    struct host *host;
    HASH_FIND(hh, harvest->hosts, name, strcspn(name, "."), host);
    return host;
}

static void add_host(void *arg, const char *name)
{
    struct harvest *harvest = arg;
    if (find_host(harvest, name))
        return;
    struct host *host = mem_alloc(sizeof(*host) + strlen(name) + 1);
    memcpy(host->name, name, strlen(name) + 1);
    HASH_ADD(hh, harvest->hosts, name, strcspn(name, "."), host);
}

/* Only the job's own nodes are passed on: other text would leak, and could frame any node. */
static void name_host(void *arg, const char *name)
{
    struct harvest *harvest = arg;
    struct host *host = find_host(harvest, name);
    if (host && host->task != harvest->task_count) {
        host->task = harvest->task_count;
        buffer_printf(&harvest->named, "%s%s", harvest->named.length ? "," : "", host->name);
    }
}

static void add_task(struct harvest *harvest, const struct progress *progress)
{
    if (!harvest->allocation || harvest->task_count++ >= TASKS_MAX ||
        harvest->tasks.length > TASKS_SIZE_MAX)
        return;
    if (!harvest->hosts)
        hosts_each(harvest->allocation, add_host, harvest);
    char *nodes = mem_printf("%.*s", (int)progress->nodes_length, progress->nodes);
    harvest->named.length = 0;
    hosts_each(nodes, name_host, harvest);
    free(nodes);
    if (!harvest->named.length)
        return;
    emit_array(&harvest->tasks, nullptr);
    emit_real(&harvest->tasks, nullptr, progress->seconds);
    emit_text(&harvest->tasks, nullptr, buffer_text(&harvest->named));
    emit_array_end(&harvest->tasks);
}

static void on_progress(struct scan *scan, const struct line *line, const struct progress *progress)
{
    struct harvest *harvest = (struct harvest *)scan;
    if (line->text < harvest->repeat)
        return;
    harvest->lines++;
    harvest->done = progress->done >= 0 ? progress->done : harvest->done;
    harvest->total = progress->total > 0 ? progress->total : harvest->total;
    if (progress->seconds < 0)
        return;
    if (progress->nodes_length)
        add_task(harvest, progress);
    /* A progress bar is drawn many times for one step. */
    const struct series *steps = &harvest->steps;
    if (progress->done < 0 || !steps->count ||
        steps->steps[steps->count - 1].number != progress->done)
        series_add(
            &harvest->steps,
            &(struct step){.number = progress->done, .count = 1, .seconds = progress->seconds});
}

void harvest_start(struct harvest *harvest, const char *allocation)
{
    *harvest = (struct harvest){
        .scan = {.fatal = on_fatal, .progress = on_progress}, .allocation = allocation, .done = -1};
    emit_array(&harvest->fatal, nullptr);
    emit_array(&harvest->tasks, nullptr);
}

static void finish_list(struct buffer *out, const char *key, struct buffer *list, size_t count)
{
    emit_array_end(list);
    if (count)
        emit_raw(out, key, buffer_text(list));
    buffer_free(list);
}

void harvest_finish(struct harvest *harvest, struct buffer *out)
{
    finish_list(out, "fatal", &harvest->fatal, harvest->fatal_count);
    finish_list(out, "tasks", &harvest->tasks, harvest->task_count);
    struct host *host = harvest->hosts;
    HASH_CLEAR(hh, harvest->hosts);
    for (struct host *next; host; host = next) {
        next = host->hh.next;
        free(host);
    }
    buffer_free(&harvest->named);
    if (!harvest->lines)
        return;
    emit_number(out, "lines", harvest->lines);
    emit_real(out, "done", harvest->done);
    emit_real(out, "total", harvest->total);
    emit_array(out, "steps");
    for (size_t i = 0; i < harvest->steps.count; i++) {
        const struct step *step = &harvest->steps.steps[i];
        emit_array(out, nullptr);
        emit_real(out, nullptr, step->number);
        emit_real(out, nullptr, step->count);
        emit_real(out, nullptr, step->seconds);
        emit_array_end(out);
    }
    emit_array_end(out);
    series_clear(&harvest->steps);
}
