/* Reports the memory that is not the program's to free: caches, and what NVIDIA's code keeps. */
#include "common/sizes.h"
#include "harness/verdict/checks.h"

/* What a failed call keeps is a leak from this size on. Less hardly takes room from a retry. */
#define SMALLEST_LIBRARY_LEAK (16 * MEBIBYTE)

struct owner {
    const char *name;
    const struct cache *cache; /* It is NULL for one of NVIDIA's libraries. */
    struct amount memory;
    uint64_t handles;
    bool has_loose_bytes; /* Some of its memory lies under handles, and has no count of blocks. */
    bool lent_handles;    /* A framework, which is not judged, holds some of its handles. */
    bool shows_tensors;   /* It is a cache, and some of its blocks' tensors are seen. */
    bool hides_device, hides_pinned; /* It has such memory in which they are not. */
    uint64_t tensor_bytes;           /* What its live tensors take. */
    uint64_t usual_bytes;            /* What it held in the baseline. */
};

typedef LIST(struct owner) owner_list;

static struct owner *owner_of(owner_list *owners, const struct site *site)
{
    const char *library = site_is_judged(site) ? NULL : stack_library_of(&site->stack, site->call);
    const struct cache *cache = library ? NULL : stack_pool(&site->stack);
    const char *name = cache ? cache->name : library;

    if (!name)
        return NULL;
    FOR_EACH (owner, *owners)
        if (same(owner->name, name))
            return owner;
    PUSH(*owners, (struct owner){.name = name, .cache = cache});
    return &owners->items[owners->count - 1];
}

static void add_site(owner_list *owners, const struct site *site, bool in_baseline)
{
    struct amount left = site->totals.left;
    struct owner *owner = site->calls ? owner_of(owners, site) : NULL;

    if (!owner || kinds[calls[site->call].kind].is_descriptor)
        return;
    left.bytes += site->totals.idle_bytes;
    if (in_baseline) {
        owner->usual_bytes += left.bytes;
    } else if (kinds[calls[site->call].kind].is_memory) {
        owner->memory.count += left.count;
        owner->memory.bytes += left.bytes;
    } else if (!stack_is_runtimes_own(&site->stack, site->call)) {
        owner->handles += left.count;
        owner->memory.bytes += left.bytes;
        owner->has_loose_bytes |= left.bytes > 0;
        owner->lent_handles |= left.count && site->stack.cache && !site->stack.library;
    }
}

/* Finds out for each cache of the process whether its tensors are seen, and what they take. */
static void add_tensors(owner_list *owners, const struct process *process)
{
    struct table seen = {0};

    FOR_EACH (site, process->sites)
        if ((*site)->stack.is_tensor)
            table_set(&seen, (*site)->stack.cache->name, &seen);
    FOR_EACH (site, process->sites) {
        struct owner *owner = (*site)->calls ? owner_of(owners, *site) : NULL;
        if (!owner || !owner->cache)
            continue;

        bool is_seen = (*site)->totals.holds_tensors || table_get(&seen, owner->name);
        owner->shows_tensors |= is_seen;
        owner->hides_device |= !is_seen && (*site)->class == CLASS_ALLOC;
        owner->hides_pinned |= (*site)->class == CLASS_PINNED;
    }
    FOR_EACH (owner, *owners) {
        owner->shows_tensors |= table_get(&seen, owner->name) != NULL;
        FOR_EACH (site, process->sites)
            if ((*site)->stack.is_tensor && same((*site)->stack.cache->name, owner->name))
                owner->tensor_bytes += (*site)->totals.left.bytes;
    }
}

static void add_run(owner_list *owners, const struct run *run, bool in_baseline)
{
    FOR_EACH (process, run->processes)
        FOR_EACH (site, process->sites)
            add_site(owners, *site, in_baseline);
}

static bool hides_its_use(const struct owner *owner)
{
    return owner->cache && (!owner->shows_tensors || owner->hides_device);
}

static const char *holdings_text(const struct owner *owner)
{
    const char *size = format_size(owner->memory.bytes);
    text_list parts = {0};

    if (owner->has_loose_bytes || (owner->memory.bytes && !owner->memory.count))
        PUSH(parts, size);
    else if (owner->memory.count)
        PUSH(parts, format("%s in %s", size, format_count(owner->memory.count, "block")));
    if (owner->handles)
        PUSH(parts, format_count(owner->handles, "handle"));
    return join(&parts, " and ");
}

static struct finding note_for(const struct owner *owner, bool has_baseline)
{
    const char *held = format("%s holds %s", owner->name, holdings_text(owner));

    if (has_baseline && owner->usual_bytes != owner->memory.bytes)
        held = format("%s (baseline: %s)", held, format_size(owner->usual_bytes));
    if (hides_its_use(owner))
        held = format("%s; %s", held, owner->cache->advice);
    else if (owner->tensor_bytes)
        held = format("%s; live tensors take %s of that", held,
                      format_size(min_u64(owner->tensor_bytes, owner->memory.bytes)));
    return (struct finding){
        .kind = owner->cache ? NOTE_CACHE : NOTE_LIBRARY,
        .message = held,
        .bytes = owner->memory.bytes,
        .count = owner->memory.count,
    };
}

/* A pool that was trimmed or destroyed before the end only shows in a profile. */
static void note_reserve(const struct plan *plan, const struct process *process,
                         const struct site *site, struct verdict *verdict)
{
    const struct site_totals *totals = &site->totals;
    uint64_t bytes = totals->idle_bytes;

    if (!bytes && plan->profile && totals->peak_idle_bytes > POOL_STEP)
        bytes = totals->peak_idle_bytes;
    if (!bytes || site->stack.library || site->stack.cache)
        return;
    PUSH(verdict->notes,
         (struct finding){
             .kind = NOTE_CACHE,
             .message =
                 format("a stream-ordered pool %s %s idle; cudaMemPoolTrimTo() gives that back",
                        totals->idle_bytes ? "keeps" : "kept up to", format_size(bytes)),
             .bytes = bytes,
             .stack = &site->stack,
             .process = process,
         });
}

/* What a library sets up once in a failed call serves the retry too, and then it holds no more. */
static bool holds_much_more(const owner_list *owners, const char *library)
{
    FOR_EACH (owner, *owners)
        if (same(owner->name, library))
            return owner->memory.bytes >= owner->usual_bytes + SMALLEST_LIBRARY_LEAK;
    return false;
}

/*
 * A library call that failed has kept this memory, and gave the program no handle to free it by.
 * That harms only a program which goes on. It is a finding only for NCCL, whose source is open: a
 * closed library's leak would fail correct programs, and leave their authors nothing to mend.
 */
static void report_kept(const struct evidence *evidence, const owner_list *owners,
                        const struct process *process, const struct site *site,
                        struct verdict *verdict)
{
    const char *library = api_names[call_api(site->call)];
    bool is_leak = call_api(site->call) == API_NCCL && site->kept.bytes >= SMALLEST_LIBRARY_LEAK &&
                   evidence->baseline && verdict->outcome == OUTCOME_RECOVERED &&
                   holds_much_more(owners, library);
    struct finding finding = {
        .kind = is_leak ? FINDING_LEAK : NOTE_LIBRARY,
        .library = is_leak ? library : NULL,
        .message = format("%s kept %s in %s when %s failed", library, format_size(site->kept.bytes),
                          format_count(site->kept.count, "block"), site_call_name(site)),
        .bytes = site->kept.bytes,
        .count = site->kept.count,
        .stack = &site->stack,
        .process = process,
    };

    if (is_leak)
        PUSH(verdict->findings, finding);
    else
        PUSH(verdict->notes, finding);
}

static bool handles_were_followed(const struct run *run, const char *library)
{
    for (enum api api = 0; api < API_COUNT; api++)
        if (same(api_names[api], library))
            return run_saw_api(run, api);
    return false;
}

void report_caches(const struct evidence *evidence, struct verdict *verdict)
{
    owner_list owners = {0};

    add_run(&owners, evidence->run, false);
    if (evidence->baseline)
        add_run(&owners, evidence->baseline, true);
    FOR_EACH (process, evidence->run->processes) {
        FOR_EACH (site, process->sites) {
            note_reserve(evidence->plan, process, *site, verdict);
            if ((*site)->kept.bytes)
                report_kept(evidence, &owners, process, *site, verdict);
        }
    }
    FOR_EACH (process, evidence->run->processes)
        add_tensors(&owners, process);
    FOR_EACH (owner, owners) {
        if (owner->memory.count || owner->handles)
            PUSH(verdict->notes, note_for(owner, evidence->baseline != NULL));
        if (hides_its_use(owner))
            PUSH(verdict->unchecked, format("leaks inside %s's allocator", owner->name));
        else if (owner->hides_pinned)
            PUSH(verdict->unchecked,
                 format("leaks inside %s's pool of pinned memory", owner->name));
        else if (!owner->cache && (owner->memory.count || owner->handles) &&
                 (owner->lent_handles || !handles_were_followed(evidence->run, owner->name)))
            PUSH(verdict->unchecked, format("whether %s's handles were destroyed", owner->name));
    }
}
