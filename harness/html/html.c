/* Every part of the page escapes the text that it takes from the report. */
#include "harness/html/html.h"

#include "common/sizes.h"
#include "harness/report/report.h"
#include "harness/report/run_record.h"
#include "harness/util/escape.h"

enum {
    SHOWN_ITEMS = 50, /* The JSON has the rest of any list. */
    SHOWN_CELLS = 24, /* This limits the passes, and the failures, of one cell. */
    SITES_ON_A_SCREEN = 12,
    SHOWN_RUNS = 1000, /* This limits the cells of a stress. */
};

/* A report, or a suite's case. */
struct view {
    FILE *stream;
    json_object *report;
    member_list runs;
    const char *anchor; /* The ids of its parts start with this. */
};

/* Returns a member's text, escaped. */
static const char *text_in(json_object *object, const char *key)
{
    return markup(get_text(object, key, ""));
}

/* Prints the place in one line, which opens to the whole stack. */
static void print_stack(FILE *stream, json_object *owner)
{
    member_list frames = get_items(owner, "stack");

    if (!frames.count)
        return;
    fprintf(stream, "<details class=\"stack\"><summary>%s</summary><ol>\n",
            text_in(owner, "place"));
    FOR_EACH (frame, frames) {
        const char *place =
            get_text(*frame, "file", NULL)
                ? format("%s:%" PRIu64, text_in(*frame, "file"), get_number(*frame, "line"))
                : format("%s+0x%" PRIx64, text_in(*frame, "module"), get_number(*frame, "offset"));

        fprintf(stream, "<li><b>%s</b> %s</li>\n", text_in(*frame, "function"), place);
    }
    fputs("</ol></details>\n", stream);
}

static const char *in_process(json_object *object)
{
    const char *process = text_in(object, "process");
    return *process ? format(" <span class=\"faint\">in %s</span>", process) : "";
}

static void print_badged(FILE *stream, json_object *finding, const char *class)
{
    member_list related = get_items(finding, "related");

    fprintf(stream, "<p><span class=\"badge %s\">%s</span> %s%s</p>\n", class,
            text_in(finding, "kind"), text_in(finding, "message"), in_process(finding));
    print_stack(stream, finding);
    FOR_EACH (place, related) {
        fprintf(stream, "<p class=\"faint\">%s%s</p>\n", text_in(*place, "role"),
                get_text(*place, "place", NULL) ? " at" : "");
        print_stack(stream, *place);
    }
}

static void print_finding(FILE *stream, json_object *finding)
{
    print_badged(stream, finding, "fail");
}

static void print_note(FILE *stream, json_object *note)
{
    print_badged(stream, note, "note");
}

static void print_fault(FILE *stream, json_object *fault)
{
    const char *effect = fault_effect_text(fault);

    fprintf(stream, "<p>%s%s%s <code class=\"faint\">%s</code>%s</p>\n", markup(fault_text(fault)),
            effect ? ", " : "", markup(effect ? effect : ""), text_in(fault, "error"),
            in_process(fault));
    print_stack(stream, fault);
}

static void print_some(FILE *stream, const char *title, member_list items,
                       void (*print)(FILE *stream, json_object *item))
{
    if (items.count)
        fprintf(stream, "<h3>%s</h3>\n", title);
    for (size_t i = 0; i < items.count && i < SHOWN_ITEMS; i++)
        print(stream, items.items[i]);
    if (items.count > SHOWN_ITEMS)
        fprintf(stream, "<p class=\"faint\">And %zu more, which --json lists.</p>\n",
                items.count - SHOWN_ITEMS);
}

static void print_output(FILE *stream, json_object *run, const char *name)
{
    const char *tail = text_in(run, format("%s_tail", name));

    if (*tail)
        fprintf(stream,
                "<details><summary>The end of %s <span "
                "class=\"faint\">%s</span></summary><pre>%s</pre></details>\n",
                name, text_in(run, format("%s_log", name)), tail);
}

static void print_evidence(FILE *stream, json_object *run)
{
    fprintf(
        stream, "<p>Outcome: <b>%s</b> (%s)</p>\n<h3>Replay</h3>\n<pre class=\"replay\">%s</pre>\n",
        text_in(run, "outcome"), text_in(run, "outcome_detail"), text_in(run, "replay_command"));
    print_some(stream, "Faults", get_items(run, "faults"), print_fault);
    html_timeline(stream, run);
    print_output(stream, run, "stdout");
    print_output(stream, run, "stderr");
}

static int compare_sites(const void *left, const void *right)
{
    json_object *a = *(json_object *const *)left;
    json_object *b = *(json_object *const *)right;
    int order = compare_numbers(get_number(b, "peak_bytes"), get_number(a, "peak_bytes"));

    return order ? order : compare_numbers(get_number(b, "calls"), get_number(a, "calls"));
}

static void print_sites(FILE *stream, json_object *run)
{
    member_list sites = get_items(run, "sites");
    bool is_shared = names_several_processes(&sites);

    if (!sites.count)
        return;
    SORT(sites, compare_sites);
    fprintf(stream,
            "<h2>%s</h2>\n<table>\n<tr><th>Call</th><th class=\"number\">Calls</th><th "
            "class=\"number\">Peak</th>"
            "<th class=\"number\">At exit</th><th>Site</th></tr>\n",
            sites.count > SHOWN_ITEMS
                ? format("The largest %d of %zu sites", SHOWN_ITEMS, sites.count)
                : "Sites");
    for (json_object **site = sites.items; site < sites.items + min_u64(sites.count, SHOWN_ITEMS);
         site++) {
        uint64_t peak = get_number(*site, "peak_bytes");
        const char *owner = markup(get_text(*site, "library", get_text(*site, "cache", "")));

        fprintf(stream,
                "<tr><td class=\"call\"><code>%s</code> <span class=\"faint\">%s</span></td><td "
                "class=\"number\">%" PRIu64
                "</td><td class=\"number\">%s</td><td class=\"number\">%s</td><td>",
                text_in(*site, "call"), owner, get_number(*site, "calls"),
                peak ? format_size(peak) : "",
                peak ? format_size(get_number(*site, "live_bytes"))
                     : format("%" PRIu64, get_number(*site, "live_count")));
        print_stack(stream, *site);
        fputs(is_shared ? in_process(*site) : "", stream);
        fputs("</td></tr>\n", stream);
    }
    fputs("</table>\n", stream);
}

static void print_holder(FILE *stream, json_object *holder)
{
    fprintf(stream, "<p>%s%s</p>\n", markup(holder_text(holder)), in_process(holder));
    print_stack(stream, holder);
}

static void print_run(FILE *stream, json_object *run)
{
    print_some(stream, "Findings", get_items(run, "findings"), print_finding);
    print_evidence(stream, run);
    print_some(stream, "Who held the memory at the first refusal",
               get_items(get_first(run, "refusals"), "holders"), print_holder);
    print_some(stream, "Notes", get_items(run, "notes"), print_note);
}

/* Returns for each run the number of the first defect that it shows, or 0. */
static const uint64_t *defects_of(const struct view *view)
{
    member_list findings = get_items(view->report, "findings");
    uint64_t *defects = allocate((view->runs.count + 1) * sizeof *defects);

    for (size_t i = findings.count; i-- > 0;) {
        number_list runs = get_numbers(findings.items[i], "in_runs");

        FOR_EACH (run, runs)
            defects[min_u64(*run, view->runs.count)] = get_number(findings.items[i], "defect");
    }
    return defects;
}

static void print_defects(const struct view *view)
{
    defect_list defects = defects_in(view->report);
    FILE *stream = view->stream;

    FOR_EACH (findings, defects) {
        json_object *shown = findings->items[0];

        fprintf(stream, "<section id=\"%sdefect-%" PRIu64 "\">\n<h2>%s</h2>\n", view->anchor,
                get_number(shown, "defect"), text_in(shown, "title"));
        FOR_EACH (finding, *findings)
            print_finding(stream, *finding);
        if (!same(get_text(shown, "status", ""), certainty_names[CERTAINTY_CONFIRMED]))
            fprintf(stream, "<p>It is <b>%s</b>: no fresh run has shown it again.</p>\n",
                    text_in(shown, "status"));
        if (get_number(shown, "shrunk_from"))
            fprintf(stream, "<p>Shrunk from %s.</p>\n",
                    format_count(get_number(shown, "shrunk_from"), "fault"));
        print_evidence(stream, shown);
        fputs("</section>\n", stream);
    }
}

/* A cell has a letter or a number too, so that its colour is never the only clue. */
static void print_cell(const struct view *view, json_object *run, uint64_t defect)
{
    const char *outcome = text_in(run, "outcome");
    const char *title =
        format("%s: %s (%s)",
               get_number(run, "nth") ? format("call %" PRIu64, get_number(run, "nth"))
                                      : format_count(get_number(run, "faults_fired"), "fault"),
               outcome, text_in(run, "outcome_detail"));

    if (defect)
        fprintf(view->stream,
                "<a class=\"cell fail\" href=\"#%sdefect-%" PRIu64 "\" title=\"%s\">%" PRIu64
                "</a>",
                view->anchor, defect, title, defect);
    else if (!get_number(run, "faults_fired"))
        fprintf(view->stream, "<span class=\"cell\" title=\"%s\">&ndash;</span>", title);
    else if (same(outcome, outcome_names[OUTCOME_RECOVERED]))
        fprintf(view->stream, "<span class=\"cell recovered\" title=\"%s\">R</span>", title);
    else
        fprintf(view->stream, "<span class=\"cell clean-error\" title=\"%s\">E</span>", title);
}

static void print_cells(const struct view *view, const number_list *runs, const uint64_t *defects,
                        size_t limit)
{
    size_t shown[2] = {0};
    size_t hidden = 0;

    FOR_EACH (run, *runs) {
        if (shown[defects[*run] != 0]++ < limit)
            print_cell(view, view->runs.items[*run], defects[*run]);
        else
            hidden++;
    }
    if (hidden)
        fprintf(view->stream, " <span class=\"faint\">and %zu more</span>", hidden);
}

static void print_grid(const struct view *view, const member_list *sites, const uint64_t *defects)
{
    number_list(*cells)[WAY_COUNT] = allocate((sites->count + 1) * sizeof *cells);
    bool is_shared = names_several_processes(sites);
    FILE *stream = view->stream;

    for (size_t i = 0; i < view->runs.count; i++) {
        json_object *run = view->runs.items[i];
        number_list *list = &cells[min_u64(get_number(run, "site"), sites->count)][way_of_run(run)];

        PUSH(*list, i);
    }
    fputs("<table class=\"grid\">\n<tr><th>Failed "
          "once</th><th>Persistently</th><th>Shortage</th><th>Call</th><th "
          "class=\"number\">Calls</th><th>Site</th></tr>\n",
          stream);
    for (size_t i = 0; i < sites->count; i++) {
        fputs("<tr>", stream);
        for (enum way way = 0; way < WAY_COUNT; way++) {
            fputs("<td class=\"cells\">", stream);
            print_cells(view, &cells[i][way], defects, SHOWN_CELLS);
            fputs("</td>", stream);
        }
        fprintf(stream,
                "<td class=\"call\"><code>%s</code></td><td class=\"number\">%" PRIu64 "</td><td>",
                text_in(sites->items[i], "call"), get_number(sites->items[i], "calls"));
        print_stack(stream, sites->items[i]);
        fputs(is_shared ? in_process(sites->items[i]) : "", stream);
        fputs("</td></tr>\n", stream);
    }
    fputs("</table>\n", stream);
}

static void print_multi_run(const struct view *view)
{
    member_list sites = get_items(get_object(view->report, "sweep"), "sites");
    const uint64_t *defects = defects_of(view);
    bool grid_is_long = sites.count > SITES_ON_A_SCREEN;
    number_list all = {0};

    if (grid_is_long)
        print_defects(view);
    if (view->runs.count)
        fprintf(
            view->stream,
            "<h2>%s</h2>\n<p><span class=\"key\"><i class=\"recovered\"></i>R: recovered</span> "
            "<span class=\"key\"><i class=\"clean-error\"></i>E: an end that the plan "
            "allows</span> "
            "<span class=\"key\"><i class=\"fail\"></i>a defect's number</span> "
            "<span class=\"key\">&ndash;: no fault fired</span></p>\n",
            sites.count ? "Sites and outcomes" : "Runs");
    if (sites.count && view->runs.count)
        print_grid(view, &sites, defects);
    while (!sites.count && all.count < view->runs.count)
        PUSH(all, all.count);
    print_cells(view, &all, defects, SHOWN_RUNS);
    if (!grid_is_long)
        print_defects(view);
}

static const char *class_of(json_object *range)
{
    const char *verdict = text_in(range, "verdict");

    if (!same(verdict, "pass"))
        return verdict;
    return same(get_text(range, "outcome", ""), "recovered") ? "recovered" : "clean-error";
}

static void print_band(const struct view *view, const member_list *ranges)
{
    fputs("<h2>Outcomes under falling caps</h2>\n<div class=\"band\">", view->stream);
    FOR_EACH (range, *ranges)
        fprintf(view->stream,
                "<a class=\"%s\" style=\"flex-grow: %" PRIu64
                "\" href=\"#%srange-%td\" title=\"%s\">%s%s<br>to %s</a>",
                class_of(*range), get_number(*range, "runs"), view->anchor,
                range - ranges->items + 1, markup(range_text(*range)),
                get_flag(*range, "above_a_pass") ? "! " : "", text_in(*range, "outcome"),
                format_cap(get_number(*range, "to")));
    fprintf(view->stream, "</div>\n<div class=\"ends\"><span>%s</span><span>%s</span></div>\n",
            format_cap(get_number(ranges->items[0], "from")),
            format_cap(get_number(ranges->items[ranges->count - 1], "to")));
}

static void print_squeeze(const struct view *view)
{
    member_list ranges = get_items(get_object(view->report, "squeeze"), "ranges");
    FILE *stream = view->stream;

    if (ranges.count)
        print_band(view, &ranges);
    FOR_EACH (range, ranges) {
        uint64_t first = get_number(*range, "first_run");

        fprintf(stream, "<section id=\"%srange-%td\">\n<h2>%s</h2>\n", view->anchor,
                range - ranges.items + 1, markup(range_text(*range)));
        if (get_flag(*range, "above_a_pass"))
            fputs("<p><b>It fails here although a smaller cap passes.</b></p>\n", stream);
        if (get_text(*range, "message", NULL))
            fprintf(stream, "<pre>%s</pre>\n", text_in(*range, "message"));
        if (first < view->runs.count)
            print_run(stream, view->runs.items[first]);
        fputs("</section>\n", stream);
    }
}

/* The verdict is a badge. `name` is markup that goes between it and the summary. */
static void print_headline(FILE *stream, json_object *report, const char *name)
{
    fprintf(stream, "<span class=\"badge %s\">%s</span> %s%s", text_in(report, "verdict"),
            markup(verdict_word(report)), name, text_in(report, "summary"));
}

static void print_list(FILE *stream, const char *title, const text_list *items)
{
    if (!items->count)
        return;
    fprintf(stream, "<h2>%s</h2>\n<ul>\n", title);
    FOR_EACH (item, *items)
        fprintf(stream, "<li>%s</li>\n", markup(*item));
    fputs("</ul>\n", stream);
}

static void print_setting(FILE *stream, const struct overview *overview)
{
    const char *device = overview->backend == BACKEND_SIM
                             ? "the simulated device, where kernels do not run"
                             : overview->device;

    fputs("<p class=\"faint\">", stream);
    if (*overview->command)
        fprintf(stream, "<code>%s %s%s-- %s</code><br>", markup(overview->mode),
                overview->plan ? markup(shell_quote(overview->plan)) : "",
                overview->plan ? " " : "", markup(shell_line(overview->command)));
    fprintf(stream, "%s%s%s</p>\n", format_duration(overview->duration), device ? " on " : "",
            markup(device ? device : ""));
}

/* A case lists no unused entry of `accept`, because another case may need it. */
static void print_caveats(FILE *stream, const struct overview *overview, bool is_case)
{
    text_list accepted = {0};

    FOR_EACH (entry, overview->accepted)
        if (entry->matches || !is_case)
            PUSH(accepted,
                 format("%s: %s (%s, at %s)",
                        entry->matches ? format_count(entry->matches, "finding") : "Unused",
                        entry->reason, entry->kind, entry->place));
    print_list(stream, "Accepted", &accepted);
    print_list(stream, "Not checked", &overview->unchecked);
}

static void print_body(const struct view *view);

static void print_cases(const struct view *view)
{
    member_list cases = get_items(view->report, "cases");
    FILE *stream = view->stream;

    fputs("<h2>Cases</h2>\n", stream);
    /* Those that need attention come first, and are open. */
    for (int pass = 0; pass < 2; pass++) {
        FOR_EACH (entry, cases) {
            const char *verdict = get_text(*entry, "verdict", "");
            bool is_settled = same(verdict, SKIPPED) || same(verdict, result_names[RESULT_PASS]);
            const char *anchor = format("case-%" PRIu64 "-", get_number(*entry, "number") + 1);

            if (is_settled != pass)
                continue;
            fprintf(stream, "<details class=\"case\"%s><summary>", is_settled ? "" : " open");
            print_headline(stream, *entry, format("<b>%s</b> ", text_in(*entry, "name")));
            fputs("</summary><div>\n", stream);
            print_body(&(struct view){stream, *entry, suite_runs_of(view->report, *entry), anchor});
            fputs("</div></details>\n", stream);
        }
    }
}

static void print_body(const struct view *view)
{
    struct overview overview = overview_read(view->report);

    print_setting(view->stream, &overview);
    print_list(view->stream,
               overview.result == RESULT_INCONCLUSIVE ? "Why this is not a pass" : "Also in doubt",
               &overview.inconclusive);
    if (same(overview.mode, "suite") && !*view->anchor) {
        print_cases(view);
    } else if (same(overview.mode, "squeeze")) {
        print_squeeze(view);
    } else if (!same(overview.mode, "run")) {
        print_multi_run(view);
    } else if (view->runs.count) {
        fputs("<section>\n", view->stream);
        print_run(view->stream, view->runs.items[0]);
        fputs("</section>\n", view->stream);
        print_sites(view->stream, view->runs.items[0]);
    }
    print_caveats(view->stream, &overview, *view->anchor);
}

/* style.S embeds this from style.css. */
extern const char html_style[];

const char *html_render(json_object *report)
{
    struct draft draft;
    FILE *stream = draft_begin(&draft);

    fprintf(stream,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
            "'unsafe-inline'\">\n"
            "<title>%s - cufault</title>\n<style>\n%s</style>\n</head>\n<body>\n<h1>",
            text_in(report, "headline"), html_style);
    print_headline(stream, report, "");
    fputs("</h1>\n", stream);
    print_body(&(struct view){stream, report, get_items(report, "runs"), ""});
    fprintf(stream, "<footer>cufault %s</footer>\n</body>\n</html>\n", text_in(report, "cufault"));
    return draft_end(&draft);
}
