#include "common/paths.h"

#include "common/mem.h"

#include <stdlib.h>
#include <sys/utsname.h>

static const char *folder(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value == '/' ? value : nullptr;
}

char *path_runtime_socket(void)
{
    const char *runtime = folder("XDG_RUNTIME_DIR");
    return runtime ? mem_printf("%s/qwarden/qwarden.sock", runtime) : nullptr;
}

char *path_state_file(const char *suffix)
{
    const char *state = folder("XDG_STATE_HOME"), *home = folder("HOME");
    struct utsname host;
    if ((!state && !home) || uname(&host) < 0)
        return nullptr;
    return mem_printf("%s%s/qwarden/%s.%s", state ? state : home, state ? "" : "/.local/state",
                      host.nodename, suffix);
}
