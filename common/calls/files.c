#include "common/calls/files.h"

#include <string.h>

#define VERSION(place, version, unused) [place] = version,

const struct file library_files[FILE_COUNT] = {
    [FILE_CUFFT] = {API_CUFFT, "libcufft", {VERSIONS_OF_CUFFT(VERSION, )}},
    [FILE_CUDNN] = {API_CUDNN, "libcudnn", {VERSIONS_OF_CUDNN(VERSION, )}},
    [FILE_CUBLAS] = {API_CUBLAS, "libcublas", {VERSIONS_OF_CUBLAS(VERSION, )}},
    [FILE_CUBLASLT] = {API_CUBLAS, "libcublas", {VERSIONS_OF_CUBLASLT(VERSION, )}},
    [FILE_CUSOLVER] = {API_CUSOLVER, "libcusolver", {VERSIONS_OF_CUSOLVER(VERSION, )}},
    [FILE_CUSPARSE] = {API_CUSPARSE, "libcusparse", {VERSIONS_OF_CUSPARSE(VERSION, )}},
    [FILE_CURAND] = {API_CURAND, "libcurand", {VERSIONS_OF_CURAND(VERSION, )}},
    [FILE_CUDART] = {API_RUNTIME, "libcudart", {VERSIONS_OF_CUDART(VERSION, )}},
};

int file_version(enum file_id file, const char *version)
{
    for (int place = 0; version && library_files[file].versions[place]; place++)
        if (strcmp(library_files[file].versions[place], version) == 0)
            return place;
    return -1;
}
