#include "daemon/base/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int files_make_parents(const char *path, mode_t mode, struct error *err)
{
    char *folder = mem_copy(path);
    int status = 0;
    for (char *slash = folder; status == 0 && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (access(folder, F_OK) < 0 && (mkdir(folder, mode) < 0 || chmod(folder, mode) < 0))
            status = error_set(err, "cannot make the folder %s: %s", folder, strerror(errno));
    }
    free(folder);
    return status;
}
