#include "daemon/api/people.h"

#include "common/duration.h"
#include "common/text.h"
#include "daemon/base/workers.h"
#include "daemon/config/settings.h"
#include "daemon/engine/job.h"

#include <grp.h>
#include <pwd.h>
#include <stdio.h>

constexpr int64_t REMEMBER = MINUTE;
/* Room for a directory's entry, such as a group with very many members. */
enum { ENTRY_SIZE = 16 << 20, GROUPS_MAX = 65536 };

struct people {
    struct person *by_uid;
    struct workers *workers;
};

struct question {
    struct person *person;
    char *name, **groups;
    void (*done)(void *arg);
    void *arg;
};

struct people *people_new(void)
{
    struct people *people = mem_alloc(sizeof(*people));
    people->workers = workers_new(2);
    return people;
}

void people_free(struct people *people)
{
    workers_free(people->workers);
    struct person *all = people->by_uid, *person, *next;
    HASH_CLEAR(hh, people->by_uid);
    HASH_ITER (hh, all, person, next) {
        free(person->name);
        texts_free(person->groups);
        free(person);
    }
    free(people);
}

struct person *people_get(struct people *people, int64_t uid)
{
    struct person *person;
    HASH_FIND(hh, people->by_uid, &uid, sizeof(uid), person);
    if (!person) {
        person = mem_alloc(sizeof(*person));
        person->uid = uid;
        person->name = mem_printf("%lld", (long long)uid);
        HASH_ADD(hh, people->by_uid, uid, sizeof(uid), person);
    }
    return person;
}

static void ask_directory(void *arg, size_t)
{
    struct question *question = arg;
    char *room = mem_resize(nullptr, ENTRY_SIZE);
    gid_t *gids = mem_resize(nullptr, GROUPS_MAX * sizeof(*gids));
    int count = GROUPS_MAX;
    size_t named = 0;
    struct passwd user, *found;
    if (getpwuid_r((uid_t)question->person->uid, &user, room, ENTRY_SIZE, &found) == 0 && found) {
        question->name = mem_copy(user.pw_name);
        if (getgrouplist(user.pw_name, user.pw_gid, gids, &count) < 0)
            count = 0;
        struct group group, *known;
        for (int i = 0; i < count; i++)
            if (getgrgid_r(gids[i], &group, room, ENTRY_SIZE, &known) == 0 && known)
                APPEND(question->groups, named) = mem_copy(group.gr_name);
    }
    APPEND(question->groups, named) = nullptr;
    free(gids);
    free(room);
}

static void answered(void *arg)
{
    struct question *question = arg;
    struct person *person = question->person;
    if (question->name)
        mem_replace(&person->name, question->name);
    texts_free(person->groups);
    person->groups = question->groups;
    person->asked = monotonic_now();
    question->done(question->arg);
    free(question->name);
    free(question);
}

void people_resolve(struct people *people, struct person *person, void (*done)(void *arg),
                    void *arg)
{
    if (person->asked && monotonic_now() - person->asked < REMEMBER) {
        done(arg);
        return;
    }
    struct question *question = mem_alloc(sizeof(*question));
    *question = (struct question){.person = person, .done = done, .arg = arg};
    workers_run(people->workers, ask_directory, answered, question);
}

static bool is_among(const struct person *person, char *const *entries)
{
    int64_t uid;
    for (; entries && *entries; entries++)
        if (**entries == '@'
                ? person->groups &&
                      text_index(*entries + 1, (const char *const *)person->groups) >= 0
                : text_equal(*entries, person->name) ||
                      (text_number(*entries, &uid) && uid == person->uid))
            return true;
    return false;
}

struct caller person_caller(const struct person *person, const struct config *config,
                            int64_t own_uid)
{
    struct caller caller = {.uid = person->uid};
    snprintf(caller.name, sizeof(caller.name), "%s", person->name);
    caller.admin = person->uid == 0 || person->uid == own_uid || is_among(person, config->admins);
    caller.reader = caller.admin || is_among(person, config->readers);
    return caller;
}

bool caller_sees(const struct caller *caller, int64_t uid, const char *user)
{
    return caller->reader ||
           job_owned_by(&(struct job_facts){.uid = uid, .user = user}, caller->uid, caller->name);
}
