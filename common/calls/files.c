#include "common/calls/files.h"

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
