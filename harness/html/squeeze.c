/* A squeeze on the page: a band of its ranges of caps, and the first run of each. */
#include "harness/html/parts.h"

static const char *range_text(json_object *range)
{
    uint64_t from = get_number(range, "from");
    uint64_t to = get_number(range, "to");

    return format("%s%s: %s", format_cap(from), from == to ? "" : format(" to %s", format_cap(to)),
                  text_in(range, "outcome"));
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
                range - ranges->items + 1, range_text(*range),
                get_flag(*range, "above_a_pass") ? "! " : "", text_in(*range, "outcome"),
                format_cap(get_number(*range, "to")));
    fprintf(view->stream, "</div>\n<div class=\"ends\"><span>%s</span><span>%s</span></div>\n",
            format_cap(get_number(ranges->items[0], "from")),
            format_cap(get_number(ranges->items[ranges->count - 1], "to")));
}

void html_squeeze(const struct view *view)
{
    member_list ranges = get_items(get_object(view->report, "squeeze"), "ranges");
    FILE *stream = view->stream;

    if (ranges.count)
        print_band(view, &ranges);
    FOR_EACH (range, ranges) {
        uint64_t first = get_number(*range, "first_run");

        fprintf(stream, "<section id=\"%srange-%td\">\n<h2>%s</h2>\n", view->anchor,
                range - ranges.items + 1, range_text(*range));
        if (get_flag(*range, "above_a_pass"))
            fputs("<p><b>It fails here although a smaller cap passes.</b></p>\n", stream);
        if (get_text(*range, "message", NULL))
            fprintf(stream, "<pre>%s</pre>\n", text_in(*range, "message"));
        if (first < view->runs.count)
            html_run(stream, view->runs.items[first]);
        fputs("</section>\n", stream);
    }
}
