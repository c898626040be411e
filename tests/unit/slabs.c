/* No two places overlap, and one that was given back is used before a new one is cut. */
#include <string.h>

#include "inject/base/slabs.h"
#include "tests/unit/unit.h"

enum {
    PLACES = 1000,
};

static const size_t sizes[] = {8, 24, 88};

static unsigned char *take_and_mark(struct slabs *slabs, size_t size, int mark)
{
    unsigned char *place = slabs_take(slabs, size);

    ck_assert_ptr_nonnull(place);
    return memset(place, mark, size);
}

START_TEST(keeps_places_apart_and_reuses_them)
{
    struct slabs slabs = {0};
    size_t size = sizes[_i];
    unsigned char *places[PLACES];

    for (int i = 0; i < PLACES; i++)
        places[i] = take_and_mark(&slabs, size, i);
    for (int i = 0; i < PLACES; i += 2)
        slabs_give(&slabs, places[i]);
    for (int i = PLACES - 2; i >= 0; i -= 2)
        ck_assert_ptr_eq(take_and_mark(&slabs, size, i), places[i]);
    take_and_mark(&slabs, size, PLACES);
    for (int i = 0; i < PLACES; i++)
        for (size_t byte = 0; byte < size; byte++)
            ck_assert_uint_eq(places[i][byte], (unsigned char)i);
    slabs_clear(&slabs);
}
END_TEST

START_TEST(starts_afresh_when_cleared)
{
    struct slabs slabs = {0};

    slabs_give(&slabs, take_and_mark(&slabs, sizes[0], 0));
    slabs_clear(&slabs);
    take_and_mark(&slabs, sizes[0], 0);
    ck_assert_ptr_nonnull(slabs.newest);
    slabs_clear(&slabs);
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, keeps_places_apart_and_reuses_them, sizes);
    tcase_add_test(tests, starts_afresh_when_cleared);
}
