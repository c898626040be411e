"""Notices memory and handles that a call has left behind."""

from __future__ import annotations

import gc
from collections.abc import Sequence

from cufault import _native
from cufault.adapters import Adapter


class Holdings:
    """What the process held when this was made, in the pools and beside them."""

    def __init__(self, adapters: Sequence[Adapter]) -> None:
        self._adapters = adapters
        gc.collect()
        self._accept()

    def _accept(self) -> None:
        self._in_use = [adapter.bytes_in_use() for adapter in self._adapters]
        _native.checkpoint()

    def _growth(self) -> list[str]:
        more = [each.bytes_in_use() - old for each, old in zip(self._adapters, self._in_use)]
        return _native.growth() + [
            f"{size:,} bytes in {adapter.name}'s pool"
            for adapter, size in zip(self._adapters, more)
            if size > 0
        ]

    def take_leaks(self) -> list[str]:
        """What has been added and cannot be collected. It is not reported again."""
        growth = self._growth()
        # A full collection takes longer than a step of training.
        for generation in 1, 2:
            if growth:
                gc.collect(generation)
                growth = self._growth()
        if growth:
            self._accept()
        return growth
