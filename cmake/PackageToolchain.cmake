# The toolchain of the packages, which makes programs for glibc 2.28 on any newer system.
# CUFAULT_PROCESSOR is x86_64 or aarch64. need_toolchain in scripts/setup.sh fetches both parts:
#
#   build/toolchain-PROCESSOR  conda-forge's GCC, with the headers and libraries of glibc 2.28
#   build/archives-PROCESSOR   Debian's development packages of the third-party libraries
#
# A cross build also takes NVIDIA's runtime from build/cudart-PROCESSOR, and runs through qemu.
#
# Debian has compiled those archives for a newer glibc. Their references have no symbol versions
# yet, so the link binds them to glibc 2.28, and fails if they need a function that it lacks.

# CMake reads this file again for each of its checks, and only the environment reaches all of them.
if(CUFAULT_PROCESSOR)
    set(ENV{CUFAULT_PROCESSOR} ${CUFAULT_PROCESSOR})
endif()
set(CUFAULT_PROCESSOR $ENV{CUFAULT_PROCESSOR})

get_filename_component(downloads ${CMAKE_CURRENT_LIST_DIR}/../build ABSOLUTE)
if(NOT CUFAULT_PROCESSOR STREQUAL CMAKE_HOST_SYSTEM_PROCESSOR)
    set(CMAKE_SYSTEM_NAME Linux)
    set(CMAKE_SYSTEM_PROCESSOR ${CUFAULT_PROCESSOR})
    set(CMAKE_CROSSCOMPILING_EMULATOR ${CMAKE_CURRENT_LIST_DIR}/../scripts/emulate)
    set(CUFAULT_CUDART_FOLDER ${downloads}/cudart-${CUFAULT_PROCESSOR}/nvidia/cu13/lib)
endif()

file(REAL_PATH ${downloads}/toolchain-${CUFAULT_PROCESSOR} toolchain)
file(REAL_PATH ${downloads}/archives-${CUFAULT_PROCESSOR} CUFAULT_ARCHIVE_ROOT)

set(CMAKE_C_COMPILER ${toolchain}/bin/${CUFAULT_PROCESSOR}-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${toolchain}/bin/${CUFAULT_PROCESSOR}-conda-linux-gnu-g++)

# NVIDIA's runtime for aarch64 needs libstdc++, which the linker does not find by itself.
file(GLOB gcc_libraries ${toolchain}/lib/gcc/*/*)
add_link_options(LINKER:-rpath-link,${gcc_libraries})
