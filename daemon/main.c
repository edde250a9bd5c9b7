#include "config.h"
#include "daemon/base/log.h"
#include "daemon/warden.h"

#include <getopt.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>

static const char usage[] =
    "usage: qwardend [--config FILE] [--check] [--verbose]\n"
    "\n"
    "Watches batch queues, keeps each job's history, and cancels what its policies condemn.\n"
    "With no file it watches your own jobs on the local Slurm, where qwarden finds it.\n"
    "It stays in the foreground and logs to stderr. SIGHUP reloads the file.\n"
    "\n"
    "  -c, --config FILE  the configuration, in YAML\n"
    "      --check        only check the configuration, and warn of shadowed policies\n"
    "  -v, --verbose      also log each action that is only reported or withheld\n"
    "      --version\n"
    "\n"
    "examples:\n"
    "  qwardend &\n"
    "  qwardend --config /etc/qwarden/qwarden.yaml --check\n";

int main(int argc, char **argv)
{
    static const struct option options[] = {
        {"config", required_argument, nullptr, 'c'}, {"check", no_argument, nullptr, 'k'},
        {"verbose", no_argument, nullptr, 'v'},      {"version", no_argument, nullptr, 'V'},
        {"help", no_argument, nullptr, 'h'},         {},
    };
    const char *file = nullptr;
    bool check_only = false;
    for (int option; (option = getopt_long(argc, argv, "c:vh", options, nullptr)) != -1;) {
        switch (option) {
        case 'c':
            file = optarg;
            break;
        case 'k':
            check_only = true;
            break;
        case 'v':
            log_threshold = LEVEL_DEBUG;
            break;
        case 'V':
            puts("qwardend " PACKAGE_VERSION);
            return 0;
        case 'h':
            fputs(usage, stdout);
            return 0;
        default:
            fputs("See 'qwardend --help'.\n", stderr);
            return 2;
        }
    }
    if (optind < argc) {
        fputs("qwardend takes no arguments; name a file with --config.\n", stderr);
        return 2;
    }
    /* Left to itself glibc raises this, and then keeps the memory of each outgrown large buffer. */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return warden_run(file, check_only);
}
