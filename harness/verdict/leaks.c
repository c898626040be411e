/* Decides which processes are judged for leaks, and words what they left. */
#include "common/clock.h"
#include "harness/util/table.h"
#include "harness/verdict/balance.h"
#include "harness/verdict/checks.h"
#include "harness/verdict/holders.h"

/* The processes of one program and rank, which are compared as a whole. */
struct family {
    process_list judged, excused, baseline;
    const char *excuse;
};

struct families {
    struct table by_name;
    LIST(struct family *) all;
};

static bool is_python(const struct process *process)
{
    FOR_EACH (site, process->sites)
        if ((*site)->stack.in_python)
            return true;
    return starts_with(process->name, "python");
}

/* A process that dies of the signal frees nothing, so the baseline's must have done the same. */
static bool was_stopped_alike(const struct evidence *evidence, const struct process *process)
{
    if (process->ending.type != ENDED_ON_REQUEST || !evidence->baseline ||
        evidence->plan->expect.leaks == LEAKS_STRICT)
        return false;
    FOR_EACH (other, evidence->baseline->processes)
        if (other->used_cuda && same(other->name, process->name) && other->rank == process->rank &&
            other->ending.type == ENDED_ON_REQUEST)
            return true;
    return false;
}

/* Why what the process left is only a note, or NULL if it is judged. */
static const char *excuse_of(const struct evidence *evidence, const struct process *process,
                             enum outcome outcome)
{
    enum leak_mode mode = evidence->plan->expect.leaks;

    if (evidence_gaps(evidence) & GAP_RECORDS)
        return "the records are incomplete";
    if (outcome > OUTCOME_CLEAN_ERROR ||
        (process->ending.type != ENDED_BY_EXIT && !was_stopped_alike(evidence, process)))
        return "the program did not reach its end";
    if (mode == LEAKS_STRICT)
        return NULL;
    if (!evidence->baseline && evidence->plan->profile && !evidence->plan->iteration_text)
        return "there is neither a baseline nor an --iteration to compare";
    if (!evidence->baseline)
        return "there is no baseline to compare with";
    if (mode == LEAKS_ERROR_PATHS || outcome == OUTCOME_RECOVERED)
        return NULL;
    if (process->poison)
        return "the program gave up on a poisoned context; 'leaks: error-paths' judges this too";
    if (process->was_asked_to_stop)
        return NULL; /* a server that has outlived the failure */
    if (process->main_returned && !is_python(process))
        return NULL;
    return "the program gave up without unwinding; 'leaks: error-paths' judges this too";
}

static struct family *family_of(struct families *families, const struct process *process)
{
    const char *key = format("%d %s", process->rank, process->name);
    struct family *family = table_get(&families->by_name, key);

    if (!family) {
        family = NEW(struct family);
        table_set(&families->by_name, key, family);
        PUSH(families->all, family);
    }
    return family;
}

static void enrol(struct families *families, const struct evidence *evidence,
                  const struct process *process, enum outcome outcome)
{
    struct family *family = family_of(families, process);
    const char *excuse = excuse_of(evidence, process, outcome);

    if (excuse) {
        family->excuse = excuse;
        PUSH(family->excused, process);
    } else {
        PUSH(family->judged, process);
    }
}

static const char *excess_text(const struct balance *balance)
{
    const struct kind *kind = &kinds[calls[balance->site->call].kind];
    const char *text = format_count(balance->excess.count, kind->noun);

    if (kind->is_memory)
        text = format("%s in %s", format_size(balance->excess.bytes), text);
    else if (balance->excess.bytes)
        text = format("%s, holding %s", text, format_size(balance->excess.bytes));
    if (balance->account.reclaimed.count == balance->account.left.count)
        text = format("%s, freed only by the context's teardown", text);
    return text;
}

static struct remark remark_on(const struct balance *balance, const char *kind, const char *message)
{
    return (struct remark){
        .kind = kind,
        .message = message,
        .bytes = balance->excess.bytes,
        .count = balance->excess.count,
        .stack = &balance->site->stack,
        .process = balance->process,
    };
}

static int compare_excess(const void *left, const void *right)
{
    const struct balance *a = *(struct balance *const *)left;
    const struct balance *b = *(struct balance *const *)right;

    return (a->excess.bytes < b->excess.bytes) - (a->excess.bytes > b->excess.bytes);
}

/* The program's own sites that leave more than the baseline does, largest excess first. */
static balance_list own_balances(const process_list *processes, const process_list *baseline)
{
    balance_list all = balance_sites(processes, baseline);
    balance_list chosen = {0};

    FOR_EACH (balance, all)
        if (((*balance)->excess.count || (*balance)->moved) && site_is_judged((*balance)->site) &&
            process_shows_releases((*balance)->process, (*balance)->site))
            PUSH(chosen, *balance);
    SORT(chosen, compare_excess);
    return chosen;
}

/* The excuse may be wrong, so the reader is told. */
static struct remark remark_on_move(const struct balance *balance)
{
    const struct kind *kind = &kinds[calls[balance->site->call].kind];
    const char *amount =
        kind->is_memory ? format_size(balance->moved) : format_count(balance->moved, kind->noun);
    struct remark remark = remark_on(balance, "moved", format("%s, not counted as a leak", amount));

    remark.bytes = kind->is_memory ? balance->moved : 0;
    remark.count = kind->is_memory ? 0 : balance->moved;
    PUSH(remark.related,
         (struct related){"kept by the baseline", &balance->moved_from->stack, NULL});
    return remark;
}

static void report_leaks(const struct family *family, struct verdict *verdict)
{
    balance_list balances = own_balances(&family->judged, &family->baseline);

    FOR_EACH (balance, balances) {
        if ((*balance)->excess.count)
            PUSH(verdict->findings, remark_on(*balance, "leak", excess_text(*balance)));
        if ((*balance)->moved)
            PUSH(verdict->notes, remark_on_move(*balance));
    }
}

static void report_strictly(const struct family *family, struct verdict *verdict)
{
    balance_list in_run = own_balances(&family->judged, &(process_list){0});
    balance_list in_baseline = own_balances(&family->baseline, &(process_list){0});
    struct table reported = {0};

    FOR_EACH (leak, in_run) {
        table_set(&reported, site_key((*leak)->site), *leak);
        PUSH(verdict->findings, remark_on(*leak, "leak", excess_text(*leak)));
    }
    FOR_EACH (leak, in_baseline)
        if (!table_get(&reported, site_key((*leak)->site)))
            PUSH(verdict->findings,
                 remark_on(*leak, "leak", format("%s, in the baseline", excess_text(*leak))));
}

static void report_leftovers(const struct plan *plan, const struct family *family,
                             struct verdict *verdict)
{
    balance_list leftovers = own_balances(&family->excused, &family->baseline);

    FOR_EACH (leftover, leftovers)
        if ((*leftover)->excess.count)
            PUSH(verdict->notes, remark_on(*leftover, "leftover", excess_text(*leftover)));
    if (family->excuse)
        add_once(&verdict->unchecked,
                 format("leaks%s, because %s", plan->iteration_text ? " other than growth" : "",
                        family->excuse));
}

void check_leaks(const struct evidence *evidence, struct verdict *verdict)
{
    enum leak_mode mode = evidence->plan->expect.leaks;
    struct families families = {0};
    size_t before = verdict->findings.count;

    if (mode == LEAKS_IGNORE) {
        PUSH(verdict->unchecked, "leaks, because the plan says 'leaks: ignore'");
        return;
    }
    FOR_EACH (process, evidence->run->processes)
        if (process->used_cuda)
            enrol(&families, evidence, process, verdict->outcome);
    if (evidence->baseline)
        FOR_EACH (process, evidence->baseline->processes)
            if (process->used_cuda)
                PUSH(family_of(&families, process)->baseline, process);
    FOR_EACH (family, families.all) {
        if (mode == LEAKS_STRICT)
            report_strictly(*family, verdict);
        else
            report_leaks(*family, verdict);
        report_leftovers(evidence->plan, *family, verdict);
    }
    if (evidence->run->server.was_asked_to_stop && verdict->findings.count > before)
        PUSH(verdict->unchecked,
             format("whether the server frees that later: it was stopped once its memory had been "
                    "still for %" PRIu64 " ms, which 'stop.settle' changes",
                    evidence->plan->server.settling / MILLISECOND));
    note_holders(evidence, verdict);
}
