#include "harness/campaign/aftermath.h"

#include "harness/files/restore.h"
#include "harness/files/written.h"

/*
 * With no baseline, this is the user's only run. Its files stay, unless faults may have spoilt
 * them. A program that finishes under a cap has done its work.
 */
static bool settle_only_run(const struct undo *undo, const struct job *job, const struct run *run,
                            bool done, struct error *error)
{
    bool has_finished =
        run->ending.type == ENDED_BY_EXIT && run->ending.code == job->plan->baseline_code;
    uint64_t harmless = has_finished ? run_refusals(run) : 0;
    size_t count = 0;

    if (done && run_faults_fired(run) == harmless) {
        restore_nothing(undo->of_runs);
        return true;
    }
    if (!restore_overwritten(undo->of_runs, undo->keep, &count, error))
        return false;
    if (count)
        fprintf(
            stderr,
            "cufault: put back %s that the faulted run had changed; its versions are under %s\n",
            format_count(count, "file"), undo->keep);
    return true;
}

bool aftermath_settle(const struct undo *undo, const struct job *job, struct run *run, bool done,
                      struct error *error)
{
    text_list logs = {0};

    /* Runs that go side by side share their log, which is carried out when all have ended. */
    if (!job->undo_folder || job->is_beside_others)
        return true;
    if (job->with_faults && !job->baseline)
        return settle_only_run(undo, job, run, done, error);
    if (run->forked)
        PUSH(logs, undo->of_origin);
    PUSH(logs, undo->of_runs);
    if (done)
        written_collect(&logs, job->baseline, run);
    if (job->baseline || !done || run->timed_out)
        return undo_restore(undo, undo->of_runs, error);
    restore_nothing(undo->of_runs);
    return true;
}
