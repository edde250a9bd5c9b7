/* Where the daemon and the command meet when nothing says otherwise. The caller frees each path. */
#pragma once

#define SYSTEM_SOCKET "/run/qwarden/qwarden.sock"
#define SYSTEM_DATABASE "/var/lib/qwarden/qwarden.db"

/* The socket in XDG_RUNTIME_DIR, or nullptr if that is unset. */
char *path_runtime_socket(void);
/* HOST.`suffix` in the XDG state folder, or nullptr if there is no home. A user's daemon keeps its
 * "db" there, and its "sock" where it has no runtime folder. */
char *path_state_file(const char *suffix);
