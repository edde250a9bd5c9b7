#include "daemon/output/reader/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What one glob may cost: an entry of a folder counts 1, and a call that names a path more. */
enum { EFFORT_MAX = 200000, EFFORT_OF_PATH = 20 };

static struct {
    long effort;
    bool failed;
} search;

static bool can_afford(long effort)
{
    search.effort += effort;
    errno = EACCES;
    return search.effort <= EFFORT_MAX;
}

static void *open_folder(const char *path)
{
    DIR *folder = can_afford(EFFORT_OF_PATH) ? opendir(path) : nullptr;
    search.failed |= !folder && errno != ENOTDIR;
    return folder;
}

static struct dirent *read_folder(void *folder)
{
    if (!can_afford(1))
        return nullptr;
    errno = 0;
    struct dirent *entry = readdir(folder);
    search.failed |= !entry && errno;
    return entry;
}

static void close_folder(void *folder)
{
    closedir(folder);
}

static int stat_path(const char *path, struct stat *status)
{
    return can_afford(EFFORT_OF_PATH) ? stat(path, status) : -1;
}

int paths_find(struct paths *paths, const char *name, bool is_glob, struct error *err)
{
    *paths = (struct paths){.complete = true};
    if (!is_glob) {
        APPEND(paths->items, paths->count) = mem_copy(name);
        return 0;
    }
    glob_t found = {.gl_opendir = open_folder,
                    .gl_readdir = read_folder,
                    .gl_closedir = close_folder,
                    .gl_stat = stat_path,
                    .gl_lstat = stat_path};
    search.effort = search.failed = 0;
    bool matched = glob(name, GLOB_ALTDIRFUNC, nullptr, &found) == 0;
    int status = 0;
    if (search.effort > EFFORT_MAX)
        status = error_set(err, "has too many folders or names to go through");
    else if (matched && found.gl_pathc > FILES_MAX)
        status = error_set(err, "matches more than %d files", FILES_MAX);
    for (size_t i = 0; matched && status == 0 && i < found.gl_pathc; i++)
        APPEND(paths->items, paths->count) = mem_copy(found.gl_pathv[i]);
    paths->complete = status == 0 && !search.failed && (matched || strpbrk(name, "*?["));
    if (matched)
        globfree(&found);
    return status;
}

void paths_free(struct paths *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        free(paths->items[i]);
    free(paths->items);
}

static int check(const struct stat *status, struct error *err)
{
    if (!S_ISREG(status->st_mode))
        return error_set(err, "is not a regular file");
    return status->st_uid == geteuid() ? 0 : error_set(err, "does not belong to the job's owner");
}

static int refuse(struct file *file, const char *path, struct error *err)
{
    if (errno != ENOENT)
        return error_set(err, "cannot be read: %s", strerror(errno));
    char *copy = mem_copy(path);
    file->absent = access(dirname(copy), F_OK) == 0;
    free(copy);
    return error_set(err, "is missing");
}

/* To open a FIFO and close it again could kill its writer, so the path is checked first too. */
int file_open(struct file *file, const char *path, struct error *err)
{
    *file = (struct file){.fd = -1};
    if (stat(path, &file->status) < 0)
        return refuse(file, path, err);
    if (check(&file->status, err) < 0)
        return -1;
    file->fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (file->fd < 0)
        return refuse(file, path, err);
    if ((fstat(file->fd, &file->status) < 0 ? refuse(file, path, err)
                                            : check(&file->status, err)) == 0)
        return 0;
    close(file->fd);
    return -1;
}

int64_t file_birth(const struct file *file)
{
    struct statx status;
    return statx(file->fd, "", AT_EMPTY_PATH, STATX_BTIME, &status) == 0 &&
                   status.stx_mask & STATX_BTIME
               ? status.stx_btime.tv_sec
               : 0;
}
