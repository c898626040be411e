#include "common/calls/statuses.h"

const struct status statuses[] = {
#define STATUS(code, sticky, driver, runtime, text) \
    {code, sticky, "CUDA_ERROR_" #driver, "cudaError" #runtime, text},
#include "common/calls/statuses.def"
};

const size_t status_count = sizeof statuses / sizeof *statuses;

const struct status *status_by_code(int code)
{
    for (size_t i = 0; i < status_count; i++)
        if (statuses[i].code == code)
            return &statuses[i];
    return NULL;
}
