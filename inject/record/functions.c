#include "inject/record/functions.h"

#include <string.h>

#include "inject/model/heap.h"
#include "inject/record/journal.h"

struct function {
    const char *text; /* in the journal */
    size_t size;
    uint32_t record;
};

static struct tree known;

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
    const struct function *found =
        tree_find(&known, &(struct function){text, size, 0}, compare_functions);
    if (found)
        return found->record;

    struct function_record *record = journal_begin(RECORD_FUNCTION, sizeof *record + size);
    if (!record)
        return 0;
    memcpy(record->text, text, size);

    uint32_t offset = journal_commit(&record->record);
    struct function *entry = heap_take(sizeof *entry);
    if (entry) {
        *entry = (struct function){record->text, size, offset};
        if (!tree_add(&known, entry, compare_functions))
            heap_give(entry);
    }
    return offset;
}

void functions_forget(void)
{
    tree_clear(&known, heap_give);
}
