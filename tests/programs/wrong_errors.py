"""Meets a failed allocation in the way that the argument names."""

import concurrent.futures
import ctypes
import multiprocessing
import sys
import threading
import traceback

runtime = ctypes.CDLL("libcudart.so.13")
forking = multiprocessing.get_context("fork")


def try_to_allocate():
    address = ctypes.c_void_p()
    status = runtime.cudaMalloc(ctypes.byref(address), 1 << 20)  # line: malloc
    runtime.cudaFree(address)
    return status


def allocate():
    if try_to_allocate():
        raise MemoryError("no room\non the card")


def step(state):
    if not state:
        state["step"] = 0
        allocate()
        state["average"] = 0
    state["average"] += 1  # line: average


def retry():
    state = {}
    try:
        step(state)
    except MemoryError:
        step(state)


def logs_and_retries():
    state = {}
    try:
        return step(state)
    except MemoryError:
        traceback.print_exc()
    print("50%|#####     | 1/2", end="", file=sys.stderr, flush=True)
    return step(state)


def wraps_the_accident():
    try:
        retry()
    except KeyError as error:
        raise RuntimeError("the step went wrong") from error


def in_a_process(work=retry):
    worker = forking.Process(target=work)
    worker.start()
    worker.join()
    return {0: "done"}[worker.exitcode]


def in_a_pool():
    with concurrent.futures.ProcessPoolExecutor(1, forking) as pool:
        pool.submit(retry).result()


def in_a_thread(work=retry):
    results = []
    worker = threading.Thread(target=lambda: results.append(work()))
    worker.start()
    worker.join()
    return results[0]


def in_a_group():
    errors = []
    state = {}
    for _ in range(2):
        try:
            step(state)
        except (MemoryError, KeyError) as error:
            errors.append(error)
    if errors:
        raise ExceptionGroup("two steps", errors)


def as_a_rank():
    def hook(*error):
        for line in "".join(traceback.format_exception(*error)).splitlines():
            print(f"[rank0]: \033[35m{line}\033[0m\n[rank1]: waiting", file=sys.stderr)

    sys.excepthook = hook
    retry()


def quoted_by_a_launcher():
    try:
        return retry()
    except KeyError:
        text = traceback.format_exc()
    raise RuntimeError(f"Caught KeyError in worker 0.\nOriginal {text}")


def misreads_the_error():
    try:
        allocate()
    except MemoryError as error:
        print(error.message)  # line: message


def cleans_up_too_much():
    try:
        allocate()
        buffer = []
    finally:
        buffer.clear()  # line: finally


def breaks_an_invariant():
    layers = []
    for _ in range(2):
        layers.append("keys")
        if not try_to_allocate():
            break
    assert len(layers) == 1  # line: invariant


def halves_the_batch():
    size = 2
    while True:
        if not size:
            raise RuntimeError("reached zero")
        size //= 2
        if size and not try_to_allocate():
            return


def check(status):
    if status:
        raise ValueError(status)


def checks_the_status():
    status = try_to_allocate()
    check(status)


def asserts_the_status():
    assert try_to_allocate() == 0


def raises_in_the_handler():
    try:
        allocate()
    except MemoryError:
        check("sorry")


def has_a_note():
    try:
        {0: "done"}[try_to_allocate()]
    except KeyError as error:
        error.add_note("CUDA out of memory")
        raise


def logs_an_accident_and_gives_up():
    try:
        retry()
    except KeyError:
        traceback.print_exc()
        print("giving up")
        sys.exit(1)


def has_a_noisy_destructor():
    class Noisy:
        def __del__(self):
            self.close()

    if try_to_allocate():
        Noisy()
        sys.exit(1)


def loses_a_worker():
    in_a_process(lambda: sys.exit(try_to_allocate()))


def loses_a_thread():
    in_a_thread(allocate)


def says():
    """The interpreter raises the message, so that only its words can explain it."""
    if try_to_allocate():
        float(sys.argv[2])


def retries_from_two_places():
    retry()
    retry()


globals()[sys.argv[1]]()
