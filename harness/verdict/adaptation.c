#include "harness/verdict/adaptation.h"

#include "common/hash.h"
#include "harness/symbols/handler.h"
#include "harness/verdict/recovery.h"

static struct table sizes_by_site(const struct run *run)
{
    struct table all = {0};

    FOR_EACH (process, run->processes) {
        FOR_EACH (site, process->sites) {
            const char *key = (*site)->sizes.largest ? site_key(*site) : NULL;
            struct granted_sizes *sizes = key ? table_get(&all, key) : NULL;

            if (key && !sizes) {
                sizes = NEW(struct granted_sizes);
                *sizes = (*site)->sizes;
                table_set(&all, key, sizes);
            } else if (key) {
                sizes->smallest = min_u64(sizes->smallest, (*site)->sizes.smallest);
                sizes->largest = max_u64(sizes->largest, (*site)->sizes.largest);
            }
        }
    }
    return all;
}

/* `usual` is NULL for a site that the baseline does not reach. `denied` is the largest failure. */
static bool has_shrunk(const struct site *site, const struct granted_sizes *usual, uint64_t denied)
{
    const struct granted_sizes *sizes = &site->sizes;

    if (sizes->retried && sizes->retried < site_extremes(site).size)
        return true;
    if (usual)
        return sizes->smallest < usual->smallest || sizes->largest < usual->largest;
    return sizes->count_after_failure && sizes->smallest < denied;
}

/* A site that gets nothing after the failure has settled for the most that it got before. */
static const char *sizes_text(const struct site *site)
{
    const struct granted_sizes *sizes = &site->sizes;

    return format("%s %" PRIu64 " %" PRIu64, site_key(site),
                  sizes->count_after_failure ? sizes->smallest : sizes->largest,
                  sizes->count_after_failure);
}

/*
 * Tells from a run's allocations whether the program asked for less once memory was short. Returns
 * NULL if it did not. Otherwise the result is a key, which is the same for two runs if the same
 * sites asked for the same smaller sizes from the same point on.
 */
static const char *key_by_sizes(const struct run *baseline, const struct run *run)
{
    struct table usual = sizes_by_site(baseline);
    fault_list faults = run_faults(run);
    text_list shrunk = {0};
    bool is_hidden = false;
    uint64_t denied = 0;

    /*
     * A pool hides the program's own requests, and a program that saw a cap may fail no call at
     * all. In both cases only a lower peak shows that it asked for less.
     */
    FOR_EACH (fault, faults) {
        denied = max_u64(denied, fault->fired->size);
        is_hidden |= fault->site->stack.cache || fault->site->stack.library;
    }
    FOR_EACH (process, run->processes) {
        is_hidden |= process->saw_a_limit;
        FOR_EACH (site, process->sites)
            if ((*site)->sizes.largest &&
                has_shrunk(*site, table_get(&usual, site_key(*site)), denied))
                PUSH(shrunk, sizes_text(*site));
    }
    if (!shrunk.count && !(is_hidden && run->peak_bytes < baseline->peak_bytes))
        return NULL;
    if (!shrunk.count)
        FOR_EACH (fault, faults)
            PUSH(shrunk, format("%s %" PRIu64, site_key(fault->site), fault->site->calls));
    SORT(shrunk, compare_texts);
    return format_hash(join(&shrunk, "\n"));
}

/* The state of one generator over all processes. It is 0 if none has told it. */
static uint64_t random_state(const struct run *run, int generator)
{
    uint64_t sum = 0;

    FOR_EACH (process, run->processes)
        sum += process->random_states[generator];
    return sum;
}

/*
 * A failed attempt uses up random numbers, as for dropout, and its retry gets the next ones. This
 * returns 0 if the run has ended with the baseline's states, and else a hash of its own. A
 * generator that has no seed ends differently in every run, and so shows nothing.
 */
static uint64_t shift_of_generators(const struct evidence *evidence, const struct run *run)
{
    uint64_t hash = 0;

    for (int generator = 0; generator < RANDOM_GENERATORS; generator++) {
        uint64_t usual = random_state(evidence->baseline, generator);
        uint64_t state = random_state(run, generator);
        bool repeats = generator == GENERATOR_OF_DEVICE || evidence->repeats.count;

        FOR_EACH (repeat, evidence->repeats)
            repeats &= random_state(*repeat, generator) == usual;
        if (repeats && state && state != usual)
            hash = hash_mix(hash, state);
    }
    return hash;
}

static bool is_guarded_alike(const struct stack *one, const struct stack *other)
{
    return one->handler && same(one->handler->key, other->handler->key) &&
           one->handler->callers == other->handler->callers &&
           stack_shared_callers(one, other) + 1 >= one->handler->callers;
}

/*
 * Counts the attempts that the handler's code had begun when the call failed. Its first tensor that
 * depends on the batch's size shows that best, as those before it may be made only once.
 */
static uint64_t count_attempts(const struct evidence *evidence, const struct fault *fault)
{
    struct table usual = sizes_by_site(evidence->baseline);
    const struct site *marker = NULL;

    FOR_EACH (entry, fault->process->sites) {
        const struct site *site = *entry;

        if (site->class != CLASS_TENSOR || !is_guarded_alike(&site->stack, &fault->site->stack))
            continue;

        const struct granted_sizes *sizes = table_get(&usual, site_key(site));
        bool has_shrunk = sizes && site->sizes.smallest < sizes->smallest;
        marker = !marker || has_shrunk ? site : marker;
        if (has_shrunk)
            break;
    }
    return marker ? sub_sat(marker->calls, marker->sizes.count_after_failure) : 0;
}

/*
 * Which of a framework's many sizes look smaller depends on the tensor that has failed. But one
 * handler, in the same attempt, does the same about each of them.
 */
static const char *key_by_handler(const struct evidence *evidence, const struct run *run)
{
    fault_list faults = run_faults(run);
    const struct site *site = faults.count ? faults.items->site : NULL;

    if (!site || site->class != CLASS_TENSOR || !site->stack.handler || run_faults_fired(run) > 1)
        return NULL;

    size_t callers = site->stack.handler->callers - 1;
    struct stack outer = {.frames = {site->stack.frames.items + site->stack.frames.count - callers,
                                     callers, callers}};
    return format("%s %" PRIu64 "\n%s", site->stack.handler->key,
                  count_attempts(evidence, faults.items), stack_key(&outer, false));
}

const char *adaptation_key(const struct evidence *evidence, const struct run *run)
{
    const char *sizes = key_by_sizes(evidence->baseline, run);
    const char *handler = key_by_handler(evidence, run);
    uint64_t shift = run_last_fault(run, NULL) ? shift_of_generators(evidence, run) : 0;

    if (!sizes && !shift)
        return NULL;
    if (!sizes && !handler)
        sizes = format("%s %" PRIu64, site_key(run_last_fault(run, NULL)), run_faults_fired(run));
    return format_hash(format("%s %" PRIx64, handler ? handler : sizes, shift));
}

const char *silent_adaptation(const struct evidence *evidence)
{
    const struct handler *handler = first_handler(evidence->run);

    /* Whoever uses a finder of batch sizes has asked for a smaller one, and need not be told of it.
     */
    if (handler && handler->lowers_batch_size && key_by_sizes(evidence->baseline, evidence->run))
        return format("%s lowered the batch size", handler->key);
    if (run_last_fault(evidence->run, NULL) && !faults_were_absorbed(evidence->run) &&
        shift_of_generators(evidence, evidence->run))
        return "the retry drew other random numbers, as the handler does not put the generator's "
               "state back";
    return NULL;
}
