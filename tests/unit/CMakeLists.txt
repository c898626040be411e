# The product builds without Check, but the tests do not pass without it.
if(NOT CHECK_FOUND)
    add_test(NAME unit COMMAND sh -c "echo 'install Check and pkg-config, or run scripts/test'; exit 1")
    return()
endif()

# The injector's model is compiled again here, so that it can be sanitized.
file(GLOB model ${PROJECT_SOURCE_DIR}/inject/model/*.c)
add_library(unit_support STATIC main.c ${model})
target_link_libraries(unit_support PUBLIC harness PkgConfig::CHECK)

foreach(name campaigns cards escapes ledger ownership plans symbols timelines triggers verdicts)
    add_executable(unit-${name} ${name}.c)
    target_link_libraries(unit-${name} PRIVATE unit_support)
    add_test(NAME unit-${name} COMMAND unit-${name})
endforeach()
