set(lists driver_functions.def driver_statuses.def driver_versions.def runtime_functions.def
    runtime_statuses.def)
add_custom_command(OUTPUT ${lists}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/list-api ${CMAKE_C_COMPILER} ${CUFAULT_CUDA_ROOT}/include
        ${CMAKE_CURRENT_BINARY_DIR}
    DEPENDS list-api ${CUFAULT_CUDA_ROOT}/include/cuda.h
    VERBATIM)
add_custom_target(sim_lists DEPENDS ${lists})

# A stand-in has the real library's file name and SONAME, so that a preload of it wins.
function(add_stand_in part file_name)
    add_library(sim_${part} SHARED stubs.c unimplemented.c ${ARGN})
    add_dependencies(sim_${part} sim_lists)
    target_include_directories(sim_${part} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
    target_compile_definitions(sim_${part} PRIVATE FUNCTIONS="${part}_functions.def")
    target_link_libraries(sim_${part} PRIVATE cuda_headers)
    target_link_options(sim_${part} PRIVATE LINKER:-Bsymbolic,-z,defs)
    set_target_properties(sim_${part} PROPERTIES
        PREFIX "" SUFFIX "" OUTPUT_NAME ${file_name}
        SKIP_BUILD_RPATH ON
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CUFAULT_LIBRARIES}/sim)
    install(TARGETS sim_${part} DESTINATION ${CUFAULT_LIBRARIES}/sim)
endfunction()

add_stand_in(driver libcuda.so.1
    driver/accounts.c driver/arrays.c driver/code.c driver/context.c driver/copy.c driver/device.c
    driver/errors.c driver/lookup.c driver/memory.c driver/objects.c driver/pools.c
    driver/streams.c driver/vmm.c)
add_stand_in(runtime libcudart.so.13
    runtime/arrays.c runtime/copy.c runtime/device.c runtime/errors.c runtime/handles.c
    runtime/kernels.c runtime/memory.c)
target_link_libraries(sim_runtime PRIVATE sim_driver)
# Reports name the runtime function that the program called, so it must stay on the stack.
target_compile_options(sim_runtime PRIVATE -fno-optimize-sibling-calls)
target_link_options(sim_runtime PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/runtime/exports.map)
