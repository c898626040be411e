"""cufault_mark() for the Python workloads."""

import ctypes

_mark = getattr(ctypes.CDLL(None), "cufault_mark", None)


def mark(name: str) -> None:
    """Raises the event mark:NAME. Outside cufault it does nothing."""
    if _mark:
        _mark(name.encode())
