/* A program and a framework make descriptors, and destroy each other's. The program keeps one. */
#include <dlfcn.h>

#include "tests/programs/framework.h"
#include "tests/programs/scenario.h"

enum {
    ROUNDS = 10
};

static cudnnTensorDescriptor_t make_own(void)
{
    cudnnTensorDescriptor_t tensor = NULL;

    cudnnCreateTensorDescriptor(&tensor);
    return tensor;
}

int main(void)
{
    void *library = dlopen("libcudnn.so.9", RTLD_LAZY | RTLD_NOLOAD);
    __typeof__(cudnnDestroyTensorDescriptor) *destroy_unseen =
        dlvsym(library, "cudnnDestroyTensorDescriptor", "libcudnn.so.9");

    MUST(!destroy_unseen);
    for (int round = 1; round <= ROUNDS; round++) {
        cudnnTensorDescriptor_t tensor = framework_make();

        if (!tensor)
            printf("failed: %d\n", round);
        MUST(!framework_drop(tensor));
        MUST(cudnnDestroyTensorDescriptor(framework_make()));
        MUST(destroy_unseen(framework_make()));
        MUST(!framework_drop(make_own()));
    }
    return !make_own();
}
