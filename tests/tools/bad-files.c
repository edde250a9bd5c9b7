/* Preloaded into the reader, it makes a local file system act like a parallel one. A file named
 * `lagging` shows no size or change, and one named `hanging` blocks while `hanging.on` exists. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int behave(const char *path, struct stat *status)
{
    char flag[4200];
    snprintf(flag, sizeof(flag), "%s.on", path);
    while (strstr(path, "/hanging") && access(flag, F_OK) == 0)
        usleep(20000);
    if (strstr(path, "/lagging")) {
        status->st_size = 0;
        status->st_mtim = (struct timespec){.tv_sec = 4000000000};
    }
    return 0;
}

int fstat(int fd, struct stat *status)
{
    char link[64], path[4096] = "";
    snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
    if (fstatat(fd, "", status, AT_EMPTY_PATH) < 0)
        return -1;
    return readlink(link, path, sizeof(path) - 1) < 0 ? 0 : behave(path, status);
}
