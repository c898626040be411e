#include "inject/stack/sites.h"

#include <string.h>

#include "common/hash.h"
#include "common/rare.h"
#include "inject/base/raw_malloc.h"
#include "inject/stack/memo.h"
#include "inject/stack/modules.h"
#include "inject/stack/python_exit.h"
#include "inject/stack/python_frames.h"
#include "inject/state/harness_queries.h"
#include "inject/state/journal.h"
#include "inject/state/process_state.h"
#include "inject/state/session.h"

/* A site under the addresses it has in this process. */
struct loaded_site {
    uint32_t call_key; /* This stands for a struct site_call. */
    uint32_t count;
    const uint64_t *words; /* The native frames, and then Python's. */
    struct site_record *site;
};

static int compare_loaded(const void *left, const void *right)
{
    const struct loaded_site *a = left;
    const struct loaded_site *b = right;

    if (a->call_key != b->call_key)
        return a->call_key < b->call_key ? -1 : 1;
    if (a->count != b->count)
        return a->count < b->count ? -1 : 1;
    return memcmp(a->words, b->words, a->count * sizeof *a->words);
}

static int compare_records(const void *left, const void *right)
{
    const struct site_record *a = left;
    const struct site_record *b = right;

    if (a->call != b->call)
        return a->call - b->call;
    if (a->class != b->class)
        return a->class - b->class;
    if (a->library_call != b->library_call)
        return a->library_call - b->library_call;
    if (strcmp(a->pool, b->pool) != 0)
        return strcmp(a->pool, b->pool);
    if (a->frame_count != b->frame_count)
        return a->frame_count < b->frame_count ? -1 : 1;
    return memcmp(a->frames, b->frames, a->frame_count * sizeof *a->frames);
}

static struct site_record *write_site(const struct site_record *draft)
{
    struct site_record *site = journal_begin(RECORD_SITE, draft->record.size);
    if (!site)
        return NULL;
    memcpy(site, draft, draft->record.size);

    harness_ask(journal_commit(&site->record));
    tree_add(&this_process.journal.sites, site, compare_records);
    return site;
}

static struct frame_record frame_of(uint64_t word)
{
    if (word & PYTHON_FRAME)
        return (struct frame_record){.module = (word & ~PYTHON_FRAME) >> 32 & UINT32_MAX,
                                     .offset = word & UINT32_MAX};
    return modules_locate(word);
}

RARE static struct site_record *find_record(struct site_call made, const struct loaded_site *stack)
{
    size_t size = sizeof(struct site_record) + stack->count * sizeof(struct frame_record);
    struct site_record *draft = raw_calloc(size);
    if (!draft) {
        session_note_gap(GAP_RECORDS);
        return NULL;
    }
    draft->record = (struct record){RECORD_SITE, (uint32_t)size};
    draft->call = (uint16_t)made.call;
    draft->class = (uint16_t)made.class;
    draft->library_call = (uint16_t)made.library_call;
    if (made.pool)
        memcpy(draft->pool, made.pool->name, sizeof draft->pool);
    draft->frame_count = (uint16_t)stack->count;
    for (uint32_t i = 0; i < stack->count; i++)
        draft->frames[i] = frame_of(stack->words[i]);

    struct site_record *known = tree_find(&this_process.journal.sites, draft, compare_records);
    struct site_record *site = known ? known : write_site(draft);
    raw_free(draft);
    return site && site->answer.original ? journal_at(site->answer.original) : site;
}

static void remember(const struct loaded_site *key)
{
    size_t size = key->count * sizeof *key->words;
    struct loaded_site *entry = raw_malloc(sizeof *entry + size);
    if (!entry)
        return;
    *entry = *key;
    entry->words = memcpy(entry + 1, key->words, size);
    if (!tree_add(&this_process.stacks.sites_by_address, entry, compare_loaded))
        raw_free(entry);
}

/* This buffer is static because a thread's stack may be small. The process's lock guards it. */
static uint64_t words[2 * MAX_FRAMES];

static uint32_t call_key_of(struct site_call made)
{
    _Static_assert((CALL_COUNT + 1) * CALL_COUNT * CLASS_COUNT < 1 << 24,
                   "a pool has the top byte");
    return ((made.library_call * CALL_COUNT + made.call) * CLASS_COUNT + made.class) |
           (made.pool ? (uint32_t)made.pool->number << 24 : 0);
}

/* Python's frames are in `words` already, after the room for the native ones. */
RARE static struct site_record *
find_loaded(struct site_call made, const struct native_stack *native, uint32_t python_frames)
{
    memcpy(words, native->addresses, native->count * sizeof *words);

    struct loaded_site key = {call_key_of(made), native->count + python_frames, words, NULL};
    const struct loaded_site *known =
        tree_find(&this_process.stacks.sites_by_address, &key, compare_loaded);
    key.site = known ? known->site : find_record(made, &key);
    if (key.site && !known)
        remember(&key);
    return key.site;
}

/* A site under a hash of its native and its Python stack. */
struct keyed_site {
    uint64_t key;
    struct site_record *site;
};

enum {
    KEYED_SITE_BITS = 14,
    PLACES_FOR_A_KEY = 4,
};

/* Returns the entry with this key, or else the one that it is to replace; or NULL for no memory. */
static struct keyed_site *place_for(uint64_t key)
{
    struct keyed_site **table = &this_process.stacks.sites_by_key;

    if (!*table &&
        !(*table = raw_calloc(sizeof **table * ((1 << KEYED_SITE_BITS) + PLACES_FOR_A_KEY))))
        return NULL;

    struct keyed_site *first = &(*table)[hash_place(key, KEYED_SITE_BITS)];
    for (struct keyed_site *place = first; place < first + PLACES_FOR_A_KEY; place++)
        if (place->key == key || !place->site)
            return place;
    return first + key % PLACES_FOR_A_KEY;
}

/* Many of Python's stacks share one native stack, so its memo cannot keep their site. */
OUT_OF_LINE static struct site_record *find_in_python(struct site_call made,
                                                      const struct native_stack *native)
{
    journal_open();

    uint64_t key = hash_mix(hash_mix(native->hash, call_key_of(made)), python_stack_key());
    struct keyed_site *place = place_for(key);
    if (place && place->site && place->key == key)
        return place->site;

    uint32_t python_frames = python_capture(words + native->count);
    struct site_record *site = find_loaded(made, native, python_frames);
    if (python_frames && site && site->answer.is_judged && (made.pool || !site->answer.is_foreign))
        python_exit_arrange();
    if (place)
        *place = (struct keyed_site){key, site};
    return site;
}

struct site_record *sites_find(struct site_call made)
{
    struct native_stack *native = memo_find_stack(call_key_of(made));

    if (python_is_found())
        return find_in_python(made, native);
    if (!native->site)
        native->site = find_loaded(made, native, 0);
    return native->site;
}

struct visit {
    site_visitor *visitor;
    void *data;
};

static void visit_site(void *site, void *data)
{
    const struct visit *visit = data;

    visit->visitor(site, visit->data);
}

void sites_visit(site_visitor *visitor, void *data)
{
    tree_visit(&this_process.journal.sites, visit_site, &(struct visit){visitor, data});
}
