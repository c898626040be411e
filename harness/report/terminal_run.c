/* Prints the report of `cufault run`, with the totals and tables of a profile. */
#include "common/sizes.h"
#include "harness/report/terminal_parts.h"

enum {
    SHOWN_SITES = 15
};

static void add_totals(struct page *page, const char *label, json_object *memory, uint64_t peak)
{
    page_add(page, label,
             format("peak %s; at exit %s live, %s in caches, %s inside libraries",
                    format_size(peak), format_size(get_number(memory, "live_bytes")),
                    format_size(get_number(memory, "cache_bytes")),
                    format_size(get_number(memory, "library_bytes"))),
             NULL);
}

static void add_tensor_totals(struct page *page, json_object *tensors)
{
    page_add(page, "tensors",
             format("peak %s; at exit %s in %s", format_size(get_number(tensors, "peak_bytes")),
                    format_size(get_number(tensors, "live_bytes")),
                    format_count(get_number(tensors, "live_count"), "tensor")),
             NULL);
}

/* What grows comes first, then what is large. get_number() reads a negative growth as 0. */
static int compare_sites(const void *left, const void *right)
{
    static const char *const keys[] = {"bytes_per_iteration", "peak_bytes", "live_count", "calls"};
    int order = 0;

    for (size_t i = 0; !order && i < COUNT_OF(keys); i++)
        order = compare_numbers(get_number(*(json_object *const *)right, keys[i]),
                                get_number(*(json_object *const *)left, keys[i]));
    return order;
}

static bool holds_bytes(json_object *site)
{
    return get_number(site, "peak_bytes") || kinds[kind_made_at(site)].is_memory;
}

static const char *growth_text(json_object *site)
{
    json_object *known = json_object_object_get(site, "bytes_per_iteration");
    int64_t growth = json_object_get_int64(known);

    if (!growth)
        return known ? "0" : "-";
    return format("%c%s", growth > 0 ? '+' : '-',
                  format_size((uint64_t)(growth > 0 ? growth : -growth)));
}

/* `growth` is NULL for a table without that column. */
static const char *columns(const char *count, const char *live, const char *peak,
                           const char *growth, const char *call)
{
    return format("%7s %11s %11s%s  %-26s", count, live, peak,
                  growth ? format(" %14s", growth) : "", call);
}

static void add_site(struct run_page *page, json_object *site, bool with_growth)
{
    const char *owner = get_text(site, "library", get_text(site, "cache", NULL));
    const char *call = get_text(site, "call", "");
    bool in_bytes = holds_bytes(site);

    page_add(&page->page, "",
             columns(format("%" PRIu64, get_number(site, "calls")),
                     in_bytes ? format_size(get_number(site, "live_bytes"))
                              : format("%" PRIu64, get_number(site, "live_count")),
                     in_bytes ? format_size(get_number(site, "peak_bytes")) : "-",
                     with_growth ? growth_text(site) : NULL,
                     in_process(page, owner ? format("%s (%s)", call, owner) : call, site)),
             place_of(page->places, site));
}

static bool is_tensor(json_object *site)
{
    return same(get_text(site, "class", ""), class_names[CLASS_TENSOR]);
}

/* Tensors have a table of their own, because they lie inside the blocks that the other one has. */
static void print_sites(const struct printout *out, json_object *run, const struct places *places,
                        bool of_tensors)
{
    bool with_growth = get_flag(get_object(run, "details"), "iterates");
    member_list all = get_items(run, "sites");
    member_list sites = {0};
    struct run_page page = page_for(run, places);

    /* The handles of a library or a framework would crowd the program's own sites out. */
    FOR_EACH (site, all)
        if (is_tensor(*site) == of_tensors &&
            (holds_bytes(*site) || (get_number(*site, "live_count") && get_flag(*site, "judged"))))
            PUSH(sites, *site);
    if (!sites.count)
        return;
    SORT(sites, compare_sites);
    page.page.is_table = true;
    page_add(&page.page, "",
             columns(of_tensors ? "TENSORS" : "CALLS", "AT EXIT", "PEAK",
                     with_growth ? "PER ITERATION" : NULL, "CALL"),
             "SITE");
    for (size_t i = 0; i < min_u64(sites.count, SHOWN_SITES); i++)
        add_site(&page, sites.items[i], with_growth);
    if (sites.count > SHOWN_SITES)
        page_add(&page.page, "",
                 format("and %s, which --json lists",
                        format_count(sites.count - SHOWN_SITES, "smaller site")),
                 NULL);
    fputc('\n', out->stream);
    page_print(&page.page, out->stream, out->screen);
}

static void add_profile(struct page *page, json_object *run)
{
    json_object *pinned = get_object(run, "pinned_memory");

    if (get_number(run, "cuda_processes"))
        add_totals(page, "device", get_object(run, "device_memory"), get_number(run, "peak_bytes"));
    if (get_object(run, "tensors"))
        add_tensor_totals(page, get_object(run, "tensors"));
    if (get_number(pinned, "charged_peak_bytes"))
        add_totals(page, "pinned", pinned, get_number(pinned, "charged_peak_bytes"));
}

void print_single_run(const struct printout *out)
{
    json_object *run = out->runs.count ? out->runs.items[0] : NULL;
    bool is_profile = get_flag(get_object(run, "details"), "profile");
    member_list findings = get_items(run, "findings");
    struct folded folded = fold_findings(&findings);
    struct run_page page = page_for(run, places_in(run));
    json_object *outcome = NULL;

    FOR_EACH (finding, findings)
        outcome = has_kind(*finding, FINDING_OUTCOME) ? *finding : outcome;
    add_faults(&page, run);
    add_suspects(&page, &folded);
    add_outcome(&page, run, outcome);
    add_findings(&page, &folded, outcome);
    if (is_profile)
        add_profile(&page.page, run);
    add_notes(&page, run, is_profile);
    add_hint(&page.page, run);
    add_caveats(&page.page, out->report);
    if (report_result(out->report) == RESULT_FAIL)
        add_replay(&page.page, run);
    page_print(&page.page, out->stream, out->screen);
    if (is_profile) {
        print_sites(out, run, page.places, false);
        print_sites(out, run, page.places, true);
    }
}
