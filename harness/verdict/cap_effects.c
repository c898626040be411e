/* What the caps and delays of a plan did, and what they could not see. */
#include "common/sizes.h"
#include "harness/verdict/checks.h"

static void add_note(struct verdict *verdict, const char *message)
{
    PUSH(verdict->notes, (struct finding){.kind = NOTE_CAP, .message = message});
}

static void note_unreached(const struct memory_limits *memory, const struct run *run,
                           struct verdict *verdict)
{
    uint64_t refused[REFUSAL_CAUSES] = {0};
    uint64_t real_failures = 0;

    FOR_EACH (process, run->processes) {
        FOR_EACH (site, process->sites) {
            for (int cause = 0; cause < REFUSAL_CAUSES; cause++)
                refused[cause] += (*site)->refusals[cause].count;
            real_failures += (*site)->class == CLASS_ALLOC ? (*site)->real_failures : 0;
        }
    }
    if (memory_caps_devices(memory) && !refused[REFUSED_BY_CAP] && !refused[REFUSED_BY_DELAY])
        add_note(verdict, format("no allocation reached the cap; the run took at most %s",
                                 format_size(run->charged_peak)));
    if (memory->pinned_cap.bytes && !refused[REFUSED_BY_PINNED_CAP] && !refused[REFUSED_BY_DELAY])
        add_note(verdict, format("no allocation reached the pinned cap; the run took at most %s",
                                 format_size(run->pinned_peak)));
    if (memory->delay_type && run->frees_delayed && !refused[REFUSED_BY_DELAY])
        add_note(verdict, "frees were delayed, but no allocation needed their bytes in that time");
    if (memory_caps_devices(memory) && memory->mode == MODE_COUNT && real_failures)
        add_note(verdict, format("the driver itself refused %s that fitted under the cap: is "
                                 "something else using the card?",
                                 format_count(real_failures, "allocation")));
}

static void check_everything_happened(const struct evidence *evidence, struct verdict *verdict)
{
    const struct memory_limits *memory = &evidence->plan->memory;

    for (size_t i = 0; i < memory->changes.count; i++) {
        const struct node *change = memory->changes.items[i].node;
        if (!(evidence->run->changes_made >> i & 1))
            add_unmet(evidence, verdict,
                      format("the change of the cap (%s) never came: there was no %s",
                             change->place, event_text(node_get(change, "after"))));
    }
    if (memory->delay_type && !evidence->run->frees_delayed && !run_faults_fired(evidence->run))
        add_unmet(evidence, verdict, "no free was delayed: the program freed no device memory");
}

static bool uses_managed_memory(const struct run *run)
{
    FOR_EACH (process, run->processes)
        FOR_EACH (site, process->sites)
            if (calls[(*site)->call].kind == KIND_MANAGED)
                return true;
    return false;
}

/*
 * An occupied card has no count of its own. The cap is whatever is free, so other users can move
 * it.
 */
static void check_occupation(const struct memory_limits *memory, const struct run *run,
                             struct verdict *verdict)
{
    uint64_t highest = memory->cap.bytes;

    FOR_EACH (change, memory->changes)
        highest = max_u64(highest, change->cap.bytes);
    if (run->used_unknown_card)
        PUSH(verdict->inconclusive,
             "the program used a card that was not occupied: set "
             "CUDA_VISIBLE_DEVICES for cufault or in the plan's 'env', not in the command");
    else if (run->was_crowded)
        PUSH(verdict->inconclusive,
             "the card could not be filled to the cap: something else is using it");
    else if (run->charged_peak > highest + highest / 50 + POOL_STEP)
        PUSH(verdict->inconclusive,
             format("the program took %s, which is more than the cap: another user of "
                    "the card must have given memory back",
                    format_size(run->charged_peak)));
}

static void list_blind_spots(const struct evidence *evidence, struct verdict *verdict)
{
    const struct plan *plan = evidence->plan;
    bool occupied = plan->memory.mode == MODE_OCCUPY;

    if (occupied)
        check_occupation(&plan->memory, evidence->run, verdict);
    else if (evidence->run->used_unknown_card)
        PUSH(verdict->unchecked,
             "the memory of a context, which cufault could not measure on this card");
    if (!occupied && evidence->run->context_is_estimate)
        PUSH(verdict->unchecked, "the memory of a context, which is estimated: the card has other "
                                 "users, and NVML does not tell them apart");
    if (occupied && plan->backend == BACKEND_SIM)
        PUSH(verdict->unchecked, "'mode: occupy', which the simulated device can only count");
    if (!occupied && plan->backend == BACKEND_GPU)
        PUSH(verdict->unchecked, "what the driver takes for kernels, their stacks and streams; "
                                 "'mode: occupy' limits that too");
    if (!occupied && uses_managed_memory(evidence->run))
        PUSH(verdict->unchecked, "managed memory, which a counted cap does not charge");
}

/*
 * Returns the largest idle reserve of another process, if the call would have fitted without such
 * reserves. Otherwise it returns NULL.
 */
static const struct memory_holder *blocking_reserve(const struct run *run,
                                                    const struct shortage *shortage)
{
    const struct memory_holder *largest = NULL;
    uint64_t idle = 0;

    FOR_EACH (holder, shortage->holders) {
        if (holder->type == HOLDER_IDLE && holder->process != shortage->process &&
            run_process(run, holder->process)) {
            largest = largest ? largest : holder;
            idle += holder->bytes;
        }
    }
    return idle >= sub_sat(shortage->need, shortage->room) ? largest : NULL;
}

/* The pool may have a plain note already, for what it keeps at exit. */
static void replace_note(struct verdict *verdict, const struct finding *note)
{
    FOR_EACH (old, verdict->notes) {
        if (old->kind == note->kind && old->process == note->process && !old->related.count &&
            old->stack && same(stack_key(old->stack, true), stack_key(note->stack, true))) {
            *old = *note;
            return;
        }
    }
    PUSH(verdict->notes, *note);
}

static void blame_reserve(const struct run *run, const struct shortage *shortage,
                          const struct memory_holder *reserve, struct verdict *verdict)
{
    const struct process *owner = run_process(run, reserve->process);
    const struct process *victim = run_process(run, shortage->process);
    struct finding note = {
        .kind = NOTE_CACHE,
        .message =
            format("a stream-ordered pool's cache of %s is the cause of the failure of %s in "
                   "%s; synchronise, trim the pool or lower its release threshold",
                   format_size(reserve->bytes),
                   call_text(calls[shortage->site->call].kind, site_call_name(shortage->site),
                             shortage->size),
                   process_label(victim)),
        .bytes = reserve->bytes,
        .count = 1,
        .stack = reserve->stack,
        .process = owner,
    };

    PUSH(note.related, (struct related){"refused", &shortage->site->stack, NULL});
    replace_note(verdict, &note);
    FOR_EACH (finding, verdict->findings)
        if (finding->kind == FINDING_OUTCOME && finding->stack == &shortage->site->stack)
            PUSH(finding->related, (struct related){"starved by the cache", reserve->stack, NULL});
}

void check_limits(const struct evidence *evidence, struct verdict *verdict)
{
    const struct run *run = evidence->run;
    struct table blamed = {0};

    note_unreached(&evidence->plan->memory, run, verdict);
    check_everything_happened(evidence, verdict);
    if (memory_caps_devices(&evidence->plan->memory) && run_cuda_processes(run))
        list_blind_spots(evidence, verdict);
    FOR_EACH (shortage, run->shortages) {
        const struct memory_holder *reserve = blocking_reserve(run, shortage);
        const char *key = reserve ? format("%u %u", reserve->process, shortage->process) : NULL;

        if (key && !table_get(&blamed, key)) {
            table_set(&blamed, key, verdict);
            blame_reserve(run, shortage, reserve, verdict);
        }
    }
}
