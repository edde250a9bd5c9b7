/* Fuzzes the API: each input is one connection to a whole daemon, which runs on a thread here.
 * Its plugin lists a few jobs and is never polled again, so no rule acts and no output is read. */
#include "tests/fuzz/fuzz.h"

#include "daemon/base/log.h"
#include "daemon/warden.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static const char plugin[] =
    "#!/bin/sh\n"
    "job() { printf '{\"job\":{\"id\":\"%s\",\"uid\":%d,\"submitted\":9,%s}}\\n' \"$@\"; }\n"
    "me=$(id -u) pending='\"state\":\"pending\",\"verdict\":\"blocked\",\"reason\":\"Down\"'\n"
    "read -r hello && echo '{\"end\":{\"protocol\":1,\"reasons\":[\"Down\"]}}'\n"
    "read -r poll || exit\n"
    "job 1 \"$me\" \"$pending\"\n"
    "job 2 \"$me\" '\"state\":\"failed\",\"exit_code\":3,\"name\":\"x\",\"workdir\":\"/w\"'\n"
    "job 3 $((me + 1)) '\"state\":\"running\",\"started\":10,\"nodes\":\"n[1-2]\"'\n"
    "job '4_[]' \"$me\" \"$pending\"',\"group\":\"4\",\"tasks\":\"2-9\"'\n"
    "job 4_1 \"$me\" '\"state\":\"completed\",\"group\":\"4\",\"task\":1'\n"
    "job 5+0 \"$me\" \"$pending\"',\"group\":\"5\"'\n"
    "job 5+1 \"$me\" \"$pending\"',\"group\":\"5\",\"leader\":\"5+0\"'\n"
    "echo '{\"end\":{\"full\":true,\"jobs\":7}}'\n"
    "while read -r request; do echo '{\"error\":\"no more\"}'; done\n";

static struct sockaddr_un address = {.sun_family = AF_UNIX};
static pthread_t warden;

static char *write_file(const char *name, const char *text)
{
    char *path = fuzz_path(name);
    FILE *file = fopen(path, "we");
    REQUIRE(file && fputs(text, file) >= 0 && fclose(file) == 0 && chmod(path, 0700) == 0);
    return path;
}

static void *serve(void *file)
{
    REQUIRE(warden_run(file, false) == 0);
    free(file);
    return nullptr;
}

static void stop(void)
{
    raise(SIGTERM);
    pthread_join(warden, nullptr);
}

/* False if nothing listens. A request that waits is ended by the shutdown. */
static bool exchange(const void *request, size_t size, struct buffer *reply)
{
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    REQUIRE(fd >= 0);
    bool connected = connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0;
    char block[4096];
    if (connected && write(fd, request, size) >= 0 && shutdown(fd, SHUT_WR) == 0)
        for (ssize_t got; (got = read(fd, block, sizeof(block))) > 0;)
            buffer_add(reply, block, got);
    close(fd);
    return connected;
}

static bool lists_jobs(void)
{
    static const char request[] = "GET /v1/jobs?id=1 HTTP/1.0\r\n\r\n";
    struct buffer reply = {};
    bool listed =
        exchange(request, strlen(request), &reply) && strstr(buffer_text(&reply), "\"blocked\"");
    buffer_free(&reply);
    return listed;
}

static void start(void)
{
    char *program = write_file("plugin", plugin), *base = fuzz_path("qwarden");
    char *config = mem_printf("{socket: %s.sock, database: %s.db, policies: [{name: p, "
                              "max_blocked: 1d}], clusters: {c: {plugin: %s, poll: 1d}}}",
                              base, base, program);
    snprintf(address.sun_path, sizeof(address.sun_path), "%s.sock", base);
    log_threshold = LEVEL_ERROR;
    signal(SIGPIPE, SIG_IGN);
    REQUIRE(pthread_create(&warden, nullptr, serve, write_file("qwarden.yaml", config)) == 0);
    while (!lists_jobs())
        usleep(10000);
    atexit(stop);
    free(program);
    free(base);
    free(config);
}

/* A whole answer that calls itself JSON is JSON, and every refusal has a sentence. */
static void check_reply(const char *reply)
{
    const char *body = strstr(reply, "\r\n\r\n"), *type = strstr(reply, "application/json\r");
    if (!body || !type || type > body || body[4] != '{')
        return;
    json_t *json = json_loads(body + 4, JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, nullptr);
    REQUIRE(json);
    REQUIRE(strchr(reply, ' ')[1] == '2' || json_string_length(json_object_get(json, "error")));
    json_decref(json);
}

/* A body is given its length, which a mutation would seldom get right. */
static void frame(struct buffer *request, const uint8_t *data, size_t size)
{
    const uint8_t *blank = size ? memmem(data, size, "\n\n", 2) : nullptr;
    size_t head = blank ? (size_t)(blank - data) + 1 : size, body = blank ? size - head - 1 : 0;
    buffer_add(request, data, head);
    if (body)
        buffer_printf(request, "Content-Length: %zu\n", body);
    buffer_puts(request, "\n");
    buffer_add(request, data + size - body, body);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer request = {}, reply = {};
    if (!*address.sun_path)
        start();
    frame(&request, data, size);
    REQUIRE(exchange(request.data, request.length, &reply));
    check_reply(buffer_text(&reply));
    buffer_free(&request);
    buffer_free(&reply);
    return 0;
}
