/* Changes one value in one line of JSON. Changes to the bytes would rarely leave it valid. */
#include <json-c/json.h>
#include <stdlib.h>

#include "harness/report/json_values.h"
#include "tests/fuzz/fuzz.h"

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room) __attribute__((weak));

/* A member of an object, or with no key an item of an array. */
struct spot {
    json_object *parent, *value;
    const char *key;
    size_t index;
};

typedef LIST(struct spot) spot_list;

static void list_spots(json_object *parent, spot_list *spots)
{
    if (json_object_is_type(parent, json_type_object)) {
        json_object_object_foreach(parent, key, value)
        {
            PUSH(*spots, (struct spot){parent, value, key, 0});
            list_spots(value, spots);
        }
    }
    for (size_t i = 0;
         json_object_is_type(parent, json_type_array) && i < json_object_array_length(parent);
         i++) {
        PUSH(*spots, (struct spot){parent, json_object_array_get_idx(parent, i), NULL, i});
        list_spots(json_object_array_get_idx(parent, i), spots);
    }
}

static size_t below(size_t limit, unsigned *seed)
{
    return (size_t)rand_r(seed) % limit;
}

static json_object *other_value(const spot_list *spots, unsigned *seed)
{
    static const char *const edges[] = {
        "null", "true",       "false",      "0",    "1",   "2",      "3",
        "-1",   "1e99",       "0.5",        "[]",   "{}",  "[null]", "[{}]",
        "[1]",  "2147483648", "4294967296", "\"\"", "255", "\"<&\"", "18446744073709551615",
    };
    json_object *donor = spots->items[below(spots->count, seed)].value;

    return json_tokener_parse(below(2, seed) ? edges[below(COUNT_OF(edges), seed)]
                                             : json_object_to_json_string(donor));
}

static void change(const spot_list *spots, unsigned *seed)
{
    const struct spot *spot = &spots->items[below(spots->count, seed)];
    size_t way = below(4, seed);

    if (spot->key && way == 0)
        json_object_object_del(spot->parent, spot->key);
    else if (spot->key)
        json_object_object_add(spot->parent, spot->key, other_value(spots, seed));
    else if (way == 0)
        json_object_array_del_idx(spot->parent, spot->index, 1);
    else if (way == 1)
        json_object_array_add(spot->parent, json_object_get(spot->value));
    else
        json_object_array_put_idx(spot->parent, spot->index, other_value(spots, seed));
}

/* NULL if the chosen line has no value to change. */
static const char *mutated(const char *text, unsigned *seed)
{
    text_list lines = split(text, '\n');
    const char **line = lines.count ? &lines.items[below(lines.count, seed)] : NULL;
    json_object *root = line ? parse_object(*line) : NULL;
    spot_list spots = {0};

    list_spots(root, &spots);
    if (line && spots.count) {
        change(&spots, seed);
        *line = finish_object(json_object_get(root), JSON_C_TO_STRING_PLAIN);
    }
    json_object_put(root);
    return spots.count ? join(&lines, "\n") : NULL;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    const char *text = below(8, &seed) ? mutated(copy_text((char *)data, size), &seed) : NULL;

    if (text && strlen(text) <= room)
        size = (size_t)((uint8_t *)mempcpy(data, text, strlen(text)) - data);
    else
        size = LLVMFuzzerMutate(data, size, room);
    release_memory();
    return size;
}
