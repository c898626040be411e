# Builds the CUDA programs that cufault is tried on.
#
# One that calls the driver links sim_driver, which has the real driver's SONAME and symbols. No
# program gets a search path that leads there, so at run time it finds the real driver or none.

find_program(CUFAULT_NVCC nvcc HINTS ${CUFAULT_CUDA_ROOT}/bin REQUIRED)
set(library_hints HINTS ${CUFAULT_CUDA_ROOT}/lib64 ${CUFAULT_CUDA_ROOT}/lib)
find_library(CUFAULT_CUDART_SHARED libcudart.so.13 ${library_hints} REQUIRED)
find_library(CUFAULT_CUDART_STATIC libcudart_static.a ${library_hints} REQUIRED)
get_filename_component(cudart_folder ${CUFAULT_CUDART_SHARED} DIRECTORY)

add_library(cudart_shared INTERFACE)
target_link_libraries(cudart_shared INTERFACE cuda_headers ${CUFAULT_CUDART_SHARED})
target_link_options(cudart_shared INTERFACE LINKER:-rpath,${cudart_folder})

add_library(cudart_static INTERFACE)
target_link_libraries(cudart_static INTERFACE
    cuda_headers ${CUFAULT_CUDART_STATIC} Threads::Threads ${CMAKE_DL_LIBS} rt)

# Puts a program into FOLDER under libexec/cufault, in the build tree and when installed.
function(place_program target folder)
    set(destination ${CUFAULT_PROGRAMS}/${folder})
    set_target_properties(${target} PROPERTIES
        SKIP_BUILD_RPATH ON
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${destination}
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${destination})
    install(TARGETS ${target} DESTINATION ${destination})
endfunction()

# Puts scripts beside the programs.
function(place_scripts folder)
    set(destination ${CUFAULT_PROGRAMS}/${folder})
    foreach(script IN LISTS ARGN)
        configure_file(${script} ${PROJECT_BINARY_DIR}/${destination}/${script} COPYONLY)
    endforeach()
    install(FILES ${ARGN} DESTINATION ${destination})
endfunction()

# Compiles a .cu file, as the target NAME_object, and sets `object` to the result. Further arguments
# go to nvcc.
macro(compile_cuda name source)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
    add_custom_command(OUTPUT ${object}
        COMMAND ${CUFAULT_NVCC} -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${object} ${ARGN}
            -MD -MF ${object}.d -g -O1 -gencode arch=compute_75,code=compute_75
            -gencode arch=compute_90,code=sm_90 -Xcompiler -fPIC,-Wall,-Wextra
            "$<$<BOOL:${CUFAULT_WERROR}>:-Werror;all-warnings;-Xcompiler;-Werror>"
        DEPENDS ${source}
        DEPFILE ${object}.d
        COMMAND_EXPAND_LISTS VERBATIM)
    add_custom_target(${name}_object DEPENDS ${object})
endmacro()

# Makes libNAME.so with the shared runtime.
function(add_cuda_library name source folder)
    compile_cuda(${name} ${source})
    add_library(${name} MODULE ${object})
    add_dependencies(${name} ${name}_object)
    target_link_libraries(${name} PRIVATE cudart_shared)
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
    place_program(${name} ${folder})
endfunction()

# Makes NAME with the shared runtime and NAME-static with the static one, from one .cu file.
function(add_cuda_program name source folder)
    compile_cuda(${name} ${source} ${ARGN})
    add_executable(${name} ${object})
    add_executable(${name}-static ${object})
    target_link_libraries(${name} PRIVATE cudart_shared)
    target_link_libraries(${name}-static PRIVATE cudart_static)
    foreach(target ${name} ${name}-static)
        add_dependencies(${target} ${name}_object)
        set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
        place_program(${target} ${folder})
    endforeach()
endfunction()

# Programs that were linked with one of NVIDIA's libraries ask for its symbols under its SONAME.
function(export_as_version target version)
    set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
    file(CONFIGURE OUTPUT ${script} CONTENT "${version} { global: ${ARGN}; local: *; };\n")
    target_link_options(${target} PRIVATE LINKER:--version-script=${script})
endfunction()

# Links the stand-in, and leaves the program to find the real library beside its headers.
function(use_library name)
    get_filename_component(root ${CUFAULT_${name}_INCLUDE} DIRECTORY)
    foreach(target IN LISTS ARGN)
        target_link_libraries(${target} PRIVATE sim_${name} ${name}_headers)
        target_link_options(${target} PRIVATE LINKER:-rpath,${root}/lib64:${root}/lib
            LINKER:-rpath-link,${PROJECT_BINARY_DIR}/${CUFAULT_LIBRARIES}/sim)
    endforeach()
endfunction()
