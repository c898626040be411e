/* The shared accounts, with processes that are only entries in a table. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/state/device_budget.h"
#include "common/state/run.h"
#include "tests/unit/unit.h"

enum {
    CARD = 1
};

static struct state_run *run;

static struct share *new_share(uint64_t held)
{
    if (!run)
        run = calloc(1, sizeof *run + 8 * sizeof *run->processes);

    struct state_process *process = &run->processes[run->process_count++];
    process->pid = getpid();

    struct share *share = share_take(run, process, CARD);
    share->held = held;
    return share;
}

START_TEST(a_claim_fits_exactly)
{
    struct share *own = new_share(30);

    new_share(50);
    ck_assert(!share_claim(run, own, 21, 100) && !own->claim);
    ck_assert(share_claim(run, own, 20, 100) && own->claim == 20);
    ck_assert_uint_eq(run->cards[CARD].peak, 100);
}
END_TEST

START_TEST(the_claim_of_a_dead_process_is_dropped)
{
    struct share *dead = new_share(10);
    struct share *own = new_share(0);

    dead->claim = 80;
    run->processes[0].pid = INT32_MAX;
    ck_assert(share_claim(run, own, 60, 100));
    ck_assert_uint_eq(card_usage(run, CARD).held, 0);
}
END_TEST

START_TEST(the_claim_of_a_stopped_process_is_respected_but_not_awaited)
{
    new_share(0)->claim = 80;
    ck_assert(!share_claim(run, new_share(0), 60, 100));
}
END_TEST

START_TEST(an_exiting_process_keeps_its_share_to_itself)
{
    struct share *first = new_share(10);

    run->processes[0].flags = PROCESS_EXITED;
    ck_assert(card_usage(run, CARD).held == 0 && new_share(0) != first);
    run->processes[0].flags |= PROCESS_REAPED;
    ck_assert(new_share(0) == first);
}
END_TEST

static _Atomic int holders, overlaps, grants;

static void *claim_the_only_place(void *data)
{
    struct share *share = data;

    for (int i = 0; i < 100000; i++) {
        if (!share_claim(run, share, 60, 100))
            continue;
        share->held = 60;
        share->claim = 0;
        overlaps += ++holders > 1;
        grants++;
        holders--;
        share->held = 0;
    }
    return NULL;
}

START_TEST(racing_claims_never_both_win)
{
    pthread_t threads[4];
    struct share *shares[4];

    for (int i = 0; i < 4; i++)
        shares[i] = new_share(0);
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, claim_the_only_place, shares[i]);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    ck_assert(grants > 0 && overlaps == 0);
}
END_TEST

static const uint64_t delays[] = {1, 3, 30, 31, 100, 1000};

/* With one free at each attempt, an exact ring would hold as many bytes as the delay is long. */
START_TEST(a_delay_is_never_short_and_hardly_longer)
{
    struct share *share = new_share(0);
    uint64_t delay = delays[_i];

    run->plan.memory = (struct memory_plan){.delay_type = DELAY_ALLOCS, .delay = delay};
    for (uint64_t frees = 1; frees < 5 * delay + 100; frees++) {
        share_delay(run, share, false, 1);

        uint64_t held = share_delayed(run, share, false);
        ck_assert_uint_ge(held, frees < delay ? frees : delay);
        ck_assert_uint_le(held, delay + (delay - 1) / 30);
        run->cards[CARD].attempts++;
    }
    run->cards[CARD].attempts += delay - 1;
    ck_assert_uint_eq(share_delayed(run, share, false), 0);
}
END_TEST

START_TEST(the_latest_change_holds)
{
    new_share(0);
    run->plan.memory = (struct memory_plan){
        .cap = 8, .change_count = 3, .changes = {{.cap = 4}, {.cap = 9}, {.cap = 99}}};
    run->changed_at[0] = 2;
    run->changed_at[1] = 1;
    run->changed_at[2] = now() + 3600 * SECOND;
    ck_assert(card_caps(run, CARD).current == 4 && card_caps(run, CARD).highest == 9);
    ck_assert_uint_eq(card_caps(run, HOST_CARD).current, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_claim_fits_exactly);
    tcase_add_test(tests, the_claim_of_a_dead_process_is_dropped);
    tcase_add_test(tests, the_claim_of_a_stopped_process_is_respected_but_not_awaited);
    tcase_add_test(tests, an_exiting_process_keeps_its_share_to_itself);
    tcase_add_test(tests, racing_claims_never_both_win);
    ADD_TABLE_TEST(tests, a_delay_is_never_short_and_hardly_longer, delays);
    tcase_add_test(tests, the_latest_change_holds);
}
