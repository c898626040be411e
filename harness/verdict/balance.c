#include "harness/verdict/balance.h"

#include "common/sizes.h"
#include "harness/util/table.h"

struct row {
    struct balance balance;
    struct amount most_in_one; /* left by a single baseline process */
    bool in_run, in_baseline;  /* the site was reached there */
    bool saw_a_limit;

    /* In the site's measure: bytes for memory, a count for handles. */
    uint64_t surplus;
    uint64_t late_surplus; /* the part that was made after a failure */
    uint64_t deficit;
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

static enum object_kind kind_of(const struct row *row)
{
    return calls[row->balance.site->call].kind;
}

static uint64_t measure(const struct row *row, struct amount amount)
{
    return kinds[kind_of(row)].is_memory ? amount.bytes : amount.count;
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

static void add_faulted(struct sheet *sheet, const struct process *process)
{
    FOR_EACH (entry, process->sites) {
        const struct site *site = *entry;
        bool failed = site_failures(site) || site->armed_faults || site->real_failures;
        struct row *row = row_for(sheet, site);
        struct balance *balance = &row->balance;

        row->in_run = true;
        row->saw_a_limit |= process->saw_a_limit;
        add_amount(&balance->account.left, site->account.left, 1);
        add_amount(&balance->account.late, site->account.late, 1);
        add_amount(&balance->account.reclaimed, site->account.reclaimed, 1);
        balance->failed |= failed;
        if (site->account.left.count && (!balance->process || site->account.late.count || failed))
            balance->process = process;
    }
}

static void add_baseline(struct sheet *sheet, const struct process *process)
{
    FOR_EACH (site, process->sites) {
        struct amount left = (*site)->account.left;
        struct row *row = row_for(sheet, *site);

        row->in_baseline = true;
        add_amount(&row->balance.usual, left, 1);
        if (measure(row, left) > measure(row, row->most_in_one))
            row->most_in_one = left;
    }
}

static bool same_line(const struct row *a, const struct row *b)
{
    const frame_list *first = &a->balance.site->stack.frames;
    const frame_list *second = &b->balance.site->stack.frames;

    return first->count && second->count && kind_of(a) == kind_of(b) &&
           same(frame_place(first->items), frame_place(second->items));
}

/*
 * An object that the baseline keeps for life may be obtained somewhere else. It has only moved, so
 * what is missing at its usual site offsets it. Each of these says how much may be offset that way.
 */
typedef uint64_t move_rule(const struct row *to, const struct row *from);

/* Another thread got to it first, or it was given up to make room and built again. */
static uint64_t same_object(const struct row *to, const struct row *from)
{
    bool alike = kind_of(to) == kind_of(from) && to->surplus == from->deficit;
    bool rebuilt = from->in_run && to->late_surplus == to->surplus;

    return alike && !to->in_baseline && (rebuilt || same_line(to, from)) ? to->surplus : 0;
}

/* The set-up that failed was run again from somewhere else. */
static uint64_t set_up_again(const struct row *to, const struct row *from)
{
    return same_line(to, from) ? to->late_surplus : 0;
}

/* Any memory can stand in for memory that failed: a fallback may be managed or pinned. */
static uint64_t fallback(const struct row *to, const struct row *from)
{
    bool both_memory = kinds[kind_of(to)].is_memory && kinds[kind_of(from)].is_memory;

    return from->balance.failed && (both_memory || kind_of(to) == kind_of(from)) ? to->late_surplus
                                                                                 : 0;
}

/* The program saw how little memory there is, and took another way before anything failed. */
static uint64_t other_way(const struct row *to, const struct row *from)
{
    bool both_memory = kinds[kind_of(to)].is_memory && kinds[kind_of(from)].is_memory;

    return both_memory && to->saw_a_limit && !to->in_baseline && !from->in_run
               ? to->surplus - to->late_surplus
               : 0;
}

static uint64_t excuse(struct row *to, uint64_t moved, const struct site *from)
{
    if (moved && !to->balance.moved_from)
        to->balance.moved_from = from;
    to->balance.moved += moved;
    to->surplus -= moved;
    to->late_surplus = beyond(to->late_surplus, moved);
    return moved;
}

static void offset_moves(struct sheet *sheet, struct row *to, move_rule *rule)
{
    for (size_t i = 0; i < sheet->rows.count && to->surplus; i++) {
        struct row *from = sheet->rows.items[i];
        uint64_t allowed = from->deficit ? rule(to, from) : 0;

        from->deficit -= excuse(to, least(allowed, from->deficit), from->balance.site);
    }
}

static bool has_failed_in(const struct row *row, enum api api)
{
    const struct site *site = row->balance.site;

    return row->balance.failed &&
           (call_api(site->call) == api ||
            (site->enclosing != CALL_COUNT && call_api(site->enclosing) == api));
}

/* After a library ran short, the program may supply the work area that a lifelong handle had. */
static void offset_work_areas(struct sheet *sheet, enum api api)
{
    const struct site *holder = NULL;
    uint64_t usual = 0, left = 0;
    bool failed = false;

    FOR_EACH (row, sheet->rows) {
        const struct balance *balance = &(*row)->balance;

        failed |= has_failed_in(*row, api);
        if (call_api(balance->site->call) != api || balance->site->stack.cache)
            continue;
        usual += balance->usual.bytes;
        left += balance->account.left.bytes;
        holder = balance->usual.bytes ? balance->site : holder;
    }

    uint64_t missing = failed ? beyond(usual, left) : 0;
    FOR_EACH (row, sheet->rows)
        if (kinds[kind_of(*row)].is_memory && !(*row)->balance.site->stack.library)
            missing -= excuse(*row, least(missing, (*row)->late_surplus), holder);
}

static void open_row(struct row *row, uint64_t extra_processes)
{
    struct balance *balance = &row->balance;
    struct amount left = balance->account.left;

    /* A worker that was started again keeps what every worker keeps. */
    add_amount(&balance->usual, row->most_in_one, extra_processes);
    row->surplus = beyond(measure(row, left), measure(row, balance->usual));
    row->late_surplus = least(row->surplus, measure(row, balance->account.late));

    /* A block that only came out smaller has not gone anywhere, and a cache has no fixed size. */
    if (left.count < balance->usual.count && !stack_pool(&balance->site->stack))
        row->deficit = beyond(measure(row, balance->usual), measure(row, left));
}

static struct amount excess_of(const struct row *row)
{
    struct amount left = row->balance.account.left;
    struct amount usual = row->balance.usual;

    if (!row->surplus)
        return (struct amount){0};
    if (!kinds[kind_of(row)].is_memory) {
        /* With their share of the memory that a library holds under them. */
        uint64_t each = beyond(left.bytes, usual.bytes) / (left.count - usual.count);
        bool all = row->surplus == left.count - usual.count;
        return (struct amount){row->surplus,
                               all ? beyond(left.bytes, usual.bytes) : each * row->surplus};
    }

    /* Offsets are in bytes, so the blocks that remain are counted in proportion. */
    double share = (double)row->surplus / (double)(left.bytes - usual.bytes);
    uint64_t count = (uint64_t)(share * (double)beyond(left.count, usual.count) + 0.5);
    return (struct amount){count ? count : 1, row->surplus};
}

balance_list balance_sites(const process_list *faulted, const process_list *baseline)
{
    static move_rule *const rules[] = {same_object, set_up_again, fallback, other_way};
    struct sheet sheet = {0};
    balance_list balances = {0};

    FOR_EACH (process, *faulted)
        add_faulted(&sheet, *process);
    FOR_EACH (process, *baseline)
        add_baseline(&sheet, *process);
    FOR_EACH (row, sheet.rows)
        open_row(*row, beyond(faulted->count, baseline->count));
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        FOR_EACH (row, sheet.rows)
            offset_moves(&sheet, *row, rules[i]);
    for (enum api api = 0; api < API_COUNT; api++)
        if (api_is_library(api))
            offset_work_areas(&sheet, api);
    FOR_EACH (row, sheet.rows) {
        (*row)->balance.excess = excess_of(*row);
        PUSH(balances, &(*row)->balance);
    }
    return balances;
}
