configure_file(no_cache/sitecustomize.py
    ${PROJECT_BINARY_DIR}/${CUFAULT_LIBRARIES}/no-cache/sitecustomize.py COPYONLY)
install(FILES no_cache/sitecustomize.py DESTINATION ${CUFAULT_LIBRARIES}/no-cache)

# The wheel has the package in site-packages instead.
if(NOT SKBUILD)
    install(DIRECTORY cufault DESTINATION ${CUFAULT_DATA}/python PATTERN __pycache__ EXCLUDE)
    install(FILES pyproject.toml DESTINATION ${CUFAULT_DATA}/python)
endif()
