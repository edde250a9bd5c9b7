/* Fuzzes slurmrestd's replies, from their bytes to the verdicts and records made of them, and
 * Slurm's node lists and feature expressions. This file stands in for rest/http.c: each line of an
 * input is the reply that holds one list, as in `nodes {"nodes": [...]}`. */
#include "tests/fuzz/fuzz.h"

#include "common/text.h"
#include "plugins/slurm/accounting.h"
#include "plugins/slurm/call.h"
#include "plugins/slurm/judge.h"
#include "plugins/slurm/needs.h"
#include "plugins/slurm/reasons.h"
#include "plugins/slurm/record.h"
#include "plugins/slurm/rest/rest.h"

#include <stdlib.h>

static const char *replies;

int http_configure(struct error *)
{
    return 0;
}

int http_renew(struct error *)
{
    return 0;
}

const char *http_user(void)
{
    return "root";
}

void http_escape(struct buffer *out, const char *text)
{
    buffer_puts(out, text);
}

/* It comes in two pieces, as from a network. */
static json_t *read_reply(const struct listing *listing, const char *text, size_t length)
{
    struct reply *reply = reply_new(listing);
    reply_feed(reply, text, length / 2);
    reply_feed(reply, text + length / 2, length - length / 2);
    json_t *tree = reply_finish(reply);
    reply_free(reply);
    return tree;
}

/* Accounting never fails, since the plugin would then leave it alone for the next inputs too. */
int http_call(const struct request *request, struct response *response, struct error *err)
{
    const char *key = request->listing ? request->listing->key : "ping";
    bool accounting = strstr(request->path, "/slurmdb/");
    char *head = mem_printf("\n%s%s ", accounting ? "db-" : "", key);
    const char *text = strstr(replies, head);
    text = text ? text + strlen(head) : nullptr;
    free(head);
    *response = (struct response){
        .status = 200,
        .tree = text ? read_reply(request->listing, text, strcspn(text, "\n")) : nullptr};
    if (!text || accounting) {
        json_decref(response->tree);
        response->tree = json_pack("{s[]}", key);
    }
    return response->tree ? 0 : error_set(err, "the reply is broken");
}

static void pass_over(const char *)
{
}

static void check_jobs(const struct joblist *list, const struct job_why *whys)
{
    for (size_t i = 0; i < list->count; i++) {
        struct job_facts facts = record_facts(&list->jobs[i]);
        struct job_why why = whys ? whys[i] : (struct job_why){};
        struct record_id id;
        fuzz_check_job(nullptr, &facts, &why);
        REQUIRE(why.verdict < VERDICT_BLOCKED || is_set(why.evidence));
        /* What is cancelled by this id must be the job that it was made for. */
        REQUIRE(!record_parse(&facts, &id, nullptr) || id.family == sjob_family(&list->jobs[i]));
    }
}

static void slurmrestd(char *text, size_t)
{
    static const char *const everyone[] = {nullptr};
    static const struct plugin_config config = {"c", true, 600, everyone, nullptr};
    struct joblist list = {};
    struct error err;
    if (!call_config()) {
        call_configure(&config);
        reasons_init(pass_over);
    }
    char *lines = mem_printf("\n%s", text);
    replies = lines;
    call_begin();
    const struct controller *controller = transport_open(&err);
    site_begin(true);
    if (controller && transport_jobs(&list, false, &err) == LOAD_NEW)
        check_jobs(&list, judge_jobs(&list, controller, true, &err));
    joblist_clear(&list);
    if (controller)
        accounting_jobs(controller, &(uint32_t){1}, &(size_t){1}, &list);
    for (size_t i = 0; i < list.count; i++)
        record_facts(&list.jobs[i]);
    joblist_free(&list);
    free(lines);
}

static void check_host(const char *name, void *)
{
    REQUIRE(*name && !strpbrk(name, "[],"));
}

static void hosts(char *text, size_t)
{
    hosts_visit(text, check_host, nullptr);
}

/* A constraint, then a node's features. One more feature must never rule a node out. */
static void features(char *text, size_t)
{
    const char *constraint = strsep(&text, "\n");
    char *more = mem_printf("%s,extra", text ? text : "");
    REQUIRE(!features_allow(constraint, text ? text : "") || features_allow(constraint, more));
    free(more);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct fuzz_parser parsers[] = {
        {"slurmrestd", slurmrestd}, {"hosts", hosts}, {"features", features}, {}};
    fuzz_dispatch(parsers, data, size);
    return 0;
}
