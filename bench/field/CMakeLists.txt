foreach(name with_cub with_thrust)
    # GCC takes an empty member of CUB's scan for uninitialized.
    compile_cuda(${name} ${name}.cu -Xcompiler -Wno-maybe-uninitialized)
    add_executable(${name}-static ${object})
    add_dependencies(${name}-static ${name}_object)
    target_link_libraries(${name}-static PRIVATE cudart_static)
    # The templates' debug information is most of the file.
    target_link_options(${name}-static PRIVATE -gz)
    set_target_properties(${name}-static PROPERTIES LINKER_LANGUAGE CXX)
    place_program(${name}-static workloads)
endforeach()
