/* Seeded histories of calls, in the ledger and in a plain list that is added up anew each time. */
#include <string.h>

#include "common/sizes.h"
#include "inject/ledger/misuse.h"
#include "tests/unit/chance.h"
#include "tests/unit/unit.h"

enum {
    STEPS = 400,
    SITES = 4,
    CONTEXTS = 2,
    CARDS = 2,
    HANDLES = 600, /* more than the store keeps at hand */
};

struct entry {
    enum object_kind kind;
    uint64_t id, size, context, serial;
    int site, card;
    enum object_state state;
    bool is_overwritten;
};

static struct ledger ledger;
static struct site_totals accounts[SITES];
static struct entry entries[STEPS];
static size_t count;
static uint64_t peaks[SITES];

static uint64_t under(uint64_t limit)
{
    return (uint64_t)below((int)limit);
}

static bool overlaps(const struct entry *entry, enum object_kind kind, uint64_t id, uint64_t size)
{
    if (entry->is_overwritten || (kind == KIND_EVENT) != (entry->kind == KIND_EVENT))
        return false;
    return id < entry->id + max_u64(entry->size, 1) && entry->id < id + max_u64(size, 1);
}

/* Addresses are few, so that blocks often lie where others did, or still do. */
static struct entry draw_entry(void)
{
    static const enum object_kind drawn[] = {KIND_DEVICE, KIND_DEVICE, KIND_DEVICE, KIND_PINNED,
                                             KIND_EVENT};
    static const uint64_t sizes[] = {1, 4096, 300000, MEBIBYTE, MEBIBYTE + 1, 5 * MEBIBYTE};
    struct entry entry = {.kind = drawn[under(sizeof drawn / sizeof *drawn)],
                          .context = 1 + under(CONTEXTS),
                          .site = (int)under(SITES)};

    if (entry.kind == KIND_EVENT) {
        entry.id = 1 + under(HANDLES);
        return entry;
    }
    entry.size = sizes[under(sizeof sizes / sizeof *sizes)];
    entry.id = (1 + under(12)) * DEVICE_PAGE + (entry.size <= MEBIBYTE ? under(5) * 250000 : 0);
    /* A page belongs to one card. */
    entry.card = FIRST_DEVICE_CARD + (int)(entry.id / DEVICE_PAGE % CARDS);
    if (entry.kind == KIND_PINNED)
        entry.card = HOST_CARD;
    return entry;
}

static void add(void)
{
    struct entry entry = draw_entry();
    enum charge_type type = entry.kind == KIND_DEVICE ? CHARGE_BLOCK : CHARGE_EXACT;
    struct object object = {.kind = (uint8_t)entry.kind,
                            .id = entry.id,
                            .size = entry.size,
                            .context = entry.context,
                            .totals = &accounts[entry.site],
                            .on_host = entry.kind == KIND_PINNED,
                            .card = (int8_t)entry.card,
                            .charge_type = (uint8_t)type};

    for (struct entry *old = entries; old < entries + count; old++)
        if (overlaps(old, entry.kind, entry.id, entry.size)) {
            old->is_overwritten = true;
            old->state = old->state == OBJECT_LIVE ? OBJECT_RELEASED : old->state;
        }
    entry.serial = count + 1;
    entries[count++] = entry;
    ck_assert(ledger_add(&ledger, &object, 0));
}

static struct entry *entry_at(enum object_kind kind, uint64_t id)
{
    for (struct entry *entry = entries; entry < entries + count; entry++)
        if (overlaps(entry, kind, id, 0))
            return entry;
    return NULL;
}

static enum misuse_type expected_misuse(enum object_kind kind, uint64_t id)
{
    const struct entry *entry = entry_at(kind, id);

    if (!entry)
        return kind == KIND_EVENT ? MISUSE_NONE : MISUSE_UNKNOWN_FREE;
    if (entry->state != OBJECT_LIVE)
        return entry->state == OBJECT_RELEASED ? MISUSE_DOUBLE_FREE : MISUSE_NONE;
    if (entry->id != id)
        return MISUSE_INTERIOR_FREE;
    return entry->kind == kind ? MISUSE_NONE : MISUSE_MISMATCHED_FREE;
}

/* Some are wrong, and some are recorded after later calls. */
static void release(void)
{
    struct entry aim = count && under(8) ? entries[under(count)] : draw_entry();
    uint64_t id = aim.id + (under(8) ? 0 : under(aim.size + 1));
    uint64_t ticket = count - (under(4) ? 0 : under(count + 1));
    struct entry *entry = entry_at(aim.kind, id);

    ck_assert_int_eq(suspect_release(&ledger, aim.kind, id).type, expected_misuse(aim.kind, id));
    if (entry && entry->id == id && entry->state == OBJECT_LIVE && entry->serial <= ticket)
        entry->state = OBJECT_RELEASED;
    ledger_release(&ledger, &(struct release){aim.kind, id, ticket, 0, false});
}

static void end_context(void)
{
    uint64_t context = 1 + under(CONTEXTS);
    uint64_t ticket = count - under(min_u64(count, 3) + 1);

    for (struct entry *entry = entries; entry < entries + count; entry++)
        if (entry->state == OBJECT_LIVE && entry->context == context && entry->serial <= ticket)
            entry->state = OBJECT_RECLAIMED;
    ledger_end_context(&ledger, context, ticket);
}

static void compare_site(int site)
{
    struct amount sums[3] = {{0}};

    for (const struct entry *entry = entries; entry < entries + count; entry++)
        if (entry->site == site) {
            sums[entry->state].count++;
            sums[entry->state].bytes += entry->size;
        }
    peaks[site] = max_u64(peaks[site], sums[OBJECT_LIVE].bytes);

    struct amount live = totals_live(&accounts[site]);
    ck_assert(memcmp(&live, &sums[OBJECT_LIVE], sizeof live) == 0 &&
              memcmp(&accounts[site].reclaimed, &sums[OBJECT_RECLAIMED], sizeof live) == 0 &&
              accounts[site].peak_bytes == peaks[site]);
}

/* Returns the bytes that were asked for. */
static uint64_t compare_card(int card)
{
    uint64_t asked = 0;
    uint64_t whole = 0;
    uint64_t shared_pages = 0; /* a bit for each */

    for (const struct entry *entry = entries; entry < entries + count; entry++) {
        if (entry->state != OBJECT_LIVE || entry->card != card || entry->kind == KIND_EVENT)
            continue;
        asked += entry->size;
        if (card == HOST_CARD)
            whole += entry->size;
        else if (entry->size > MEBIBYTE)
            whole += rounded_up(entry->size, DEVICE_PAGE);
        else
            shared_pages |= UINT64_C(1) << entry->id / DEVICE_PAGE;
    }
    ck_assert_uint_eq(ledger.footprint.holdings[card].held,
                      whole + (uint64_t)__builtin_popcountll(shared_pages) * DEVICE_PAGE);
    return asked;
}

static void compare(void)
{
    uint64_t device_bytes = 0;

    for (int site = 0; site < SITES; site++)
        compare_site(site);
    compare_card(HOST_CARD);
    for (int card = 0; card < CARDS; card++)
        device_bytes += compare_card(FIRST_DEVICE_CARD + card);
    ck_assert_int_eq(ledger.device_bytes, (int64_t)device_bytes);
}

START_TEST(the_ledger_agrees_with_a_list)
{
    chance = (uint64_t)_i;
    ledger_init(&ledger);
    memset(accounts, 0, sizeof accounts);
    memset(peaks, 0, sizeof peaks);
    count = 0;
    for (int step = 0; step < STEPS; step++) {
        uint64_t choice = under(100);

        if (choice < 55)
            add();
        else if (choice < 99)
            release();
        else
            end_context();
        compare();
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_ledger_agrees_with_a_list, 0, (int)(seed_count() / 30));
}
