# Finds the CUDA toolkit. CMake's own CUDA support is not used: before 3.27 it does not know
# CUDA 13, and it does not accept a toolkit put together from NVIDIA's wheels.

find_path(CUFAULT_CUDA_ROOT include/cuda.h
    HINTS ENV CUDA_HOME ENV CUDA_PATH
    PATHS /usr/local/cuda /opt/cuda /usr
    DOC "The CUDA toolkit, version 13 or later")
if(NOT CUFAULT_CUDA_ROOT)
    message(FATAL_ERROR "No CUDA toolkit found. Run scripts/build, which fetches one, "
        "or pass -DCUFAULT_CUDA_ROOT=DIR.")
endif()

file(STRINGS ${CUFAULT_CUDA_ROOT}/include/cuda.h version_line REGEX "^#define CUDA_VERSION ")
string(REGEX MATCH "[0-9]+" cuda_version "${version_line}")
if(cuda_version LESS 13000)
    message(FATAL_ERROR "${CUFAULT_CUDA_ROOT} has CUDA version ${cuda_version}; building needs "
        "13000 or later. Run scripts/build, which fetches it.")
endif()

add_library(cuda_headers INTERFACE)
target_include_directories(cuda_headers SYSTEM INTERFACE ${CUFAULT_CUDA_ROOT}/include)
