/* A Check suite that sweeps a constructor, as a library's author would. One of its tests fails. */
#include <check.h>
#include <cuda_runtime_api.h>
#include <stdbool.h>

#include "include/cufault.h"

static bool use_two_buffers(bool leaks)
{
    void *first = NULL;
    void *second = NULL;
    bool ok = cudaMalloc(&first, 1024) == cudaSuccess && // line: first
              cudaMalloc(&second, 2048) == cudaSuccess;

    if (ok || !leaks)
        cudaFree(first);
    cudaFree(second);
    return ok;
}

START_TEST(survives_every_failure)
{
    cufault_sweep_begin(NULL);
    while (cufault_sweep_next())
        ck_assert(use_two_buffers(_i) || cufault_read(CUFAULT_FIRED) > 0);
    ck_assert_msg(cufault_sweep_end() == 0, "%s", cufault_error());
}
END_TEST

int main(void)
{
    Suite *suite = suite_create("buffers");
    TCase *tests = tcase_create("memory");

    tcase_add_loop_test(tests, survives_every_failure, 0, 2);
    tcase_set_timeout(tests, 60);
    suite_add_tcase(suite, tests);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_NORMAL);

    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed;
}
