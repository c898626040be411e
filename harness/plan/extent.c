#include "harness/plan/extent.h"

bool extent_grow(struct extent *extent, struct extent more, const char *place, const char *repeats,
                 struct error *error)
{
    extent->values += more.values;
    extent->bytes += more.bytes;
    extent->depth = more.depth > extent->depth ? more.depth : extent->depth;
    if (extent->depth > MAX_DEPTH)
        return FAIL_AT(error, place, "nested too deeply: the limit is %d levels", MAX_DEPTH);
    if (extent->values > MAX_VALUES)
        return FAIL_AT(error, place,
                       "too many keys and values: the limit is %d, with %s written out", MAX_VALUES,
                       repeats);
    return extent->bytes <= MAX_BYTES ||
           FAIL_AT(error, place, "too much text: the limit is %s, with %s written out",
                   format_size(MAX_BYTES), repeats);
}
