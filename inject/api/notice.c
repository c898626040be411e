#include "inject/api/notice.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/sizes.h"
#include "inject/state/harness_queries.h"
#include "inject/state/journal.h"

void notice_clear(struct notice *notice)
{
    notice->length = 0;
    notice->text[0] = '\0';
}

void notice_add(struct notice *notice, const char *pattern, ...)
{
    char *end = notice->text + notice->length;
    va_list arguments;

    va_start(arguments, pattern);
    vsnprintf(end, sizeof notice->text - notice->length, pattern, arguments);
    va_end(arguments);
    notice->length += strlen(end);
}

void notice_add_size(struct notice *notice, uint64_t bytes)
{
    const char *unit = exact_unit(&bytes);

    notice_add(notice, "%" PRIu64 " %s", bytes, unit);
}

static void add_place(struct notice *notice, const struct site_record *site, const char *name,
                      uint64_t size)
{
    const struct request_record *answer = harness_request(REQUEST_PLACE, site, "");
    bool is_known = answer && answer->granted;
    const char *call = is_known ? answer->text : calls[site->call].name;

    notice_add(notice, "%s%s", *name ? name : call, size ? "(" : "");
    if (size)
        notice_add_size(notice, size);
    notice_add(notice, "%s at %s", size ? ")" : "",
               is_known ? answer->text + strlen(answer->text) + 1 : "?");
}

void notice_add_call(struct notice *notice, const struct site_record *site, uint64_t size)
{
    add_place(notice, site, "", size);
}

void notice_add_source(struct notice *notice, const struct site_record *site)
{
    add_place(notice, site, site->pool, 0);
}

void notice_add_python_stack(struct notice *notice, const struct site_record *site)
{
    for (const struct frame_record *frame = site->frames; frame < site->frames + site->frame_count;
         frame++) {
        const struct function_record *function = frame->module ? journal_at(frame->module) : NULL;

        if (function && function->record.type == RECORD_FUNCTION)
            notice_add(notice, "%" PRIu64 " %s\n", frame->offset,
                       function->text + strlen(function->text) + 1);
    }
}
