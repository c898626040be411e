#include "harness/verdict/adaptation.h"

#include "harness/util/table.h"
#include "harness/verdict/faults.h"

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
                sizes->smallest = least(sizes->smallest, (*site)->sizes.smallest);
                sizes->largest = most(sizes->largest, (*site)->sizes.largest);
            }
        }
    }
    return all;
}

/* `usual` is NULL for a site that the baseline does not reach. `denied` is the largest failure. */
static bool has_shrunk(const struct site *site, const struct granted_sizes *usual, uint64_t denied)
{
    const struct granted_sizes *sizes = &site->sizes;
    uint64_t failed = site->faults.size;

    for (int cause = 0; cause < REFUSAL_CAUSES; cause++)
        failed = most(failed, site->refusals[cause].size);
    if (sizes->retried && sizes->retried < failed)
        return true;
    if (usual)
        return sizes->smallest < usual->smallest || sizes->largest < usual->largest;
    return sizes->late_count && sizes->smallest < denied;
}

const char *adaptation_way(const struct run *baseline, const struct run *run)
{
    struct table usual = sizes_by_site(baseline);
    fault_list faults = run_faults(run);
    text_list shrunk = {0};
    bool is_hidden = false;
    uint64_t denied = 0;

    /* A pool hides the program's requests, and a program that saw a cap may fail no call. */
    FOR_EACH (fault, faults) {
        denied = most(denied, fault->fired->size);
        is_hidden |= fault->site->stack.cache || fault->site->stack.library;
    }
    FOR_EACH (process, run->processes) {
        is_hidden |= process->saw_a_limit;
        FOR_EACH (site, process->sites)
            if ((*site)->sizes.largest &&
                has_shrunk(*site, table_get(&usual, site_key(*site)), denied))
                PUSH(shrunk, format("%s %" PRIu64 " %" PRIu64, site_key(*site),
                                    (*site)->sizes.smallest, (*site)->sizes.late_count));
    }
    if (!shrunk.count && is_hidden && run->peak_bytes < baseline->peak_bytes)
        FOR_EACH (fault, faults)
            PUSH(shrunk, format("%s %" PRIu64, site_key(fault->site), fault->site->calls));
    if (!shrunk.count && !(is_hidden && run->peak_bytes < baseline->peak_bytes))
        return NULL;
    SORT(shrunk, compare_texts);
    return format_hash(join(&shrunk, "\n"));
}
