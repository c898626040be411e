"""Takes ten arrays in turn. With "leak", the handler keeps one beyond the interpreter's end."""

import ctypes
import sys

name, form = sys.argv[1:]
if name == "jax":
    import jax.numpy

    def full(value):
        return jax.numpy.full((1 << 20,), value).block_until_ready()
else:
    from kits import Framework

    full = Framework(name).full

for step in range(10):
    first = full(1.0)  # line: first
    try:
        full(2.0)
    except Exception:
        if form == "leak":
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(first))
    del first
    print("step", step)
