find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
    pkg_check_modules(CHECK QUIET IMPORTED_TARGET check)
endif()

add_subdirectory(fuzz)
add_subdirectory(programs)
add_subdirectory(unit)

# tests/packages builds this as a project of its own. Here it gets the warnings and the linter.
add_library(consumer_check OBJECT packages/consumer/solver.c)
target_include_directories(consumer_check PRIVATE ${PROJECT_SOURCE_DIR}/include)

find_program(CUFAULT_PYTHON python3 DOC "A Python that has pytest")

add_test(NAME end-to-end
    COMMAND ${CUFAULT_PYTHON} -B -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/e2e
        --prefix=${PROJECT_BINARY_DIR} --backend=sim --numprocesses=auto --durations=10)
add_test(NAME gpu COMMAND ${PROJECT_SOURCE_DIR}/scripts/gpu-tests)
set_tests_properties(gpu PROPERTIES
    ENVIRONMENT "CUFAULT_PREFIX=${PROJECT_BINARY_DIR};PYTHON=${CUFAULT_PYTHON}"
    SKIP_RETURN_CODE 77)

# The GPU tests run from an install tree, and find their expected lines in the sources. Those
# that read the manual, or use the tools that scripts/test fetches, need the checkout.
install(DIRECTORY e2e programs DESTINATION ${CUFAULT_DATA}/tests COMPONENT tests
    REGEX "/(browser|sandbox|test_(benchmarks|examples|help|html|manual|report_files|schemas))[.]py$" EXCLUDE
    PATTERN __pycache__ EXCLUDE PATTERN CMakeLists.txt EXCLUDE)
install(PROGRAMS ${PROJECT_SOURCE_DIR}/scripts/gpu-tests DESTINATION ${CUFAULT_DATA}/scripts
    COMPONENT tests)
