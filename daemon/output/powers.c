#include "daemon/output/powers.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define BECOME (1U << CAP_SETUID | 1U << CAP_SETGID)

struct sets {
    struct __user_cap_header_struct header;
    struct __user_cap_data_struct words[_LINUX_CAPABILITY_U32S_3];
};

static struct sets present_sets(void)
{
    struct sets sets = {.header.version = _LINUX_CAPABILITY_VERSION_3};
    syscall(SYS_capget, &sets.header, sets.words);
    return sets;
}

bool powers_can_become_others(void)
{
    return (present_sets().words[0].permitted & BECOME) == BECOME;
}

/* The kernel keeps no capability ambient that is not also inheritable. */
void powers_lend(bool lend)
{
    struct sets sets = present_sets();
    if (geteuid() == 0 || !(sets.words[0].permitted | sets.words[1].permitted))
        return;
    sets.words[0].effective &= ~BECOME;
    sets.words[0].inheritable = lend ? sets.words[0].permitted & BECOME : 0;
    sets.words[1].inheritable = 0;
    syscall(SYS_capset, &sets.header, sets.words);
    if (lend) {
        prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_SETUID, 0, 0);
        prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_SETGID, 0, 0);
    }
}

int powers_renounce(void)
{
    struct sets sets = {.header.version = _LINUX_CAPABILITY_VERSION_3};
    return (int)syscall(SYS_capset, &sets.header, sets.words);
}
