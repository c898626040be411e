#include "harness/verdict/balance.h"

#include "harness/util/table.h"

struct row {
    struct balance balance;
    struct amount most_in_one; /* What a single process of the baseline leaves. */
    struct pointers pointers_in_one;
};

struct sheet {
    struct table by_key;
    LIST(struct row *) rows;
};

static void add_amount(struct amount *sum, struct amount amount, uint64_t times)
{
    sum->count += amount.count * times;
    sum->bytes += amount.bytes * times;
}

static void add_pointers(struct pointers *sum, const struct pointers *pointers, uint64_t times)
{
    add_amount(&sum->held, pointers->held, times);
    add_amount(&sum->from_main, pointers->from_main, times);
    sum->recoveries = most(sum->recoveries, pointers->recoveries);
}

static struct row *row_for(struct sheet *sheet, const struct site *site)
{
    const char *key = site_key(site);
    struct row *row = table_get(&sheet->by_key, key);

    if (!row) {
        row = NEW(struct row);
        row->balance.site = site;
        table_set(&sheet->by_key, key, row);
        PUSH(sheet->rows, row);
    }
    return row;
}

static void add_faulted(struct sheet *sheet, const struct process *process, bool was_reset)
{
    FOR_EACH (entry, process->sites) {
        const struct site *site = *entry;
        uint64_t failures = site_failures(site) + site->armed_faults + site->real_failures;
        struct balance *balance = &row_for(sheet, site)->balance;
        struct amount left = was_reset ? account_live(&site->account) : site->account.left;

        balance->in_run = true;
        balance->failures = most(balance->failures, failures);
        add_amount(&balance->account.left, left, 1);
        add_amount(&balance->account.late, amount_least(site->account.late, left), 1);
        add_amount(&balance->account.reclaimed, site->account.reclaimed, !was_reset);
        add_pointers(&balance->pointers, &site->pointers, 1);
        if (left.count && (!balance->process || site->account.late.count || failures))
            balance->process = process;
    }
}

static void add_baseline(struct sheet *sheet, const struct process *process)
{
    FOR_EACH (site, process->sites) {
        struct amount left = (*site)->account.left;
        struct row *row = row_for(sheet, *site);

        row->balance.in_baseline = true;
        add_amount(&row->balance.usual, left, 1);
        add_pointers(&row->balance.usual_pointers, &(*site)->pointers, 1);
        if (left.count > row->most_in_one.count) {
            row->most_in_one = left;
            row->pointers_in_one = (*site)->pointers;
        }
    }
}

static void close_row(struct row *row, uint64_t extra_processes)
{
    struct balance *balance = &row->balance;

    /* A worker that was started again keeps what every worker keeps. */
    add_amount(&balance->usual, row->most_in_one, extra_processes);
    add_pointers(&balance->usual_pointers, &row->pointers_in_one, extra_processes);
    if (balance->account.left.count > balance->usual.count)
        balance->excess = amount_beyond(balance->account.left, balance->usual);
    /* A cache has no fixed size. */
    if (!stack_pool(&balance->site->stack))
        balance->missing = beyond(balance->usual.count, balance->account.left.count);
}

balance_list balance_sites(const process_list *faulted, const process_list *baseline,
                           bool was_reset)
{
    struct sheet sheet = {0};
    balance_list balances = {0};

    FOR_EACH (process, *faulted)
        add_faulted(&sheet, *process, was_reset);
    FOR_EACH (process, *baseline)
        add_baseline(&sheet, *process);
    FOR_EACH (row, sheet.rows) {
        close_row(*row, beyond(faulted->count, baseline->count));
        PUSH(balances, &(*row)->balance);
    }
    return balances;
}
