#include "inject/api/notice.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/sizes.h"
#include "inject/state/harness_queries.h"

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

void notice_add_call(struct notice *notice, const struct site_record *site, uint64_t size)
{
    const struct request_record *answer = harness_request(REQUEST_PLACE, site, "");
    bool is_known = answer && answer->granted;

    notice_add(notice, "%s%s", is_known ? answer->text : calls[site->call].name, size ? "(" : "");
    if (size)
        notice_add_size(notice, size);
    notice_add(notice, "%s at %s", size ? ")" : "",
               is_known ? answer->text + strlen(answer->text) + 1 : "?");
}
