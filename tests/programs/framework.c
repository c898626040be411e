/* Built under a name like PyTorch's, so that its calls count as a framework's. */
#include "tests/programs/framework.h"

cudnnTensorDescriptor_t framework_make(void)
{
    cudnnTensorDescriptor_t tensor;

    return cudnnCreateTensorDescriptor(&tensor) == CUDNN_STATUS_SUCCESS ? tensor : NULL;
}

bool framework_drop(cudnnTensorDescriptor_t tensor)
{
    return cudnnDestroyTensorDescriptor(tensor) == CUDNN_STATUS_SUCCESS;
}
