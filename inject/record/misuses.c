#include "inject/record/misuses.h"

#include <string.h>

#include "inject/record/journal.h"

static struct tree known;

static int compare_misuses(const void *left, const void *right)
{
    const struct misuse_record *a = left;
    const struct misuse_record *b = right;
    const uint32_t first[] = {a->type, a->site, a->made_at, a->freed_at};
    const uint32_t second[] = {b->type, b->site, b->made_at, b->freed_at};

    return memcmp(first, second, sizeof first);
}

struct misuse_record *misuses_add(const struct site_record *site, struct suspicion suspicion)
{
    if (!site || suspicion.type == MISUSE_NONE)
        return NULL;

    struct misuse_record draft = {
        .record = {RECORD_MISUSE, sizeof draft},
        .type = suspicion.type,
        .site = journal_offset(&site->record),
        .made_at = suspicion.made_at,
        .freed_at = suspicion.freed_at,
        .bytes = suspicion.bytes,
    };
    struct misuse_record *misuse = journal_intern(&known, &draft.record, compare_misuses);

    if (misuse)
        misuse->count++;
    return misuse;
}

void misuses_forget(void)
{
    tree_clear(&known, NULL);
}
