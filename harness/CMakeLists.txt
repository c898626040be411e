file(GLOB sources CONFIGURE_DEPENDS */*.c */*.S)
list(FILTER sources EXCLUDE REGEX "/cli/[^/]*$")
add_library(harness STATIC ${sources})
target_compile_definitions(harness PUBLIC
    CUFAULT_LIBRARIES="${CUFAULT_LIBRARIES}" CUFAULT_PROGRAMS="${CUFAULT_PROGRAMS}"
    CUFAULT_VERSION="${PROJECT_VERSION}")
set_source_files_properties(html/style.S PROPERTIES
    OBJECT_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/html/style.css)
target_link_libraries(harness PUBLIC common third_party sanitizers)

file(GLOB sources CONFIGURE_DEPENDS cli/*.c)
list(FILTER sources EXCLUDE REGEX "/main[.]c$")
add_library(commands STATIC ${sources})
target_link_libraries(commands PUBLIC harness)

add_executable(cufault cli/main.c)
target_link_libraries(cufault PRIVATE commands)
set_target_properties(cufault PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

install(TARGETS cufault DESTINATION bin)
install(FILES cli/cufault.1 DESTINATION share/man/man1)
install(FILES cli/completion.bash DESTINATION share/bash-completion/completions RENAME cufault)
