/* The keys of `expect` other than the outcome, the leaks and the baseline's output. */
#include "harness/verdict/checks.h"
#include "harness/verdict/error_message.h"

/* `key` is the key of `expect` that is not met. `subject` tells apart its several failures. */
static void add_finding(struct verdict *verdict, const char *key, const char *subject,
                        const char *message)
{
    PUSH(verdict->findings, (struct finding){.kind = FINDING_EXPECTATION,
                                             .message = format("%s: %s", key, message),
                                             .check = key,
                                             .subject = subject,
                                             .count = 1});
}

static void check_exit_code(const struct expect *expect, const struct run *run,
                            struct verdict *verdict)
{
    text_list codes = {0};

    FOR_EACH (code, expect->exit_codes) {
        if (run->ending.type == ENDED_BY_EXIT && run->ending.code == *code)
            return;
        PUSH(codes, format("%d", *code));
    }
    if (codes.count)
        add_finding(verdict, "exit_code",
                    format("%d %d", run->ending.type,
                           run->ending.type == ENDED_BY_EXIT ? 0 : run->ending.code),
                    format("expected %s, got %s", join(&codes, " or "), ending_text(run->ending)));
}

static bool prints(const struct output *output, const struct pattern *pattern)
{
    return pattern_matches(pattern, output->text ? output->text : "");
}

/*
 * Each pattern must match one of the two outputs, which may be the same one. A finding's subject is
 * its pattern, unless `subject` is given.
 */
static void check_patterns(const char *key, const char *subject, const pattern_list *patterns,
                           const struct output *one, const struct output *other,
                           struct verdict *verdict)
{
    FOR_EACH (pattern, *patterns) {
        if (prints(one, pattern) || (other != one && prints(other, pattern)))
            continue;
        if (one->truncated || other->truncated)
            PUSH(verdict->inconclusive,
                 format("%s: the output is too long to search for '%s'", key, pattern->text));
        else
            add_finding(verdict, key, subject ? subject : pattern->text,
                        format("nothing printed matches '%s'", pattern->text));
    }
}

static bool same_contents(const struct file_state *a, const struct file_state *b)
{
    return a->exists == b->exists && a->size == b->size && a->hash == b->hash;
}

static void check_file(const struct evidence *evidence, size_t index, struct verdict *verdict)
{
    const char *path = evidence->plan->expect.same_files.items[index];
    const struct file_state *usual = &evidence->baseline->files.items[index];
    const struct file_state *actual = &evidence->run->files.items[index];
    bool varies = false;

    FOR_EACH (repeat, evidence->repeats)
        varies |= !same_contents(usual, &(*repeat)->files.items[index]);
    verdict->wants_repeats |= !varies && usual->exists && !same_contents(usual, actual);
    if (!usual->exists)
        PUSH(verdict->inconclusive,
             format("same_files: the baseline left no readable file %s", path));
    else if (!actual->exists || (usual->written && !actual->written))
        add_finding(verdict, "same_files", format("missing %s", path),
                    format("the faulted run did not write %s", path));
    else if (varies && !same_contents(usual, actual))
        PUSH(verdict->inconclusive, format("same_files: %s differs between two baselines", path));
    else if (!same_contents(usual, actual))
        add_finding(verdict, "same_files", path, format("%s differs from the baseline's", path));
}

static void check_files(const struct evidence *evidence, struct verdict *verdict)
{
    size_t count = evidence->plan->expect.same_files.count;

    if (count && !evidence->baseline)
        PUSH(verdict->inconclusive, "same_files: there is no baseline to compare with");
    else if (count && !command_ended_well(evidence))
        PUSH(verdict->unchecked, "same_files, because the program did not recover");
    else
        for (size_t i = 0; i < count; i++)
            check_file(evidence, i, verdict);
}

static const struct site *largest_site(const struct run *run)
{
    const struct site *largest = NULL;

    FOR_EACH (process, run->processes)
        FOR_EACH (site, process->sites)
            if ((*site)->class == CLASS_ALLOC &&
                (!largest || (*site)->totals.peak_bytes > largest->totals.peak_bytes))
                largest = *site;
    return largest;
}

static void check_peak(const struct expect *expect, const struct run *run, struct verdict *verdict)
{
    if (run->peak_bytes <= expect->max_peak)
        return;
    add_finding(verdict, "max_peak", NULL,
                format("the peak of %s is %s over the limit", format_size(run->peak_bytes),
                       format_size(run->peak_bytes - expect->max_peak)));

    struct finding *finding = &verdict->findings.items[verdict->findings.count - 1];
    const struct site *site = largest_site(run);
    finding->bytes = run->peak_bytes;
    finding->stack = site ? &site->stack : NULL;
}

void check_expectations(const struct evidence *evidence, struct verdict *verdict)
{
    const struct expect *expect = &evidence->plan->expect;
    const struct run *run = evidence->run;

    check_exit_code(expect, run, verdict);
    /* Each message that the program gives in place of the expected one is a defect of its own. */
    if (verdict->outcome == OUTCOME_CLEAN_ERROR && expect->error_output.count)
        check_patterns("error_output", message_without_numbers(error_message(evidence)),
                       &expect->error_output, &run->err, &run->out, verdict);
    check_patterns("stdout", NULL, &expect->stdout_patterns, &run->out, &run->out, verdict);
    check_patterns("stderr", NULL, &expect->stderr_patterns, &run->err, &run->err, verdict);
    check_files(evidence, verdict);
    check_peak(expect, run, verdict);
}
