"""arrays_cupy.py FOLDER SCENARIO: uses CuPy's pools. FOLDER goes on the path, even under -I."""

import sys
import threading
import traceback

sys.path.insert(0, sys.argv[1])
MIB = 1 << 20


def take(cupy, size):
    """None if there is no memory."""
    try:
        return cupy.empty(size // 8)  # line: take
    except cupy.cuda.memory.OutOfMemoryError:
        print("failed:", size, file=sys.stderr)
        return None


def in_thread(function):
    thread = threading.Thread(target=function)
    thread.start()
    thread.join()


def everywhere():
    """Array number N has N KiB. Only the last is kept, and no pool is ever short of a block."""
    arrays = []

    def import_and_take():
        import cupy

        arrays.append(take(cupy, 1024))

    in_thread(import_and_take)
    import cupy

    arrays.append(take(cupy, 2048))
    in_thread(arrays.clear)
    own = cupy.cuda.MemoryPool()
    with cupy.cuda.using_allocator(own.malloc):
        take(cupy, 3072)
    with cupy.cuda.using_allocator(cupy.cuda.MemoryPool(own.malloc).malloc):
        take(cupy, 4096)
    with cupy.cuda.using_allocator(cupy.cuda.MemoryAsyncPool().malloc):
        take(cupy, 5120)
    cupy.cuda.set_allocator(own.malloc)
    if (freed := take(cupy, 6144)) is not None:
        freed.data.mem.free()
    take(cupy, 0)
    kept = take(cupy, 7168)

    from cufault import counters

    print("live:", counters().tensor_bytes, kept is None)


def describe(attempt):
    try:
        attempt()
    except Exception as error:
        files = {frame.filename for frame in traceback.extract_tb(error.__traceback__)}
        others = [file for file in files if file != __file__ and "cupy" not in file]
        return f"{type(error).__name__}: {error} {error.__context__} {others}"
    return "no error"


def too_large():
    """No card has this size. Each attempt finds a cached block, and another in garbage."""
    import cupy

    pool, size = cupy.get_default_memory_pool(), (1 << 40) + 8
    kept = cupy.empty(MIB)
    garbage = [cupy.empty(MIB)]
    garbage.append(garbage)
    del garbage
    cupy.empty(2 * MIB)
    print("seen", describe(lambda: cupy.empty(size // 8)), pool.used_bytes(), pool.total_bytes())
    print("seen", describe(lambda: cupy.cuda.MemoryAsyncPool().malloc(size)))
    print("seen", describe(lambda: pool.malloc(-1))[:9], describe(pool.malloc)[:9])
    allocator = cupy.cuda.get_allocator()
    print("seen", allocator == pool.malloc, allocator.__doc__.split()[:5], type(kept.data.mem))


def retries():
    """Retries a step, and with "twice" counts the first half of a failed one again."""
    import cupy

    done = []

    def step():
        first = cupy.empty(MIB)
        done.append(first is not None)
        return cupy.empty(MIB)  # line: second

    for number in range(3):
        try:
            step()
        except cupy.cuda.memory.OutOfMemoryError:
            if "twice" not in sys.argv:
                del done[number:]
            step()
    print("steps", len(done))


def swept():
    """The pool is empty at each call, so each array is a call of the driver too."""
    import cufault
    import cupy

    def function():
        cupy.get_default_memory_pool().free_all_blocks()
        return len([cupy.empty(MIB), cupy.empty(MIB)])

    kept = take(cupy, 1024)
    print("live:", len(cufault.live()), kept is None)
    print("alloc:", cufault.sweep(function, call="alloc").faults)
    cupy.empty(MIB)
    with cufault.armed("alloc", times="forever"):
        print("reached:", int(take(cupy, 8 * MIB) is None))
    print("faults:", cufault.sweep(function).faults)


def looped():
    """Runs the loop of cufault.h, as C code would."""
    import ctypes

    import cupy

    program = ctypes.CDLL(None)
    program.cufault_error.restype = ctypes.c_char_p
    program.cufault_sweep_begin(None)
    while program.cufault_sweep_next():
        take(cupy, MIB)
    print("ended:", program.cufault_sweep_end())
    print(program.cufault_error().decode())


def short():
    """Garbage holds as much as the first two arrays ask for."""
    import gc

    import cupy

    gc.disable()
    garbage = [cupy.empty(MIB)]
    garbage.append(garbage)
    del garbage
    arrays = [take(cupy, 4 * MIB + 8 * number) for number in (0, -1, 1)]
    print("arrays:", sum(array is not None for array in arrays))


globals()[sys.argv[2]]()
