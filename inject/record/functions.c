#include "inject/record/functions.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "inject/record/journal.h"

struct function {
    const char *text; /* in the journal */
    size_t size;
    uint32_t record;
};

static void *known;

static int compare_functions(const void *left, const void *right)
{
    const struct function *a = left;
    const struct function *b = right;

    if (a->size != b->size)
        return a->size < b->size ? -1 : 1;
    return memcmp(a->text, b->text, a->size);
}

uint32_t functions_find(const char *text, size_t size)
{
    struct function **node = tfind(&(struct function){text, size, 0}, &known, compare_functions);
    if (node)
        return (*node)->record;

    struct function_record *record = journal_begin(RECORD_FUNCTION, sizeof *record + size);
    if (!record)
        return 0;
    memcpy(record->text, text, size);

    uint32_t offset = journal_commit(&record->record);
    struct function *entry = malloc(sizeof *entry);
    if (entry) {
        *entry = (struct function){record->text, size, offset};
        if (!tsearch(entry, &known, compare_functions))
            free(entry);
    }
    return offset;
}

void functions_forget(void)
{
    tdestroy(known, free);
    known = NULL;
}
