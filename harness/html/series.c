/* A sweep or a stress on the page: each defect once, and a grid of all runs. */
#include "common/sizes.h"
#include "harness/html/parts.h"
#include "harness/report/json.h"

enum {
    SHOWN_CELLS = 24, /* of one site and kind of fault, beside those with a finding */
    SITES_ON_A_SCREEN = 12,
    SHOWN_RUNS = 1000, /* of a stress */
};

/* For each run, the first defect that it shows, or 0. */
static const uint64_t *defects_of(const struct view *view)
{
    member_list findings = get_items(view->report, "findings");
    uint64_t *defects = allocate((view->runs.count + 1) * sizeof *defects);

    for (size_t i = findings.count; i-- > 0;) {
        number_list runs = get_numbers(findings.items[i], "in_runs");

        FOR_EACH (run, runs)
            defects[least(*run, view->runs.count)] = get_number(findings.items[i], "defect");
    }
    return defects;
}

static void print_defects(const struct view *view)
{
    member_list findings = get_items(view->report, "findings");
    FILE *stream = view->stream;

    for (size_t first = 0, end = 0; first < findings.count; first = end) {
        json_object *shown = findings.items[first];
        uint64_t number = get_number(shown, "defect");
        const char *text = get_text(shown, "text", "");

        fprintf(stream, "<section id=\"%sdefect-%" PRIu64 "\">\n<h2>%s</h2>\n", view->anchor,
                number, markup(copy_text(text, strcspn(text, "\n"))));
        for (; end < findings.count && get_number(findings.items[end], "defect") == number; end++)
            html_finding(stream, findings.items[end]);
        if (!same(get_text(shown, "status", ""), "confirmed"))
            fprintf(stream, "<p>It is <b>%s</b>: no fresh run has shown it again.</p>\n",
                    text_in(shown, "status"));
        if (get_number(shown, "shrunk_from"))
            fprintf(stream, "<p>Shrunk from %s.</p>\n",
                    format_count(get_number(shown, "shrunk_from"), "fault"));
        html_evidence(stream, shown);
        fputs("</section>\n", stream);
    }
}

/* The sign says what the colour does. */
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
    else if (same(outcome, "recovered"))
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
    number_list(*cells)[2] = allocate((sites->count + 1) * sizeof *cells);
    bool is_shared = json_names_several_processes(sites);
    FILE *stream = view->stream;

    for (size_t i = 0; i < view->runs.count; i++) {
        json_object *run = view->runs.items[i];
        number_list *list =
            &cells[least(get_number(run, "site"), sites->count)][get_flag(run, "persistent")];

        PUSH(*list, i);
    }
    fputs("<table class=\"grid\">\n<tr><th>Failed once</th><th>Persistently</th><th>Call</th><th "
          "class=\"number\">Calls</th><th>Site</th></tr>\n",
          stream);
    for (size_t i = 0; i < sites->count; i++) {
        fputs("<tr>", stream);
        for (int persistent = 0; persistent < 2; persistent++) {
            fputs("<td class=\"cells\">", stream);
            print_cells(view, &cells[i][persistent], defects, SHOWN_CELLS);
            fputs("</td>", stream);
        }
        fprintf(stream,
                "<td class=\"call\"><code>%s</code></td><td class=\"number\">%" PRIu64 "</td><td>",
                text_in(sites->items[i], "call"), get_number(sites->items[i], "calls"));
        html_stack(stream, sites->items[i]);
        fputs(is_shared ? in_process(sites->items[i]) : "", stream);
        fputs("</td></tr>\n", stream);
    }
    fputs("</table>\n", stream);
}

void html_series(const struct view *view)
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
