#include "harness/verdict/holders.h"

#include "common/sizes.h"

struct holder {
    const char *name;
    const struct cache *cache; /* NULL for one of NVIDIA's libraries */
    struct amount memory;
    uint64_t handles;
    bool has_loose_bytes; /* under handles, whose blocks are not counted */
    bool lent_handles;    /* to a framework, which is not judged */
    uint64_t usual_bytes; /* in the baseline */
};

typedef LIST(struct holder) holder_list;

bool site_is_judged(const struct site *site)
{
    return stack_is_judged(&site->stack, site->call);
}

static struct holder *holder_of(holder_list *holders, const struct site *site)
{
    const char *library = site_is_judged(site) ? NULL : stack_library_of(&site->stack, site->call);
    const struct cache *cache = library ? NULL : stack_pool(&site->stack);
    const char *name = cache ? cache->name : library;

    if (!name)
        return NULL;
    FOR_EACH (holder, *holders)
        if (same(holder->name, name))
            return holder;
    PUSH(*holders, (struct holder){.name = name, .cache = cache});
    return &holders->items[holders->count - 1];
}

static void add_site(holder_list *holders, const struct site *site, bool in_baseline)
{
    struct amount left = site->account.left;
    struct holder *holder = site->calls ? holder_of(holders, site) : NULL;

    if (!holder || kinds[calls[site->call].kind].is_descriptor)
        return;
    left.bytes += site->account.idle_bytes;
    if (in_baseline) {
        holder->usual_bytes += left.bytes;
    } else if (kinds[calls[site->call].kind].is_memory) {
        holder->memory.count += left.count;
        holder->memory.bytes += left.bytes;
    } else if (!stack_is_runtimes_own(&site->stack, site->call)) {
        holder->handles += left.count;
        holder->memory.bytes += left.bytes;
        holder->has_loose_bytes |= left.bytes > 0;
        holder->lent_handles |= left.count && site->stack.cache && !site->stack.library;
    }
}

static void add_run(holder_list *holders, const struct run *run, bool in_baseline)
{
    FOR_EACH (process, run->processes)
        FOR_EACH (site, process->sites)
            add_site(holders, *site, in_baseline);
}

static const char *holdings_text(const struct holder *holder)
{
    const char *size = format_size(holder->memory.bytes);
    text_list parts = {0};

    if (holder->has_loose_bytes || (holder->memory.bytes && !holder->memory.count))
        PUSH(parts, size);
    else if (holder->memory.count)
        PUSH(parts, format("%s in %s", size, format_count(holder->memory.count, "block")));
    if (holder->handles)
        PUSH(parts, format_count(holder->handles, "handle"));
    return join(&parts, " and ");
}

static struct remark remark_on(const struct holder *holder, bool has_baseline)
{
    const char *held = format("%s holds %s", holder->name, holdings_text(holder));

    if (has_baseline && holder->usual_bytes != holder->memory.bytes)
        held = format("%s (baseline: %s)", held, format_size(holder->usual_bytes));
    return (struct remark){
        .kind = holder->cache ? "cache" : "library",
        .message = holder->cache ? format("%s; %s", held, holder->cache->advice) : held,
        .bytes = holder->memory.bytes,
        .count = holder->memory.count,
    };
}

/* A pool that was trimmed or destroyed before the end only shows in a profile. */
static void note_reserve(const struct plan *plan, const struct process *process,
                         const struct site *site, struct verdict *verdict)
{
    const struct account *account = &site->account;
    uint64_t bytes = account->idle_bytes;

    if (!bytes && plan->profile && account->peak_idle_bytes > POOL_STEP)
        bytes = account->peak_idle_bytes;
    if (!bytes || site->stack.library || site->stack.cache)
        return;
    PUSH(verdict->notes,
         (struct remark){
             .kind = "cache",
             .message =
                 format("a stream-ordered pool %s %s idle; cudaMemPoolTrimTo() gives that back",
                        account->idle_bytes ? "keeps" : "kept up to", format_size(bytes)),
             .bytes = bytes,
             .stack = &site->stack,
             .process = process,
         });
}

/* The program was given no handle with which to free this. */
static void note_kept(const struct process *process, const struct site *site,
                      struct verdict *verdict)
{
    if (site->kept.bytes)
        PUSH(verdict->notes,
             (struct remark){
                 .kind = "library",
                 .message = format("%s kept %s in %s when %s failed",
                                   api_names[call_api(site->call)], format_size(site->kept.bytes),
                                   format_count(site->kept.count, "block"), site_call_name(site)),
                 .bytes = site->kept.bytes,
                 .count = site->kept.count,
                 .stack = &site->stack,
                 .process = process,
             });
}

static bool handles_were_followed(const struct run *run, const char *library)
{
    for (enum api api = 0; api < API_COUNT; api++)
        if (same(api_names[api], library))
            return run_saw_api(run, api);
    return false;
}

void note_holders(const struct evidence *evidence, struct verdict *verdict)
{
    holder_list holders = {0};

    FOR_EACH (process, evidence->run->processes) {
        FOR_EACH (site, process->sites) {
            note_reserve(evidence->plan, process, *site, verdict);
            note_kept(process, *site, verdict);
        }
    }
    add_run(&holders, evidence->run, false);
    if (evidence->baseline)
        add_run(&holders, evidence->baseline, true);
    FOR_EACH (holder, holders) {
        if (holder->memory.count || holder->handles)
            PUSH(verdict->notes, remark_on(holder, evidence->baseline != NULL));
        if (holder->cache)
            PUSH(verdict->unchecked, format("leaks inside %s's allocator", holder->name));
        else if ((holder->memory.count || holder->handles) &&
                 (holder->lent_handles || !handles_were_followed(evidence->run, holder->name)))
            PUSH(verdict->unchecked, format("whether %s's handles were destroyed", holder->name));
    }
}
