/* Makes one cuFFT plan, to be linked in several ways. As a module, it has `plan` to call. */
#include <cufft.h>
#include <stdio.h>

int plan(void);

int plan(void)
{
    cufftHandle handle;
    cufftResult status = cufftPlan1d(&handle, 1000003, CUFFT_C2C, 1);

    printf("status: %d\n", status);
    return status == CUFFT_SUCCESS ? (int)cufftDestroy(handle) : 0;
}

int main(void)
{
    return plan();
}
