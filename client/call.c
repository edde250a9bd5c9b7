/* Nothing that was typed is dropped or guessed at: a filter that is lost widens a request, and a
 * limit that is misread cancels a job. So flags cannot be shortened, and empty values, which come
 * from unset shell variables, are refused. */
#include "client/call.h"

#include "client/print.h"
#include "client/times.h"
#include "common/duration.h"
#include "common/text.h"

#include <stdlib.h>

#define BLANKS " \t\r\n"

[[noreturn]] static void refuse_word(const char *what, const char *word, const char *const *known)
{
    struct error err;
    error_unknown(&err, what, word, known);
    fail(EXIT_USAGE, "%s", err.text);
}

[[noreturn]] static void refuse_command(const char *word)
{
    const char **names = nullptr;
    size_t count = 0;
    for (size_t i = 0; commands[i]; i++)
        APPEND(names, count) = commands[i]->name;
    APPEND(names, count) = nullptr;
    refuse_word("command", word, names);
}

[[noreturn]] static void refuse_flag(const struct flag *flags, const char *word)
{
    const char **names = nullptr;
    size_t count = 0;
    for (; flags->name; flags++)
        APPEND(names, count) = mem_copy(flag_spelling(flags->name).text);
    APPEND(names, count) = nullptr;
    refuse_word("flag", mem_printf("%.*s", (int)strcspn(word, "="), word), names);
}

/* Paths and patterns need not be UTF-8, so the bytes are kept as they are. */
static json_t *bytes(const char *text)
{
    return json_string_nocheck(text);
}

/* The commas of `15_[1,3]` do not separate. */
static void split(json_t *list, const char *text, const char *separators)
{
    while (*(text += strspn(text, ",;" BLANKS))) {
        const char *end = text;
        for (bool inside = false; *end && (inside || !strchr(separators, *end)); end++)
            inside = *end == '[' || (inside && *end != ']');
        size_t length = end - text;
        while (strchr(BLANKS, text[length - 1]))
            length--;
        json_array_append_new(list, json_stringn_nocheck(text, length));
        text = end;
    }
}

static void check_word(const struct flag *flag, const char *word)
{
    if (flag->words && text_index(word, flag->words) < 0)
        refuse_word(flag->name, word, flag->words);
}

static json_t *single_value(const struct flag *flag, const char *text)
{
    struct error err;
    int64_t number;
    check_word(flag, text);
    if (flag->kind == FLAG_COUNT && !text_number(text, &number))
        fail(EXIT_USAGE, "%s needs a whole number, not '%s'", flag_spelling(flag->name).text, text);
    if ((flag->kind == FLAG_DURATION && duration_parse(text, &number, &err) < 0) ||
        (flag->kind == FLAG_TIME && time_parse(text, wall_now() / SECOND, &number, &err) < 0))
        fail(EXIT_USAGE, "%s: %s", flag_spelling(flag->name).text, err.text);
    return flag->kind == FLAG_TIME ? json_sprintf("%lld", (long long)number) : bytes(text);
}

static void set_value(struct call *call, const struct flag *flag, const char *text)
{
    json_t *held = json_object_get(call->values, flag->name);
    if (!text || !text[flag->kind == FLAG_WORDS ? strspn(text, ",;" BLANKS) : 0])
        fail(EXIT_USAGE, "%s needs a value: %s", flag_spelling(flag->name).text, flag->value);
    if (flag->kind != FLAG_TEXTS && flag->kind != FLAG_WORDS) {
        if (held)
            fail(EXIT_USAGE, "%s is given twice", flag_spelling(flag->name).text);
        json_object_set_new(call->values, flag->name, single_value(flag, text));
        return;
    }
    if (!held)
        json_object_set_new(call->values, flag->name, held = json_array());
    if (flag->kind == FLAG_WORDS)
        split(held, text, ",");
    else
        json_array_append_new(held, bytes(text));
    for (size_t i = 0; i < json_array_size(held); i++)
        check_word(flag, json_string_value(json_array_get(held, i)));
}

/* Gives the number of arguments that it used. */
static size_t take_flag(struct call *call, char **arguments)
{
    const struct flag *flag = flag_find(call->flags, arguments[0]);
    if (!flag)
        refuse_flag(call->flags, arguments[0]);
    const char *joined = strchr(arguments[0], '='), *next = arguments[1];
    if (flag->kind == FLAG_SWITCH) {
        if (joined)
            fail(EXIT_USAGE, "%s takes no value", flag_spelling(flag->name).text);
        json_object_set_new(call->values, flag->name, json_true());
        return 1;
    }
    if (next && strncmp(next, "--", 2) == 0)
        next = nullptr;
    set_value(call, flag, joined ? joined + 1 : next);
    return joined ? 1 : 2;
}

static void take_ids(struct call *call, const char *text)
{
    size_t first = json_array_size(call->operands);
    split(call->operands, text, "," BLANKS);
    if (first == json_array_size(call->operands))
        fail(EXIT_USAGE, "a job id is empty; did the submission fail?");
    for (const char *id; (id = call_operand(call, first)); first++)
        if (!strpbrk(id, "0123456789") || strpbrk(id, "<>"))
            fail(EXIT_USAGE, "'%s' is not a job id; give the id alone, as sbatch --parsable does",
                 id);
}

static void take_operand(struct call *call, const char *text)
{
    if (!call->command && strcmp(text, "help") == 0) {
        json_object_set_new(call->values, "help", json_true());
    } else if (!call->command) {
        call->command = command_find(text);
        if (!call->command)
            refuse_command(text);
        free(call->flags);
        call->flags = command_flags(call->command);
    } else if (!call->command->most) {
        fail(EXIT_USAGE, "%s takes only flags, not '%s'", call->command->name, text);
    } else if (call->command->operand_kind == OPERANDS_IDS) {
        take_ids(call, text);
    } else {
        json_array_append_new(call->operands, bytes(text));
    }
}

struct call *call_parse(char **arguments)
{
    struct call *call = mem_alloc(sizeof(*call));
    call->flags = command_flags(nullptr);
    call->values = json_object();
    call->operands = json_array();
    for (bool flags_ended = false; *arguments;) {
        if (flags_ended || arguments[0][0] != '-' || !arguments[0][1]) {
            take_operand(call, *arguments++);
        } else if (strcmp(*arguments, "--") == 0) {
            flags_ended = true;
            arguments++;
        } else {
            arguments += take_flag(call, arguments);
        }
    }
    const struct command *command = call->command;
    size_t count = json_array_size(call->operands);
    if (command && !call_has(call, "help") && (count < command->least || count > command->most))
        fail(EXIT_USAGE, "too %s arguments; usage: qwarden %s %s",
             count < command->least ? "few" : "many", command->name, command->operands);
    return call;
}

void call_free(struct call *call)
{
    free(call->flags);
    json_decref(call->values);
    json_decref(call->operands);
    free(call);
}

bool call_has(const struct call *call, const char *flag)
{
    return json_object_get(call->values, flag);
}

const char *call_text(const struct call *call, const char *flag)
{
    return json_string_value(json_object_get(call->values, flag));
}

int64_t call_number(const struct call *call, const char *flag, int64_t otherwise)
{
    return call_has(call, flag) ? strtoll(call_text(call, flag), nullptr, 10) : otherwise;
}

int64_t call_duration(const struct call *call, const char *flag, int64_t otherwise)
{
    struct error err;
    if (call_has(call, flag))
        duration_parse(call_text(call, flag), &otherwise, &err);
    return otherwise;
}

const char *call_operand(const struct call *call, size_t index)
{
    return json_string_value(json_array_get(call->operands, index));
}

static void copy_value(json_t *body, const struct call *call, const char *flag)
{
    if (call_has(call, flag))
        json_object_set(body, flag, json_object_get(call->values, flag));
}

json_t *call_body(const struct call *call, const char *const *flags)
{
    json_t *body = json_object();
    if (call->command->operand_kind == OPERANDS_IDS && call_operand(call, 0))
        json_object_set(body, "id", call->operands);
    for (enum key key = 0; key < KEY_COUNT; key++)
        if (call->command->keys & KEY_BIT(key))
            copy_value(body, call, keys[key].name);
    for (; flags && *flags; flags++)
        copy_value(body, call, *flags);
    return body;
}
