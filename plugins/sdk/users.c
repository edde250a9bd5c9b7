#include "plugins/sdk/users.h"

#include "common/duration.h"
#include "common/text.h"

#include <pwd.h>
#include <uthash.h>

constexpr int64_t RETRY_AFTER = MINUTE;

struct user {
    int64_t uid, asked;
    char *name;
    UT_hash_handle hh;
};

static struct user *by_uid, *by_name;

static bool may_ask(struct user *user)
{
    int64_t now = monotonic_now();
    if (user->asked && now - user->asked < RETRY_AFTER)
        return false;
    user->asked = now;
    return true;
}

const char *users_name(int64_t uid)
{
    struct user *user;
    HASH_FIND(hh, by_uid, &uid, sizeof(uid), user);
    if (!user) {
        user = mem_alloc(sizeof(*user));
        user->uid = uid;
        HASH_ADD(hh, by_uid, uid, sizeof(uid), user);
    }
    if (!user->name && may_ask(user)) {
        const struct passwd *entry = getpwuid((uid_t)uid);
        user->name = entry ? mem_copy(entry->pw_name) : nullptr;
    }
    return user->name;
}

int64_t users_uid(const char *name)
{
    struct user *user;
    HASH_FIND_STR(by_name, name, user);
    if (!user) {
        user = mem_alloc(sizeof(*user));
        *user = (struct user){.uid = -1, .name = mem_copy(name)};
        HASH_ADD_KEYPTR(hh, by_name, user->name, strlen(name), user);
    }
    if (user->uid < 0 && may_ask(user)) {
        const struct passwd *entry = getpwnam(name);
        if (entry)
            user->uid = entry->pw_uid;
        else if (!text_number(name, &user->uid))
            user->uid = -1;
    }
    return user->uid;
}
