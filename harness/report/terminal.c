#include "harness/report/terminal.h"

#include "common/clock.h"
#include "common/sizes.h"
#include "harness/report/wording.h"
#include "harness/util/escape.h"

enum {
    HEADLINE_WIDTH = 68,
    TEXT_WIDTH = 38,
    SHOWN_HOLDERS = 4,
    SHOWN_FAULTS = 6,
    SHOWN_NOTES = 10, /* This many of each kind are shown. */
    SHOWN_PLACES = 5,
    SHOWN_SITES = 15,
};

struct row {
    const char *label, *text;
    const char *place; /* It may be NULL. */
    bool is_command;   /* The text is for a shell, so its line breaks and tabs must stay. */
};

/* The rows of a page are printed with their labels, texts and places in columns. */
struct page {
    LIST(struct row) rows;
    bool names_processes; /* The run has several, so a row says which one it is about. */
    bool is_table;        /* A place stays on the line of its text, however long that is. */
    int indent;
};

static void page_add(struct page *page, const char *label, const char *text, const char *place)
{
    PUSH(page->rows, (struct row){label, text, place, false});
}

static void page_print(const struct page *page, FILE *stream)
{
    int width = 0;

    FOR_EACH (row, page->rows)
        width = (int)strlen(row->label) > width ? (int)strlen(row->label) : width;
    FOR_EACH (row, page->rows) {
        const char *text = row->is_command ? printable(row->text) : one_line(row->text);

        fprintf(stream, "  %*s%-*s  ", page->indent, "", width, row->label);
        if (!row->place)
            fprintf(stream, "%s\n", text);
        else if (page->is_table || strlen(text) <= TEXT_WIDTH)
            fprintf(stream, "%-*s  %s\n", TEXT_WIDTH, text, one_line(row->place));
        else
            fprintf(stream, "%s\n%*s%s\n", text, page->indent + width + TEXT_WIDTH + 6, "",
                    one_line(row->place));
    }
}

/* `run` may also be a finding of a sweep or a stress, which has its run's members. */
static struct page page_for(json_object *run)
{
    return (struct page){.names_processes = get_number(run, "cuda_processes") > 1};
}

static const char *in_process(const struct page *page, const char *text, json_object *entry)
{
    const char *process = page->names_processes ? get_text(entry, "process", NULL) : NULL;

    return process ? format("%s [%s]", text, process) : text;
}

/* Adds a row for something that has a process and a place. */
static void add_entry(struct page *page, const char *label, const char *text, json_object *entry)
{
    page_add(page, label, in_process(page, text, entry), get_text(entry, "place", NULL));
}

/* Adds the row that stands for the rest of a list, if only some of it was shown. */
static void add_more(struct page *page, size_t count, size_t shown, const char *noun)
{
    if (count > shown)
        page_add(page, "", format("and %s", format_count(count - shown, noun)), NULL);
}

static void add_replay(struct page *page, json_object *run)
{
    PUSH(page->rows, (struct row){"replay", get_text(run, "replay_command", ""), NULL, true});
}

static bool has_kind(json_object *finding, enum finding_kind kind)
{
    return same(get_text(finding, "kind", ""), finding_traits[kind].name);
}

static const char *outcome_text(json_object *run)
{
    return format("%s (%s)", get_text(run, "outcome", ""), get_text(run, "outcome_detail", ""));
}

static void add_related(struct page *page, json_object *finding)
{
    member_list places = get_items(finding, "related");

    FOR_EACH (related, places) {
        const char *place = get_text(*related, "place", NULL);

        page_add(page, "", format("  %s%s", get_text(*related, "role", ""), place ? " at" : ""),
                 place);
    }
}

static void add_finding(struct page *page, json_object *finding)
{
    add_entry(page, get_text(finding, "kind", ""), get_text(finding, "message", ""), finding);
    add_related(page, finding);
}

/* Adds what was free when a call was refused, and the largest holders of the rest. */
static void add_holders(struct page *page, json_object *refusal)
{
    member_list holders = get_items(refusal, "holders");
    uint64_t cap = get_number(refusal, "cap_bytes");
    uint64_t rest = 0;

    page_add(page, "free",
             format("%s%s at that moment", format_size(get_number(refusal, "free_bytes")),
                    cap ? format(" of %s", format_cap(cap)) : ""),
             NULL);
    for (size_t i = 0; i < holders.count; i++) {
        if (i < SHOWN_HOLDERS)
            add_entry(page, i ? "" : "held", holder_text(holders.items[i]), holders.items[i]);
        else
            rest += get_number(holders.items[i], "bytes");
    }
    if (rest)
        page_add(page, "", format("%s elsewhere", format_size(rest)), NULL);
}

static void add_faults(struct page *page, json_object *run)
{
    member_list faults = get_items(run, "faults");
    json_object *refusal = get_first(run, "refusals");

    for (size_t i = 0; i < min_u64(faults.count, SHOWN_FAULTS); i++) {
        json_object *fault = faults.items[i];

        add_entry(page, "fault", fault_text(fault), fault);
        if (fault_effect_text(fault))
            page_add(page, "", format("  %s", fault_effect_text(fault)), NULL);
        /* Both lists start with the earliest, so this fault is the first refusal. */
        if (refusal && !get_number(fault, "rule")) {
            add_holders(page, refusal);
            refusal = NULL;
        }
    }
    if (faults.count > SHOWN_FAULTS)
        page_add(page, "fault",
                 format("and at %s", format_count(faults.count - SHOWN_FAULTS, "other site")),
                 NULL);
}

/* Adds what each entry of `accept` came to over many runs. */
static void add_accepted(struct page *page, json_object *report)
{
    member_list entries = get_items(report, "accept");

    FOR_EACH (entry, entries) {
        const char *reason = get_text(*entry, "reason", "");
        uint64_t matches = get_number(*entry, "matches");

        if (matches)
            page_add(page, finding_traits[NOTE_ACCEPTED].name,
                     format("%s: %s (%s)", get_text(*entry, "kind", ""),
                            format_count(matches, "finding"), reason),
                     NULL);
        else if (!get_flag(*entry, "shared"))
            page_add(page, finding_traits[NOTE_UNUSED].name,
                     unused_text(get_text(*entry, "place", ""), reason), NULL);
    }
}

static void add_caveats(struct page *page, json_object *report)
{
    text_list reasons = get_texts(report, "inconclusive");
    text_list unchecked = get_texts(report, "unchecked");

    FOR_EACH (reason, reasons)
        page_add(page, report_result(report) == RESULT_INCONCLUSIVE ? "because" : "also", *reason,
                 NULL);
    FOR_EACH (item, unchecked)
        page_add(page, "unchecked", *item, NULL);
}

/* A single run always has a row for its outcome. The faults above that row name the failed call. */
static void add_findings(struct page *page, json_object *run)
{
    member_list findings = get_items(run, "findings");
    json_object *outcome = NULL;

    FOR_EACH (finding, findings)
        outcome = has_kind(*finding, FINDING_OUTCOME) ? *finding : outcome;
    page_add(page, finding_traits[FINDING_OUTCOME].name,
             get_text(outcome, "message", outcome_text(run)),
             get_flag(outcome, "at_crash") ? get_text(outcome, "place", NULL)
                                           : get_text(run, "retry_loop", NULL));
    if (get_choice(run, "outcome", outcome_names, OUTCOME_COUNT) == OUTCOME_HANG)
        add_related(page, outcome);
    FOR_EACH (finding, findings)
        if (*finding != outcome)
            add_finding(page, *finding);
}

/* Notes of one kind stay together. A profile needs no leftovers, as its table of sites has them. */
static void add_notes(struct page *page, json_object *run, bool is_profile)
{
    member_list notes = get_items(run, "notes");
    text_list kinds_noted = {0};

    FOR_EACH (note, notes)
        if (!is_profile || !has_kind(*note, NOTE_LEFTOVER))
            add_once(&kinds_noted, get_text(*note, "kind", ""));
    FOR_EACH (kind, kinds_noted) {
        size_t count = 0;

        FOR_EACH (note, notes)
            if (same(get_text(*note, "kind", ""), *kind) && ++count <= SHOWN_NOTES)
                add_finding(page, *note);
        if (count > SHOWN_NOTES)
            page_add(page, *kind, format("and %zu more", count - SHOWN_NOTES), NULL);
    }
}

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

static void add_site(struct page *page, json_object *site, bool with_growth)
{
    const char *owner = get_text(site, "library", get_text(site, "cache", NULL));
    const char *call = get_text(site, "call", "");
    bool in_bytes = holds_bytes(site);

    page_add(page, "",
             columns(format("%" PRIu64, get_number(site, "calls")),
                     in_bytes ? format_size(get_number(site, "live_bytes"))
                              : format("%" PRIu64, get_number(site, "live_count")),
                     in_bytes ? format_size(get_number(site, "peak_bytes")) : "-",
                     with_growth ? growth_text(site) : NULL,
                     in_process(page, owner ? format("%s (%s)", call, owner) : call, site)),
             get_text(site, "place", NULL));
}

static bool is_tensor(json_object *site)
{
    return same(get_text(site, "class", ""), class_names[CLASS_TENSOR]);
}

/* Tensors have a table of their own, because they lie inside the blocks that the other one has. */
static void print_sites(FILE *stream, json_object *run, bool of_tensors)
{
    bool with_growth = get_flag(get_object(run, "details"), "iterates");
    member_list all = get_items(run, "sites");
    member_list sites = {0};
    struct page page = page_for(run);

    /* The handles of a library or a framework would crowd the program's own sites out. */
    FOR_EACH (site, all)
        if (is_tensor(*site) == of_tensors &&
            (holds_bytes(*site) || (get_number(*site, "live_count") && get_flag(*site, "judged"))))
            PUSH(sites, *site);
    if (!sites.count)
        return;
    SORT(sites, compare_sites);
    page.is_table = true;
    page_add(&page, "",
             format("%s  SITE", columns(of_tensors ? "TENSORS" : "CALLS", "AT EXIT", "PEAK",
                                        with_growth ? "PER ITERATION" : NULL, "CALL")),
             NULL);
    for (size_t i = 0; i < min_u64(sites.count, SHOWN_SITES); i++)
        add_site(&page, sites.items[i], with_growth);
    if (sites.count > SHOWN_SITES)
        page_add(&page, "",
                 format("and %s, which --json lists",
                        format_count(sites.count - SHOWN_SITES, "smaller site")),
                 NULL);
    fputc('\n', stream);
    page_print(&page, stream);
}

static void print_run(FILE *stream, json_object *report)
{
    json_object *run = get_first(report, "runs");
    bool is_profile = get_flag(get_object(run, "details"), "profile");
    json_object *pinned = get_object(run, "pinned_memory");
    struct page page = page_for(run);

    add_faults(&page, run);
    add_findings(&page, run);
    if (is_profile && get_number(run, "cuda_processes"))
        add_totals(&page, "device", get_object(run, "device_memory"),
                   get_number(run, "peak_bytes"));
    if (is_profile && get_object(run, "tensors"))
        add_tensor_totals(&page, get_object(run, "tensors"));
    if (is_profile && get_number(pinned, "charged_peak_bytes"))
        add_totals(&page, "pinned", pinned, get_number(pinned, "charged_peak_bytes"));
    add_notes(&page, run, is_profile);
    add_caveats(&page, report);
    if (report_result(report) == RESULT_FAIL)
        add_replay(&page, run);
    page_print(&page, stream);
    if (is_profile) {
        print_sites(stream, run, false);
        print_sites(stream, run, true);
    }
}

/* `run` has the range's highest cap, and so shows what first went wrong. */
static void print_range(FILE *stream, json_object *squeeze, json_object *range, json_object *run)
{
    json_object *refusal = get_first(run, "refusals");
    member_list findings = get_items(run, "findings");
    struct page page = page_for(run);

    fprintf(stream, "  %s (%s)%s%s\n", range_text(range),
            one_line(get_text(run, "outcome_detail", "")), refusal ? "" : ", nothing refused",
            report_result(run) == RESULT_INCONCLUSIVE ? ", inconclusive" : "");
    if (get_flag(range, "above_a_pass"))
        page_add(&page, "flag",
                 format("fails although the smaller cap of %s passes",
                        format_cap(get_number(squeeze, "smallest_passing_cap"))),
                 NULL);
    if (get_text(range, "message", NULL))
        page_add(&page, "message", get_text(range, "message", ""), NULL);
    if (refusal) {
        add_entry(&page, "refused", failed_call_text(refusal), refusal);
        add_holders(&page, refusal);
    }
    FOR_EACH (finding, findings)
        add_finding(&page, *finding);
    if (findings.count || get_flag(range, "above_a_pass"))
        add_replay(&page, run);
    page.indent = 2;
    page_print(&page, stream);
}

/* This and the next print_ functions print the body, and add rows to the page that follows it. */
static void print_squeeze(FILE *stream, json_object *report, struct page *end)
{
    json_object *squeeze = get_object(report, "squeeze");
    member_list ranges = get_items(squeeze, "ranges");
    member_list runs = get_items(report, "runs");
    uint64_t safe = get_number(squeeze, "smallest_safe_cap");
    bool refused = false;

    FOR_EACH (range, ranges)
        if (get_number(*range, "first_run") < runs.count)
            print_range(stream, squeeze, *range, runs.items[get_number(*range, "first_run")]);
    FOR_EACH (run, runs)
        refused |= get_first(*run, "refusals") != NULL;
    if (safe && safe != get_number(squeeze, "smallest_passing_cap"))
        page_add(end, "safe", format("every cap down to %s passes", format_cap(safe)), NULL);
    if (!refused)
        page_add(end, "cap", "no allocation reached any of these caps; go lower with --to", NULL);
}

/* The object that a sweep or a stress has under its own name. */
static json_object *own_part(json_object *report)
{
    return get_object(report, get_text(report, "mode", ""));
}

static void add_certainty(struct page *page, json_object *report, json_object *defect)
{
    int certainty = get_choice(defect, "status", certainty_names, CERTAINTY_CONFIRMED);

    if (get_number(defect, "shrunk_from"))
        page_add(page, "shrunk",
                 format("from %s", format_count(get_number(defect, "shrunk_from"), "fault")), NULL);
    if (get_flag(defect, "may_shrink_further"))
        page_add(page, "", "fewer faults may do: shrinking did not get to its end", NULL);
    if (certainty == CERTAINTY_FLAKY)
        page_add(page, "flaky",
                 format("it came back in %" PRIu64 " of %s%s", get_number(defect, "recurrences"),
                        format_count(max_u64(get_number(defect, "repeats"), 1), "repeat"),
                        get_number(own_part(report), "jobs") > 1
                            ? "; if the runs disturb each other, use --jobs 1"
                            : ""),
                 NULL);
    if (certainty == CERTAINTY_UNCONFIRMED)
        page_add(page, "caution", "there was no time to confirm it by a fresh run", NULL);
}

/* Renders one defect of a sweep or a stress, from the entries of `findings` that it has. */
static const char *defect_text(json_object *report, const member_list *findings)
{
    json_object *first = findings->items[0];
    text_list places = get_texts(first, "other_places");
    text_list others = get_texts(first, "other_findings");
    struct page page = page_for(first);
    struct draft draft;
    FILE *stream = draft_begin(&draft);

    fprintf(stream, "%s\n", one_line(get_text(first, "title", "")));
    add_faults(&page, first);
    /* If the outcome is itself a finding, it is the first one and has its row there. */
    if (!has_kind(first, FINDING_OUTCOME))
        page_add(&page, finding_traits[FINDING_OUTCOME].name, outcome_text(first), NULL);
    FOR_EACH (finding, *findings)
        add_finding(&page, *finding);
    if (get_text(first, "error_message", NULL) && !has_kind(first, FINDING_WRONG_ERROR))
        page_add(&page, "message", get_text(first, "error_message", ""), NULL);
    FOR_EACH (other, others)
        page_add(&page, "elsewhere", *other, NULL);
    for (size_t i = 0; i < min_u64(places.count, SHOWN_PLACES); i++)
        page_add(&page, i ? "" : "also", "after a fault at", places.items[i]);
    add_more(&page, places.count, SHOWN_PLACES, "other place");
    add_certainty(&page, report, first);
    add_replay(&page, first);
    page_print(&page, stream);
    return draft_end(&draft);
}

static void add_coverage(struct page *page, json_object *sweep, bool is_shard)
{
    member_list sites = get_items(sweep, "sites");
    uint64_t tried = get_number(sweep, "sites_tried");
    const char *untried =
        is_shard && !get_flag(sweep, "interrupted") ? "in other shards" : "still to do";
    size_t missed = 0;

    page_add(
        page, "sites",
        format("%" PRIu64 " tried, %" PRIu64 " not reached%s", tried,
               get_number(sweep, "sites_not_reached"),
               sites.count > tried ? format(", %" PRIu64 " %s", sites.count - tried, untried) : ""),
        NULL);
    FOR_EACH (site, sites)
        if (get_flag(*site, "tried") && !get_flag(*site, "reached") && ++missed <= SHOWN_PLACES)
            page_add(page, "", format("  not reached: %s", get_text(*site, "call", "")),
                     get_text(*site, "place", NULL));
    add_more(page, missed, SHOWN_PLACES, "other site");
    if (get_number(sweep, "tensor_sites"))
        page_add(page, "tensors",
                 format("%" PRIu64 " of %s failed", get_number(sweep, "tensor_sites_failed"),
                        format_count(get_number(sweep, "tensor_sites"), "site")),
                 NULL);
}

static void add_outcomes(struct page *page, json_object *own)
{
    uint64_t unfaulted = get_number(own, "runs_unfaulted");
    uint64_t resumed = get_number(own, "runs_resumed");
    text_list parts = {0};

    for (const char *const *name = outcome_names; *name; name++)
        if (get_number(get_object(own, "outcomes"), *name))
            PUSH(parts,
                 format("%" PRIu64 " %s", get_number(get_object(own, "outcomes"), *name), *name));
    page_add(page, "runs",
             format("%s%s%s", parts.count ? join(&parts, ", ") : "none",
                    unfaulted ? format("; %" PRIu64 " met no fault", unfaulted) : "",
                    resumed ? format("; %" PRIu64 " resumed", resumed) : ""),
             NULL);
}

/* Without a framework or a library in between, the outcomes have said all this already. */
static void add_recovery(struct page *page, json_object *own)
{
    json_object *recovery = get_object(own, "recovery");

    if (get_number(own, "tensor_sites") || get_number(recovery, "absorbed"))
        page_add(page, "recovery",
                 format("a framework or library absorbed the fault in %s, the program's handler "
                        "recovered in %" PRIu64 ", and the program gave up in %" PRIu64,
                        format_count(get_number(recovery, "absorbed"), "run"),
                        get_number(recovery, "handled"), get_number(recovery, "gave_up")),
                 NULL);
}

/* Adds the first few of the program's own messages, each with the fault that led to it. */
static void add_messages(struct page *page, const char *label, const member_list *entries)
{
    for (size_t i = 0; i < min_u64(entries->count, SHOWN_PLACES); i++)
        add_entry(page, i ? "" : label, get_text(entries->items[i], "message", "with no message"),
                  entries->items[i]);
}

static void add_method(struct page *page, json_object *own)
{
    const char *start =
        get_flag(own, "forked") ? "forked at the first cuInit" : "afresh for each run";
    const char *obstacle = get_text(own, "not_forked_because", NULL);
    const char *limit = get_text(own, "jobs_limited_because", NULL);
    uint64_t cards = get_number(own, "cards");

    page_add(page, "started", obstacle ? format("%s, because %s", start, obstacle) : start, NULL);
    if (get_number(own, "jobs") > 1 || limit)
        page_add(page, "jobs",
                 format("%" PRIu64 "%s%s", get_number(own, "jobs"),
                        cards > 1 ? format(" on %" PRIu64 " cards", cards) : "",
                        limit ? format(", because %s", limit) : ""),
                 NULL);
}

static void print_multi_run(FILE *stream, json_object *report, struct page *end)
{
    json_object *own = own_part(report);
    defect_list defects = defects_in(report);
    member_list gave_up = get_items(own, "gave_up");
    member_list adapted = get_items(own, "adapted");

    FOR_EACH (findings, defects) {
        const char *text = defect_text(report, findings);

        fprintf(stream, "\n%s", text);
        FOR_EACH (finding, *findings)
            add_text(*finding, "text", text);
    }
    fputs(defects.count ? "\n" : "", stream);
    if (get_object(report, "sweep"))
        add_coverage(end, own, get_object(report, "shard") != NULL);
    add_outcomes(end, own);
    add_recovery(end, own);
    add_messages(end, "gave up", &gave_up);
    add_more(end, gave_up.count, SHOWN_PLACES, "other message");
    add_messages(end, finding_traits[NOTE_ADAPTED].name, &adapted);
    if (get_number(own, "jobs"))
        add_method(end, own);
}

/* Prints a line for each case, and then the whole text of each case that did not pass. */
static void print_cases(FILE *stream, json_object *report)
{
    member_list cases = get_items(report, "cases");
    struct page table = {0};

    FOR_EACH (entry, cases)
        page_add(&table, one_line(get_text(*entry, "name", "")), get_text(*entry, "headline", ""),
                 NULL);
    page_print(&table, stream);
    FOR_EACH (entry, cases)
        if (report_result(*entry) != RESULT_PASS && *get_text(*entry, "text", ""))
            fprintf(stream, "\n--- %s\n%s", one_line(get_text(*entry, "name", "")),
                    printable(get_text(*entry, "text", "")));
}

static void print_headline(FILE *stream, json_object *report)
{
    bool is_simulated = same(get_text(report, "backend", ""), backend_names[BACKEND_SIM]);
    const char *device = is_simulated ? "simulated device" : get_text(report, "device", NULL);

    if (starts_with(device, "NVIDIA "))
        device += strlen("NVIDIA ");
    fprintf(stream, "%-*s  %s%s%s\n", HEADLINE_WIDTH, one_line(get_text(report, "headline", "")),
            device ? one_line(device) : "", device ? ", " : "",
            format_duration(get_number(report, "milliseconds") * MILLISECOND));
}

static void print_body(FILE *stream, json_object *report)
{
    json_object *baseline = get_object(report, "unusable_baseline");
    bool is_suite = get_object(report, "suite") != NULL;
    struct page end = {0};

    if (baseline) {
        add_notes(&end, baseline, false);
    } else if (is_suite) {
        print_cases(stream, report);
    } else if (get_object(report, "squeeze")) {
        print_squeeze(stream, report, &end);
    } else if (own_part(report)) {
        print_multi_run(stream, report, &end);
    } else {
        print_run(stream, report);
        return;
    }
    if (!baseline)
        add_accepted(&end, report);
    add_caveats(&end, report);
    fputs(is_suite && end.rows.count ? "\n" : "", stream);
    page_print(&end, stream);
}

const char *terminal_add_text(json_object *report)
{
    struct draft draft;
    FILE *stream = draft_begin(&draft);

    print_headline(stream, report);
    print_body(stream, report);
    add_text(report, "text", draft_end(&draft));
    return get_text(report, "text", "");
}
