"""Python programs with a known right verdict, chosen by the first argument."""

import ctypes
import faulthandler
import os
import socket
import sys

runtime = ctypes.CDLL("libcudart.so.13")
staging = {}


def take(size):
    address = ctypes.c_void_p()
    return None if runtime.cudaMalloc(ctypes.byref(address), ctypes.c_size_t(size)) else address


def use(size):
    block = take(size)
    return block and not runtime.cudaFree(block)


def keep(form):
    """The fallback's block is kept as a pointer, as a number, or not at all."""
    if not use(64 << 20):
        block = take(1 << 20) or sys.exit("out of memory")  # line: staging
        staging["block"] = {"pointer": block, "number": (block.value,), "lost": None}.get(
            form, block
        )
    if form == "leaving_at_once":
        os._exit(0)


def keep_locally(_):
    block = None
    for _ in range(5):
        if not use(64 << 20):
            block = block or take(1 << 20) or sys.exit("out of memory")


def crash(form):
    if form == "faulthandler":
        faulthandler.enable()
    address = ctypes.c_void_p()
    runtime.cudaMallocHost(ctypes.byref(address), ctypes.c_size_t(1024))
    ctypes.memset(address, 1, 1024)  # line: memset
    runtime.cudaFreeHost(address)


def serve(form):
    """After a failure it answers with an error, or leaves the client waiting."""
    listener, waiting = socket.socket(socket.AF_UNIX), []
    listener.bind("server.sock")
    listener.listen()
    os.rename("server.sock", "ready.sock")
    print("listening", flush=True)
    while True:
        connection, _ = listener.accept()
        has_memory = use(1 << 20)
        if has_memory or form == "answering":
            connection.sendall(b"ok" if has_memory else b"no")
            connection.close()
        else:
            waiting.append(connection)


def ask(form):
    """When it gives up, it says that it timed out, or says nothing."""
    client = socket.socket(socket.AF_UNIX)
    client.settimeout(1)
    client.connect("ready.sock")
    try:
        sys.exit(client.recv(2) != b"ok")
    except OSError:
        if form == "quietly":
            sys.exit(3)
        raise


globals()[sys.argv[1]](sys.argv[2])
