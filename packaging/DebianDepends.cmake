# CPack runs this on the staged files, to set the .deb's Depends. Its own use of dpkg-shlibdeps would
# add the builder's CUDA packages, which the workloads use if they are there but cufault never needs.

set(root "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}")
set(stand_ins "${root}/${CPACK_CUFAULT_STAND_INS}")
set(scratch "${CPACK_TOPLEVEL_DIRECTORY}/depends")

# Says that this package itself provides each library that has a stand-in.
file(GLOB names RELATIVE "${stand_ins}" "${stand_ins}/*")
list(TRANSFORM names REPLACE "^(.*)\\.so\\.(.*)$" "\\1 \\2 cufault\n")
file(WRITE "${scratch}/debian/shlibs.local" ${names})
file(WRITE "${scratch}/debian/control" "")

file(GLOB_RECURSE files "${root}/*")
set(programs "")
foreach(file IN LISTS files)
    file(READ "${file}" magic LIMIT 4 HEX)
    if(magic STREQUAL "7f454c46")
        list(APPEND programs "${file}")
    endif()
endforeach()

execute_process(COMMAND dpkg-shlibdeps -O -xcufault "-l${stand_ins}" ${programs}
    WORKING_DIRECTORY "${scratch}"
    RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE errors)
if(NOT status EQUAL 0 OR NOT output MATCHES "shlibs:Depends=([^\n]+)")
    message(FATAL_ERROR "dpkg-shlibdeps, from dpkg-dev, failed (${status}):\n${errors}")
endif()

# Ubuntu 24.04 and Debian 13 renamed these, with no change on x86-64.
string(REGEX REPLACE "(libdw1|libelf1)t64" "\\1" depends "${CMAKE_MATCH_1}")
string(REGEX REPLACE "(libdw1|libelf1)( \\([^)]*\\))" "\\1\\2 | \\1t64\\2"
    CPACK_DEBIAN_PACKAGE_DEPENDS "${depends}")
