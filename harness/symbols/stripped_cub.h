/* Recognises CUB's CachingDeviceAllocator in a module that has no symbols. */
#ifndef CUFAULT_HARNESS_SYMBOLS_STRIPPED_CUB_H
#define CUFAULT_HARNESS_SYMBOLS_STRIPPED_CUB_H

#include "harness/symbols/frame.h"

/*
 * True for a frame with no name that lies in the allocator's DeviceAllocate(). It takes two pieces
 * of evidence: the module has the class's type information, which stripping leaves, and the frame's
 * function makes the calls that DeviceAllocate() does. Those calls only have names if the CUDA
 * runtime is a shared library.
 */
bool is_stripped_cub(const struct frame *frame);

#endif
