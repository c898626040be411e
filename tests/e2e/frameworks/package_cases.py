"""The Python package from within, for test_plugin.py to run under cufault. All must pass."""

import contextlib
import ctypes
import dataclasses
import gc
import pickle
import types

import pytest
from kits import SIZE, Pool


@pytest.fixture
def pool():
    return Pool()


def findings(cufault, function, **options):
    with pytest.raises(cufault.SweepFailed) as failure:
        cufault.sweep(function, **options)
    assert str(pickle.loads(pickle.dumps(failure.value))) == str(failure.value)
    return [(each.kind, each.nth, each.persistent) for each in failure.value.sweep.findings]


def two_arrays(pool):
    return [pool.first(each) for each in (pool.full(1), pool.full(2))]


def test_each_call_is_failed_once_and_persistently(cufault, pool):
    def retrying():
        try:
            return two_arrays(pool)
        except MemoryError:
            return two_arrays(pool)

    result = cufault.sweep(retrying, adapters=[pool])
    assert (result.faults, result.absorbed, result.raised) == (6, 2, 4)
    assert cufault.sweep(retrying, adapters=[pool], persistent=False).faults == 2
    assert cufault.sweep(retrying, adapters=[pool], only=2).faults == 3


def test_other_exception_must_be_allowed(cufault, pool):
    def translating():
        try:
            return pool.first(pool.full(1))
        except MemoryError:
            raise SystemExit("sorry") from None

    def confused():
        try:
            return translating()
        except SystemExit:
            raise KeyError("x") from None

    assert cufault.sweep(translating, adapters=[pool], allowed=SystemExit).raised == 2
    expected = [("exception", 1, False)]
    assert findings(cufault, confused, adapters=[pool], allowed=OSError) == expected


def test_leak_beside_the_pools_has_its_line(cufault, pool):
    def raw():
        block = ctypes.c_void_p()
        if pool.runtime.cudaMalloc(ctypes.byref(block), 1024):
            raise MemoryError
        pool.full(1)
        pool.runtime.cudaFree(block)

    with pytest.raises(cufault.SweepFailed, match=r"1 KiB in 1 block from cudaMalloc at raw  pack"):
        cufault.sweep(raw, adapters=[pool])


def test_garbage_in_a_cycle_is_no_leak(cufault, pool):
    def cyclic():
        node = [pool.full(1)]
        node.append(node)
        return two_arrays(pool)

    assert cufault.sweep(cyclic, adapters=[pool]).faults >= 6


def test_leak_in_every_call_is_not_blamed_on_a_fault(cufault, pool):
    kept = []
    expected = [("leak", 0, False)]
    assert findings(cufault, lambda: kept.append(pool.full(1)), adapters=[pool]) == expected


def test_endless_retry_is_a_hang(cufault, pool):
    def stubborn():
        while True:
            try:
                return pool.first(pool.full(1))
            except MemoryError:
                continue

    assert findings(cufault, stubborn, adapters=[pool]) == [("hang", 1, True)]


def test_flag_that_a_failure_leaves_set_breaks_the_object(cufault, pool):
    busy = []

    def guarded():
        assert not busy
        busy.append(True)
        two_arrays(pool)
        busy.clear()

    assert findings(cufault, guarded, adapters=[pool]) == [("broken", 1, False)]


def test_values_are_compared_deeply_and_within_a_tolerance(cufault, pool):
    @dataclasses.dataclass
    class Result:
        losses: tuple

    def rough(error):
        try:
            return Result((pool.first(pool.full(1)), float("nan")))
        except MemoryError:
            return Result((1 + error, float("nan")))

    cufault.sweep(lambda: rough(1e-6), adapters=[pool])
    cufault.sweep(lambda: rough(0.01), adapters=[pool], rtol=0.1)
    cufault.sweep(lambda: rough(1), adapters=[pool], key=lambda result: len(result.losses))
    with pytest.raises(cufault.SweepFailed, match=r"result\['losses'\]\[0\] is 1.01, not 1.0"):
        cufault.sweep(lambda: rough(0.01), adapters=[pool])


def test_what_tests_nothing_does_not_pass(cufault, pool):
    with pytest.raises(cufault.NothingFired):
        cufault.sweep(lambda: two_arrays(pool))  # with no adapter, the pool serves every call
    with pytest.raises(cufault.NothingFired), cufault.armed("pinned"):
        pool.full(1)
    with pytest.raises(ValueError, match="does not repeat its result"):
        cufault.sweep(iter(range(9)).__next__)
    with pytest.raises(ValueError, match="did you mean 'min_size'"):
        cufault.sweep(list, min_sise=1)
    with pytest.raises(cufault.NothingFired), cufault.armed("alloc", nth=5):
        raise MemoryError
    with pytest.raises(cufault.NothingFired, match="only= cannot be 9"):
        cufault.sweep(lambda: two_arrays(pool), adapters=[pool], only=9)
    with pytest.raises(TypeError, match="exception types"):
        cufault.sweep(list, allowed=["KeyError"])
    with pytest.raises(ValueError, match="use only="):
        cufault.sweep(list, nth=1)


def test_armed_rule_and_counters(cufault, pool):
    before = cufault.counters()
    with cufault.armed("cudaMalloc", nth=2, times="forever"):
        kept = pool.full(1)
        with pytest.raises(MemoryError):
            pool.full(2)
    after = cufault.counters()
    assert (after.matched, after.fired) == (2, 1)
    assert after.device_bytes - before.device_bytes == 4 * SIZE
    assert any("test_armed_rule_and_counters" in line for line in cufault.live())
    assert pool.first(kept) + pool.first(pool.full(2)) == 3


def test_cache_that_was_given_up_hides_no_later_leak(cufault, pool):
    cache, kept = [pool.full(0), pool.full(0), pool.full(0)], []

    def compute():
        first = None
        try:
            first = pool.full(1)
            pool.full(2)
        except MemoryError:
            kept.append(first)
            cache.clear()
            raise

    expected = [("leak", 2, False)]
    assert findings(cufault, compute, adapters=[pool]) == expected


def test_what_a_handler_keeps_on_fresh_state_is_a_leak(cufault, pool):
    def compute(state):
        state["rows"].append(pool.full(1))
        try:
            first = pool.full(1)
            pool.full(pool.first(first))
        except MemoryError as error:
            state["error"] = error if state["keeps"] else str(error)

    def setup(keeps):
        return lambda: {"rows": [pool.full(0)], "keeps": keeps}

    cufault.sweep(compute, setup=setup(False), adapters=[pool])
    assert ("leak", 3, False) in findings(cufault, compute, setup=setup(True), adapters=[pool])


def test_result_that_owns_memory_is_not_copied(cufault, pool):
    class Owner:
        def __init__(self):
            self.address = 0
            block = ctypes.c_void_p()
            if pool.runtime.cudaMalloc(ctypes.byref(block), 1024):
                raise MemoryError
            self.address, self.itself = block.value, self

        def __del__(self):
            pool.runtime.cudaFree(ctypes.c_void_p(self.address))

    with contextlib.suppress(ValueError):  # if the addresses differ
        cufault.sweep(Owner)
    gc.collect()
    assert cufault.counters().misuses == 0


def test_object_that_each_call_changes_and_returns_is_compared_as_it_was(cufault, pool):
    result = types.SimpleNamespace()

    def compute():
        result.total = 0
        with contextlib.suppress(MemoryError):
            result.total = sum(two_arrays(pool))
        return result

    assert ("wrong-value", 1, False) in findings(cufault, compute, adapters=[pool])
