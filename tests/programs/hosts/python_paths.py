"""Python call paths that share one native stack. The argument is a plugin that allocates."""

import asyncio
import ctypes
import sys
import sysconfig
import threading

ROUNDS = 5

enter = ctypes.CDLL(sys.argv[1]).enter


def leaf(kib):
    enter(kib)


def left():
    leaf(1)


def right():
    leaf(2)


def two_lines():
    leaf(3)  # line: upper
    leaf(4)  # line: lower


def numbers():
    kib = yield
    while True:
        kib = yield leaf(kib)


def consumer(generator):
    generator.send(5)


def other_consumer(generator):
    generator.send(6)


async def step(kib):
    await asyncio.sleep(0)
    leaf(kib)


async def ping():
    await step(7)


async def pong():
    await step(8)


async def both():
    await asyncio.gather(ping(), pong())


def template():
    leaf(KIB)  # noqa: F821


def remade():
    """Each code object is freed before the next is made, and differs from it in one respect."""
    addresses = []
    for kib, name, file, line in [
        (9, "made", "one.py", 100),
        (10, "renamed", "one.py", 100),
        (11, "renamed", "one.py", 200),
        (12, "renamed", "two.py", 200),
    ]:
        code = template.__code__.replace(co_name=name, co_filename=file, co_firstlineno=line - 1)
        addresses.append(id(code))
        exec(code, {"leaf": leaf, "KIB": kib})
        del code
    return len(addresses) - len(set(addresses))


def in_thread(target):
    thread = threading.Thread(target=target)
    thread.start()
    thread.join()


def worker():
    leaf(13)


def other_worker():
    leaf(14)


generator = numbers()
next(generator)
reused = 0
for _ in range(ROUNDS):
    for function in left, right, two_lines:
        function()
    for function in consumer, other_consumer:
        function(generator)
    asyncio.run(both())
    reused += remade()
    for function in worker, other_worker:
        in_thread(function)
# A free-threaded build does not free a code object at once.
assert reused or sysconfig.get_config_var("Py_GIL_DISABLED"), (
    "no code object got the address of another"
)
