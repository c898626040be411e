#include "harness/state/shortages.h"

#include "common/sizes.h"
#include "common/state/cards.h"
#include "harness/state/journal.h"
#include "harness/verdict/portions.h"

static void add_sites(const struct state *state, const struct known_sites *sites, uint32_t process,
                      bool pinned, portion_list *portions)
{
    struct journal journal;
    union any_record copy;
    const struct site_record *site = &copy.site;

    if (!journal_attach(&journal, state->folder, process))
        return;
    for (uint32_t offset = FIRST_RECORD; journal_read(&journal, offset, &copy);
         offset += copy.record.size) {
        const struct stack *stack =
            copy.record.type == RECORD_SITE ? known_sites_stack(sites, process, offset) : NULL;

        if (stack && calls[site->call].kind != KIND_MANAGED &&
            (site->class == CLASS_PINNED) == pinned)
            portions_add_site(portions, process, site->call, stack, &site->account);
    }
    journal_detach(&journal);
}

static void add_share(const struct state *state, const struct known_sites *sites, uint32_t owner,
                      const struct share *share, portion_list *portions)
{
    struct usage usage = share_usage(state->run, share);
    size_t first = portions->count;

    add_sites(state, sites, owner, share->card == HOST_CARD, portions);
    portions_add(portions, owner, PORTION_CONTEXT, share->contexts);
    portions_add(portions, owner, PORTION_GRAPHS, share->graphs);
    portions_add(portions, owner, PORTION_MANAGED, usage.managed);
    for (size_t i = first; i < portions->count; i++)
        usage.held = beyond(usage.held, portions->items[i].bytes);
    portions_add(portions, owner, PORTION_ROUNDING, usage.held);
    portions_add(portions, owner, PORTION_DELAYED, usage.delayed);
}

struct shortage shortage_now(const struct state *state, const struct known_sites *sites,
                             uint32_t process, const struct shortage_record *record)
{
    const struct state_run *run = state->run;
    uint32_t count = state_process_count(state);
    struct shortage shortage = {
        .process = process,
        .at = record->at,
        .size = record->size,
        .need = record->need,
        .room = record->room,
        .cap = card_caps(run, record->card).current,
    };

    for (const struct share *share = run->shares; count && share < run->shares + MAX_SHARES;
         share++) {
        const struct state_process *entry = share_owner(run, share);
        if (entry && share->card == record->card)
            add_share(state, sites, (uint32_t)(entry - run->processes), share, &shortage.portions);
    }
    portions_sort(&shortage.portions);
    return shortage;
}
