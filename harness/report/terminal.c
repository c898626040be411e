#include "harness/report/terminal.h"

#include "common/clock.h"
#include "harness/report/terminal_parts.h"
#include "harness/util/escape.h"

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

static enum tone tone_of(json_object *report)
{
    static const enum tone tones[] = {
        [RESULT_PASS] = TONE_GOOD, [RESULT_FAIL] = TONE_BAD, [RESULT_INCONCLUSIVE] = TONE_WARNING};

    return tones[report_result(report)];
}

static void print_headline(const struct printout *out)
{
    json_object *report = out->report;
    bool is_simulated = same(get_text(report, "backend", ""), backend_names[BACKEND_SIM]);
    const char *device = is_simulated ? "simulated device" : get_text(report, "device", NULL);

    if (starts_with(device, "NVIDIA "))
        device += strlen("NVIDIA ");
    print_verdict_line(out->stream, out->screen, tone_of(report), get_text(report, "headline", ""),
                       format("%s%s%s", device ? device : "", device ? ", " : "",
                              format_duration(get_number(report, "milliseconds") * MILLISECOND)));
}

static void print_report(const struct printout *out);

/* Prints a line for each case, and then the whole text of each case that did not pass. */
static void print_cases(const struct printout *out)
{
    member_list cases = get_items(out->report, "cases");
    struct page table = {0};

    FOR_EACH (entry, cases)
        PUSH(table.rows,
             (struct row){one_line(get_text(*entry, "name", "")), get_text(*entry, "headline", ""),
                          .tone = tone_of(*entry), .has_verdict = true});
    page_print(&table, out->stream, out->screen);
    FOR_EACH (entry, cases) {
        if (report_result(*entry) == RESULT_PASS || !*get_text(*entry, "text", ""))
            continue;
        fputc('\n', out->stream);
        print_heading(out->stream, out->screen, format("--- %s", get_text(*entry, "name", "")));
        if (out->screen.width)
            print_report(&(struct printout){out->stream, out->screen, *entry,
                                            suite_runs_of(out->report, *entry)});
        else
            fputs(printable(get_text(*entry, "text", "")), out->stream);
    }
}

static void print_report(const struct printout *out)
{
    json_object *report = out->report;
    json_object *baseline = get_object(report, "unusable_baseline");
    bool is_suite = get_object(report, "suite") != NULL;
    struct run_page end = page_for(NULL, places_in(baseline));

    print_headline(out);
    if (baseline) {
        add_notes(&end, baseline, false);
    } else if (is_suite) {
        print_cases(out);
    } else if (get_object(report, "squeeze")) {
        print_squeeze(out, &end.page);
    } else if (get_object(report, "sweep") || get_object(report, "stress")) {
        print_multi_run(out, &end.page);
    } else {
        print_single_run(out);
        return;
    }
    if (!baseline)
        add_accepted(&end.page, report);
    add_hint(&end.page, report);
    add_caveats(&end.page, report);
    fputs(is_suite && end.page.rows.count ? "\n" : "", out->stream);
    page_print(&end.page, out->stream, out->screen);
}

const char *terminal_render(json_object *report, struct screen screen)
{
    struct draft draft;

    print_report(
        &(struct printout){draft_begin(&draft), screen, report, get_items(report, "runs")});
    return draft_end(&draft);
}

const char *terminal_add_text(json_object *report)
{
    add_text(report, "text", terminal_render(report, (struct screen){0}));
    return get_text(report, "text", "");
}
