#include "inject/hooks/effects.h"

#include <string.h>

#include "common/sizes.h"
#include "inject/hooks/captures.h"
#include "inject/hooks/enclosure.h"
#include "inject/hooks/poison.h"
#include "inject/record/journal.h"
#include "inject/record/roots.h"
#include "inject/record/session.h"
#include "inject/record/shares.h"
#include "inject/record/sites.h"

static uint64_t output_of(const struct invocation *call)
{
    uint64_t value = 0;

    if (call->arguments.out)
        memcpy(&value, call->arguments.out, sizeof value);
    return value;
}

static void add(struct recorder *recorder, const struct object *object, uint64_t made_in)
{
    roots_publish_ledger(&recorder->ledger);
    if (object->id && !ledger_add(&recorder->ledger, object, made_in))
        session_note_gap(GAP_RECORDS);
}

static struct object object_from(const struct invocation *call, uint64_t id)
{
    return (struct object){
        .kind = (uint8_t)calls[call->id].kind,
        .id = id,
        .context = call->placement.context,
        .device = (int16_t)call->placement.device,
        .on_host = call->placement.on_host,
        .managed = call->placement.managed,
        .charge_type = (uint8_t)call->charge.type,
        .card = (int8_t)call->charge.card,
    };
}

static void note_graph_memory(struct recorder *recorder)
{
    recorder->has_graph_memory = true;
    session_note_gap(GAP_GRAPH_MEMORY);
}

/* A reserve is shown at the site that last used it, which tells whose cache it is. */
static void note_pool_user(const struct invocation *call)
{
    struct pool *pool = call->charge.pool;

    if (pool && call->site)
        footprint_show_idle(pool, &call->site->account);
}

static void note_freeing_stream(const struct recorder *recorder, const struct invocation *call)
{
    const struct object *block =
        ledger_find(&recorder->ledger, KIND_ASYNC, call->arguments.object, 0);

    if (block && block->state == OBJECT_LIVE && block->charge_type == CHARGE_POOLED)
        footprint_note_stream(block->pool, invocation_stream(call));
}

static void note_activity(uint64_t time)
{
    struct journal_header *header = journal_open();

    if (header && !header->first_active_at)
        header->first_active_at = time;
    if (header)
        header->last_active_at = time;
}

static void note_size(struct site_record *site, const struct object *object)
{
    struct granted_sizes *sizes = &site->sizes;

    sizes->smallest = sizes->smallest ? least(sizes->smallest, object->size) : object->size;
    sizes->largest = most(sizes->largest, object->size);
    if (!object->failures_before)
        return;
    sizes->late_count++;
    if (!sizes->retried && (site->faults.count || refusal_count(site->refusals)))
        sizes->retried = object->size;
}

void effects_set_maker(struct object *object, const struct recorder *recorder,
                       struct site_record *site)
{
    object->account = site ? &site->account : NULL;
    object->made_at = site ? journal_offset(&site->record) : 0;
    object->freed_at = 0;
    object->is_cache = site && site->answer.is_cache;
    object->failures_before = recorder->failures;
    if (site && object->size)
        note_size(site, object);
}

static void add_made(struct recorder *recorder, const struct invocation *call, uint64_t id)
{
    const struct arguments *arguments = &call->arguments;
    struct object object = object_from(call, id);

    if (call->placement.captured && object.kind == KIND_ASYNC) {
        note_graph_memory(recorder);
        return;
    }
    object.size = arguments->pitch ? *arguments->pitch * arguments->rows : arguments->size;
    effects_set_maker(&object, recorder, call->site);

    /* A mapping that is left shows as the allocation that it keeps alive. */
    if (object.kind == KIND_MAPPING) {
        object.backing = arguments->source;
        object.account = NULL;
    }
    if (object.kind == KIND_ASYNC)
        object.pool = call->charge.pool;
    note_pool_user(call);
    add(recorder, &object, enclosure_stamp(recorder->ledger.serial + 1));
    if (call->charge.pool && call->is_measured)
        footprint_note_idle_peak(call->charge.pool);
    if (kinds[object.kind].is_memory)
        note_activity(recorder->ledger.time);
}

/* For what the program may be handed many times, and cannot leak. */
static void add_once(struct recorder *recorder, const struct invocation *call)
{
    struct object object = object_from(call, output_of(call));
    const struct object *known = ledger_find(&recorder->ledger, object.kind, object.id, 0);

    if (known && known->state == OBJECT_LIVE)
        return;
    object.context = object.id;
    object.size = call->charge.size;
    add(recorder, &object, 0);
    if (object.kind == KIND_CONTEXT)
        poison_start_context();
}

/* The site tells the harness that the program has reset the device, and where. */
static void end_context(struct recorder *recorder, uint64_t context, const struct invocation *call)
{
    if (context && journal_open())
        sites_find(call->id, calls[call->id].class, CALL_COUNT);
    ledger_end_context(&recorder->ledger, context, call->ticket);
    shares_note_sync();
    captures_end_context(context);
    poison_end_context(context);
}

static void apply_to_context(struct recorder *recorder, const struct invocation *call)
{
    enum call_effect effect = calls[call->id].effect;
    uint64_t *primary = &recorder->primary_contexts[(unsigned)call->arguments.device % MAX_DEVICES];

    if (effect == EFFECT_PRIMARY_START) {
        *primary = output_of(call);
        add_once(recorder, call);
    } else if (effect == EFFECT_CONTEXT_END) {
        end_context(recorder, call->arguments.object, call);
    } else if (!call->placement.primary_is_active) {
        end_context(recorder, *primary, call);
    }
}

void effects_apply(struct recorder *recorder, const struct invocation *call)
{
    const struct call *row = &calls[call->id];
    struct release release = {row->kind, call->arguments.object, call->ticket,
                              invocation_site(call), enclosure_call() != CALL_COUNT};

    switch (row->effect) {
    case EFFECT_MAKE:
    case EFFECT_CAPTURE_END:
        add_made(recorder, call, output_of(call));
        break;
    case EFFECT_REGISTER:
    case EFFECT_MAP:
        add_made(recorder, call, call->arguments.object);
        break;
    case EFFECT_LEND:
    case EFFECT_CONTEXT_START:
        add_once(recorder, call);
        break;
    case EFFECT_RELEASE:
        if (row->kind == KIND_ASYNC)
            note_freeing_stream(recorder, call);
        ledger_release(&recorder->ledger, &release);
        break;
    case EFFECT_UNMAP:
        ledger_unmap(&recorder->ledger, &release, call->arguments.size);
        break;
    case EFFECT_RETAIN:
        ledger_retain(&recorder->ledger, output_of(call));
        break;
    case EFFECT_GRAPH_MEMORY:
        if (call->arguments.size)
            note_graph_memory(recorder);
        break;
    case EFFECT_SYNC:
        shares_note_sync();
        break;
    case EFFECT_PRIMARY_START:
    case EFFECT_PRIMARY_END:
    case EFFECT_CONTEXT_END:
        apply_to_context(recorder, call);
        break;
    default:
        break;
    }
}

void effects_note_failure(struct recorder *recorder, const struct invocation *call)
{
    const struct call *row = &calls[call->id];

    recorder->failures = (uint8_t)(recorder->failures % UINT8_MAX + 1);
    if (class_allocates(row->class) && row->class != CLASS_HANDLE && row->effect != EFFECT_REGISTER)
        recorder->failed_allocation =
            (struct failed_allocation){invocation_site(call), call->arguments.size};
}
