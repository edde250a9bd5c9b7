/* Each command has a process group of its own, so that the deadline can kill its children too.
 * That takes it out of the group which the daemon kills, so the new group is led by a guard: a fork
 * of the plugin that waits for a pipe from the plugin to close, and then kills its own group. The
 * guard is reaped last, so the group's id cannot be reused while it may still be signalled. */
#include "plugins/sdk/command.h"

#include "common/duration.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LINE_LIMIT = 16 << 20, PIPE_SIZE = 1 << 20, READ_SIZE = 64 * 1024, TICK_MAX = 100 };

struct command {
    pid_t guard, pid;
    int lifeline, output, errors; /* -1 once closed */
    int wait_status;
    bool exited, overlong;
    size_t line_length, errors_length;
    struct command_end *end;
};

static const char *folder;
static char **environment;
static int64_t deadline;

static bool is_set_by(const char *variable, const char *const *settings)
{
    size_t length = strcspn(variable, "=");
    for (; *settings; settings++)
        if (strcspn(*settings, "=") == length && strncmp(*settings, variable, length) == 0)
            return true;
    return false;
}

void command_setup(const char *bin_dir, const char *const *settings)
{
    size_t count = 0;
    folder = bin_dir;
    for (char **variable = environ; *variable; variable++)
        if (!is_set_by(*variable, settings))
            APPEND(environment, count) = *variable;
    for (; *settings; settings++)
        if (strchr(*settings, '='))
            APPEND(environment, count) = (char *)*settings;
    APPEND(environment, count) = nullptr;
    signal(SIGCHLD, SIG_DFL);
}

/* The program's path, for the caller to free, or nullptr. */
static char *locate(const char *name)
{
    const char *at = folder ? folder : getenv("PATH");
    while (at && *at) {
        int length = (int)(folder ? strlen(at) : strcspn(at, ":"));
        char *path = mem_printf("%.*s/%s", length, at, name);
        if (*at == '/' && access(path, X_OK) == 0)
            return path;
        free(path);
        at += length + (at[length] == ':');
    }
    return nullptr;
}

bool command_exists(const char *name)
{
    char *path = locate(name);
    bool exists = path != nullptr;
    free(path);
    return exists;
}

void command_allow(int64_t duration)
{
    deadline = monotonic_now() + duration;
}

int64_t command_time_left(void)
{
    return deadline - monotonic_now();
}

static void shut(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static int start_guard(struct command *command)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return errno;
    command->guard = fork();
    if (command->guard == 0) {
        char byte;
        close(ends[1]);
        while (read(ends[0], &byte, 1) < 0 && errno == EINTR)
            ;
        kill(-getpid(), SIGKILL);
        _exit(0);
    }
    int failure = command->guard < 0 || setpgid(command->guard, command->guard) < 0 ? errno : 0;
    close(ends[0]);
    command->lifeline = ends[1];
    return failure;
}

static int spawn(struct command *command, const char *path, const char *const *argv, int output,
                 int errors)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, errors, STDERR_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setpgroup(&attributes, command->guard);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETSIGMASK);
    int failure =
        posix_spawn(&command->pid, path, &files, &attributes, (char *const *)argv, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    command->exited = failure != 0;
    return failure;
}

/* Gives 0 or an errno value. */
static int start(struct command *command, const char *path, const char *const *argv, bool apart)
{
    int output[2] = {-1, -1}, errors[2] = {-1, -1};
    int failure = start_guard(command);
    if (!failure && (pipe2(errors, O_CLOEXEC) < 0 || (apart && pipe2(output, O_CLOEXEC) < 0)))
        failure = errno;
    if (!failure && apart)
        fcntl(output[0], F_SETPIPE_SZ, PIPE_SIZE);
    if (!failure)
        failure = spawn(command, path, argv, apart ? output[1] : errors[1], errors[1]);
    shut(&output[1]);
    shut(&errors[1]);
    command->output = output[0];
    command->errors = errors[0];
    return failure;
}

static void gather_errors(struct command *command)
{
    char bytes[4096];
    ssize_t length = read(command->errors, bytes, sizeof(bytes));
    if (length <= 0)
        shut(&command->errors);
    for (ssize_t i = 0; i < length; i++)
        if (bytes[i] && command->errors_length + 1 < sizeof(command->end->errors))
            command->end->errors[command->errors_length++] = bytes[i];
    command->end->errors[command->errors_length] = '\0';
}

/* Whether the lines so far, which end in these bytes, are within the limit. */
static bool lines_fit(struct command *command, const char *bytes, size_t length)
{
    const char *newline = memrchr(bytes, '\n', length);
    command->line_length =
        newline ? (size_t)(bytes + length - newline) : command->line_length + length;
    command->overlong = command->line_length > LINE_LIMIT;
    return !command->overlong;
}

/* Gives the next bytes of stdout, 0 once the command has exited and been read, or -1. A child that
 * it leaves behind with its pipes is not waited for. */
static ssize_t read_output(void *cookie, char *bytes, size_t size)
{
    struct command *command = cookie;
    for (int tick = 1; !command->overlong; tick = MIN(2 * tick, TICK_MAX)) {
        if (command_time_left() <= 0) {
            command->end->late = true;
            break;
        }
        if (!command->exited)
            command->exited = waitpid(command->pid, &command->wait_status, WNOHANG) > 0;
        struct pollfd fds[] = {{command->output, POLLIN, 0}, {command->errors, POLLIN, 0}};
        int ready = poll(fds, COUNT(fds), command->exited ? 0 : tick);
        if (ready == 0 && command->exited)
            return 0;
        if (ready > 0)
            tick = 1;
        if (ready > 0 && fds[1].revents)
            gather_errors(command);
        if (ready > 0 && fds[0].revents) {
            ssize_t length = read(command->output, bytes, size);
            if (length <= 0)
                shut(&command->output);
            else if (lines_fit(command, bytes, length))
                return length;
        }
    }
    errno = EIO;
    return -1;
}

static int read_all(struct command *command, command_reader *reader, void *context,
                    struct error *err)
{
    char bytes[READ_SIZE];
    int status = 0;
    if (reader) {
        FILE *output = fopencookie(command, "r", (cookie_io_functions_t){.read = read_output});
        if (!output)
            return error_set(err, "could not be read: %s", strerror(errno));
        setvbuf(output, bytes, _IOFBF, sizeof(bytes));
        status = reader(output, context, err);
        fclose(output);
    }
    while (read_output(command, bytes, sizeof(bytes)) > 0)
        ;
    return status;
}

static void stop(struct command *command)
{
    if (command->guard > 0)
        kill(-command->guard, SIGKILL);
    shut(&command->lifeline);
    shut(&command->output);
    shut(&command->errors);
    if (!command->exited) {
        kill(command->pid, SIGKILL); /* it may have left the group */
        waitpid(command->pid, nullptr, 0);
    }
    if (command->guard > 0)
        waitpid(command->guard, nullptr, 0);
}

int command_run(const char *const *argv, command_reader *reader, void *context,
                struct command_end *end, struct error *err)
{
    end->name = argv[0];
    end->status = -1;
    end->errors[0] = '\0';
    end->late = command_time_left() <= 0;
    if (end->late)
        return error_set(err, "no time was left to run %s", argv[0]);
    char *path = locate(argv[0]);
    if (!path)
        return error_set(err, "there is no program %s in %s", argv[0],
                         folder ? folder : "PATH; set bin_dir");

    struct command command = {
        .lifeline = -1, .output = -1, .errors = -1, .exited = true, .end = end};
    int failure = start(&command, path, argv, reader != nullptr);
    int status = failure ? error_set(err, "could not be started: %s", strerror(failure))
                         : read_all(&command, reader, context, err);
    stop(&command);
    free(path);
    if (end->late)
        status = error_set(err, "did not finish in time, and was killed");
    else if (command.overlong)
        status = error_set(err, "printed a line of more than %d MiB", LINE_LIMIT >> 20);
    else if (WIFSIGNALED(command.wait_status))
        status = error_set(err, "was killed by signal %d", WTERMSIG(command.wait_status));
    else if (!failure && command.exited)
        end->status = WEXITSTATUS(command.wait_status);
    return status < 0 ? command_blame(end, err->text, err) : 0;
}

int command_blame(const struct command_end *end, const char *did, struct error *err)
{
    size_t length = strlen(end->errors);
    while (length && strchr(" \r\n", end->errors[length - 1]))
        length--;
    const char *newline = memrchr(end->errors, '\n', length);
    const char *last = newline ? newline + 1 : end->errors;
    int last_length = (int)MIN(end->errors + length - last, 400);

    struct buffer text = {};
    buffer_printf(&text, "%s %s", end->name, did);
    if (end->status > 0)
        buffer_printf(&text, " (exit status %d)", end->status);
    if (last_length)
        buffer_printf(&text, ": %.*s", last_length, last);
    error_format(err, "%s", buffer_text(&text));
    buffer_free(&text);
    return -1;
}
