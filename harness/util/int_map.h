/* Maps 64-bit keys to numbers or pointers, in a hash table. For string keys there is table.h. */
#ifndef CUFAULT_HARNESS_UTIL_INT_MAP_H
#define CUFAULT_HARNESS_UTIL_INT_MAP_H

#include <stddef.h>
#include <stdint.h>

struct int_map_slot {
    uint64_t key;
    size_t value;
};

/* It starts zeroed, and int_map_free() gives its memory back. */
struct int_map {
    struct int_map_slot *slots;
    size_t count;
    int bits;
};

/* Returns the value under `key`, or 0. */
size_t int_map_get(const struct int_map *map, uint64_t key);

/* Returns the place of that value, which is good until the next key is added. */
size_t *int_map_at(struct int_map *map, uint64_t key);

/* These two use the table for pointers. A key that is absent gives NULL. */
void *int_map_get_pointer(const struct int_map *map, uint64_t key);
void int_map_set_pointer(struct int_map *map, uint64_t key, void *pointer);

void int_map_free(struct int_map *map);

#endif
