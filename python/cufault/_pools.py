"""Makes the blocks of a pool that is written in Python events of the class `tensor`."""

from __future__ import annotations

import operator

from cufault import _native


def _name(pool: str) -> bytes:
    if not isinstance(pool, str):
        raise TypeError(f"a pool's name is a str, not {pool!r}")
    return pool.encode(errors="backslashreplace").replace(b"\0", b"\\0")


def _word(what: str, value: int) -> int:
    """ctypes would silently cut off a number that does not fit."""
    number = operator.index(value)
    if not 0 <= number < 2**64:
        raise ValueError(f"{what} cannot be {number}")
    return number


def pool_should_fail(pool: str, size: int) -> bool:
    """Call this before the pool looks for a block. True means: behave as if out of memory.

    Like the next two functions, it does nothing outside cufault.
    """
    arguments = _name(pool), _word("a size", size)
    injector = _native.find()
    return injector is not None and bool(injector.cufault_pool_should_fail(*arguments))


def pool_alloc(pool: str, block: int, size: int) -> None:
    """Call this once the pool has the block, whose address or offset is `block`."""
    arguments = _name(pool), _word("a block", block), _word("a size", size)
    if injector := _native.find():
        injector.cufault_pool_alloc(*arguments)


def pool_free(pool: str, block: int) -> None:
    """Call this before the block can be handed out again."""
    arguments = _name(pool), _word("a block", block)
    if injector := _native.find():
        injector.cufault_pool_free(*arguments)
