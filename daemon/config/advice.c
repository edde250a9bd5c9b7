/* A policy is called shadowed only where that is certain, for every job that it can match. */
#include "daemon/config/advice.h"

#include "common/text.h"

#include <fnmatch.h>
#include <sys/stat.h>

struct adviser {
    const struct config *config;
    void (*tell)(void *arg, const char *text, const char *remedy);
    void *arg;
};

static bool glob_covers(const char *wide, const char *narrow)
{
    if (!strpbrk(narrow, "*?[\\"))
        return fnmatch(wide, narrow, 0) == 0;
    /* A star of `narrow`, read as a letter, can then be matched only by a star of `wide`. */
    return text_equal(wide, narrow) ||
           (!strpbrk(wide, "?[\\") && !strpbrk(narrow, "[\\") && fnmatch(wide, narrow, 0) == 0);
}

static bool any_covers(char *const *globs, const char *narrow)
{
    for (char *const *glob = globs; glob && *glob; glob++)
        if (glob_covers(*glob, narrow))
            return true;
    return !globs;
}

static bool covers(const struct policy *wide, const struct policy *narrow)
{
    char *const anything[] = {"*", nullptr};
    for (int field = 0; field < MATCH_COUNT; field++)
        for (char *const *glob = narrow->match[field] ? narrow->match[field] : anything; *glob;
             glob++)
            if (!any_covers(wide->match[field], *glob))
                return false;
    return true;
}

static bool ignores(const struct policy *policy)
{
    return policy_number(policy, KEY_ACTION, ACTION_REPORT) == ACTION_IGNORE;
}

/* The other keys serve only the rules of their own policy. */
static bool first_decides(int key)
{
    return key < RULE_COUNT || key > KEY_SIGNAL_DELAY;
}

/* Whether all is said about `late`. `told` marks the keys that an earlier finding named. */
static bool advise_pair(const struct adviser *adviser, const struct policy *early,
                        const struct policy *late, bool told[KEY_COUNT])
{
    struct buffer lost = {};
    for (int key = 0; key < KEY_COUNT; key++) {
        bool clash = ignores(late) ? key < RULE_COUNT && policy_get(early, key)
                                   : late->settings[key].is && early->settings[key].is;
        if (clash && first_decides(key) && !told[key])
            buffer_printf(&lost, "%s%s", lost.length ? ", " : "", keys[key].name);
        told[key] |= early->settings[key].is != SETTING_UNSET;
    }
    struct error text, remedy;
    if (ignores(early))
        error_format(&text, "never applies: policy %s ignores all of its jobs", early->name);
    else if (ignores(late))
        error_format(&text, "does not shield its jobs from %s of policy %s, which comes first",
                     buffer_text(&lost), early->name);
    else
        error_format(&text, "is shadowed: policy %s decides %s first for all of its jobs",
                     early->name, buffer_text(&lost));
    error_format(&text, "%s:%d: policy %s %s.", adviser->config->file, late->line, late->name,
                 text.text);
    error_format(&remedy, "Move it above policy %s, on line %d.", early->name, early->line);
    if (lost.length || ignores(early))
        adviser->tell(adviser->arg, text.text, remedy.text);
    buffer_free(&lost);
    return ignores(early);
}

static void advise_secrets(const struct adviser *adviser)
{
    const struct config *config = adviser->config;
    bool secret = false;
    for (const struct channel *channel = config->channels;
         channel < config->channels + config->channel_count; channel++)
        secret |= channel->kind == CHANNEL_WEBHOOK || (channel->url && strchr(channel->url, '@'));
    struct stat status;
    if (!secret || stat(config->file, &status) < 0 || !(status.st_mode & S_IROTH))
        return;
    struct error text;
    error_format(&text, "%s holds a webhook's URL or a password, and everyone may read it.",
                 config->file);
    adviser->tell(adviser->arg, text.text, "Give it the daemon's group and the mode 640.");
}

void config_advise(const struct config *config,
                   void (*tell)(void *arg, const char *text, const char *remedy), void *arg)
{
    const struct adviser adviser = {config, tell, arg};
    const struct policy *first = config->policies;
    for (const struct policy *late = first; late < first + config->policy_count; late++) {
        bool told[KEY_COUNT] = {};
        for (const struct policy *early = first; early < late; early++)
            if (covers(early, late) && advise_pair(&adviser, early, late, told))
                break;
    }
    advise_secrets(&adviser);
}
