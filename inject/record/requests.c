#include "inject/record/requests.h"

#include <stdio.h>

#include "inject/record/journal.h"
#include "inject/record/questions.h"

static struct request_record *request;

const struct request_record *requests_make(enum request_type type, const struct site_record *site,
                                           const char *text)
{
    if (!request && (request = journal_begin(RECORD_REQUEST, sizeof *request)))
        journal_commit(&request->record);
    if (!request)
        return NULL;
    request->type = type;
    request->site = site ? journal_offset(&site->record) : 0;
    request->granted = false;
    snprintf(request->text, sizeof request->text, "%s", text);
    questions_ask(journal_offset(&request->record));
    return request;
}

void requests_forget(void)
{
    request = NULL;
}
