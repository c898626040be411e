#include "harness/inspect/pointer_search.h"

#include <errno.h>
#include <stdlib.h>

#include "common/sizes.h"
#include "common/state/object.h"
#include "harness/inspect/heap_blocks.h"
#include "harness/inspect/memory_scan.h"
#include "harness/state/journal_reader.h"
#include "harness/util/processes.h"

enum {
    MOST_OBJECTS = 16 << 20, /* A list that another thread changes may seem to have no end. */
};

struct site_count {
    bool is_judged;
    struct amount lost, from_main, reached;
    /* The index is the number of failures that came before an object that is kept. */
    bool kept_after[UINT8_MAX + 1];
};

struct entry {
    struct object object;
    enum reach reach;
};

struct count {
    struct pointer_search *search;
    struct journal journal;
    struct address_space space;
    LIST(struct entry) entries;
    LIST(struct object) mappings;
    number_list handles, pinned;
    struct heap_blocks heap; /* It is only read for a cuFFT plan. */
};

static struct site_count *site_of(struct count *count, uint32_t offset)
{
    struct site_count *site = index_get_pointer(&count->search->sites, offset);
    union any_record copy;

    if (!site) {
        site = NEW(struct site_count);
        site->is_judged = journal_read(&count->journal, offset, &copy) &&
                          copy.record.type == RECORD_SITE && copy.site.answer.is_judged;
        index_set_pointer(&count->search->sites, offset, site);
    }
    return site;
}

static void add_object(struct count *count, const struct object *object)
{
    if (object->kind >= KIND_COUNT || object->state == OBJECT_RELEASED)
        return;
    if (!kinds[object->kind].is_range && object->state == OBJECT_LIVE)
        PUSH(count->handles, object->id);
    if (object->kind == KIND_MAPPING)
        PUSH(count->mappings, *object);
    else if (object->account && site_of(count, object->made_at)->is_judged)
        PUSH(count->entries, (struct entry){*object, REACH_NONE});
}

static void read_list(struct count *count, uint64_t head)
{
    struct object object = {0};
    uint64_t address = 0;

    address_space_read(&count->space, head, &address, sizeof address);
    for (size_t i = 0; address && i < MOST_OBJECTS; i++) {
        if (address_space_read(&count->space, address, &object, sizeof object) < sizeof object)
            return;
        add_object(count, &object);
        address = (uintptr_t)TAILQ_NEXT(&object, link);
    }
}

static const struct heap_blocks *heap_of(struct count *count)
{
    if (!count->heap.items)
        count->heap = heap_blocks_read(&count->space);
    return &count->heap;
}

/*
 * A cuFFT plan is a small number, and such numbers stand all over memory. So the plan counts as
 * held if it is still where cuFFT wrote it, and that place is a variable, the frame of `main`, or a
 * heap block that can be reached. In the last case the block becomes the target. A recovery may
 * have copied its plan to a cache, so for a plan that was made after a failure the number itself is
 * the target of last resort.
 */
static struct address_range target_for_plan(struct count *count, struct entry *entry)
{
    const address_ranges *variables = &count->space.own_data;
    const struct pointer_roots *roots = &count->journal.header.roots;
    struct ties ties = {0};
    uint32_t plan = (uint32_t)entry->object.id;
    struct address_range by_value = {plan, plan && entry->object.failures_before ? plan + 1 : 0};

    address_space_read(&count->space, (uintptr_t)entry->object.ties, &ties, sizeof ties);

    bool is_in_main = range_at(&roots->main_frame, 1, ties.stored_at);
    uint64_t place = is_in_main && roots->exiting_at
                         ? ties.stored_at - roots->main_frame.start + roots->main_frame_copy.start
                         : ties.stored_at;
    if (address_space_read(&count->space, place, &plan, sizeof plan) < sizeof plan ||
        plan != (uint32_t)entry->object.id)
        return by_value;
    entry->reach = is_in_main ? REACH_FROM_MAIN : REACH_NONE;
    FOR_EACH (range, *variables)
        entry->reach = range_at(range, 1, place) ? REACH_FULL : entry->reach;

    const struct heap_blocks *heap = entry->reach ? NULL : heap_of(count);
    const struct address_range *block = heap ? range_at(heap->items, heap->count, place) : NULL;
    return block ? *block : entry->reach ? (struct address_range){0} : by_value;
}

/*
 * Returns the values that would be a pointer to the object, or an empty range if none are sought.
 */
static struct address_range target_of(struct count *count, struct entry *entry)
{
    const struct object *object = &entry->object;

    if (object->kind == KIND_FFT_PLAN)
        return target_for_plan(count, entry);
    if (object->kind == KIND_PINNED && object->state == OBJECT_LIVE)
        PUSH(count->pinned, object->id);
    if (object->id < SMALLEST_POINTER)
        return (struct address_range){0};
    return (struct address_range){
        object->id, object->id + (kinds[object->kind].is_range ? most(object->size, 1) : 1)};
}

static int compare_ranges(const void *left, const void *right)
{
    return compare_numbers(((const struct address_range *)left)->start,
                           ((const struct address_range *)right)->start);
}

static enum reach reach_at(const struct memory_scan *scan, uint64_t address)
{
    const struct address_range *target =
        range_at(scan->targets.items, scan->targets.count, address);

    return target ? scan->reaches[target - scan->targets.items] : REACH_NONE;
}

/* Memory that is mapped can be reached through its reservation, with no need of its handle. */
static void reach_through_mappings(struct count *count, const struct memory_scan *scan)
{
    struct index reaches = {0};

    FOR_EACH (mapping, count->mappings)
        *index_at(&reaches, mapping->backing) =
            most(index_get(&reaches, mapping->backing), reach_at(scan, mapping->id));
    FOR_EACH (entry, count->entries)
        if (entry->object.kind == KIND_PHYSICAL)
            entry->reach = (enum reach)most(entry->reach, index_get(&reaches, entry->object.id));
    index_free(&reaches);
}

static void find_reaches(struct count *count)
{
    struct memory_scan scan = {&count->space, &count->journal.header.roots,
                               .handles = count->handles};
    number_list starts = {0};

    FOR_EACH (entry, count->entries) {
        struct address_range target = target_of(count, entry);

        PUSH(starts, target.end ? target.start : 0);
        if (target.end)
            PUSH(scan.targets, target);
    }
    FOR_EACH (address, count->pinned)
        *index_at(&scan.readable, *address) = true;
    SORT(scan.targets, compare_ranges);
    scan.reaches = allocate(scan.targets.count * sizeof *scan.reaches);
    if (scan.targets.count)
        memory_scan_run(&scan);
    for (size_t i = 0; i < starts.count; i++)
        if (starts.items[i])
            count->entries.items[i].reach = reach_at(&scan, starts.items[i]);
    reach_through_mappings(count, &scan);
    index_free(&scan.readable);
}

static void add_to(struct amount *amount, const struct object *object)
{
    amount->count++;
    amount->bytes += object_bytes(object);
}

static void tally(struct count *count, const struct entry *entry)
{
    const struct object *object = &entry->object;
    struct site_count *site = site_of(count, object->made_at);

    add_to(entry->reach == REACH_NONE ? &site->lost : &site->reached, object);
    if (entry->reach == REACH_FROM_MAIN)
        add_to(&site->from_main, object);
    if (entry->reach != REACH_NONE)
        site->kept_after[object->failures_before] = true;
}

static void free_sites(void *search)
{
    index_free(&((struct pointer_search *)search)->sites);
}

const struct pointer_search *pointer_search_run(const struct state *state, uint32_t process)
{
    struct count count = {allocate_holder(sizeof *count.search, free_sites), .space.memory = -1};
    const struct pointer_roots *roots = &count.journal.header.roots;

    count.search->process = process;
    if (!journal_attach(&count.journal, state->folder, process))
        return count.search;
    if (address_space_open(&count.space, live_thread(state->run->processes[process].pid))) {
        read_list(&count, roots->live);
        read_list(&count, roots->ended);
        find_reaches(&count);
        FOR_EACH (entry, count.entries)
            tally(&count, entry);
    } else {
        count.search->refusal = errno;
    }
    heap_blocks_free(&count.heap);
    address_space_close(&count.space);
    journal_detach(&count.journal);
    return count.search;
}

/* The program's destructors run after the census, and can only free what it still pointed to. */
static struct pointers pointers_of(const struct site_count *count, const struct account *account)
{
    struct amount held = amount_least(amount_beyond(account->left, count->lost), count->reached);
    struct pointers pointers = {held, amount_least(count->from_main, held), 0};

    for (int failures = 1; failures <= UINT8_MAX; failures++)
        pointers.recoveries += count->kept_after[failures];
    return pointers;
}

void pointer_search_apply(const struct pointer_search *search, struct run *run)
{
    struct process *process = (struct process *)run_process(run, search->process);

    if (!process)
        return;
    process->census_refusal = search->refusal;
    FOR_EACH (entry, process->sites) {
        struct site *site = (struct site *)*entry;
        const struct site_count *count = index_get_pointer(&search->sites, site->offset);

        site->pointers = count ? pointers_of(count, &site->account) : (struct pointers){0};
    }
}
