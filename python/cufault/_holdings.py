"""Notices tensors, memory and handles that a call has left behind."""

from __future__ import annotations

import dataclasses
import gc
import itertools
import re
from collections.abc import Sequence

from cufault import _native
from cufault._native import Counter
from cufault.adapters import Adapter

_TOTALS = Counter.DEVICE_BYTES, Counter.PINNED_BYTES, Counter.HANDLES, Counter.TENSOR_BYTES


@dataclasses.dataclass(frozen=True)
class Allowance:
    """What fresh state may hold: an amount for each total, and the lines that list it."""

    amounts: Sequence[int] = ()
    lines: frozenset[str] = frozenset()

    def __or__(self, other: Allowance) -> Allowance:
        return Allowance(list(map(max, self.amounts, other.amounts)), self.lines | other.lines)


class Holdings:
    """Compares what the process holds, and each adapter's pool, with an accepted level."""

    def __init__(self, adapters: Sequence[Adapter]) -> None:
        self._adapters = adapters
        gc.collect()
        self.accept()

    def _read(self) -> list[int]:
        return [*map(_native.read, _TOTALS), *(each.bytes_in_use() for each in self._adapters)]

    def _read_emptied(self) -> list[int]:
        """The idle blocks of a pool that cufault does not know would count as the program's."""
        for adapter in self._adapters:
            adapter.empty_cache()
        return self._read()

    def accept(self) -> None:
        self._level = self._read_emptied()
        _native.checkpoint()

    def growth(self) -> Allowance:
        amounts = [now - before for now, before in zip(self._read_emptied(), self._level)]
        return Allowance(amounts, frozenset(_native.growth()))

    def _excess(self, allowance: Sequence[int]) -> list[int]:
        held = self._read()
        if held[: len(_TOTALS)] != self._level[: len(_TOTALS)]:
            held = self._read_emptied()
        rows = itertools.zip_longest(held, self._level, allowance, fillvalue=0)
        return [max(now - before - allowed, 0) for now, before, allowed in rows]

    def leaks(self, allowance: Allowance) -> list[str]:
        """A line for each source of what exceeds the allowance, and cannot be collected."""
        excess = self._excess(allowance.amounts)
        # A full collection takes longer than a step of training.
        for generation in 1, 2:
            if any(excess):
                gc.collect(generation)
                excess = self._excess(allowance.amounts)
        grown = _native.growth() if any(excess[: len(_TOTALS)]) else []
        lines = [line for line in grown if line not in allowance.lines] or grown
        for adapter, size in zip(self._adapters, excess[len(_TOTALS) :]):
            lines += [f"{size:,} bytes in {adapter.name}'s pool"] if size else []
        return lines


def source_of(line: str) -> str:
    """A line of `leaks()` without its amount."""
    return re.sub(r"^[\d,]+ (.+? from |bytes in )", "", line)
