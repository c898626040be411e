"""Finds the blocks that only the exception which this thread is handling keeps alive.

The result is empty if there are none. Otherwise it is 64-bit words: whether those blocks have a
graph of autograd behind them, their number, their addresses, and the addresses of the blocks that
the program has in other ways. Both lists are sorted.
"""

from __future__ import annotations

import gc
import sys
from array import array
from types import FrameType, TracebackType
from typing import Any

IS_A_FUNCTION = 1  # This is CO_OPTIMIZED.
LOWEST_ADDRESS = 1 << 16


def running_frames() -> list[FrameType]:
    frames = []
    for innermost in sys._current_frames().values():
        frame: FrameType | None = innermost
        while frame:
            if frame.f_globals is not globals():
                frames.append(frame)
            frame = frame.f_back
    return frames


def finished_frames(running: list[FrameType]) -> list[FrameType]:
    frames, errors = [], set()
    error = sys.exc_info()[1]
    while error and id(error) not in errors:
        errors.add(id(error))
        step = error.__traceback__
        while step:
            if step.tb_frame not in running:
                frames.append(step.tb_frame)
            step = step.tb_next
        error = error.__context__
    return frames


def variables_of(frame: FrameType) -> list[object]:
    """Before Python 3.13 the frame keeps the copy that it gives, which would hold the values."""
    variables = frame.f_locals
    values = list(variables.values())
    if frame.f_code.co_flags & IS_A_FUNCTION and type(variables) is dict:
        variables.clear()
    return values


class Walk:
    """Follows references, but never into an exception or a frame."""

    def __init__(self, seen: set[int]) -> None:
        self.seen = seen
        self.addresses: set[int] = set()
        self.has_graph = False
        self.tensor = getattr(sys.modules.get("torch"), "Tensor", ())
        self.array = getattr(sys.modules.get("cupy"), "ndarray", ())

    def note(self, item: Any) -> None:
        kind = type(item)
        if kind is int and LOWEST_ADDRESS <= item < 1 << 56:
            self.addresses.add(item)
        elif issubclass(kind, self.array):
            self.addresses.add(item.data.mem.ptr)
        elif issubclass(kind, self.tensor) and item.is_cuda:
            self.has_graph |= not item.is_leaf
            self.addresses.add(item.untyped_storage().data_ptr())
            if item.is_leaf and item.grad is not None:
                self.addresses.add(item.grad.untyped_storage().data_ptr())

    def follow(self, todo: list[object]) -> None:
        while todo:
            item = todo.pop()
            if id(item) in self.seen:
                continue
            self.seen.add(id(item))
            if issubclass(type(item), (BaseException, TracebackType, FrameType)):
                continue
            todo += gc.get_referents(item)
            try:  # noqa: SIM105
                self.note(item)
            except Exception:
                pass


def search() -> bytes:
    running = running_frames()
    finished = finished_frames(running)
    if not finished:
        return b""
    live = Walk(set())
    live.follow([sys.modules, *(value for frame in running for value in variables_of(frame))])
    held = Walk(live.seen)
    held.follow(gc.get_referents(*finished))
    own = sorted(held.addresses - live.addresses)
    words = [held.has_graph, len(own), *own, *sorted(live.addresses)]
    return array("Q", words).tobytes() if own else b""


result = search()
