/* Each test file lists its tests in `add_tests`, and becomes a program of its own with main.c. */
#ifndef CUFAULT_TESTS_UNIT_UNIT_H
#define CUFAULT_TESTS_UNIT_UNIT_H

#include <check.h>

/* Runs `test` once for each row of `table`, with the row's index in `_i`. */
#define ADD_TABLE_TEST(tests, test, table) \
    tcase_add_loop_test(tests, test, 0, (int)(sizeof(table) / sizeof *(table)))

void add_tests(TCase *tests);

#endif
