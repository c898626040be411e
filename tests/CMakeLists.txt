# Check comes from where the harness's libraries do. Debian's build of it needs subunit.
find_path(HEADER_check check.h ${header_places})
find_library(LIBRARY_check NAMES check_pic check ${library_places})
find_library(LIBRARY_subunit NAMES libsubunit.a subunit ${library_places})
if(HEADER_check AND LIBRARY_check)
    add_library(check INTERFACE)
    target_include_directories(check SYSTEM INTERFACE ${HEADER_check})
    target_link_libraries(check INTERFACE
        ${LIBRARY_check} $<$<BOOL:${LIBRARY_subunit}>:${LIBRARY_subunit}> m)
endif()

add_subdirectory(fuzz)
add_subdirectory(programs)
add_subdirectory(unit)

# tests/packages builds this as a project of its own. Here it gets the warnings and the linter.
add_library(consumer_check OBJECT packages/consumer/solver.c)
target_include_directories(consumer_check PRIVATE ${PROJECT_SOURCE_DIR}/include)

# The same goes for these, which tests/packages and scripts/emulate compile themselves.
add_library(tools_check OBJECT packages/old_glibc.c ${PROJECT_SOURCE_DIR}/scripts/start_emulator.c)

find_program(CUFAULT_PYTHON python3 DOC "A Python that has pytest")

set(e2e ${CMAKE_CURRENT_SOURCE_DIR}/e2e)
set(pytest ${CUFAULT_PYTHON} -B -m pytest -q
    --prefix=${PROJECT_BINARY_DIR} --backend=sim --numprocesses=auto --maxschedchunk=1 --durations=20)

if(CMAKE_CROSSCOMPILING)
    # These need nothing that the emulator lacks, and no Python program for its processor.
    set(core api.py host_locations.py host_stacks.py last_error.py leaks.py own_pools.py rules.py
        stream_order.py
        injector.py::test_exports_are_the_drivers_names_and_a_fixed_list
        nccl.py::test_injected_failure_is_as_nccls_own
        nccl.py::test_nonblocking_communicator_keeps_its_error
        tensors.py::test_a_cached_block_fails_with_the_frameworks_own_exception
        tensors.py::test_a_native_program_is_swept
        tensors.py::test_an_unknown_allocator_is_unharmed_and_the_sweep_inconclusive)
    list(TRANSFORM core PREPEND ${e2e}/test_)
    add_test(NAME end-to-end COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} ${pytest} ${core})
else()
    if(CUFAULT_SANITIZE)
        # These tests only repeat, with other programs, what the remaining ones make cufault do.
        foreach(name benchmarks examples library_workloads manual plugin sweep_workloads
                worked_examples)
            list(APPEND pytest --ignore=${e2e}/test_${name}.py)
        endforeach()
        list(APPEND pytest --deselect=test_suite.py::test_shipped_suites_pass)
    else()
        add_test(NAME gpu COMMAND ${PROJECT_SOURCE_DIR}/scripts/gpu-tests)
        set_tests_properties(gpu PROPERTIES
            ENVIRONMENT "CUFAULT_PREFIX=${PROJECT_BINARY_DIR};PYTHON=${CUFAULT_PYTHON}"
            RESOURCE_LOCK workers SKIP_RETURN_CODE 77)
    endif()

    # Each of these starts enough workers for the whole machine, so a lock makes them take turns.
    add_test(NAME end-to-end COMMAND ${pytest} ${e2e} -m "not slow")
    add_test(NAME end-to-end-slow COMMAND ${pytest} ${e2e} -m slow)
    set_tests_properties(end-to-end end-to-end-slow PROPERTIES RESOURCE_LOCK workers)
    set_tests_properties(end-to-end-slow PROPERTIES LABELS slow)
endif()

# The GPU tests run from an install tree, and find their expected lines in the sources. Those
# that read the manual, or use the tools that scripts/test fetches, need the checkout.
install(DIRECTORY e2e programs DESTINATION ${CUFAULT_DATA}/tests COMPONENT tests
    REGEX "/(browser|sandbox|test_(benchmarks|code_scanning|examples|help|html|manual|newest_cuda|old_shards|report_files|schemas|worked_examples))[.]py$" EXCLUDE
    PATTERN __pycache__ EXCLUDE PATTERN CMakeLists.txt EXCLUDE)
install(PROGRAMS ${PROJECT_SOURCE_DIR}/scripts/gpu-tests DESTINATION ${CUFAULT_DATA}/scripts
    COMPONENT tests)
