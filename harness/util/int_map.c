#include "harness/util/int_map.h"

#include <stdlib.h>

#include "common/hash.h"
#include "harness/util/memory.h"

enum {
    FIRST_BITS = 6
};

/* A slot with the key 0 is empty, so that key is filed under another. */
static uint64_t stored_key(uint64_t key)
{
    return key ? key : ~HASH_START;
}

static struct int_map_slot *slot_for(const struct int_map *map, uint64_t key)
{
    size_t place = hash_place(key, map->bits);

    while (map->slots[place].key && map->slots[place].key != key)
        place = (place + 1) & (((size_t)1 << map->bits) - 1);
    return &map->slots[place];
}

static void grow(struct int_map *map)
{
    struct int_map old = *map;

    map->bits = old.slots ? old.bits + 1 : FIRST_BITS;
    map->slots = must_exist(calloc((size_t)1 << map->bits, sizeof *map->slots));
    for (size_t i = 0; old.slots && i < (size_t)1 << old.bits; i++)
        if (old.slots[i].key)
            *slot_for(map, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

size_t int_map_get(const struct int_map *map, uint64_t key)
{
    return map->slots ? slot_for(map, stored_key(key))->value : 0;
}

size_t *int_map_at(struct int_map *map, uint64_t key)
{
    if (!map->slots || map->count >= ((size_t)3 << map->bits) / 4)
        grow(map);

    struct int_map_slot *slot = slot_for(map, stored_key(key));
    map->count += !slot->key;
    slot->key = stored_key(key);
    return &slot->value;
}

void *int_map_get_pointer(const struct int_map *map, uint64_t key)
{
    return (void *)int_map_get(map, key); // NOLINT(performance-no-int-to-ptr)
}

void int_map_set_pointer(struct int_map *map, uint64_t key, void *pointer)
{
    *int_map_at(map, key) = (uintptr_t)pointer;
}

void int_map_free(struct int_map *map)
{
    free(map->slots);
    *map = (struct int_map){0};
}
