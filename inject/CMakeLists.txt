file(GLOB sources CONFIGURE_DEPENDS */*.c */*.S)
add_library(cufault_inject SHARED ${sources})
target_link_libraries(cufault_inject PRIVATE common cuda_headers)

# A tail call to dlsym(RTLD_NEXT) would make the search start from our caller instead of from us.
target_compile_options(cufault_inject PRIVATE
    "$<$<COMPILE_LANGUAGE:C>:-fno-optimize-sibling-calls;-fno-plt;-ftls-model=initial-exec>")
target_link_options(cufault_inject PRIVATE LINKER:-Bsymbolic,-z,defs,-z,now,-z,nodelete
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(cufault_inject PROPERTIES
    C_VISIBILITY_PRESET hidden
    LINKER_LANGUAGE C
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CUFAULT_LIBRARIES})

# A call passes through many small modules. The versioned hooks name their symbols in assembly,
# which this optimisation would lose track of.
include(CheckIPOSupported)
check_ipo_supported(RESULT can_optimise_whole LANGUAGES C)
set_target_properties(cufault_inject PROPERTIES INTERPROCEDURAL_OPTIMIZATION ${can_optimise_whole})
foreach(source calls/calls.c calls/files.c state/cards.c state/run.c state/timeline.c)
    target_sources(cufault_inject PRIVATE ../common/${source})
endforeach()
set_source_files_properties(hooks/library_hooks.c PROPERTIES COMPILE_OPTIONS -fno-lto)

install(TARGETS cufault_inject DESTINATION ${CUFAULT_LIBRARIES})
