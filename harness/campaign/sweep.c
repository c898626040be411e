#include "harness/campaign/sweep.h"

#include "harness/campaign/causes.h"
#include "harness/campaign/shortcuts.h"
#include "harness/campaign/targets.h"

static bool resume(struct series *series, bool wanted, struct progress *progress,
                   struct error *error)
{
    struct series_report *report = series->report;
    struct table saved = {0};

    if (!checkpoint_begin(&series->checkpoint, series->runner.baseline, wanted ? &saved : NULL,
                          error))
        return false;
    FOR_EACH (trial, report->trials) {
        const struct summary *summary = table_get(&saved, (*trial)->name);

        (*trial)->summary = summary;
        report->resumed += summary != NULL;
        progress->failed += summary && summary->findings.count;
    }
    if (report->resumed && series->checkpoint.environment_differs)
        PUSH(report->overview.unchecked,
             "whether the resumed runs still hold, as the environment is not the same");
    progress->total = report->trials.count;
    progress->done = report->resumed;
    return true;
}

static bool run_trials(struct series *series, bool resumes, struct error *error)
{
    const struct series_report *report = series->report;
    struct progress progress = {0};

    if (!resume(series, resumes, &progress, error) || !shortcuts_choose(series, error))
        return false;
    if (report->bad_baseline)
        return true;
    fprintf(stderr, "cufault: sweeping %s in %s\n", format_count(report->targets.count, "site"),
            format_count(progress.total - progress.done, "run"));
    progress_start(&progress);

    bool done = series_run(series, &report->trials, &progress, error);
    progress_end(&progress);
    return done;
}

static bool sweep(struct series *series, struct sweep_options options, struct error *error)
{
    const struct runner *runner = &series->runner;
    struct series_report *report = series->report;

    if (!checkpoint_open(&series->checkpoint, runner->files.prefix, error) ||
        !series_baseline(series, error))
        return false;
    if (report->bad_baseline)
        return true;
    if (!targets_choose(runner->campaign->plan, runner->baseline, options.all, report, error))
        return false;
    if (report->targets.count && !report->trials.count)
        PUSH(report->lone_doubts, EMPTY_SHARD);
    return !report->trials.count ||
           causes_find(series, run_trials(series, options.resume, error), error);
}

bool campaign_sweep(const struct campaign *campaign, struct sweep_options options,
                    struct series_report *report, struct error *error)
{
    struct series series;

    *report = (struct series_report){.is_sweep = true};

    bool done = series_open(&series, campaign, options.series, report, error) &&
                sweep(&series, options, error);
    return series_close(&series, done, error);
}
