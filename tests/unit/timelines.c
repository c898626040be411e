/* A timeline keeps to its space, and loses no peak and no fault. */
#include "common/hash.h"
#include "common/sizes.h"
#include "harness/verdict/history.h"
#include "tests/unit/unit.h"

static uint64_t count_faults(const struct timeline *timeline)
{
    uint64_t faults = 0;

    for (uint32_t i = 0; i < timeline->count; i++)
        faults += timeline->slots[i].faults;
    return faults;
}

static const uint64_t lengths[] = {1, 127, 128, 129, 1000, 1000000};

START_TEST(keeps_the_peak_the_end_and_every_fault)
{
    struct timeline *timeline = NEW(struct timeline);
    struct level level = {0};
    uint64_t peak = 0;
    uint64_t faults = 0;

    for (uint64_t i = 1; i <= lengths[_i]; i++) {
        level = (struct level){.at = 2 * i, .in_use = 1 + hash_mix(HASH_START, i) % 1000000007};
        peak = max_u64(peak, level.in_use);
        timeline_add_level(timeline, level);
        if (i % 500 == 0) {
            timeline_add_faults(timeline, 2 * i + 1, 1);
            faults++;
        }
    }

    level_list kept = timeline_levels(timeline);
    uint64_t highest = 0;
    FOR_EACH (each, kept) {
        highest = max_u64(highest, each->in_use);
        ck_assert(each == kept.items || each->at >= each[-1].at);
    }
    ck_assert_uint_ge(kept.count, min_u64(lengths[_i], TIMELINE_SLOTS));
    ck_assert_uint_le(kept.count, 2 * TIMELINE_SLOTS + 1);
    ck_assert_uint_eq(highest, peak);
    ck_assert_uint_eq(kept.items[kept.count - 1].in_use, level.in_use);
    ck_assert_uint_eq(count_faults(timeline), faults);
}
END_TEST

START_TEST(processes_add_up_until_they_end)
{
    static const uint64_t expected[] = {10, 13, 3, 5};
    struct timeline *first = NEW(struct timeline);
    struct timeline *second = NEW(struct timeline);
    struct history history = {0};

    timeline_add_level(first, (struct level){.at = 1, .in_use = 10});
    timeline_add_level(second, (struct level){.at = 2, .cached = 3});
    timeline_add_faults(second, 3, 1);
    timeline_add_level(second, (struct level){.at = 5, .cached = 5});
    history_add(&history, first, 4);
    history_add(&history, second, 6);

    const struct timeline *sum = history_sum(&history);
    level_list levels = timeline_levels(sum);
    ck_assert_uint_eq(levels.count, COUNT_OF(expected));
    for (size_t i = 0; i < levels.count; i++)
        ck_assert_uint_eq(level_total(&levels.items[i]), expected[i]);
    ck_assert_uint_eq(count_faults(sum), 1);
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, keeps_the_peak_the_end_and_every_fault, lengths);
    tcase_add_test(tests, processes_add_up_until_they_end);
}
