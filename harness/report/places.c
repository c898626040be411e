#include "harness/report/places.h"

#include "harness/symbols/stack_text.h"
#include "harness/util/table.h"

#define GAP "..."

/* The stacks with one place form a tree, whose root stands before their innermost frames. */
struct fork {
    struct table callers; /* Each frame's key leads to the next fork. A stack ends with "". */
    size_t count;         /* The number of those keys. */
};

struct group {
    member_list entries;
    struct fork *root; /* It is only built for a place that is shown. */
};

struct places {
    struct table groups;
};

struct frame frame_read(json_object *entry)
{
    return (struct frame){
        .function = get_text(entry, "function", NULL),
        .file = get_text(entry, "file", NULL),
        .line = (int)get_number(entry, "line"),
        .module = get_text(entry, "module", "?"),
        .offset = get_number(entry, "offset"),
        .is_python = same(get_text(entry, "language", ""), "python"),
    };
}

const char *frame_key(json_object *entry)
{
    struct frame frame = frame_read(entry);

    return format("%s %s", frame_name(&frame), frame_place(&frame));
}

static void add_entries(struct places *places, json_object *owner, const char *key)
{
    member_list entries = get_items(owner, key);

    FOR_EACH (entry, entries) {
        const char *place = get_text(*entry, "place", "");
        struct group *group = table_get(&places->groups, place);

        if (!group)
            table_set(&places->groups, place, group = NEW(struct group));
        PUSH(group->entries, *entry);
        /* A defect has the faults of its run. */
        add_entries(places, *entry, "faults");
    }
}

const struct places *places_in(json_object *owner)
{
    static const char *const keys[] = {"sites", "faults", "findings", "notes"};
    struct places *places = NEW(struct places);

    add_entries(places, get_object(owner, "sweep"), "sites");
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        add_entries(places, owner, keys[i]);
    return places;
}

static const char *key_at(const member_list *frames, size_t index)
{
    return index < frames->count ? frame_key(frames->items[index]) : "";
}

static void add_to_tree(struct fork *fork, json_object *entry)
{
    member_list frames = get_items(entry, "stack");

    for (size_t i = 0; i <= frames.count; i++) {
        const char *key = key_at(&frames, i);
        struct fork *next = table_get(&fork->callers, key);

        if (!next) {
            table_set(&fork->callers, key, next = NEW(struct fork));
            fork->count++;
        }
        fork = next;
    }
}

/* The text is empty for a frame that no report shows, such as nvcc's stub for a launch. */
static const char *text_at(const member_list *frames, size_t index)
{
    struct frame frame = frame_read(frames->items[index]);

    return stack_text(&(struct stack){.frames = {&frame, 1, 1}});
}

/* Returns the indexes of the frames at which other stacks of the group part from this one. */
static number_list partings(struct group *group, const member_list *frames)
{
    number_list indexes = {0};

    if (!group->root) {
        group->root = NEW(struct fork);
        FOR_EACH (entry, group->entries)
            add_to_tree(group->root, *entry);
    }

    const struct fork *fork = group->root;
    for (size_t i = 0; fork && i < frames->count; i++) {
        if (fork->count > 1 && *text_at(frames, i))
            PUSH(indexes, i);
        fork = table_get(&fork->callers, key_at(frames, i));
    }
    return indexes;
}

/* Without debug information, only their offsets tell two calls in one function apart. */
static const char *exact_text_at(const member_list *frames, size_t index)
{
    struct frame frame = frame_read(frames->items[index]);

    return frame.function && !frame.file
               ? format("%s+0x%" PRIx64, text_at(frames, index), frame.offset)
               : text_at(frames, index);
}

/* Names the frames with these indexes, and marks the gaps between them. A recursion is counted. */
static const char *join_chosen(const member_list *frames, const number_list *indexes)
{
    text_list parts = {0};

    for (size_t i = 0, count; i < indexes->count; i += count) {
        const char *text = exact_text_at(frames, indexes->items[i]);

        if (i && indexes->items[i] > indexes->items[i - 1] + 1)
            PUSH(parts, GAP);
        count = 1;
        while (i + count < indexes->count &&
               same(exact_text_at(frames, indexes->items[i + count]), text))
            count++;
        PUSH(parts, count > 1 ? format("%s (%zu times)", text, count) : text);
    }
    return join(&parts, " < ");
}

/* True if the place shows only native wrappers, and the program's own callers are what differs. */
static bool shows_wrappers(const char *place, const member_list *frames, const number_list *indexes)
{
    FOR_EACH (entry, *frames)
        if (frame_read(*entry).is_python)
            return false;
    FOR_EACH (index, *indexes) {
        struct frame frame = frame_read(frames->items[*index]);

        if (!*index || frame_is_plumbing(&frame))
            return false;
    }
    return starts_with(place, text_at(frames, 0)) && strstr(place, " < " GAP);
}

const char *place_of(const struct places *places, json_object *entry)
{
    const char *place = get_text(entry, "place", NULL);
    struct group *group = place ? table_get(&places->groups, place) : NULL;

    if (!group || group->entries.count < 2)
        return place;

    member_list frames = get_items(entry, "stack");
    number_list indexes = partings(group, &frames);
    if (!indexes.count)
        return place;

    const char *differing = join_chosen(&frames, &indexes);
    if (!shows_wrappers(place, &frames, &indexes))
        return format("%s, via %s", place, differing);
    return format("%s < %s%s", text_at(&frames, 0), indexes.items[0] > 1 ? GAP " < " : "",
                  differing);
}
