/* usage: sim FOLDER FIRST_SEED SEEDS JOBS_EACH [ID]
 * Runs each seed in a process of its own, with its database in the folder, and prints what was
 * counted as JSON. With an id, it prints every line about that job. */
#include "common/text.h"
#include "daemon/base/log.h"
#include "tests/sim/audit.h"
#include "tests/sim/host.h"
#include "tests/sim/run.h"
#include "tests/sim/trouble.h"
#include "tests/sim/witness.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FAULTS_SHOWN = 5, CLOSING_POLLS = 30 };

struct run run;

void run_fault(int64_t *count, const char *id, const char *format, ...)
{
    ++*count;
    if (++run.faults > FAULTS_SHOWN)
        return;
    va_list args;
    va_start(args, format);
    fprintf(stderr, "seed %llu at %.3f: job %s: ", (unsigned long long)run.seed,
            (double)machine_now() / SECOND, id);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
    va_end(args);
}

void run_trace(const char *what, const char *line, size_t length)
{
    if (!run.traced)
        return;
    const char *at = line;
    while ((at = memmem(at, line + length - at, run.traced, strlen(run.traced))) && at > line &&
           at[-1] != '"')
        at++;
    if (at || *what == '=')
        fprintf(stderr, "%.3f %s %.*s\n", (double)machine_now() / SECOND, what, (int)length, line);
}

static void simulate(int64_t jobs)
{
    chance_seed(run.seed);
    run.counts_attempts = run.seed % 2;
    run.has_accounting = run.seed % 3;
    run.forgets_cancelled = run.seed % 5 < 2;
    run.retention = chance_between(150 * SECOND, 5 * MINUTE);
    host_start();
    scheduler_start();
    trouble_start();
    for (int64_t goal = run.tally->jobs + jobs; run.tally->jobs < goal;)
        machine_turn();

    scheduler_drain();
    trouble_end();
    for (size_t queued = 1; queued; scheduler_queue(&queued))
        machine_turn();
    for (int64_t end = machine_now() + HOUR; machine_now() < end;)
        machine_turn();
    if (witness.calm < CLOSING_POLLS)
        run_fault(&run.tally->missed, "-", "missed: the daemon has stopped polling");
    host_stop(false);
    audit_close();
}

static bool run_apart(const char *folder, int64_t jobs)
{
    static const char *const endings[] = {"", "-wal", "-shm", ".lock"};
    char *database = mem_printf("%s/sim-%d.db", folder, getpid());
    run.database = database;
    pid_t child = fork();
    if (child == 0) {
        simulate(jobs);
        exit(run.faults > 0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    if (status)
        fprintf(stderr, "seed %llu has failed\n", (unsigned long long)run.seed);
    for (size_t i = 0; i < COUNT(endings); i++) {
        char *file = mem_printf("%s%s", database, endings[i]);
        unlink(file);
        free(file);
    }
    free(database);
    return status == 0;
}

int main(int argc, char **argv)
{
    int64_t first, seeds, jobs, failed = 0;
    if (argc < 5 || !text_number(argv[2], &first) || !text_number(argv[3], &seeds) ||
        !text_number(argv[4], &jobs)) {
        fputs("usage: sim FOLDER FIRST_SEED SEEDS JOBS_EACH [ID]\n", stderr);
        return 2;
    }
    run.traced = argv[5];
    log_threshold = LEVEL_NONE;
    run.tally = mmap(nullptr, sizeof(*run.tally), PROT_READ | PROT_WRITE,
                     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (run.seed = first; run.seed < (uint64_t)(first + seeds); run.seed++)
        failed += !run_apart(argv[1], jobs);

    printf("{\"seeds\": %lld, \"failed_seeds\": %lld", (long long)seeds, (long long)failed);
#define PRINT_TALLY(name) printf(", \"" #name "\": %lld", (long long)run.tally->name);
    TALLIES(PRINT_TALLY)
    puts("}");
    return failed > 0;
}
