#include "inject/base/slabs.h"

#include <string.h>

#include "inject/base/raw_malloc.h"

enum {
    SLAB_PLACES = 256
};

struct slab {
    struct slab *older;
    char places[];
};

void *slabs_take(struct slabs *slabs, size_t size)
{
    void *place = slabs->spare;

    if (place) {
        memcpy(&slabs->spare, place, sizeof slabs->spare);
        return place;
    }
    if (!slabs->fresh) {
        struct slab *slab = raw_malloc(sizeof *slab + SLAB_PLACES * size);
        if (!slab)
            return NULL;
        slab->older = slabs->newest;
        slabs->newest = slab;
        slabs->fresh = SLAB_PLACES;
    }
    return slabs->newest->places + (SLAB_PLACES - slabs->fresh--) * size;
}

void slabs_give(struct slabs *slabs, void *place)
{
    memcpy(place, &slabs->spare, sizeof slabs->spare);
    slabs->spare = place;
}

void slabs_clear(struct slabs *slabs)
{
    for (struct slab *slab; (slab = slabs->newest); raw_free(slab))
        slabs->newest = slab->older;
    *slabs = (struct slabs){0};
}
