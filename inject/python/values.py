"""Lists the words that the program may be keeping as pointers, for the search at its exit.

The walk starts from the modules, so garbage that has not been collected yet does not count.
"""

import gc
import sys


def words_in(item: object, c_data: type) -> bytes:
    kind = type(item)
    if kind is int or str(kind.__module__).startswith("cuda.bindings"):
        return int(item).to_bytes(8, sys.byteorder)  # type: ignore[call-overload, no-any-return]
    if issubclass(kind, c_data):
        view = memoryview(item)  # type: ignore[arg-type]
        if view.nbytes <= 65536:
            return bytes(view)[: view.nbytes // 8 * 8]
    return b""


def list_values() -> bytes:
    todo: list[object] = [sys.modules]
    frame = sys._getframe(1).f_back
    while frame:
        todo += frame.f_locals.values()
        frame = frame.f_back
    array = getattr(sys.modules.get("_ctypes"), "Array", None)
    c_data = array.__base__ if array else type(None)
    found, seen = set(), set()
    while todo:
        item = todo.pop()
        if id(item) in seen:
            continue
        seen.add(id(item))
        try:  # noqa: SIM105
            found.add(words_in(item, c_data))
        except Exception:
            pass
        todo += gc.get_referents(item)
    return b"".join(found)


result = list_values()
