/* Maps 64-bit keys to numbers or pointers, in a hash table. For string keys there is table.h. */
#ifndef CUFAULT_HARNESS_UTIL_INDEX_H
#define CUFAULT_HARNESS_UTIL_INDEX_H

#include <stddef.h>
#include <stdint.h>

struct index_slot {
    uint64_t key;
    size_t value;
};

/* It starts zeroed, and index_free() gives its memory back. */
struct index {
    struct index_slot *slots;
    size_t count;
    int bits;
};

/* Returns the value under `key`, or 0. */
size_t index_get(const struct index *index, uint64_t key);

/* Returns the place of that value, which is good until the next key is added. */
size_t *index_at(struct index *index, uint64_t key);

/* These two use the table for pointers. A key that is absent gives NULL. */
void *index_get_pointer(const struct index *index, uint64_t key);
void index_set_pointer(struct index *index, uint64_t key, void *pointer);

void index_free(struct index *index);

#endif
