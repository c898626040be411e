add_executable(cufault-tenant context.c driver.c lease.c main.c occupy.c survey.c)
target_link_libraries(cufault-tenant PRIVATE common cuda_headers ${CMAKE_DL_LIBS})
set_target_properties(cufault-tenant PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CUFAULT_LIBRARIES})

install(TARGETS cufault-tenant DESTINATION ${CUFAULT_LIBRARIES})
