/* One run on the page: its findings, faults, stacks, output and sites. */
#include "common/sizes.h"
#include "harness/html/parts.h"
#include "harness/report/json.h"

enum {
    SHOWN_ITEMS = 50, /* of any one list; the JSON has the rest */
};

/* The place in one line, which opens to the whole stack. */
void html_stack(FILE *stream, json_object *owner)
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

const char *in_process(json_object *object)
{
    const char *process = text_in(object, "process");
    return *process ? format(" <span class=\"faint\">in %s</span>", process) : "";
}

static void print_remark(FILE *stream, json_object *remark, const char *class)
{
    member_list related = get_items(remark, "related");

    fprintf(stream, "<p><span class=\"badge %s\">%s</span> %s%s</p>\n", class,
            text_in(remark, "kind"), text_in(remark, "message"), in_process(remark));
    html_stack(stream, remark);
    FOR_EACH (place, related) {
        fprintf(stream, "<p class=\"faint\">%s%s</p>\n", text_in(*place, "role"),
                get_text(*place, "place", NULL) ? " at" : "");
        html_stack(stream, *place);
    }
}

void html_finding(FILE *stream, json_object *finding)
{
    print_remark(stream, finding, "fail");
}

static void print_note(FILE *stream, json_object *note)
{
    print_remark(stream, note, "note");
}

static void print_fault(FILE *stream, json_object *fault)
{
    uint64_t bytes = get_number(fault, "bytes");
    uint64_t count = get_number(fault, "count");
    const char *cause = text_in(fault, "cause");
    bool is_start = same(get_text(fault, "class", ""), class_names[CLASS_INIT]);
    const char *surfaced = text_in(fault, "library_error");

    fprintf(stream, "<p>%s<code>%s%s</code> gave <code>%s</code>",
            is_start ? "Starting CUDA in " : "", text_in(fault, "call"),
            bytes ? format("(%s)", format_size(bytes)) : "", text_in(fault, "error"));
    if (count > 1)
        fprintf(stream, ", %s", format_count(count, "time"));
    if (!same(cause, "rule"))
        fprintf(stream, ", because of the %s", cause);
    if (*surfaced)
        fprintf(stream, ", so <code>%s</code> gave <code>%s</code>", text_in(fault, "library_call"),
                surfaced);
    fprintf(stream, "%s</p>\n", in_process(fault));
    html_stack(stream, fault);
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

void html_evidence(FILE *stream, json_object *run)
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

void html_sites(FILE *stream, json_object *run)
{
    member_list sites = get_items(run, "sites");
    bool is_shared = json_names_several_processes(&sites);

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
    for (json_object **site = sites.items; site < sites.items + least(sites.count, SHOWN_ITEMS);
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
        html_stack(stream, *site);
        fputs(is_shared ? in_process(*site) : "", stream);
        fputs("</td></tr>\n", stream);
    }
    fputs("</table>\n", stream);
}

static void print_holder(FILE *stream, json_object *holder)
{
    fprintf(stream, "<p><b>%s</b> %s %s%s</p>\n", format_size(get_number(holder, "bytes")),
            text_in(holder, "kind"), text_in(holder, "owner"), in_process(holder));
    html_stack(stream, holder);
}

void html_run(FILE *stream, json_object *run)
{
    member_list refusals = get_items(run, "refusals");

    print_some(stream, "Findings", get_items(run, "findings"), html_finding);
    html_evidence(stream, run);
    if (refusals.count)
        print_some(stream, "Who held the memory at the first refusal",
                   get_items(refusals.items[0], "holders"), print_holder);
    print_some(stream, "Notes", get_items(run, "notes"), print_note);
}
