/* A site's rows are tried before the table's. They change verdicts only: wording that the table
 * knows keeps its code and scope. */
#include "plugins/sdk/reasons.h"

#include "common/text.h"
#include "plugins/sdk/plugin.h"
#include "plugins/sdk/scan.h"

#include <ctype.h>
#include <fnmatch.h>
#include <sys/param.h>

enum { WORDING_MAX = 512 };

struct sentence {
    char text[WORDING_MAX];
    bool counted; /* it came with a number of hosts */
    struct reason reason;
    size_t order;
};

static const char *scheduler_name = "The scheduler";
static const struct reason no_rows[1], *known = no_rows;
static struct reason *site_rows;
static size_t site_count;

/* Takes the wording out of `TEXT;`, `TEXT.`, `TEXT: 3 hosts;` or `TEXT: ;`. */
static void read_sentence(struct sentence *sentence, const char *bytes, size_t length)
{
    for (; length && isspace((unsigned char)*bytes); length--)
        bytes++;
    while (length && strchr(" \t\r.;", bytes[length - 1]))
        length--;
    length = MIN(length, sizeof(sentence->text) - 1);
    *(char *)mempcpy(sentence->text, bytes, length) = '\0';
    char *colon = strrchr(sentence->text, ':');
    const char *unit = colon ? colon + 1 + strspn(colon + 1, " " DIGITS) : nullptr;
    sentence->counted =
        colon && (!colon[1] || strcmp(unit, "host") == 0 || strcmp(unit, "hosts") == 0);
    if (sentence->counted)
        *colon = '\0';
}

static bool fits(const char *pattern, const char *text)
{
    if (isalpha((unsigned char)*pattern) && (*pattern | 0x20) != (*text | 0x20))
        return false;
    return fnmatch(pattern, text, FNM_CASEFOLD) == 0 || strcmp(pattern, text) == 0;
}

/* Tries the wording whole, and then with less and less of the details in brackets at its end. */
static void recognise(struct sentence *sentence)
{
    const struct reason *row = nullptr, *site = nullptr;
    for (char *details = sentence->text; details;) {
        for (size_t i = 0; i < site_count && !site; i++)
            if (fits(site_rows[i].pattern, sentence->text))
                site = &site_rows[i];
        for (row = known; row->code && !fits(row->pattern, sentence->text);)
            row++;
        size_t length = strlen(sentence->text);
        details = nullptr;
        if (!row->code && length && sentence->text[length - 1] == ')')
            for (char *at = sentence->text; (at = strstr(at, " (")); at++)
                details = at;
        if (details)
            *details = '\0';
    }
    for (size_t i = 0; i < site_count && !site && row->code; i++)
        if (strcmp(site_rows[i].pattern, row->code) == 0)
            site = &site_rows[i];

    sentence->order = row - known;
    sentence->reason = *row;
    if (site && !row->code)
        sentence->reason =
            (struct reason){site->code, .scope = sentence->counted ? SCOPE_HOST : SCOPE_JOB};
    if (site)
        sentence->reason.verdict = site->verdict;
}

bool verdict_is_safer(enum verdict a, enum verdict b)
{
    return b != VERDICT_WAITING && (a == VERDICT_WAITING || a < b);
}

static bool outweighs(const struct sentence *a, const struct sentence *b)
{
    const struct reason *left = &a->reason, *right = &b->reason;
    if (left->scope != right->scope)
        return left->scope < right->scope;
    if (left->verdict == right->verdict)
        return a->order < b->order;
    /* A host that is merely busy outweighs one whose dispatch window is closed. */
    return left->scope == SCOPE_JOB ? verdict_is_safer(left->verdict, right->verdict)
                                    : left->verdict < right->verdict;
}

/* printf is slow enough to show in a list of 50,000 jobs. */
static void conclude(struct judgement *judgement, const char *code, enum verdict verdict,
                     const char *saying, const char *wording)
{
    *(char *)mempcpy(judgement->code, code, strnlen(code, sizeof(judgement->code) - 1)) = '\0';
    char *at = stpcpy(stpcpy(judgement->evidence, scheduler_name), saying);
    at = mempcpy(at, wording, strnlen(wording, sizeof(judgement->evidence) / 2));
    memcpy(at, ".", 2);
    judgement->why.reason = judgement->code;
    judgement->why.evidence = judgement->evidence;
    judgement->why.verdict = verdict;
}

void reasons_judge(const char *text, struct judgement *judgement)
{
    struct sentence sentence, best, strange;
    best.reason = (struct reason){};
    *strange.text = '\0';
    judgement->why = (struct job_why){.detail = text};
    for (size_t length; *text; text += length + (text[length] != '\0')) {
        length = strcspn(text, ";\n");
        read_sentence(&sentence, text, length);
        if (!*sentence.text)
            continue;
        recognise(&sentence);
        if (!sentence.reason.code && !*strange.text)
            strange = sentence;
        else if (sentence.reason.code && (!best.reason.code || outweighs(&sentence, &best)))
            best = sentence;
    }

    const struct reason *reason = &best.reason;
    judgement->of_job = reason->code && reason->scope == SCOPE_JOB &&
                        (!*strange.text || reason->verdict == VERDICT_WAITING);
    if (judgement->of_job)
        conclude(judgement, reason->code, reason->verdict, " says: ", best.text);
    else if (*strange.text)
        conclude(judgement, strange.text, VERDICT_QUEUED,
                 " gives a reason that is not recognised, which proves nothing: ", strange.text);
    else if (!reason->code)
        conclude(judgement, "None", VERDICT_QUEUED, " gives no reason", "");
    else
        conclude(judgement, reason->code, MIN(reason->verdict, VERDICT_BLOCKED),
                 reason->verdict == VERDICT_QUEUED ? " says: "
                                                   : " has no host for it; at best it says: ",
                 best.text);
}

/* `Waiting for a * licence` gives `WaitingForALicence`. */
static char *make_code(const char *pattern)
{
    struct buffer code = {};
    for (const char *at = pattern; *at && code.length < 64; at++) {
        bool first = at == pattern || (!isalnum((unsigned char)at[-1]) && at[-1] != '\'');
        char letter = first ? (char)toupper((unsigned char)*at) : *at;
        if (isalnum((unsigned char)letter))
            buffer_add(&code, &letter, 1);
    }
    if (!code.length)
        buffer_puts(&code, "SiteReason");
    return buffer_take(&code);
}

static int add_site_row(const char *wording, const json_t *value, struct error *err)
{
    const char *word = json_string_value(value);
    int verdict = text_index(word, verdict_names);
    struct sentence sentence;
    read_sentence(&sentence, wording, strlen(wording));
    if (!word)
        return error_set(err, "the reason '%.80s' takes one verdict", wording);
    if (verdict <= VERDICT_NONE)
        return error_unknown(err, "verdict", word, verdict_names);
    if (!sentence.text[strspn(sentence.text, "*? ")])
        return error_set(err, "'%.80s' names no wording, and would judge every reason", wording);
    if (strpbrk(sentence.text, ";\n"))
        return error_set(err, "'%.80s' is several reasons; give each its own line", wording);
    char *code = make_code(sentence.text);
    APPEND(site_rows, site_count) =
        (struct reason){code, verdict, .pattern = mem_copy(sentence.text)};
    plugin_reason(code);
    return 0;
}

int reasons_setup(const char *scheduler, const struct reason *table, const json_t *site,
                  struct error *err)
{
    scheduler_name = scheduler;
    known = table;
    plugin_reason("None");
    for (const struct reason *row = table; row->code; row++)
        if (row == table || strcmp(row->code, row[-1].code) != 0)
            plugin_reason(row->code);

    int status = 0;
    const char *wording;
    json_t *value;
    if (site && !json_is_object(site))
        status = error_set(err, "'reasons' takes lines of the form \"WORDING\": VERDICT");
    json_object_foreach ((json_t *)site, wording, value)
        if (status == 0)
            status = add_site_row(wording, value, err);
    return status < 0 ? plugin_blame("reasons") : 0;
}
