/* Judges the results of a run that ended as its baseline did. */
#include "harness/verdict/adaptation.h"
#include "harness/verdict/checks.h"
#include "harness/verdict/products.h"

static void add_remark(const struct run *run, remark_list *list, const char *kind,
                       const char *message, uint64_t count)
{
    const struct site *fault = run_last_fault(run, NULL);

    PUSH(*list, (struct remark){.kind = kind,
                                .message = message,
                                .count = count,
                                .stack = fault ? &fault->stack : NULL});
}

static void compare_with_peer(const struct evidence *evidence, struct verdict *verdict)
{
    const struct site *fault = run_last_fault(evidence->peer, NULL);
    struct product_difference difference = products_compare(evidence, evidence->peer, true);

    if (!difference.message)
        return;
    add_remark(evidence->run, &verdict->findings, "wrong-output",
               format("from a run that adapted in the same way, %s", difference.message),
               difference.count);
    PUSH(verdict->findings.items[verdict->findings.count - 1].related,
         (struct related){"that run's call failed", fault ? &fault->stack : NULL, NULL});
    verdict->adaptation.missed_value = difference.value;
    verdict->wants_repeats = true;
}

/*
 * A program that says that it works in another way may change the lines that tell how it works. One
 * that also asks for less may change its results too. Returns what is still wrong.
 */
static struct product_difference excuse_adapting(const struct evidence *evidence,
                                                 const char *announcement, struct verdict *verdict)
{
    struct product_difference difference = products_compare(evidence, NULL, true);
    const char *way = adaptation_way(evidence->baseline, evidence->run);

    if (!way && difference.message)
        return difference;
    verdict->adaptation.announcement = announcement;
    add_remark(evidence->run, &verdict->notes, "adapted",
               format("the program %s, and said \"%s\"", way ? "asked for less" : "did without",
                      announcement),
               difference.count);
    if (!way)
        return difference;
    verdict->adaptation.way = way;
    verdict->adaptation.results = difference.message ? products_hash(evidence->run) : NULL;
    if (evidence->peer && same(way, adaptation_way(evidence->baseline, evidence->peer)))
        compare_with_peer(evidence, verdict);
    return (struct product_difference){.unchecked = difference.unchecked,
                                       .doubts = difference.doubts};
}

void check_results(const struct evidence *evidence, struct verdict *verdict)
{
    const struct expect *expect = &evidence->plan->expect;

    if (evidence->run->unfollowed)
        PUSH(verdict->doubts, format("a file that the run changed may not be as it was, because it "
                                     "could not be recorded: %s",
                                     evidence->run->unfollowed));
    if (!command_ended_well(evidence) || !expect->same_output)
        return;
    if (!evidence->baseline) {
        PUSH(verdict->unchecked, "the output, because there is no baseline to compare with");
        return;
    }

    struct product_difference difference = products_compare(evidence, NULL, false);
    bool was_short = run_faults_fired(evidence->run) || evidence->run->caps.count;
    if (was_short && difference.announcement && !expect->is_output_strict)
        difference = excuse_adapting(evidence, difference.announcement, verdict);
    add_all_once(&verdict->unchecked, &difference.unchecked);
    add_all_once(&verdict->doubts, &difference.doubts);
    if (difference.message)
        add_remark(evidence->run, &verdict->findings, "wrong-output", difference.message,
                   difference.count);
    verdict->wants_repeats |= difference.message != NULL;
}
