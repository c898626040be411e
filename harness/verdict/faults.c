#include "harness/verdict/faults.h"

static int compare_faults(const void *left, const void *right)
{
    uint64_t a = ((const struct fault *)left)->fired->first_at;
    uint64_t b = ((const struct fault *)right)->fired->first_at;

    return (a > b) - (a < b);
}

fault_list run_faults(const struct run *run)
{
    fault_list faults = {0};

    FOR_EACH (process, run->processes) {
        FOR_EACH (site, process->sites) {
            if ((*site)->faults.count)
                PUSH(faults, (struct fault){process, *site, &(*site)->faults});
            for (int cause = 0; cause < REFUSAL_CAUSES; cause++)
                if ((*site)->refusals[cause].count)
                    PUSH(faults, (struct fault){process, *site, &(*site)->refusals[cause]});
        }
    }
    SORT(faults, compare_faults);
    return faults;
}

bool fault_is_refusal(const struct fault *fault)
{
    return fault->fired != &fault->site->faults;
}

const char *fault_cause(const struct fault *fault)
{
    static const char *const causes[] = {[REFUSED_BY_CAP] = "cap",
                                         [REFUSED_BY_PINNED_CAP] = "pinned_cap",
                                         [REFUSED_BY_DELAY] = "delay"};

    return fault_is_refusal(fault) ? causes[fault->fired - fault->site->refusals] : "rule";
}

const struct status *fault_status(const struct fault *fault)
{
    return status_by_code(call_api(fault->site->call), fault->fired->status);
}

bool fault_surfaced(const struct fault *fault)
{
    return fault->site->surfacing.known && fault->site->enclosing != CALL_COUNT;
}

const struct status *fault_surfaced_as(const struct fault *fault)
{
    const struct surfacing *surfacing = &fault->site->surfacing;

    if (!fault_surfaced(fault))
        return NULL;
    return surfacing->by_cudnn_8
               ? status_of_cudnn_8(surfacing->status)
               : status_by_code(call_api(fault->site->enclosing), surfacing->status);
}

const char *fault_call_text(const struct site *site, uint64_t size)
{
    const char *call = site_call_name(site);

    if (calls[site->call].kind == KIND_CONTEXT)
        return format("the context for %s", call);
    return size ? format("%s(%s)", call, format_size(size)) : call;
}
