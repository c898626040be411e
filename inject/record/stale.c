#include "inject/record/stale.h"

#include <string.h>

#include "inject/record/journal.h"
#include "inject/record/session.h"

static struct tree known;

static int compare_reads(const void *left, const void *right)
{
    const struct stale_record *a = left;
    const struct stale_record *b = right;
    const uint32_t first[] = {a->site, a->failed_at, a->next_at, a->flags};
    const uint32_t second[] = {b->site, b->failed_at, b->next_at, b->flags};

    return memcmp(first, second, sizeof first);
}

void stale_add(const struct stale_record *draft)
{
    struct stale_record *record = journal_intern(&known, &draft->record, compare_reads);

    if (record) {
        record->count++;
        record->at = session.run->fault_clock;
    }
}

void stale_forget(void)
{
    tree_clear(&known, NULL);
}
