/* What a library allocates under a handle. */
#include "inject/ledger/ledger.h"
#include "tests/unit/unit.h"

enum {
    PLAN = 1,
    CONTEXT = 7
};

static struct ledger ledger;
static struct site_totals inner, outer;

static void start(void)
{
    ledger_init(&ledger);
    inner = outer = (struct site_totals){0};
}

static void add_block(uint64_t id, uint64_t size, uint64_t made_in)
{
    struct object block = {
        .kind = KIND_DEVICE, .id = id, .size = size, .context = CONTEXT, .totals = &inner};

    ck_assert(ledger_add(&ledger, &block, made_in));
}

static void release(enum object_kind kind, uint64_t id, bool in_library)
{
    ledger_release(&ledger, &(struct release){kind, id, ledger.serial, 0, in_library});
}

/* A plan with blocks of 100 and 20 bytes. Another thread's call makes one of 3 bytes meanwhile. */
static void make_plan(void)
{
    add_block(1000, 100, 1);
    add_block(3000, 3, 2);
    add_block(2000, 20, 1);
    ck_assert(ledger_add(&ledger,
                         &(struct object){.kind = KIND_FFT_PLAN, .id = PLAN, .totals = &outer}, 0));
    ledger_settle(&ledger, 1, ledger_find(&ledger, KIND_FFT_PLAN, PLAN, 0), NULL);
}

static void assert_left(const struct site_totals *totals, uint64_t count, uint64_t bytes)
{
    ck_assert_uint_eq(totals->left.count, count);
    ck_assert_uint_eq(totals->left.bytes, bytes);
}

START_TEST(a_handle_takes_the_bytes_of_its_own_call)
{
    make_plan();
    assert_left(&outer, 1, 120);
    assert_left(&inner, 1, 3);
    ck_assert(outer.peak_bytes == 120 && inner.peak_bytes == 3 && ledger.device_bytes == 123);
}
END_TEST

START_TEST(what_outlives_the_handle_is_the_librarys)
{
    make_plan();
    release(KIND_DEVICE, 1000, true);
    release(KIND_FFT_PLAN, PLAN, false);
    assert_left(&outer, 0, 0);
    assert_left(&inner, 2, 23);
}
END_TEST

START_TEST(a_leaked_handle_keeps_what_is_cleaned_up_behind_it)
{
    make_plan();
    release(KIND_DEVICE, 1000, false);
    ledger_end_context(&ledger, CONTEXT, ledger.serial);
    assert_left(&outer, 1, 120);
    ck_assert(totals_live(&outer).bytes == 0 && ledger.device_bytes == 0);

    release(KIND_FFT_PLAN, PLAN, false);
    assert_left(&outer, 0, 0);
    assert_left(&inner, 2, 23);
    ck_assert(outer.reclaimed.bytes == 0 && totals_live(&inner).bytes == 0);
}
END_TEST

START_TEST(a_reused_address_leaves_its_old_handle)
{
    make_plan();
    release(KIND_DEVICE, 1000, false);
    add_block(1000, 5, 0);
    assert_left(&outer, 1, 20);
    release(KIND_FFT_PLAN, PLAN, false);
    assert_left(&inner, 3, 28);
}
END_TEST

START_TEST(what_a_failed_call_keeps_is_tallied_until_it_is_freed)
{
    struct amount kept = {0};

    add_block(1000, 100, 1);
    add_block(2000, 20, 1);
    ledger_settle(&ledger, 1, NULL, &kept);
    release(KIND_DEVICE, 1000, false);
    ck_assert(kept.count == 1 && kept.bytes == 20);
    assert_left(&inner, 1, 20);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, start, NULL);
    tcase_add_test(tests, a_handle_takes_the_bytes_of_its_own_call);
    tcase_add_test(tests, what_outlives_the_handle_is_the_librarys);
    tcase_add_test(tests, a_leaked_handle_keeps_what_is_cleaned_up_behind_it);
    tcase_add_test(tests, a_reused_address_leaves_its_old_handle);
    tcase_add_test(tests, what_a_failed_call_keeps_is_tallied_until_it_is_freed);
}
