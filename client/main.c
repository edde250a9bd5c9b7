#include "config.h"

#include "client/api.h"
#include "client/complete.h"
#include "client/help.h"
#include "client/print.h"

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--version") == 0) {
        say("qwarden %s", PACKAGE_VERSION);
        finish(0);
    }
    if (argc >= 2 && strcmp(argv[1], "--complete") == 0) {
        complete_print(argv + 2);
        finish(0);
    }
    struct call *call = call_parse(argv + (argc > 0));
    int status = 0;
    if (call_has(call, "help") || !call->command) {
        help_print(call->command);
        status = call_has(call, "help") ? 0 : EXIT_USAGE;
    } else {
        status = call->command->run(call);
    }
    api_destroy(call->api);
    call_free(call);
    finish(status);
}
