/* A child is freed only once it is reaped, so its pid cannot name another process before then. */
#include "daemon/base/child.h"

#include "common/buffer.h"
#include "common/duration.h"
#include "daemon/base/log.h"
#include "daemon/base/loop.h"

#include <errno.h>
#include <event2/buffer.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utlist.h>

/* Small, so that clients are served between the slices of a long answer. */
enum { SLICE = 2048 };

struct stream {
    struct child *child;
    struct event *event;
    struct buffer text;
};

struct child {
    pid_t pid;
    char *name;
    const struct child_ops *ops; /* nullptr once stopped */
    void *arg;
    struct event *input, *timer;
    struct evbuffer *unsent;
    bool closing;
    int64_t deadline;
    struct stream out, err;
    char last_words[256];
    struct child *prev, *next;
};

static struct child *children;
static struct event *on_sigchld;

static void close_event(struct event **event)
{
    if (!*event)
        return;
    int fd = event_get_fd(*event);
    event_free(*event);
    *event = nullptr;
    if (fd >= 0)
        close(fd);
}

void child_stop(struct child *child)
{
    if (!child || !child->ops)
        return;
    child->ops = nullptr;
    kill(-child->pid, SIGKILL);
    close_event(&child->input);
    close_event(&child->timer);
    close_event(&child->out.event);
    close_event(&child->err.event);
}

static void end(struct child *child, bool success, const char *how)
{
    const struct child_ops *ops = child->ops;
    child_stop(child);
    if (ops)
        ops->ended(child->arg, success, how);
}

static void deliver(struct stream *stream, char *line, size_t length)
{
    struct child *child = stream->child;
    if (stream == &child->out && child->ops->line) {
        child->ops->line(child->arg, line, length);
    } else if (length) {
        log_info("%s: %s", child->name, line);
        snprintf(child->last_words, sizeof(child->last_words), ": %s", line);
    }
}

/* False when there is nothing more to read for now. */
static bool read_slice(struct stream *stream)
{
    struct buffer *text = &stream->text;
    if (!stream->event)
        return false;
    buffer_reserve(text, SLICE);
    char *start = text->data, *fresh = start + text->length;
    ssize_t got = read(event_get_fd(stream->event), fresh, SLICE);
    if (got == 0)
        close_event(&stream->event);
    if (got <= 0)
        return false;
    char *stop = fresh + got;
    for (char *newline; stream->child->ops && (newline = memchr(fresh, '\n', stop - fresh));) {
        *newline = '\0';
        deliver(stream, start, newline - start);
        start = fresh = newline + 1;
    }
    text->length = stop - start;
    if (start != text->data)
        memmove(text->data, start, text->length);
    if (text->length > CHILD_LINE_MAX)
        end(stream->child, false, "wrote a line of more than 32 MiB");
    return true;
}

static void on_readable(evutil_socket_t, short, void *arg)
{
    read_slice(arg);
}

static void on_writable(evutil_socket_t fd, short, void *arg)
{
    struct child *child = arg;
    bool broken = evbuffer_get_length(child->unsent) && evbuffer_write(child->unsent, fd) < 0 &&
                  errno != EAGAIN;
    if (!broken && evbuffer_get_length(child->unsent))
        event_add(child->input, nullptr);
    else if (broken || child->closing)
        close_event(&child->input);
}

void child_write(struct child *child, const void *bytes, size_t length)
{
    if (!child->input)
        return;
    evbuffer_add(child->unsent, bytes, length);
    on_writable(event_get_fd(child->input), EV_WRITE, child);
}

void child_close(struct child *child)
{
    child->closing = true;
    child_write(child, "", 0);
}

static void on_deadline(evutil_socket_t, short, void *arg)
{
    struct child *child = arg;
    struct error how;
    error_format(&how, "gave no answer within %s and was killed",
                 duration_text(child->deadline).text);
    end(child, false, how.text);
}

void child_deadline(struct child *child, int64_t milliseconds)
{
    child->deadline = milliseconds;
    if (child->timer && milliseconds)
        loop_after(child->timer, milliseconds);
    else if (child->timer)
        event_del(child->timer);
}

static void forget(struct child *child)
{
    waitpid(child->pid, nullptr, WNOHANG);
    DL_DELETE(children, child);
    evbuffer_free(child->unsent);
    buffer_free(&child->out.text);
    buffer_free(&child->err.text);
    free(child->name);
    free(child);
}

static void reap(evutil_socket_t, short, void *)
{
    struct child *child, *next;
    DL_FOREACH_SAFE (children, child, next) {
        siginfo_t info = {};
        if (waitid(P_PID, child->pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || !info.si_pid)
            continue;
        kill(-child->pid, SIGKILL);
        /* A pipe holds 1 MiB at most; anything more comes from a process that left the group. */
        for (int i = 0; i < (1 << 20) / SLICE; i++)
            if (!read_slice(&child->out) && !read_slice(&child->err))
                break;
        struct error how;
        bool exited = info.si_code == CLD_EXITED;
        error_format(&how, "%s %d%s", exited ? "exited with status" : "was killed by signal",
                     info.si_status, child->last_words);
        end(child, exited && info.si_status == 0, how.text);
        forget(child);
    }
}

void child_stop_all(void)
{
    struct child *child, *next;
    DL_FOREACH_SAFE (children, child, next) {
        child_stop(child);
        forget(child);
    }
    if (on_sigchld)
        event_free(on_sigchld);
    on_sigchld = nullptr;
}

static bool sets(char *const *env, const char *entry)
{
    for (; env && *env; env++)
        if (strncmp(*env, entry, strcspn(entry, "=") + 1) == 0)
            return true;
    return false;
}

/* The caller frees the array alone. */
static char **environment(char *const *own)
{
    static char *const inherited[] = {
        "PATH=", "HOME=", "TZ=", "SLURM_CONF=", "SLURM_CONF_SERVER=", "ASAN_OPTIONS=", nullptr};
    char **env = nullptr;
    size_t count = 0;
    for (char *const *entry = own; entry && *entry; entry++)
        APPEND(env, count) = *entry;
    for (char **entry = environ; *entry; entry++)
        if (sets(inherited, *entry) && !sets(own, *entry))
            APPEND(env, count) = *entry;
    if (!sets(own, "LC_ALL="))
        APPEND(env, count) = "LC_ALL=C";
    APPEND(env, count) = nullptr;
    return env;
}

/* Returns an errno. `ends` gets our end of the child's stdin, stdout and stderr. */
static int spawn(pid_t *pid, char *const *argv, char *const *own, int ends[3])
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    int theirs[3], made = 0, failure = 0;
    for (int pair[2]; made < 3; made++) {
        if (pipe2(pair, O_CLOEXEC) < 0) {
            failure = errno;
            break;
        }
        theirs[made] = pair[made != STDIN_FILENO];
        ends[made] = pair[made == STDIN_FILENO];
        fcntl(ends[made], F_SETFL, O_NONBLOCK);
        posix_spawn_file_actions_adddup2(&files, theirs[made], made);
    }
    posix_spawnattr_t attributes;
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
    char **env = environment(own);
    if (made == 3)
        failure = posix_spawn(pid, argv[0], &files, &attributes, argv, env);
    free(env);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    for (int i = 0; i < made; i++) {
        close(theirs[i]);
        if (failure)
            close(ends[i]);
    }
    return failure;
}

static void open_stream(struct child *child, struct stream *stream, int fd)
{
    stream->child = child;
    stream->event = event_new(loop_base(), fd, EV_READ | EV_PERSIST, on_readable, stream);
    event_add(stream->event, nullptr);
}

struct child *child_start(const char *name, char *const *argv, char *const *env,
                          const struct child_ops *ops, void *arg, struct error *err)
{
    if (!on_sigchld) {
        on_sigchld = evsignal_new(loop_base(), SIGCHLD, reap, nullptr);
        event_add(on_sigchld, nullptr);
    }
    pid_t pid = 0;
    int ends[3] = {-1, -1, -1}, failure = spawn(&pid, argv, env, ends);
    if (failure) {
        error_format(err, "cannot run %s: %s", argv[0], strerror(failure));
        return nullptr;
    }
    struct child *child = mem_alloc(sizeof(*child));
    *child = (struct child){.pid = pid, .name = mem_copy(name), .ops = ops, .arg = arg};
    child->unsent = evbuffer_new();
    child->input = event_new(loop_base(), ends[STDIN_FILENO], EV_WRITE, on_writable, child);
    child->timer = evtimer_new(loop_base(), on_deadline, child);
    open_stream(child, &child->out, ends[STDOUT_FILENO]);
    open_stream(child, &child->err, ends[STDERR_FILENO]);
    DL_APPEND(children, child);
    return child;
}

char *child_program(const char *name)
{
    const char *folder = getenv("QWARDEN_LIBEXEC");
    return mem_printf("%s/%s", folder && *folder ? folder : LIBEXEC_DIR, name);
}
