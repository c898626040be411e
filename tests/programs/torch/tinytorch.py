"""Tensors in the stand-in's pool. Each holds one number, on the host."""

import ctypes
import os

_binding = ctypes.CDLL(os.environ["TINYTORCH"])
for _function in _binding.tiny_empty, _binding.tiny_backward, _binding.tiny_address:
    _function.restype, _function.argtypes = ctypes.c_void_p, [ctypes.c_size_t]
_binding.tiny_free.argtypes = [ctypes.c_void_p]
_binding.tiny_error.restype = ctypes.c_char_p


class OutOfMemoryError(RuntimeError):
    pass


class Tensor:
    handle = None

    def __init__(self, mebibytes, value=0, make=_binding.tiny_empty):
        self.mebibytes, self.value = mebibytes, value
        self.handle = make(mebibytes << 20)
        if not self.handle:
            kind, _, message = _binding.tiny_error().decode().partition(" ")
            raise (OutOfMemoryError if kind == "OutOfMemoryError" else RuntimeError)(message)
        self.address = _binding.tiny_address(self.handle)

    def __del__(self, free=_binding.tiny_free):
        free(self.handle)

    def gradient(self):
        """Made in the engine's thread."""
        return Tensor(self.mebibytes, self.value, _binding.tiny_backward)
