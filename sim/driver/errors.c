/* The names of the driver's statuses. */
#include "sim/driver/driver.h"
#include "sim/status_text.h"

static const struct {
    const char *name;
    CUresult status;
} statuses[] = {
#define STATUS(name, code) {#name, code},
#include "driver_statuses.def"
};

CUresult cuGetErrorName(CUresult status, const char **name)
{
    *name = NULL;
    for (size_t i = 0; i < sizeof statuses / sizeof *statuses; i++)
        if (statuses[i].status == status)
            *name = statuses[i].name;
    return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult status, const char **text)
{
    CUresult known = cuGetErrorName(status, text);

    *text = status_text(status, *text);
    return known;
}
