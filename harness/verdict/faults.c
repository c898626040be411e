#include "harness/verdict/faults.h"

static int compare_faults(const void *left, const void *right)
{
    uint64_t a = ((const struct fault *)left)->site->faults.first_at;
    uint64_t b = ((const struct fault *)right)->site->faults.first_at;

    return (a > b) - (a < b);
}

fault_list run_faults(const struct run *run)
{
    fault_list faults = {0};

    FOR_EACH (process, run->processes)
        FOR_EACH (site, process->sites)
            if ((*site)->faults.count)
                PUSH(faults, (struct fault){process, *site});
    SORT(faults, compare_faults);
    return faults;
}
