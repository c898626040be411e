import os

import cupy
from filling import fill

if os.environ["POOL"] == "async":
    cupy.cuda.set_allocator(cupy.cuda.MemoryAsyncPool().malloc)
total = cupy.cuda.runtime.getDeviceProperties(0)["totalGlobalMem"]
assert total == cupy.cuda.Device().mem_info[1]
fill(total, lambda size: cupy.ones(size, dtype=cupy.uint8), cupy.cuda.memory.OutOfMemoryError)
