#ifndef CUFAULT_TESTS_PROGRAMS_FRAMEWORK_H
#define CUFAULT_TESTS_PROGRAMS_FRAMEWORK_H

#include <cudnn.h>
#include <stdbool.h>

/* NULL if that fails. */
cudnnTensorDescriptor_t framework_make(void);
bool framework_drop(cudnnTensorDescriptor_t tensor);

#endif
