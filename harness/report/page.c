#include "harness/report/page.h"

#include <string.h>

#include "harness/symbols/stack_text.h"
#include "harness/util/escape.h"

enum {
    TEXT_WIDTH = 38
};

void page_add(struct page *page, const char *label, const char *text, const struct stack *stack)
{
    PUSH(page->rows, (struct row){label, text, stack ? stack_text(stack) : NULL});
}

const char *page_in_process(const struct page *page, const char *text,
                            const struct process *process)
{
    return page->names_processes && process ? format("%s [%s]", text, process_label(process))
                                            : text;
}

void page_print(const struct page *page, FILE *stream)
{
    int width = 0;

    FOR_EACH (row, page->rows)
        width = (int)strlen(row->label) > width ? (int)strlen(row->label) : width;
    FOR_EACH (row, page->rows) {
        const char *text = same(row->label, "replay") ? printable(row->text) : one_line(row->text);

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
