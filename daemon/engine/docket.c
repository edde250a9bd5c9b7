#include "daemon/engine/docket.h"

#include "common/text.h"
#include "daemon/engine/table.h"

const char *const outcome_names[] = {"reported", "sent",   "done", "spared",
                                     "withheld", "failed", nullptr};

struct slot *docket_slot(struct job *job, int slot)
{
    if (!job->docket)
        job->docket = mem_alloc(sizeof(*job->docket));
    if (!job->docket->slots[slot])
        job->docket->slots[slot] = mem_alloc(sizeof(struct slot));
    return job->docket->slots[slot];
}

const struct slot *docket_peek(const struct job *job, int slot)
{
    static const struct slot blank;
    return job->docket && job->docket->slots[slot] ? job->docket->slots[slot] : &blank;
}

bool docket_is_released(const struct job *job, int slot)
{
    return docket_peek(job, slot)->released == job->cluster->engine->configs;
}

void docket_new_attempt(struct docket *docket)
{
    for (int slot = 0; docket && slot < SLOT_COUNT; slot++) {
        free(docket->slots[slot]);
        docket->slots[slot] = nullptr;
    }
}

void docket_free(struct docket *docket)
{
    if (!docket)
        return;
    docket_new_attempt(docket);
    free(docket->intent.claim);
    free(docket->intent.policy);
    free(docket->intent.fault);
    free(docket);
}

/* Slots are saved by name, so that rules can be added. */
#define SLOT "[ss ii III]"
#define INTENT "[ss III s bbbb ss]"

static const char *const side_names[] = {"site", "watch", nullptr};

static int slot_named(const char *side_name, const char *rule_name)
{
    int side = text_index(side_name, side_names);
    for (int rule = 0; side >= 0 && rule < RULE_COUNT; rule++)
        if (text_equal(keys[rule].name, rule_name))
            return side * RULE_COUNT + rule;
    return -1;
}

#define SLOT_NAME(slot) side_names[(slot) / RULE_COUNT], keys[(slot) % RULE_COUNT].name

char *docket_text(const struct docket *docket)
{
    if (!docket)
        return nullptr;
    json_t *slots = json_array();
    for (int i = 0; i < SLOT_COUNT; i++) {
        const struct slot *slot = docket->slots[i];
        if (slot)
            json_array_append_new(slots, json_pack(SLOT, SLOT_NAME(i), slot->recorded, slot->tries,
                                                   slot->warned, slot->delivered, slot->signalled));
    }
    json_t *json = json_pack("{so sb}", "slots", slots, "requeued", docket->requeued);
    const struct intent *intent = &docket->intent;
    if (intent->seq)
        json_object_set_new(json, "intent",
                            json_pack(INTENT, SLOT_NAME(intent->slot), intent->seq, intent->time,
                                      intent->attempt, action_names[intent->kind], intent->open,
                                      intent->accepted, intent->running, intent->hit, intent->claim,
                                      intent->policy));
    char *text = json_dumps(json, JSON_COMPACT);
    json_decref(json);
    return text;
}

static void load_intent(struct intent *intent, json_t *json)
{
    const char *side, *rule, *kind, *claim, *policy;
    json_int_t seq, time, attempt;
    int open, accepted, running, hit;
    if (json_unpack(json, INTENT, &side, &rule, &seq, &time, &attempt, &kind, &open, &accepted,
                    &running, &hit, &claim, &policy) < 0 ||
        slot_named(side, rule) < 0 || text_index(kind, action_names) < 0)
        return;
    *intent = (struct intent){.seq = seq,
                              .time = time,
                              .attempt = attempt,
                              .slot = slot_named(side, rule),
                              .kind = text_index(kind, action_names),
                              .open = open,
                              .accepted = accepted,
                              .running = running,
                              .hit = hit,
                              .claim = mem_copy(claim),
                              .policy = mem_copy(policy),
                              .unsure = open};
}

void docket_load(struct job *job, const char *text)
{
    json_t *json = json_loads(text, 0, nullptr), *entry;
    job->docket = mem_alloc(sizeof(*job->docket));
    job->docket->requeued = json_is_true(json_object_get(json, "requeued"));
    size_t index;
    json_array_foreach (json_object_get(json, "slots"), index, entry) {
        const char *side, *rule;
        int recorded, tries;
        json_int_t warned, delivered, signalled;
        if (json_unpack(entry, SLOT, &side, &rule, &recorded, &tries, &warned, &delivered,
                        &signalled) == 0 &&
            slot_named(side, rule) >= 0)
            *docket_slot(job, slot_named(side, rule)) = (struct slot){.recorded = recorded,
                                                                      .tries = tries,
                                                                      .warned = warned,
                                                                      .delivered = delivered,
                                                                      .signalled = signalled};
    }
    load_intent(&job->docket->intent, json_object_get(json, "intent"));
    json_decref(json);
}

#define RECEIPT "[ss II ss I]"

char *docket_receipt(const struct job *job, int slot)
{
    json_t *json = json_pack(RECEIPT, job->cluster->name, job->id, job->number, job->facts->attempt,
                             SLOT_NAME(slot), docket_peek(job, slot)->warned);
    char *text = json_dumps(json, JSON_COMPACT);
    json_decref(json);
    return text;
}

/* nullptr if the job or its attempt is gone. */
static struct slot *redeem(struct engine *engine, const char *receipt, struct job **job,
                           json_int_t *warned)
{
    json_t *json = json_loads(receipt, 0, nullptr);
    const char *cluster, *id, *side, *rule;
    json_int_t number, attempt;
    struct slot *slot = nullptr;
    if (json_unpack(json, RECEIPT, &cluster, &id, &number, &attempt, &side, &rule, warned) == 0 &&
        (*job = table_numbered(engine_cluster(engine, cluster), id, number)) &&
        (*job)->facts->attempt == attempt && slot_named(side, rule) >= 0)
        slot = docket_slot(*job, slot_named(side, rule));
    json_decref(json);
    return slot;
}

void docket_delivered(struct engine *engine, const char *receipt)
{
    struct job *job;
    json_int_t warned;
    struct slot *slot = redeem(engine, receipt, &job, &warned);
    if (!slot || !warned || slot->warned != warned || slot->delivered)
        return;
    slot->delivered = cluster_clock_ahead(job->cluster) + 1;
    job_save(job);
}

void docket_prepared(struct engine *engine, const char *receipt)
{
    struct job *job;
    json_int_t warned;
    struct slot *slot = redeem(engine, receipt, &job, &warned);
    if (slot && slot->preparation == PREPARING)
        slot->preparation = PREPARED;
}
