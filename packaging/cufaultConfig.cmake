# find_package(cufault) gives:
#   cufault::cufault     cufault.h, to link with
#   cufault::program     the program
#   cufault_add_test()   see cufaultAddTest.cmake

if(CMAKE_VERSION VERSION_LESS 3.19)
    set(cufault_FOUND FALSE)
    set(cufault_NOT_FOUND_MESSAGE "cufault's package needs CMake 3.19 or later")
    return()
endif()

get_filename_component(_cufault_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_cufault_prefix "${_cufault_prefix}/../../.." ABSOLUTE)

if(NOT EXISTS "${_cufault_prefix}/bin/cufault" OR NOT EXISTS "${_cufault_prefix}/include/cufault.h")
    set(cufault_FOUND FALSE)
    set(cufault_NOT_FOUND_MESSAGE "${_cufault_prefix} lacks bin/cufault or include/cufault.h")
elseif(NOT TARGET cufault::cufault)
    add_library(cufault::cufault INTERFACE IMPORTED)
    set_target_properties(cufault::cufault PROPERTIES
        INTERFACE_INCLUDE_DIRECTORIES "${_cufault_prefix}/include"
        INTERFACE_LINK_LIBRARIES "${CMAKE_DL_LIBS}")

    add_executable(cufault::program IMPORTED)
    set_target_properties(cufault::program PROPERTIES
        IMPORTED_LOCATION "${_cufault_prefix}/bin/cufault")

    include("${CMAKE_CURRENT_LIST_DIR}/cufaultAddTest.cmake")
endif()
unset(_cufault_prefix)
