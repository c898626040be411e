#include "harness/report/page.h"

#include "harness/util/escape.h"

enum {
    TEXT_WIDTH = 38
};

void page_add(struct page *page, const char *label, const char *text, const char *place)
{
    PUSH(page->rows, (struct row){label, text, place, false});
}

void page_print(const struct page *page, FILE *stream)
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
