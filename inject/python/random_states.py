"""Gives a 64-bit word for the state of each generator of random numbers that a retry may draw from.

They are those of PyTorch for the device and for the host, NumPy's and Python's own. The word is 0
for one that is not loaded. The device's is how far it has come, whatever its seed.
"""

from __future__ import annotations

import sys
from array import array
from collections.abc import Callable
from typing import Any

READERS: list[tuple[str, Callable[[Any], tuple[int, ...]]]] = [
    ("torch", lambda torch: tuple(each.get_offset() for each in torch.cuda.default_generators)),
    ("torch", lambda torch: tuple(torch.default_generator.get_state().tolist())),
    ("numpy.random", lambda random: (*random.get_state()[1].tolist(), random.get_state()[2])),
    ("random", lambda random: random.getstate()[1]),
]


def word_of(module: str, read: Callable[[Any], tuple[int, ...]]) -> int:
    try:
        return hash(read(sys.modules[module])) | 1
    except Exception:
        return 0


result = array("q", [word_of(*reader) for reader in READERS]).tobytes()
