#include <stdlib.h>

#include "tests/unit/unit.h"

int main(int argc, char **argv)
{
    Suite *suite = suite_create(argc ? argv[0] : "unit");
    TCase *tests = tcase_create("all");

    add_tests(tests);
    tcase_set_timeout(tests, 60);
    suite_add_tcase(suite, tests);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);

    int passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
