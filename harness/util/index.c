#include "harness/util/index.h"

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

static struct index_slot *slot_for(const struct index *index, uint64_t key)
{
    size_t place = hash_place(key, index->bits);

    while (index->slots[place].key && index->slots[place].key != key)
        place = (place + 1) & (((size_t)1 << index->bits) - 1);
    return &index->slots[place];
}

static void grow(struct index *index)
{
    struct index old = *index;

    index->bits = old.slots ? old.bits + 1 : FIRST_BITS;
    index->slots = must_exist(calloc((size_t)1 << index->bits, sizeof *index->slots));
    for (size_t i = 0; old.slots && i < (size_t)1 << old.bits; i++)
        if (old.slots[i].key)
            *slot_for(index, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

size_t index_get(const struct index *index, uint64_t key)
{
    return index->slots ? slot_for(index, stored_key(key))->value : 0;
}

size_t *index_at(struct index *index, uint64_t key)
{
    if (!index->slots || index->count >= ((size_t)3 << index->bits) / 4)
        grow(index);

    struct index_slot *slot = slot_for(index, stored_key(key));
    index->count += !slot->key;
    slot->key = stored_key(key);
    return &slot->value;
}

void *index_get_pointer(const struct index *index, uint64_t key)
{
    return (void *)index_get(index, key); // NOLINT(performance-no-int-to-ptr)
}

void index_set_pointer(struct index *index, uint64_t key, void *pointer)
{
    *index_at(index, key) = (uintptr_t)pointer;
}

void index_free(struct index *index)
{
    free(index->slots);
    *index = (struct index){0};
}
