/* The field trial's operations for Thrust. */
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/mr/allocator.h>
#include <thrust/mr/disjoint_pool.h>
#include <thrust/mr/new.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/system/cuda/memory_resource.h>
#include <thrust/unique.h>

#include "attempt.cuh"

using device_numbers = thrust::device_vector<uint32_t>;

template <typename Vector> static numbers download(const Vector &values)
{
    numbers result(values.size());

    thrust::copy(values.begin(), values.end(), result.begin());
    return result;
}

static numbers sort_unique(const numbers &input)
{
    device_numbers values(input);

    thrust::sort(values.begin(), values.end());
    values.resize(thrust::unique(values.begin(), values.end()) - values.begin());
    return download(values);
}

static numbers scan_reduce(const numbers &input)
{
    device_numbers values(input);

    thrust::inclusive_scan(values.begin(), values.end(), values.begin());
    return {thrust::reduce(values.begin(), values.end())};
}

/* Each step moves the vector to a larger block. */
static numbers grow(const numbers &input)
{
    device_numbers values(input);

    values.resize(2 * input.size(), 7);
    values.reserve(4 * input.size());
    values.insert(values.begin(), 3 * input.size(), 9);
    return download(values);
}

/* The algorithm's temporary storage comes from one of Thrust's pools. */
static numbers pooled_sort(const numbers &input)
{
    using upstream = thrust::system::cuda::memory_resource;
    using bookkeeper = thrust::mr::new_delete_resource;
    using pool_type = thrust::mr::disjoint_unsynchronized_pool_resource<upstream, bookkeeper>;

    pool_type pool;
    thrust::mr::allocator<char, pool_type> allocator(&pool);
    device_numbers values(input);

    thrust::sort(thrust::cuda::par(allocator), values.begin(), values.end());
    return download(values);
}

int main(int argc, char **argv)
{
    return run_operations(argc, argv,
                          {{"sort_unique", sort_unique},
                           {"scan_reduce", scan_reduce},
                           {"grow", grow},
                           {"pooled_sort", pooled_sort}});
}
