add_library(cufault_inject SHARED
    api/api.c api/inventory.c api/loop.c api/notice.c
    fork/descriptors.c fork/handlers.c fork/obstacles.c fork/origin.c fork/removals.c fork/start.c
    hooks/arguments.c hooks/bindings.c hooks/bypasses.c hooks/captures.c hooks/children.c
    hooks/current_pool.c hooks/debugger.c hooks/decision.c hooks/dispatch.c hooks/dlsym.S
    hooks/driver.c hooks/effects.c hooks/enclosure.c hooks/express.c hooks/hooks.c
    hooks/invocation.c hooks/last_error.c
    hooks/library_calls.c hooks/library_hooks.c hooks/lifecycle.c hooks/limits.c hooks/nvml.c
    hooks/placement.c hooks/poison.c hooks/queries.c hooks/reserves.c hooks/results.c hooks/routes.c
    hooks/start_up.c hooks/suspicions.c hooks/turns.c hooks/unloading.c
    model/accounts.c model/footprint.c model/growth.c model/heap.c model/ledger.c model/misuse.c
    model/slabs.c model/store.c model/tree.c model/triggers.c
    record/arming.c record/faults.c record/functions.c record/host.c record/interposition.c
    record/iterations.c record/journal.c record/lock.c record/mappings.c record/misuses.c
    record/modules.c record/moment.c record/python.c record/questions.c record/recorder.c
    record/requests.c record/segments.c record/session.c record/shares.c record/sites.c record/stack.c
    record/stale.c record/symbols.c record/unwinding.c)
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
