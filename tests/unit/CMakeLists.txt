# The product builds without Check, but the tests do not pass without it.
if(NOT TARGET check)
    add_test(NAME unit COMMAND sh -c "echo 'install Check, or run scripts/test'; exit 1")
    return()
endif()

# The injector's pure logic is compiled again here, so that it can be sanitized.
file(GLOB model ${PROJECT_SOURCE_DIR}/inject/ledger/*.c ${PROJECT_SOURCE_DIR}/inject/base/*.c)
add_library(unit_support STATIC main.c ${model})
target_link_libraries(unit_support PUBLIC harness check)

foreach(name accounting_model campaigns cards escapes ledger lookups ordering ownership pauses plans
        results slabs symbols timelines trees trigger_model triggers verdict_model verdicts)
    add_executable(unit-${name} ${name}.c)
    target_link_libraries(unit-${name} PRIVATE unit_support)
    add_test(NAME unit-${name} COMMAND unit-${name})
endforeach()
target_sources(unit-ordering PRIVATE ${PROJECT_SOURCE_DIR}/inject/rules/followers.c)

# ThreadSanitizer cannot share a program with the other sanitizers, so their build would only repeat
# the tests below. It does not run under an emulator.
if(CUFAULT_SANITIZE OR CMAKE_CROSSCOMPILING)
    return()
endif()

# setarch turns random addresses off, because ThreadSanitizer cannot live with every layout.
get_target_property(common_sources common SOURCES)
list(TRANSFORM common_sources PREPEND ${PROJECT_SOURCE_DIR}/common/)
add_executable(unit-races races.c ${model} ${common_sources})
target_compile_options(unit-races PRIVATE -fsanitize=thread)
target_link_options(unit-races PRIVATE -fsanitize=thread)
add_test(NAME unit-races COMMAND setarch -R $<TARGET_FILE:unit-races>)
add_test(NAME unit-races-are-seen COMMAND setarch -R $<TARGET_FILE:unit-races> careless)
set_tests_properties(unit-races-are-seen PROPERTIES
    ENVIRONMENT TSAN_OPTIONS=halt_on_error=1 PASS_REGULAR_EXPRESSION "ThreadSanitizer: data race")
