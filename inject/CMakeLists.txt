file(GLOB sources CONFIGURE_DEPENDS */*.c python/*.S arch/${CMAKE_SYSTEM_PROCESSOR}/*.S)
list(FILTER sources EXCLUDE REGEX "/arch/[^/]*$")
add_library(cufault_inject SHARED ${sources} arch/${CMAKE_SYSTEM_PROCESSOR}_frames.c)
target_link_libraries(cufault_inject PRIVATE common cuda_headers)

# The first makes cuda.h declare every variant of a function, so that each hook's signature is checked.
target_compile_definitions(cufault_inject PRIVATE __CUDA_API_VERSION_INTERNAL CUFAULT_TYPES_ONLY)
# A tail call to dlsym(RTLD_NEXT) would make the search start from our caller instead of from us.
target_compile_options(cufault_inject PRIVATE
    "$<$<COMPILE_LANGUAGE:C>:-fno-optimize-sibling-calls;-fno-plt;-ftls-model=initial-exec>")
target_link_options(cufault_inject PRIVATE LINKER:-Bsymbolic,-z,defs,-z,now,-z,nodelete
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(cufault_inject PROPERTIES
    C_VISIBILITY_PRESET hidden
    LINKER_LANGUAGE C
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CUFAULT_LIBRARIES})

# A call passes through many small modules, so the injector is optimised as a whole. That makes its
# link slow, which the builds for finding errors are spared.
if(NOT CUFAULT_SANITIZE AND NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
    include(CheckIPOSupported)
    check_ipo_supported(RESULT can_optimise_whole OUTPUT reason LANGUAGES C)
    if(can_optimise_whole)
        set_target_properties(cufault_inject PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
    else()
        message(WARNING "The injector will be slower, as link-time optimisation fails: ${reason}")
    endif()
endif()
foreach(source calls/calls.c calls/files.c python.c state/answers.c state/device_budget.c state/run.c
        state/timeline.c)
    target_sources(cufault_inject PRIVATE ../common/${source})
endforeach()
# The declarations of these exports are in cufault.h, under the names of its inline wrappers.
set_source_files_properties(api/api.c PROPERTIES COMPILE_OPTIONS -Wno-missing-prototypes)
# PyTorch's exceptions pass through these hooks, which clean up behind them.
file(GLOB pool_sources CONFIGURE_DEPENDS pools/*.c)
set_source_files_properties(${pool_sources} PROPERTIES COMPILE_OPTIONS -fexceptions)
file(GLOB scripts CONFIGURE_DEPENDS python/*.py)
set_source_files_properties(python/scripts.S PROPERTIES OBJECT_DEPENDS "${scripts}")
# The versioned hooks name their symbols in assembly, which link-time optimisation would lose.
set_source_files_properties(intercept/library_hooks.c PROPERTIES COMPILE_OPTIONS -fno-lto)

# In trap mode UBSan needs no runtime library, so the injector can still be loaded into any program.
if(CUFAULT_SANITIZE AND NOT CUFAULT_FUZZ)
    target_compile_options(cufault_inject PRIVATE -UNDEBUG -fsanitize=undefined -fsanitize-undefined-trap-on-error)
    target_link_options(cufault_inject PRIVATE -fsanitize-undefined-trap-on-error)
endif()

install(TARGETS cufault_inject DESTINATION ${CUFAULT_LIBRARIES})
