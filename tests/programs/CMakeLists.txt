# The programs that the end-to-end tests run. Unoptimised, so that each call keeps its own line.
function(add_test_program name)
    cmake_parse_arguments(PARSE_ARGV 1 given "" "" "SOURCES;LIBRARIES;OPTIONS")
    add_executable(${name} ${given_SOURCES})
    target_link_libraries(${name} PRIVATE ${given_LIBRARIES})
    target_compile_options(${name} PRIVATE -O0 -g ${given_OPTIONS})
    target_link_options(${name} PRIVATE ${given_OPTIONS})
    place_program(${name} tests)
endfunction()

foreach(name aftermath conformance filters forks growth last_errors leaks lives misuse mix operations
        race steps)
    add_test_program(${name} SOURCES ${name}.c LIBRARIES cudart_shared sim_driver Threads::Threads)
endforeach()
add_test_program(allocators SOURCES allocators.c makers.c LIBRARIES cudart_shared sim_driver)
add_test_program(allocators-static SOURCES allocators.c makers.c LIBRARIES cudart_static sim_driver)
add_test_program(steps-static SOURCES steps.c LIBRARIES cudart_static sim_driver)
add_test_program(operations-static SOURCES operations.c LIBRARIES cudart_static sim_driver)
add_test_program(table SOURCES table.c LIBRARIES common)
add_test_program(routes SOURCES routes.c LIBRARIES cuda_headers)
add_test_program(sealed SOURCES sealed.c OPTIONS -static)
add_test_program(lives-asan SOURCES lives.c LIBRARIES cudart_shared sim_driver
    OPTIONS -fsanitize=address)
add_test_program(names SOURCES names.cpp LIBRARIES cudart_shared)
add_test_program(names-optimised SOURCES names.cpp LIBRARIES cudart_shared OPTIONS -O2)
add_test_program(names-static SOURCES names.cpp LIBRARIES cudart_static OPTIONS -O2)
add_test_program(names-stripped SOURCES names.cpp LIBRARIES cudart_shared OPTIONS -O2)
target_link_options(names-stripped PRIVATE -s)

add_library(interposer MODULE interposer.c)
target_link_libraries(interposer PRIVATE cuda_headers)
place_program(interposer tests)

add_library(nvml MODULE nvml.c)
set_target_properties(nvml PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME libnvidia-ml.so.1)
place_program(nvml tests/nvml)

add_library(driver_spy MODULE spy.c)
set_target_properties(driver_spy PROPERTIES OUTPUT_NAME driver)
place_program(driver_spy tests/spies)

# One for each version of each library that has hooks.
add_library(library_spy OBJECT spy.c)
target_compile_definitions(library_spy PRIVATE SPIES_ON_LIBRARIES)
file(READ ${PROJECT_SOURCE_DIR}/common/calls/files.h files)
string(REGEX MATCHALL "lib[A-Za-z]+\\.so[.0-9]+" versions "${files}")
foreach(version IN LISTS versions)
    string(REGEX REPLACE "^lib|\\..*" "" library ${version})
    string(REGEX REPLACE "dart$" "da" library ${library})
    add_library(spy_${version} MODULE $<TARGET_OBJECTS:library_spy>)
    target_link_options(spy_${version} PRIVATE -s LINKER:-Bsymbolic)
    set_target_properties(spy_${version} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${version})
    export_as_version(spy_${version} ${version} spy "${library}*")
    place_program(spy_${version} tests/spies)
endforeach()

if(TARGET sim_cufft AND TARGET sim_cudnn AND TARGET sim_cublas)
    add_test_program(handles SOURCES handles.c LIBRARIES cudart_shared)
    add_library(one_plan MODULE one_plan.c)
    place_program(one_plan tests)
    use_library(cufft handles one_plan)
    use_library(cudnn handles)
    use_library(cublas handles)

    # The stand-in's code inside the program, as cuFFT's is when it is linked statically.
    add_test_program(one_plan-static SOURCES one_plan.c $<TARGET_OBJECTS:sim_cufft>
        LIBRARIES cufft_headers sim_driver)
endif()
