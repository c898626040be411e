#include "inject/budget/shares.h"

#include "common/rare.h"
#include "common/sizes.h"
#include "common/state/device_budget.h"
#include "inject/state/journal.h"
#include "inject/state/process_state.h"
#include "inject/state/session.h"

static struct share **const shares = this_process.shares;
static struct footprint *const footprint = &this_process.ledger.footprint;

RARE static struct share *take_share(int card)
{
    shares[card] = session.process ? share_take(session.run, session.process, card) : NULL;
    if (!shares[card])
        session_note_gap(GAP_RECORDS);
    return shares[card];
}

/*
 * What the card would lose by this holding. A pool's delayed block costs nothing inside its
 * reserve.
 */
RARE static uint64_t growth_of(const struct share *share, const struct holding *holding)
{
    uint64_t delayed = share_delayed(session.run, share, true);

    return sub_sat(holding->held + sub_sat(delayed, holding->idle),
                   share->held + sub_sat(delayed, share->idle));
}

RARE static void delay_frees(struct share *share, struct holding *holding)
{
    bool applies = share->card != HOST_CARD || session.run->plan.memory.pinned_cap;

    for (int pooled = 0; pooled < 2; pooled++) {
        if (holding->freed[pooled] && applies) {
            share_delay(session.run, share, pooled, holding->freed[pooled]);
            session.run->frees_delayed++;
        }
        holding->freed[pooled] = 0;
    }
}

/*
 * Other processes need these stores in order, but not at once. Only a claim must be seen at once.
 */
static void show(_Atomic uint64_t *place, uint64_t value)
{
    atomic_store_explicit(place, value, memory_order_release);
}

bool shares_publish(int card, uint64_t limit)
{
    struct holding *holding = &footprint->holdings[card];
    struct share *share = shares[card] ? shares[card] : take_share(card);

    ASSERT_LOCKED();
    if (share) {
        bool delays = session.run->plan.memory.delay_type != DELAY_NONE;

        if (delays)
            delay_frees(share, holding);

        uint64_t growth = delays ? growth_of(share, holding) : sub_sat(holding->held, share->held);
        if (growth && !share_claim(session.run, share, growth, limit))
            return false;
        /* In this order, no other process ever sees too little memory in use. */
        show(&share->idle, min_u64(share->idle, holding->idle));
        show(&share->held, holding->held);
        show(&share->idle, holding->idle);
        show(&share->contexts, holding->contexts);
        show(&share->graphs, holding->graphs);
        show(&share->managed, holding->managed);
        show(&share->claim, 0);
    }
    footprint->used |= UINT64_C(1) << card;
    footprint->changed &= ~(UINT64_C(1) << card);
    return true;
}

void shares_publish_changes(void)
{
    struct ledger *ledger = &this_process.ledger;
    int64_t change = ledger->device_bytes - this_process.published_bytes;

    if (!change && !footprint->changed && !ledger->tensors_changed)
        return;
    ledger->tensors_changed = false;
    if (change && session.process)
        state_charge(session.run, session.process, change);
    this_process.published_bytes = ledger->device_bytes;
    while (footprint->changed)
        shares_publish(__builtin_ctzll(footprint->changed), NO_LIMIT);

    struct journal_header *header = journal_open();
    if (!header)
        return;
    timeline_add_level(&header->timeline, ledger_level(ledger));
    header->peak_tensor_bytes = max_u64(header->peak_tensor_bytes, ledger->tensor_bytes);
}

uint64_t shares_unpublished(int card)
{
    return sub_sat(footprint->holdings[card].held, shares[card] ? shares[card]->held : 0);
}

OUT_OF_LINE void shares_note_sync(void)
{
    for (int card = 0; card < MAX_CARDS; card++)
        if (shares[card])
            shares[card]->syncs++;
}
