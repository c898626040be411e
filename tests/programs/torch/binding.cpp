// The stand-in's functions for tinytorch.py. Each catches the exception, and gives its message.
#include <string>

#include "c10.h"

using c10::cuda::CUDACachingAllocator::allocator;

static std::string message;

static c10::DataPtr *caught(const std::function<c10::DataPtr *()> &make)
{
    try {
        return make();
    } catch (const c10::OutOfMemoryError &error) {
        message = std::string("OutOfMemoryError ") + error.what();
    } catch (const std::runtime_error &error) {
        message = std::string("RuntimeError ") + error.what();
    }
    return nullptr;
}

extern "C" {
c10::DataPtr *tiny_empty(size_t size)
{
    cudaFree(nullptr);
    return caught([=] { return new c10::DataPtr(allocator.load()->allocate(size)); });
}

c10::DataPtr *tiny_backward(size_t size)
{
    return caught([=] {
        c10::DataPtr *gradient = nullptr;

        torch::autograd::Engine().execute(
            [&] { gradient = new c10::DataPtr(allocator.load()->allocate(size)); },
            [](torch::autograd::Engine *engine) { engine->thread_init(); });
        return gradient;
    });
}

void *tiny_address(const c10::DataPtr *tensor)
{
    return tensor->data;
}

void tiny_free(c10::DataPtr *tensor)
{
    delete tensor;
}

const char *tiny_error()
{
    return message.c_str();
}
}
