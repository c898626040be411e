# The harness's libraries, as the target third_party.

find_package(Threads REQUIRED)
add_library(third_party INTERFACE)

# Each entry is LIBRARY:PACKAGE. A static libdw needs what it was built with spelled out.
set(libraries yaml:libyaml-dev json-c:libjson-c-dev dw:libdw-dev)
set(suffix so)
if(CUFAULT_STATIC)
    list(APPEND libraries elf:libelf-dev z:zlib1g-dev lzma:liblzma-dev bz2:libbz2-dev
        zstd:libzstd-dev)
    set(suffix a)
endif()

foreach(entry IN LISTS libraries)
    string(REPLACE ":" ";" entry ${entry})
    list(GET entry 0 name)
    list(GET entry 1 package)
    find_library(LIBRARY_${name}_${suffix} lib${name}.${suffix})
    if(NOT LIBRARY_${name}_${suffix})
        message(FATAL_ERROR "lib${name}.${suffix} is missing: install ${package}, "
            "or run scripts/build")
    endif()
    target_link_libraries(third_party INTERFACE ${LIBRARY_${name}_${suffix}})
endforeach()

# The C++ runtime library is here for its demangler.
target_link_libraries(third_party INTERFACE -l:libstdc++.${suffix} Threads::Threads ${CMAKE_DL_LIBS})
