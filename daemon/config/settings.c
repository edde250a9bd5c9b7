#include "daemon/config/settings.h"

#include "common/duration.h"
#include "common/text.h"
#include "daemon/policy/rules.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <ctype.h>
#include <pcre2.h>
#include <stdlib.h>
#include <strings.h>

enum { LIST_MAX = 256, TEXT_MAX = 4096, COUNT_MAX = 1000000000 };

void texts_free(char **texts)
{
    for (char **text = texts; text && *text; text++)
        free(*text);
    free(texts);
}

static int read_texts(const json_t *value, bool is_list, char ***texts, struct error *err)
{
    size_t count = json_is_array(value) ? json_array_size(value) : 1;
    if (!is_list && count != 1)
        return error_set(err, "it takes one value");
    if (count == 0 || count > LIST_MAX)
        return error_set(err, "it takes 1 to %d values, or none", LIST_MAX);
    *texts = mem_alloc((count + 1) * sizeof(**texts));
    for (size_t i = 0; i < count; i++) {
        const json_t *item = json_is_array(value) ? json_array_get(value, i) : value;
        char *text = json_is_number(item) || json_is_boolean(item)
                         ? json_dumps(item, JSON_ENCODE_ANY)
                         : mem_copy(json_string_value(item));
        (*texts)[i] = text;
        if (!text || !*text || strlen(text) > TEXT_MAX)
            return error_set(err, "it needs text of 1 to %d bytes", TEXT_MAX);
    }
    return 0;
}

static int check_pattern(const char *pattern, struct error *err)
{
    int fault;
    PCRE2_SIZE offset;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, 0, &fault, &offset, nullptr);
    if (!code) {
        PCRE2_UCHAR message[256];
        pcre2_get_error_message(fault, message, sizeof(message));
        return error_set(err, "the pattern '%.80s' is wrong at character %zu: %s", pattern, offset,
                         (char *)message);
    }
    pcre2_match_data *match = pcre2_match_data_create(1, nullptr);
    bool empty = pcre2_match(code, (PCRE2_SPTR) "", 0, 0, 0, match, nullptr) >= 0;
    pcre2_match_data_free(match);
    pcre2_code_free(code);
    return empty ? error_set(err, "the pattern '%.80s' matches even an empty line", pattern) : 0;
}

static int read_word(struct setting *setting, enum key key, enum key_place place, struct error *err)
{
    static const char *const signals[] = {"HUP",  "INT",  "QUIT", "ABRT", "USR1", "USR2",
                                          "ALRM", "TERM", "URG",  "XCPU", nullptr};
    const char *actions[] = {"report", "cancel", "requeue", place == IN_POLICY ? "ignore" : nullptr,
                             nullptr};
    char *word = setting->texts[0];
    for (char *at = word; *at; at++)
        *at = (char)(key == KEY_SIGNAL ? toupper((unsigned char)*at) : tolower((unsigned char)*at));
    if (key == KEY_SIGNAL && strncmp(word, "SIG", 3) == 0)
        memmove(word, word + 3, strlen(word + 3) + 1);
    const char *const *known = key == KEY_SIGNAL ? signals : actions;
    setting->number = text_index(word, known);
    return setting->number < 0 ? error_unknown(err, keys[key].name, word, known) : 0;
}

static int read_value(struct setting *setting, enum key key, enum key_place place,
                      struct error *err)
{
    const char *text = setting->texts[0];
    char *end;
    switch (keys[key].type) {
    case TYPE_DURATION:
        if (duration_parse(text, &setting->number, err) < 0)
            return -1;
        /* Elsewhere 0 often means "no limit"; here it would mean "at once". */
        if (setting->number == 0 && key != KEY_FATAL_GRACE)
            return error_set(err, "it must be longer than 0; write none to switch it off");
        return 0;
    case TYPE_COUNT:
        if (!text_number(text, &setting->number) || !setting->number || setting->number > COUNT_MAX)
            return error_set(err, "'%.80s' is not a whole number from 1 to %d", text, COUNT_MAX);
        return 0;
    case TYPE_FACTOR:
        setting->factor = strtod(text, &end);
        if ((*end && strcmp(end, "x") != 0) || !(setting->factor > 1 && setting->factor < 1e9))
            return error_set(err, "'%.80s' is not a factor above 1, such as 3 or 2.5", text);
        return 0;
    case TYPE_SWITCH:
        if (strcmp(text, "false") == 0)
            setting->is = SETTING_NONE;
        else if (strcmp(text, "true") != 0)
            return error_set(err, "it is true or false");
        return 0;
    case TYPE_WORD:
        return read_word(setting, key, place, err);
    case TYPE_PATTERN:
    case TYPE_PATTERNS:
        for (char **pattern = setting->texts; *pattern; pattern++)
            if (check_pattern(*pattern, err) < 0)
                return -1;
        return 0;
    default:
        if (key == KEY_BEFORE_ACTION && *text != '/')
            return error_set(err, "it must start with a program's absolute path");
        return 0;
    }
}

size_t settings_names(enum key_place place, const char *names[KEY_COUNT + 1])
{
    size_t count = 0;
    for (int key = 0; key < KEY_COUNT; key++)
        if (keys[key].place & place)
            names[count++] = keys[key].name;
    names[count] = nullptr;
    return count;
}

int settings_set(struct policy *policy, enum key_place place, const char *name, const json_t *value,
                 struct error *err)
{
    int key = 0;
    while (key < KEY_COUNT && strcmp(keys[key].name, name) != 0)
        key++;
    if (key == KEY_COUNT) {
        const char *names[KEY_COUNT + 1];
        settings_names(place, names);
        return error_unknown(err, "key", name, names);
    }
    if (!(keys[key].place & place))
        return error_set(err, "%s cannot be set in a %s", name,
                         place == IN_WATCH ? "watch" : "policy");

    if (json_is_null(value))
        return error_set(err, "%s needs a value", name);

    struct setting *setting = &policy->settings[key];
    texts_free(setting->texts);
    *setting = (struct setting){.is = SETTING_SET};
    if (json_is_string(value) && strcasecmp(json_string_value(value), "none") == 0 &&
        key != KEY_ACTION) {
        setting->is = SETTING_NONE;
        return 0;
    }
    if (read_texts(value, keys[key].type >= TYPE_PATTERNS, &setting->texts, err) < 0 ||
        read_value(setting, key, place, err) < 0)
        return error_set(err, "%s: %s", name, err->text);
    return 0;
}

int settings_check(const struct policy *policy, enum key_place place, struct error *err)
{
    enum action_kind action = policy_number(policy, KEY_ACTION, ACTION_REPORT);
    for (int rule = 0; rule < RULE_COUNT; rule++) {
        if (!policy_get(policy, rule))
            continue;
        if (action == ACTION_IGNORE)
            return error_set(err, "%s has no effect with the action ignore", keys[rule].name);
        if (action == ACTION_REQUEUE && rule_is_pending(rule))
            return error_set(err, "%s is about pending jobs, which cannot be requeued",
                             keys[rule].name);
    }
    if (place == IN_POLICY && action != ACTION_IGNORE && !policy_has_rules(policy))
        for (int key = KEY_ACTION; key <= KEY_SIGNAL_DELAY; key++)
            if (policy_get(policy, key) && (key != KEY_ACTION || action != ACTION_REPORT))
                return error_set(err, "%s serves only the rules of its own policy, which has none",
                                 keys[key].name);
    const struct setting *transient = policy_get(policy, KEY_TRANSIENT_REASONS);
    const struct setting *blocked = policy_get(policy, KEY_BLOCKED_REASONS);
    for (char **code = transient && blocked ? blocked->texts : nullptr; code && *code; code++)
        if (text_index(*code, (const char *const *)transient->texts) >= 0)
            return error_set(err, "the reason %s cannot be both transient and blocked", *code);
    return 0;
}

void settings_clear(struct policy *policy)
{
    for (int key = 0; key < KEY_COUNT; key++)
        texts_free(policy->settings[key].texts);
    for (int field = 0; field < MATCH_COUNT; field++)
        texts_free(policy->match[field]);
    free(policy->name);
    free(policy->values);
}
