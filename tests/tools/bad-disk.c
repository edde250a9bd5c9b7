/* Preloaded into qwardend, this fails the database's writes and syncs.
 *   BAD_DISK_MARK   calls are counted from the first write that has this text in it
 *   BAD_DISK_LOG    a file that gets a line for each of them
 *   BAD_DISK_AT     the number of the call that fails; a write first gets half done
 *   BAD_DISK_FLAG   a file that is made at that moment
 *   BAD_DISK_FULL   if set, all later calls fail too, with ENOSPC, until that file is removed;
 *                   otherwise just the one fails, with EIO */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_long calls;

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

static bool is_database(int fd)
{
    char link[32], path[PATH_MAX] = "";
    snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
    return readlink(link, path, sizeof(path) - 1) > 0 && strstr(path, "qwarden.db");
}

static void append(const char *file, const char *line)
{
    int fd = open(file, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (fd >= 0) {
        dprintf(fd, "%s\n", line);
        close(fd);
    }
}

/* The error that the call is to have, or 0. */
static int fault(const char *call, int fd, const void *bytes, size_t size)
{
    const char *mark = setting("BAD_DISK_MARK"), *flag = setting("BAD_DISK_FLAG");
    if (!is_database(fd) || !(calls || (size && memmem(bytes, size, mark, strlen(mark)))))
        return 0;
    append(setting("BAD_DISK_LOG"), call);
    bool now = ++calls == strtol(setting("BAD_DISK_AT"), nullptr, 10);
    if (now)
        append(flag, call);
    if (*setting("BAD_DISK_FULL"))
        return now || access(flag, F_OK) == 0 ? ENOSPC : 0;
    return now ? EIO : 0;
}

static long outcome(int error, long result)
{
    errno = error ? error : errno;
    return error ? -1 : result;
}

ssize_t pwrite64(int fd, const void *bytes, size_t size, off64_t offset)
{
    int error = fault("write", fd, bytes, size);
    return outcome(error, syscall(SYS_pwrite64, fd, bytes, error ? size / 2 : size, offset));
}

ssize_t pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
    return pwrite64(fd, bytes, size, offset);
}

int fsync(int fd)
{
    return (int)outcome(fault("sync", fd, nullptr, 0), 0);
}

int fdatasync(int fd)
{
    return fsync(fd);
}
