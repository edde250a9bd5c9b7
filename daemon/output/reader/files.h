/* From a name in a request to open files. */
#pragma once

#include "common/error.h"

#include <stdint.h>
#include <sys/stat.h>

enum { FILES_MAX = 1000 };

struct paths {
    char **items;
    size_t count;
    bool complete; /* every folder on the way could be listed */
};

/* The paths that a glob matches, or with `is_glob` false the name itself. A sentence about a
 * fault completes "NAME ...", here and below. Call paths_free either way. */
int paths_find(struct paths *paths, const char *name, bool is_glob, struct error *err);
void paths_free(struct paths *paths);

struct file {
    int fd;
    struct stat status;
    bool absent; /* from a folder that is there */
};

/* Opens a regular file that this user owns. On failure `status` is zero unless it could be had. */
int file_open(struct file *file, const char *path, struct error *err);
/* When it was created, in epoch seconds; 0 if the file system does not say. */
int64_t file_birth(const struct file *file);
