# Programs that were linked with one of NVIDIA's libraries ask for its symbols under its SONAME.
function(export_as_version target version)
    set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
    file(CONFIGURE OUTPUT ${script} CONTENT "${version} { global: ${ARGN}; local: *; };\n")
    target_link_options(${target} PRIVATE LINKER:--version-script=${script})
endfunction()
