add_executable(cufault-tenant driver.c main.c)
add_executable(cufault-probe driver.c probe.c)

foreach(target cufault-tenant cufault-probe)
    target_link_libraries(${target} PRIVATE common cuda_headers ${CMAKE_DL_LIBS})
    set_target_properties(${target} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CUFAULT_LIBRARIES})
    install(TARGETS ${target} DESTINATION ${CUFAULT_LIBRARIES})
endforeach()
