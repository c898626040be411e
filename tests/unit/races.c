/*
 * For ThreadSanitizer: threads use the model as the hooks do, with the lock let go during each call
 * to the driver. Two such processes share a cap. With any argument it takes no lock, to be caught.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/sizes.h"
#include "common/state/device_budget.h"
#include "common/state/run.h"
#include "inject/base/lock.h"
#include "inject/ledger/misuse.h"
#include "inject/ledger/triggers.h"

enum {
    PROCESSES = 2,
    THREADS = 4, /* in each */
    ROUNDS = 4000,
    ROOM = 3, /* blocks under the cap */
    CARD = FIRST_DEVICE_CARD,
};

struct process {
    struct lock lock;
    struct ledger ledger;
    struct site_totals totals;
    struct triggers triggers;
    struct share *share;
    uint64_t misuses;
};

static struct state_run *run;
static struct process processes[PROCESSES];
static bool is_careless;

/* The driver, which hands out the lowest free address at once. */
static _Atomic bool taken[PROCESSES * THREADS];

static uint64_t driver_allocate(void)
{
    int place = 0;

    while (atomic_exchange_explicit(&taken[place], true, memory_order_relaxed))
        place = (place + 1) % (PROCESSES * THREADS);
    return (uint64_t)(place + 1) * DEVICE_PAGE;
}

static void driver_free(uint64_t address)
{
    atomic_store_explicit(&taken[address / DEVICE_PAGE - 1], false, memory_order_relaxed);
}

static void enter(struct process *process)
{
    if (!is_careless)
        lock_take(&process->lock);
}

static void leave(struct process *process)
{
    process->share->held = process->ledger.footprint.holdings[CARD].held;
    process->share->claim = 0;
    lock_give(&process->lock);
}

static const struct charge charge = {CHARGE_BLOCK, CARD, DEVICE_PAGE, 0, NULL};

static bool admit(struct process *process)
{
    static const struct rule_set rules = {{1}};

    enter(process);
    triggers_decide(&process->triggers, &(struct attempt){.rules = &rules});

    bool fits = share_claim(run, process->share, DEVICE_PAGE, ROOM * DEVICE_PAGE);
    if (fits)
        footprint_add(&process->ledger.footprint, &charge);
    leave(process);
    return fits;
}

/* Returns the ticket for its release. */
static uint64_t record(struct process *process, uint64_t address)
{
    struct object block = {.kind = KIND_DEVICE,
                           .id = address,
                           .size = DEVICE_PAGE,
                           .totals = &process->totals,
                           .card = CARD,
                           .charge_type = CHARGE_BLOCK};

    enter(process);
    footprint_remove(&process->ledger.footprint, &charge, false);
    ledger_add(&process->ledger, &block, 0);
    leave(process);

    enter(process);
    process->misuses += suspect_release(&process->ledger, KIND_DEVICE, address).type != MISUSE_NONE;

    uint64_t ticket = process->ledger.serial;
    leave(process);
    return ticket;
}

static void *work(void *data)
{
    struct process *process = data;

    for (int round = 0; round < ROUNDS; round++) {
        if (!admit(process))
            continue;

        uint64_t address = driver_allocate();
        struct release release = {KIND_DEVICE, address, record(process, address), 0, false};

        driver_free(address);
        enter(process);
        ledger_release(&process->ledger, &release);
        leave(process);
    }
    return NULL;
}

static void start(struct process *process)
{
    struct state_process *entry = &run->processes[run->process_count++];

    entry->pid = getpid();
    process->share = share_take(run, entry, CARD);
    process->triggers = (struct triggers){.plan = &run->plan, .tallies = run->tallies};
    ledger_init(&process->ledger);
}

static bool is_settled(const struct process *process)
{
    return process->ledger.serial && !process->misuses && !process->totals.left.count &&
           !process->ledger.device_bytes && !process->share->held;
}

int main(int argc, char **argv)
{
    pthread_t threads[PROCESSES * THREADS];

    (void)argv;
    is_careless = argc > 1;
    run = calloc(1, sizeof *run + PROCESSES * sizeof *run->processes);
    run->plan.rule_count = 1;
    run->plan.rules[0] = (struct state_rule){.device = ANY_DEVICE};
    for (int i = 0; i < PROCESSES; i++)
        start(&processes[i]);
    for (int i = 0; i < PROCESSES * THREADS; i++)
        pthread_create(&threads[i], NULL, work, &processes[i % PROCESSES]);
    for (int i = 0; i < PROCESSES * THREADS; i++)
        pthread_join(threads[i], NULL);

    bool is_right = run->tallies[0].matched == PROCESSES * THREADS * ROUNDS &&
                    run->cards[CARD].peak <= ROOM * DEVICE_PAGE;
    for (int i = 0; i < PROCESSES; i++)
        is_right &= is_settled(&processes[i]);
    puts(is_right ? "the accounts are right" : "the accounts are wrong");
    return !is_right;
}
