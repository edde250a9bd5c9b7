/* The copy holds every user's jobs, so it is private from its first moment, and it gets its name
 * only once it is whole and on disk. It replaces nothing: the name might be the live database's. */
#include "client/print.h"
#include "client/progress.h"
#include "common/emit.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Where SQLite's header has the size of a page and their number. */
enum { PAGE_SIZE_AT = 16, PAGE_COUNT_AT = 28, HEADER = 32 };

struct copy {
    const char *name;
    FILE *file;
    long long bytes;
    unsigned char header[HEADER];
};

static char *partial;

static void remove_partial(void)
{
    if (partial)
        unlink(partial);
}

static void on_signal(int number)
{
    remove_partial();
    signal(number, SIG_DFL);
    raise(number);
}

[[noreturn]] static void fail_writing(const struct copy *copy)
{
    int fault = errno;
    remove_partial();
    ticker_wipe();
    fail(EXIT_FAILURE, "cannot write %s: %s", copy->name, strerror(fault));
}

static void open_partial(struct copy *copy)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGXFSZ};
    char *name = mem_printf("%s.part-XXXXXX", copy->name);
    int fd = mkostemp(name, O_CLOEXEC);
    if (fd < 0 || !(copy->file = fdopen(fd, "w")))
        fail_writing(copy);
    partial = name;
    for (size_t i = 0; i < COUNT(signals); i++)
        if (signal(signals[i], on_signal) == SIG_IGN)
            signal(signals[i], SIG_IGN);
}

static double whole_size(const struct copy *copy)
{
    uint16_t page;
    uint32_t pages;
    memcpy(&page, copy->header + PAGE_SIZE_AT, sizeof(page));
    memcpy(&pages, copy->header + PAGE_COUNT_AT, sizeof(pages));
    return (double)ntohs(page) * ntohl(pages);
}

static void take(void *context, const char *bytes, size_t length)
{
    struct copy *copy = context;
    if (!copy->file)
        open_partial(copy);
    for (size_t i = 0; i < length && copy->bytes + i < HEADER; i++)
        copy->header[copy->bytes + i] = bytes[i];
    if (fwrite(bytes, 1, length, copy->file) < length)
        fail_writing(copy);
    long long before = copy->bytes;
    copy->bytes += (long long)length;
    if (copy->bytes >> 24 != before >> 24)
        progress_show("Writing the copy", (double)copy->bytes / whole_size(copy));
}

/* A hard link takes a name only if it is free, but not every file system has them. */
static void give_name(const struct copy *copy)
{
    if (fflush(copy->file) != 0 || fsync(fileno(copy->file)) < 0 || fclose(copy->file) != 0 ||
        (link(partial, copy->name) < 0 && (errno == EEXIST || rename(partial, copy->name) < 0)))
        fail_writing(copy);
    remove_partial();
}

/* Before the daemon goes to the trouble. */
static void check_name(const struct copy *copy)
{
    struct stat status;
    if (!*copy->name)
        fail(EXIT_USAGE, "the file's name is empty");
    if (lstat(copy->name, &status) == 0)
        fail(EXIT_USAGE, "%s exists already; name a new file", copy->name);
    char *path = mem_copy(copy->name);
    if (access(dirname(path), W_OK) < 0)
        fail_writing(copy);
    free(path);
}

static int run(struct call *call)
{
    bool piped = strcmp(call_operand(call, 0), "-") == 0;
    struct copy copy = {.name = call_operand(call, 0), .file = piped ? stdout : nullptr};
    if (piped && isatty(STDOUT_FILENO))
        fail(EXIT_USAGE, "the copy is not text; name a file, or redirect the output");
    if (!piped)
        check_name(&copy);
    struct error err;
    int status =
        progress_stream(call, "/v1/backup", nullptr, "Copying the database", take, &copy, &err);
    if (status) {
        remove_partial();
        fail(status, "%s", err.text);
    }
    if (piped)
        return 0;
    give_name(&copy);
    if (!call_has(call, "json")) {
        say("Wrote %s (%.1f MiB). It holds every user's jobs, and only you can read it.", copy.name,
            (double)copy.bytes / (1 << 20));
        return 0;
    }
    struct buffer json = {};
    emit_object(&json, nullptr);
    emit_text(&json, "file", copy.name);
    emit_number(&json, "bytes", copy.bytes);
    emit_object_end(&json);
    puts(buffer_text(&json));
    buffer_free(&json);
    return 0;
}

const struct command backup_command = {
    .name = "backup",
    .summary = "copy the database while the daemon runs",
    .about = "Writes a consistent copy of the database to a new FILE, or with - to stdout. The "
             "daemon goes on polling and answering meanwhile. Only an admin may ask.\n"
             "The file is written with your own rights, and only you can read it, since it holds "
             "every user's jobs.",
    .operands = "FILE",
    .operand_kind = OPERANDS_FILES,
    .least = 1,
    .most = 1,
    .examples =
        (const struct example[]){
            {"A nightly copy", "qwarden backup /srv/backup/qwarden-$(date +%F).db"},
            {},
        },
    .run = run,
};
