# A build for a package. CPack makes a tarball of a static one, and a .deb of any other; the wheel is
# described in pyproject.toml.

# Nothing else is stripped. gdb stops inside the injector, reports name the stand-ins' functions
# from their symbols, and the workloads are there to show source lines.
target_link_options(cufault PRIVATE -s)

if(SKBUILD)
    return()
endif()

set(CPACK_PACKAGE_VENDOR "The cufault project")
set(CPACK_PACKAGE_CONTACT ${CPACK_PACKAGE_VENDOR})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "fault injection for CUDA programs")
set(CPACK_PACKAGE_DESCRIPTION
    "cufault makes the allocations, launches and library calls of an unmodified
CUDA program fail, and tells whether the program recovered without leaking.
It uses the machine's NVIDIA driver, or a simulated device of its own.")
set(CPACK_PACKAGE_FILE_NAME cufault-${PROJECT_VERSION}-linux-x86_64)
set(CPACK_INSTALL_CMAKE_PROJECTS
    ${PROJECT_BINARY_DIR} cufault product /
    ${PROJECT_BINARY_DIR} cufault workloads /)
set(CPACK_VERBATIM_VARIABLES ON)

if(CUFAULT_ARCHIVES)
    set(CPACK_GENERATOR TGZ)
else()
    set(CPACK_GENERATOR DEB)
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_SECTION devel)
    set(CPACK_DEBIAN_PACKAGE_SUGGESTS gdb)
    set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
    set(CPACK_CUFAULT_STAND_INS ${CUFAULT_LIBRARIES}/sim)
    set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/packaging/DebianDepends.cmake)
endif()
include(CPack)
