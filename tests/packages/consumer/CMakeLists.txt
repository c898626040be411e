# A user's project. Its tests whose names start with "fails" must fail.
cmake_minimum_required(VERSION 3.19)
project(consumer C)
enable_testing()
find_package(cufault REQUIRED)

cufault_add_test(NAME before-its-target COMMAND solver correct)

add_executable(solver solver.c)
target_compile_options(solver PRIVATE -g)
target_link_libraries(solver PRIVATE cufault::cufault)

cufault_add_test(NAME plan COMMAND solver correct PLAN plans/second.yaml)
cufault_add_test(NAME in-process COMMAND solver correct in-process MODE run)
cufault_add_test(NAME stress COMMAND solver correct MODE stress OPTIONS --runs 5)
cufault_add_test(NAME squeeze COMMAND solver correct MODE squeeze BACKEND sim)
add_test(NAME program COMMAND cufault::program --version)

cufault_add_test(NAME fails-plan COMMAND solver leak PLAN plans/second.yaml)
cufault_add_test(NAME fails-sweep COMMAND solver leak)
cufault_add_test(NAME fails-in-process COMMAND solver leak in-process MODE run)
cufault_add_test(NAME fails-inconclusive COMMAND solver correct PLAN plans/never.yaml)

file(MAKE_DIRECTORY "${CMAKE_BINARY_DIR}/work here")
cufault_add_test(NAME "odd arguments" MODE run WORKING_DIRECTORY "work here"
    OPTIONS --json "a report;1.json"
    COMMAND sh -c [[printf '<%s>' "$@" >arguments; exec "$0" correct]] $<TARGET_FILE:solver>
        "a b" "c;d" "" "[" [[\"${e}]] CONFIGURATIONS)
