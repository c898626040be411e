"""The package's sweep of tensors, for test_plugin.py to run under cufault. All must pass."""

import contextlib
import inspect
import threading

import pytest
from kits import SIZE, TensorPool


@pytest.fixture
def pool():
    return TensorPool()


def findings(cufault, function, **options):
    with pytest.raises(cufault.SweepFailed) as failure:
        cufault.sweep(function, **options)
    return failure.value.sweep.findings


def total(pool, count):
    arrays = [pool.full(number + 1) for number in range(count)]
    return sum(map(pool.first, arrays))


def test_each_tensor_is_failed_and_not_the_call_behind_it(cufault, pool):
    def uncached():
        pool.empty_cache()
        return total(pool, 3)

    assert cufault.sweep(lambda: total(pool, 3)).faults == 6
    assert cufault.sweep(uncached).faults == 6
    assert cufault.sweep(uncached, call="alloc").faults == 6


def test_function_that_retries_is_tested_in_three_ways(cufault, pool):
    def retrying(forgets):
        parts = []
        for _ in range(2):
            try:
                parts += [pool.first(pool.full(1))]
                return sum(parts) + total(pool, 2)
            except MemoryError:
                parts = parts if forgets else []
        raise MemoryError

    result = cufault.sweep(lambda: retrying(False))
    # The shortage leaves room for one array only if it began at the last.
    assert (result.faults, result.absorbed, result.raised) == (9, 3, 6)
    (finding,) = findings(cufault, lambda: retrying(True))
    assert (finding.kind, finding.nth, finding.others) == ("wrong-value", 2, 1)
    assert "is 5.0, not 4.0\n    1 other fault(s) led to it" in str(finding)


def test_only_a_shortage_reaches_the_second_fallback(cufault, pool):
    def compute():
        spare = pool.full(0)
        for attempt in range(3):
            with contextlib.suppress(MemoryError):
                return pool.first(pool.full(1)) + (attempt == 2)
            spare = spare if attempt == 0 else None
        raise MemoryError

    (finding,) = findings(cufault, compute)
    assert (finding.nth, finding.persistent, finding.shortage) == (2, False, True)
    assert "when call 2 failed, and memory stayed short: tensor(32 MiB) at " in str(finding)


def test_endless_retry_in_a_shortage_ends(cufault, pool):
    def never_fits():
        try:
            return total(pool, 2)
        except MemoryError:
            pass
        total(pool, 1)  # A persistent fault ends the call here.
        while True:
            with contextlib.suppress(MemoryError):
                return total(pool, 2)

    (finding,) = findings(cufault, never_fits)
    assert (finding.kind, finding.nth, finding.shortage) == ("hang", 2, True)


def test_step_that_is_not_safe_to_repeat_is_one_finding(cufault, pool):
    def step(state):
        fresh = "first" not in state
        state["first"] = state.get("first", 0) + total(pool, 1)
        total(pool, 10)
        if fresh:
            state["second"] = 0
        state["second"] += total(pool, 1)
        total(pool, 10)
        return dict(state)

    (finding,) = findings(cufault, step, setup=dict)
    assert (finding.kind, finding.nth, finding.persistent, finding.others) == (
        "broken",
        2,
        False,
        41,
    )


def test_two_handlers_are_two_findings(cufault, pool):
    def compute():
        try:
            first = total(pool, 3)
        except MemoryError:
            first = 0
        try:
            return first + total(pool, 2)
        except MemoryError:
            return {}["second"]

    found = findings(cufault, compute, persistent=False)
    assert [(each.kind, each.nth, each.others) for each in found] == [
        ("wrong-value", 1, 2),
        ("exception", 4, 1),
    ]


def test_leak_has_its_line_and_no_other(cufault, pool):
    kept = []

    def compute(state):
        state.append(pool.full(0))
        scratch, line = pool.full(1), inspect.currentframe().f_lineno
        kept.append(scratch)
        total(pool, 3)
        kept.pop()
        return line

    (finding,) = findings(cufault, compute, setup=lambda: [pool.full(0)], key=bool)
    line = compute([])
    assert (finding.kind, finding.nth, finding.others) == ("leak", 3, 5)
    assert finding.message.startswith("32 MiB in 1 tensor from our at full  kits.py:")
    assert f" < compute  tensor_cases.py:{line} < " in finding.message
    assert "\n" not in finding.message
    assert "_sweep.py" not in str(finding)


def test_counters_and_other_threads(cufault, pool):
    before, arrays = cufault.counters(), []
    worker = threading.Thread(target=lambda: arrays.append(pool.full(1)))
    worker.start()
    worker.join()
    after = cufault.counters()
    assert after.tensor_bytes - before.tensor_bytes == 4 * SIZE
    assert after.tensor_blocks - before.tensor_blocks == 1
    assert after.device_bytes == before.device_bytes
    assert any("1 tensor from our at full" in line for line in cufault.live())
    arrays.clear()
    assert cufault.counters().tensor_bytes == before.tensor_bytes


def test_names_and_numbers(cufault):
    before = cufault.counters().tensor_blocks
    names = ["", "größe", "a\0b", "a\0c", "\udcff"]
    for name in names:
        assert cufault.pool_should_fail(name, 8) is False
        cufault.pool_alloc(name, 0, 8)
    assert cufault.counters().tensor_blocks == before + len(names)
    for name in names:
        cufault.pool_free(name, 0)
    assert cufault.counters().tensor_blocks == before
    with pytest.raises(ValueError, match="a size cannot be -1"):
        cufault.pool_should_fail("pool", -1)
    with pytest.raises(ValueError, match="a block cannot be"):
        cufault.pool_free("pool", 2**64)
    with pytest.raises(TypeError, match="is a str"):
        cufault.pool_alloc(None, 0, 8)
    with pytest.raises(TypeError):
        cufault.pool_alloc("pool", 0, 8.5)
