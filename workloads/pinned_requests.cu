/*
 * A library for pinned_requests.py. It sets its staging buffer up on first use; the defective form
 * never records that it has.
 */
#include "squares.cuh"

static uint32_t *staging;
static bool is_set_up;

static bool set_up_once(bool forgets)
{
    if (is_set_up)
        return true;
    if (!succeeded(cudaMallocHost(&staging, 4 * MIB))) // reported: leak
        return false;
    is_set_up = !forgets;
    return true;
}

extern "C" bool handle_request(bool forgets)
{
    uint32_t *values = NULL;
    bool ok = set_up_once(forgets) && succeeded(cudaMalloc(&values, MIB)) &&
              compute_squares(values, staging);

    cudaFree(values);
    return ok;
}
