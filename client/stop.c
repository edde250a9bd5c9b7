/* The signals stay blocked except within ppoll, so none falls between a check and a wait. */
#include "client/stop.h"

#include "common/mem.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

/* The kernel also sends it when only the thread that started us ends, so it just wakes us, and
 * getppid decides. */
enum { PARENT_SIGNAL = SIGURG };

static volatile sig_atomic_t caught;
static pid_t parent;

static void note_signal(int number)
{
    if (number != PARENT_SIGNAL && !caught)
        caught = number;
}

static void mask(int how, int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    sigprocmask(how, &set, nullptr);
}

void stop_catch(void)
{
    static const int numbers[] = {SIGTERM, SIGINT, SIGHUP, PARENT_SIGNAL};
    for (size_t i = 0; i < COUNT(numbers); i++) {
        struct sigaction before;
        sigaction(numbers[i], nullptr, &before);
        if (before.sa_handler == SIG_IGN && numbers[i] != PARENT_SIGNAL)
            continue;
        mask(SIG_BLOCK, numbers[i]);
        sigaction(numbers[i], &(struct sigaction){.sa_handler = note_signal}, nullptr);
    }
    parent = getppid();
    prctl(PR_SET_PDEATHSIG, PARENT_SIGNAL);
}

int stop_signal(void)
{
    if (!caught && parent && getppid() != parent)
        caught = SIGHUP;
    return caught;
}

void stop_obey(void)
{
    int number = stop_signal();
    fflush(stdout);
    signal(number, SIG_DFL);
    mask(SIG_UNBLOCK, number);
    raise(number);
    _exit(128 + number);
}
