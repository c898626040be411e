/* Judges the results of a run that ended as its baseline did, unless the program adapted. */
#include "harness/symbols/handler.h"
#include "harness/verdict/checks.h"
#include "harness/verdict/error_message.h"
#include "harness/verdict/recovery.h"
#include "harness/verdict/result_diff.h"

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

/*
 * Tells from a run's allocations whether the program asked for less once memory was short. Returns
 * NULL if it did not. Otherwise the result is a key, which is the same for two runs if the same
 * sites asked for the same smaller sizes from the same point on.
 */
static const char *adaptation_key(const struct run *baseline, const struct run *run)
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
                PUSH(shrunk, format("%s %" PRIu64 " %" PRIu64, site_key(*site),
                                    (*site)->sizes.smallest, (*site)->sizes.count_after_failure));
    }
    if (!shrunk.count && !(is_hidden && run->peak_bytes < baseline->peak_bytes))
        return NULL;
    if (!shrunk.count)
        FOR_EACH (fault, faults)
            PUSH(shrunk, format("%s %" PRIu64, site_key(fault->site), fault->site->calls));
    SORT(shrunk, compare_texts);
    return format_hash(join(&shrunk, "\n"));
}

static void add_finding(const struct run *run, finding_list *list, enum finding_kind kind,
                        const char *message, uint64_t count)
{
    const struct site *fault = run_last_fault(run, NULL);

    PUSH(*list, (struct finding){.kind = kind,
                                 .message = message,
                                 .count = count,
                                 .stack = fault ? &fault->stack : NULL});
}

static void compare_with_peer(const struct evidence *evidence, struct verdict *verdict)
{
    const struct site *fault = run_last_fault(evidence->peer, NULL);
    struct result_diff difference = compare_results(evidence, evidence->peer, true);

    if (!difference.message)
        return;
    add_finding(evidence->run, &verdict->findings, FINDING_WRONG_OUTPUT,
                format("from a run that adapted in the same way, %s", difference.message),
                difference.count);
    PUSH(verdict->findings.items[verdict->findings.count - 1].related,
         (struct related){"that run's call failed", fault ? &fault->stack : NULL, NULL});
    verdict->adaptation.missed_value = difference.value;
    verdict->wants_repeats = true;
}

/* Whoever uses a finder of batch sizes has asked for a smaller one, and need not be told of it. */
static bool was_told_to_adapt(const struct evidence *evidence)
{
    const struct handler *handler = first_handler(evidence->run);

    return handler && handler->lowers_batch_size &&
           adaptation_key(evidence->baseline, evidence->run);
}

/*
 * A program that says that it works in another way may change the lines that tell how it works. One
 * that also asks for less may change its results too. `announcement` is NULL for one that was told
 * to. Returns what is still wrong.
 */
static struct result_diff excuse_adapting(const struct evidence *evidence, const char *announcement,
                                          struct verdict *verdict)
{
    struct result_diff difference = compare_results(evidence, NULL, true);
    const char *key = adaptation_key(evidence->baseline, evidence->run);

    if (!key && difference.message)
        return difference;
    verdict->adaptation.announcement =
        announcement ? announcement
                     : format("%s lowered the batch size", first_handler(evidence->run)->key);
    add_finding(evidence->run, &verdict->notes, NOTE_ADAPTED,
                announcement ? format("the program %s, and said \"%s\"",
                                      key ? "asked for less" : "did without", announcement)
                             : verdict->adaptation.announcement,
                difference.count);
    if (!key)
        return difference;
    verdict->adaptation.key = key;
    verdict->adaptation.results = difference.message ? results_hash(evidence->run) : NULL;
    if (evidence->peer && same(key, adaptation_key(evidence->baseline, evidence->peer)))
        compare_with_peer(evidence, verdict);
    return (struct result_diff){.unchecked = difference.unchecked,
                                .inconclusive = difference.inconclusive};
}

/*
 * Returns the library inside which every fault hit, if the program cannot have seen any of them, or
 * else NULL. What a call returned is only known if it is hooked. Otherwise the program's silence
 * has to tell.
 */
static const char *library_that_hid(const struct evidence *evidence, const char *announcement)
{
    fault_list faults = run_faults(evidence->run);
    const char *message = error_message(evidence);
    bool has_noticed =
        announcement ||
        (message && (tells_of_a_failure(message) || text_matches(message, "(?i)error|fail|retry")));
    const char *library = NULL;

    FOR_EACH (fault, faults) {
        const struct site *site = fault->site;
        bool is_hooked = site->library_call != CALL_COUNT;
        const char *name =
            is_hooked ? api_names[call_api(site->library_call)] : site->stack.library;

        if (!name || (library && !same(name, library)) ||
            (is_hooked ? !site->library_result.known || site->library_result.status : has_noticed))
            return NULL;
        library = name;
    }
    return library;
}

static void add_wrong_output(const struct evidence *evidence, const struct result_diff *difference,
                             struct verdict *verdict)
{
    const char *library = library_that_hid(evidence, difference->announcement);
    const char *blame = library ? format("%s hid the failure from the program, and ", library) : "";

    add_finding(evidence->run, &verdict->findings, FINDING_WRONG_OUTPUT,
                format("%s%s", blame, difference->message), difference->count);
    verdict->findings.items[verdict->findings.count - 1].library = library;
}

void check_results(const struct evidence *evidence, struct verdict *verdict)
{
    const struct expect *expect = &evidence->plan->expect;

    if (evidence->run->unfollowed)
        PUSH(verdict->inconclusive,
             format("a file that the run changed may not be as it was, because it "
                    "could not be recorded: %s",
                    evidence->run->unfollowed));
    if (!command_ended_well(evidence) || !expect->same_output)
        return;
    if (!evidence->baseline) {
        PUSH(verdict->unchecked, "the output, because there is no baseline to compare with");
        return;
    }

    struct result_diff difference = compare_results(evidence, NULL, false);
    bool was_short = run_faults_fired(evidence->run) || evidence->run->caps.count;
    if (was_short && !expect->is_output_strict &&
        (difference.announcement || (difference.message && was_told_to_adapt(evidence))))
        difference = excuse_adapting(evidence, difference.announcement, verdict);
    add_all_once(&verdict->unchecked, &difference.unchecked);
    add_all_once(&verdict->inconclusive, &difference.inconclusive);
    if (difference.message)
        add_wrong_output(evidence, &difference, verdict);
    verdict->wants_repeats |= difference.message != NULL;
}
