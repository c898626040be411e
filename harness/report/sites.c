#include "harness/report/sites.h"

#include "common/sizes.h"
#include "harness/verdict/growth.h"
#include "harness/verdict/holders.h"
#include "harness/verdict/profile.h"

enum {
    SHOWN_SITES = 15
};

struct entry {
    const struct process *process;
    const struct site *site;
    int64_t growth;
};

static const char *balance_text(const struct run *run, enum call_class class, uint64_t peak)
{
    struct exit_balance balance = balance_at_exit(run, class);

    return format("peak %s; at exit %s live, %s in caches, %s inside libraries", format_size(peak),
                  format_size(balance.live), format_size(balance.caches),
                  format_size(balance.libraries));
}

void sites_add_totals(struct page *page, const struct run *run)
{
    if (run_cuda_processes(run))
        page_add(page, "device", balance_text(run, CLASS_ALLOC, run->peak_bytes), NULL);
    if (run->pinned_peak)
        page_add(page, "pinned", balance_text(run, CLASS_PINNED, run->pinned_peak), NULL);
}

/* What grows comes first, then what is large. */
static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    uint64_t first[] = {a->growth > 0 ? (uint64_t)a->growth : 0, a->site->account.peak_bytes,
                        a->site->account.left.count, a->site->calls};
    uint64_t second[] = {b->growth > 0 ? (uint64_t)b->growth : 0, b->site->account.peak_bytes,
                         b->site->account.left.count, b->site->calls};

    for (size_t i = 0; i < COUNT_OF(first); i++)
        if (first[i] != second[i])
            return first[i] < second[i] ? 1 : -1;
    return 0;
}

/* A library's or a framework's handles would crowd the program's own sites out. */
static bool is_listed(const struct site *site)
{
    if (!site_makes_objects(site))
        return false;
    return kinds[calls[site->call].kind].is_memory || site->account.peak_bytes ||
           (site->account.left.count && site_is_judged(site));
}

static const char *growth_text(const struct entry *entry)
{
    if (!entry->growth)
        return judged_iterations(entry->process) ? "0" : "-";
    return format("%c%s", entry->growth > 0 ? '+' : '-',
                  format_size((uint64_t)(entry->growth > 0 ? entry->growth : -entry->growth)));
}

static const char *columns(const char *count, const char *live, const char *peak,
                           const char *growth, const char *call)
{
    return format("%7s %11s %11s%s  %-26s", count, live, peak,
                  growth ? format(" %14s", growth) : "", call);
}

static void add_entry(struct page *page, const struct entry *entry, bool with_growth)
{
    const struct site *site = entry->site;
    bool in_bytes = kinds[calls[site->call].kind].is_memory || site->account.peak_bytes;
    const struct stack *stack = &site->stack;
    const char *owner = stack->library || !stack->cache ? stack->library : stack->cache->name;
    const char *call =
        owner ? format("%s (%s)", site_call_name(site), owner) : site_call_name(site);

    page_add(page, "",
             columns(format("%" PRIu64, site->calls),
                     in_bytes ? format_size(site->account.left.bytes)
                              : format("%" PRIu64, site->account.left.count),
                     in_bytes ? format_size(site->account.peak_bytes) : "-",
                     with_growth ? growth_text(entry) : NULL,
                     page_in_process(page, call, entry->process)),
             stack);
}

void sites_print(const struct evidence *evidence, FILE *stream)
{
    struct page page = {.names_processes = run_cuda_processes(evidence->run) > 1, .is_table = true};
    bool with_growth = evidence->plan->iteration_text != NULL;
    LIST(struct entry) entries = {0};

    FOR_EACH (process, evidence->run->processes)
        FOR_EACH (site, process->sites)
            if (is_listed(*site))
                PUSH(entries, (struct entry){process, *site,
                                             bytes_per_iteration(process, &(*site)->growth)});
    if (!entries.count)
        return;
    SORT(entries, compare_entries);
    page_add(&page, "",
             format("%s  SITE", columns("CALLS", "AT EXIT", "PEAK",
                                        with_growth ? "PER ITERATION" : NULL, "CALL")),
             NULL);
    for (size_t i = 0; i < least(entries.count, SHOWN_SITES); i++)
        add_entry(&page, &entries.items[i], with_growth);
    if (entries.count > SHOWN_SITES)
        page_add(&page, "",
                 format("and %s, which --json lists",
                        format_count(entries.count - SHOWN_SITES, "smaller site")),
                 NULL);
    fputc('\n', stream);
    page_print(&page, stream);
}
