#include "daemon/output/reader/owner.h"

#include "common/text.h"
#include "daemon/output/powers.h"

#include <errno.h>
#include <grp.h>
#include <poll.h>
#include <pthread.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum { NICENESS = 10 };

/* A daemon that lacks CAP_KILL cannot signal another user's process, but it can close a pipe. */
static void *end_with_stdin(void *)
{
    struct pollfd input = {.fd = STDIN_FILENO};
    while (poll(&input, 1, -1) < 0 && errno == EINTR)
        continue;
    _exit(0);
}

static int change_user(const char *uid, const char *name, struct error *err)
{
    int64_t number;
    bool numbered = text_number(uid, &number);
    if (numbered && number == geteuid())
        return 0;
    const struct passwd *user = !numbered             ? getpwnam(name)
                                : number < UINT32_MAX ? getpwuid(number)
                                                      : nullptr;
    if (!user)
        return error_set(err, "this host does not know the user %s", numbered ? uid : name);
    uid_t id = user->pw_uid;
    gid_t group = user->pw_gid;
    if (id != geteuid() && (initgroups(user->pw_name, group) < 0 ||
                            setresgid(group, group, group) < 0 || setresuid(id, id, id) < 0))
        return error_set(err, "cannot become the user %s: %s", name, strerror(errno));
    return 0;
}

int owner_become(const char *uid, const char *name, struct error *err)
{
    if (change_user(uid, name, err) < 0)
        return -1;
    if (chdir("/") < 0 || (geteuid() != 0 && powers_renounce() < 0) ||
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) < 0)
        return error_set(err, "cannot give up privileges: %s", strerror(errno));
    pthread_t thread;
    int failure = pthread_create(&thread, nullptr, end_with_stdin, nullptr);
    if (failure)
        return error_set(err, "cannot start a thread: %s", strerror(failure));
    setpriority(PRIO_PROCESS, 0, NICENESS);
    return 0;
}
