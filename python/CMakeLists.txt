configure_file(no_cache/sitecustomize.py
    ${PROJECT_BINARY_DIR}/${CUFAULT_LIBRARIES}/no-cache/sitecustomize.py COPYONLY)
install(FILES no_cache/sitecustomize.py DESTINATION ${CUFAULT_LIBRARIES}/no-cache)

if(SKBUILD)
    install(DIRECTORY cufault DESTINATION ${SKBUILD_PLATLIB_DIR} PATTERN __pycache__ EXCLUDE)
else()
    install(DIRECTORY cufault DESTINATION ${CUFAULT_DATA}/python PATTERN __pycache__ EXCLUDE)
    install(FILES pyproject.toml DESTINATION ${CUFAULT_DATA}/python)
endif()
