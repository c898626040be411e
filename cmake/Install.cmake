# Installs what is not compiled: the header, the plans, the manual, and the files through which
# other projects find cufault.

include(CMakePackageConfigHelpers)

install(FILES include/cufault.h DESTINATION include)
install(DIRECTORY configs schemas DESTINATION ${CUFAULT_DATA})
if(CUFAULT_WORKLOADS)
    install(DIRECTORY workloads DESTINATION ${CUFAULT_DATA} COMPONENT workloads
        PATTERN __pycache__ EXCLUDE PATTERN CMakeLists.txt EXCLUDE)
endif()

install(FILES README.md CHANGELOG.md DESTINATION ${CUFAULT_MANUAL})
install(DIRECTORY docs examples DESTINATION ${CUFAULT_MANUAL}
    PATTERN slurm-sweep PERMISSIONS
        OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
# The manual links to these. They are copies, as a wheel cannot hold a symbolic link.
install(DIRECTORY configs include schemas DESTINATION ${CUFAULT_MANUAL})

set(generated ${PROJECT_BINARY_DIR}/packaging)
write_basic_package_version_file(${generated}/cufaultConfigVersion.cmake
    COMPATIBILITY SameMinorVersion)
install(FILES packaging/cufaultConfig.cmake packaging/cufaultAddTest.cmake
    ${generated}/cufaultConfigVersion.cmake DESTINATION share/cmake/cufault)

configure_file(packaging/cufault.pc.in ${generated}/cufault.pc @ONLY)
install(FILES ${generated}/cufault.pc DESTINATION share/pkgconfig)
