"""`cufault.races` and armed delays, for test_plugin.py to run under cufault."""

import ctypes
import functools
import inspect
import itertools
import sys
import time

import pytest
from pool_stand_ins import CuPy, Torch

RUNTIME = ctypes.CDLL("libcudart.so.13")
ONE = ctypes.c_size_t(1)
NON_BLOCKING = 1
ANY_DIRECTION = 4
RIGHT = 7


def made(function, *arguments):
    handle = ctypes.c_void_p()
    assert function(ctypes.byref(handle), *arguments) == 0
    return handle


def byte_at(block):
    value = ctypes.c_byte()
    RUNTIME.cudaMemcpy(ctypes.byref(value), block, ONE, ANY_DIRECTION)
    return value.value


class Work:
    def __init__(self):
        self.first, self.second = (
            made(RUNTIME.cudaStreamCreateWithFlags, NON_BLOCKING) for _ in range(2)
        )
        self.source, self.target = (made(RUNTIME.cudaMalloc, ONE) for _ in range(2))
        self.pinned = made(RUNTIME.cudaMallocHost, ONE)

    def clear(self):
        for block in self.source, self.target:
            RUNTIME.cudaMemset(block, 0, ONE)
        ctypes.memset(self.pinned, 0, 1)
        return self

    def read(self):
        RUNTIME.cudaDeviceSynchronize()
        return byte_at(self.target)

    def hand_over(self, waits):
        RUNTIME.cudaMemsetAsync(self.source, RIGHT, ONE, self.first)  # held
        time.sleep(0.002)
        if waits:
            RUNTIME.cudaStreamSynchronize(self.first)
        RUNTIME.cudaMemcpyAsync(self.target, self.source, ONE, ANY_DIRECTION, self.second)
        return self.read()

    def start_download(self):
        RUNTIME.cudaMemsetAsync(self.source, RIGHT, ONE, self.first)
        RUNTIME.cudaMemcpyAsync(self.pinned, self.source, ONE, ANY_DIRECTION, self.first)  # held

    def download(self, waits):
        self.start_download()
        time.sleep(0.002)
        if waits:
            RUNTIME.cudaStreamSynchronize(self.first)
        assert ctypes.string_at(self.pinned, 1)[0] == RIGHT, "a stale byte"


@pytest.fixture(scope="module")
def work():
    return Work()


def held_line(function):
    lines, first = inspect.getsourcelines(function)
    return f"race_cases.py:{first + next(i for i, line in enumerate(lines) if '# held' in line)}"


@pytest.mark.parametrize(
    ("function", "holder", "words"),
    [
        (Work.hand_over, Work.hand_over, ["by cudaMemcpyAsync at ", "the result is 0, not 7"]),
        (Work.download, Work.start_download, ["the host went on", "a stale byte"]),
    ],
)
def test_race_has_the_held_line_and_its_fix_passes(cufault, work, function, holder, words):
    with pytest.raises(cufault.RacesFound) as caught:
        cufault.races(lambda state: function(state, waits=False), setup=work.clear)
    (race,) = caught.value.races.findings
    assert held_line(holder) in race.held
    assert all(each in str(caught.value) for each in words), caught.value
    with pytest.raises(cufault.RacesFound, match="in 1 hold"):
        cufault.races(lambda state: function(state, waits=False), setup=work.clear, only=race.nth)
    result = cufault.races(lambda state: function(state, waits=True), setup=work.clear)
    assert (result.holds, result.unchecked) == (function is Work.download, [])


@pytest.mark.parametrize("function", [Work.hand_over, Work.download])
def test_last_calls_result_does_not_hide_a_race(cufault, work, function):
    with pytest.raises(cufault.RacesFound, match="1 race"):
        cufault.races(lambda: function(work, waits=False))
    assert cufault.races(lambda: function(work, waits=True)).unchecked == []


def test_slow_stream_does_not_spoil_the_control(cufault, work):
    """The stream is slow from the first hold on, as if the card had become busy."""
    calls = itertools.count(1)
    dawdle = ctypes.CDLL(None).usleep

    def function(state):
        is_slow = next(calls) > 3
        RUNTIME.cudaLaunchHostFunc(state.first, dawdle, ctypes.c_void_p(30_000 * is_slow))
        RUNTIME.cudaMemsetAsync(state.source, RIGHT, ONE, state.first)
        time.sleep(0.02)
        RUNTIME.cudaMemcpyAsync(state.target, state.source, ONE, ANY_DIRECTION, state.second)
        return state.read()

    with pytest.raises(cufault.RacesFound) as caught:
        cufault.races(function, setup=work.clear, only=1)
    assert caught.value.races.unchecked == []


def compute_in(work, block, waits):
    """A set in two dimensions stands for a kernel, because cufault does not know what it writes."""
    RUNTIME.cudaMemset2DAsync(block, ONE, RIGHT, ONE, ONE, work.first)
    time.sleep(0.002)
    if waits:
        RUNTIME.cudaStreamSynchronize(work.first)
    RUNTIME.cudaMemcpyAsync(work.target, block, ONE, ANY_DIRECTION, work.second)
    return work.read()


@pytest.mark.parametrize("pool", [Torch, CuPy])
def test_idle_block_of_a_pool_does_not_hide_a_race(cufault, work, monkeypatch, pool):
    pool = pool()
    monkeypatch.setitem(sys.modules, pool.name, pool.module)
    weights = pool.block()
    RUNTIME.cudaMemset(weights, RIGHT, ONE)

    def function(waits):
        return byte_at(weights), compute_in(work, pool.block(), waits)

    with pytest.raises(cufault.RacesFound, match=r"\[1\] is -1, not 7"):
        cufault.races(lambda: function(waits=False))
    assert cufault.races(lambda: function(waits=True)).unchecked == []


def test_block_that_the_driver_reuses_does_not_hide_a_race(cufault, work):
    # A block that stays keeps the pool from giving its memory back.
    kept = made(RUNTIME.cudaMallocAsync, ONE, work.first)

    def function(waits):
        block = made(RUNTIME.cudaMallocAsync, ONE, work.first)
        RUNTIME.cudaStreamSynchronize(work.first)
        value = compute_in(work, block, waits)
        RUNTIME.cudaFreeAsync(block, work.first)
        return value

    # A real card gives the old block back. The simulated device gives a new one, of zeros.
    with pytest.raises(cufault.RacesFound, match=r"is (-1|0), not 7"):
        cufault.races(lambda: function(waits=False))
    assert cufault.races(lambda: function(waits=True)).unchecked == []
    RUNTIME.cudaFree(kept)


def zeroed_block():
    """cudaMemset may return before it is done, and the streams of `Work` do not wait for it."""
    block = new_block()
    RUNTIME.cudaMemset(block, 0, ONE)
    RUNTIME.cudaDeviceSynchronize()
    return block


def new_block():
    return made(RUNTIME.cudaMalloc, ONE)


def new_tensor():
    """It lies inside a larger block of a pool."""
    address = ctypes.c_void_p(made(RUNTIME.cudaMalloc, ctypes.c_size_t(1024)).value + 512)
    ctypes.CDLL(None).cufault_pool_alloc(b"arena", address, ONE)
    return address


@pytest.mark.parametrize("make", [new_block, new_tensor])
@pytest.mark.parametrize("is_lazy", [False, True])
def test_buffer_that_outlives_the_calls_does_not_hide_a_race(cufault, work, make, is_lazy):
    def search(waits):
        buffer = functools.cache(make)
        if not is_lazy:
            RUNTIME.cudaMemset(buffer(), 0, ONE)
        try:
            return cufault.races(lambda: compute_in(work, buffer(), waits))
        finally:
            assert byte_at(buffer()) == RIGHT

    with pytest.raises(cufault.RacesFound, match="is 0, not 7"):
        search(waits=False)
    assert search(waits=True).unchecked == []


def test_buffer_that_has_its_results_already_is_unchecked(cufault, work):
    buffer = zeroed_block()
    compute_in(work, buffer, waits=True)
    with pytest.warns(UserWarning, match="cudaMemset2DAsync.*keeps its contents between calls"):
        cufault.races(lambda: compute_in(work, buffer, waits=False))
    with pytest.raises(cufault.RacesFound):
        cufault.races(
            lambda _: compute_in(work, buffer, waits=False),
            setup=lambda: RUNTIME.cudaMemset(buffer, 0, ONE),
        )


def test_table_and_counter_are_never_reset(cufault, work):
    table, counter, tables, counts = zeroed_block(), zeroed_block(), [], []

    def function():
        if not tables:
            RUNTIME.cudaMemset(table, RIGHT, ONE)
        tables.append(byte_at(table))
        counts.append(byte_at(counter))
        RUNTIME.cudaMemset(counter, counts[-1] + 1, ONE)
        work.download(waits=True)

    assert cufault.races(function).holds > 0
    assert (set(tables), counts) == ({RIGHT}, list(range(len(counts))))


def test_buffer_that_the_function_needs_is_put_back(cufault, work):
    table, spare = zeroed_block(), zeroed_block()
    targets = iter([table])

    def function():
        """Every call uses the table twice, but only the first writes it."""
        if target := next(targets, None):
            RUNTIME.cudaMemset(target, RIGHT, ONE)
        else:
            RUNTIME.cudaMemcpy(spare, table, ONE, ANY_DIRECTION)
        assert byte_at(table) == RIGHT
        work.download(waits=True)

    result = cufault.races(function)
    assert (result.holds > 0, result.unchecked, byte_at(table)) == (True, [], RIGHT)


def test_polling_for_a_value_is_no_race(cufault, work):
    def function():
        ctypes.memset(work.pinned, 1, 1)
        work.start_download()
        while (value := ctypes.string_at(work.pinned, 1)[0]) == 1:
            time.sleep(0.001)
        return value

    result = cufault.races(function)
    assert (result.holds, result.unchecked) == (1, [])


def test_earlier_reader_of_the_target_is_not_harmed(cufault, work):
    def function():
        RUNTIME.cudaMemset(work.source, RIGHT, ONE)
        RUNTIME.cudaDeviceSynchronize()
        RUNTIME.cudaLaunchHostFunc(work.first, ctypes.CDLL(None).usleep, ctypes.c_void_p(20_000))
        RUNTIME.cudaMemcpyAsync(work.target, work.source, ONE, ANY_DIRECTION, work.first)
        RUNTIME.cudaMemsetAsync(work.source, RIGHT, ONE, work.first)
        return work.read()

    result = cufault.races(function, only=3)
    assert (result.holds, result.unchecked) == (1, [])


def test_result_that_is_never_written_is_refused(cufault, work, monkeypatch):
    pool = Torch()
    monkeypatch.setitem(sys.modules, pool.name, pool.module)

    def function():
        RUNTIME.cudaMemcpyAsync(work.target, pool.block(), ONE, ANY_DIRECTION, work.first)
        return work.read()

    with pytest.raises(ValueError, match="once freed memory has been overwritten"):
        cufault.races(function)


def test_site_is_held_three_times_at_most(cufault, work):
    result = cufault.races(lambda: [work.start_download() for _ in range(9)], delay="1ms")
    assert (result.calls, result.holds) == (18, 3)


@pytest.mark.parametrize("way", ["polls", "clock", "words"])
def test_own_timeout_is_no_race(cufault, work, way):
    def function():
        deadline = time.monotonic() + 0.3
        work.start_download()
        if way != "clock":
            deadline = time.monotonic() + 0.3
        while way == "polls" and RUNTIME.cudaStreamQuery(work.first):
            assert time.monotonic() < deadline
        RUNTIME.cudaStreamSynchronize(work.first)
        if time.monotonic() > deadline:
            raise TimeoutError if way == "words" else RuntimeError

    with pytest.warns(UserWarning, match="gives up on work"):
        assert cufault.races(function, delay="500ms").holds == 1


def test_nothing_tested_is_no_pass(cufault, work):
    with pytest.raises(cufault.NothingFired, match="made 0 call"):
        cufault.races(list)
    with pytest.raises(cufault.NothingFired, match="made 2 call"):
        cufault.races(work.start_download, only=3)
    with pytest.raises(ValueError, match="does not repeat"):
        cufault.races(time.monotonic_ns)
    with pytest.raises(ValueError, match="a duration"):
        cufault.races(work.start_download, delay="soon")


def test_log_has_room_for_any_number_of_searches(cufault, work):
    def function():
        for _ in range(40_000):
            RUNTIME.cudaStreamSynchronize(work.first)
        work.start_download()

    result = cufault.races(function, delay="1ms")
    assert (result.holds, result.unchecked) == (1, [])


def test_lifting_ends_a_hold_for_ever(cufault, work):
    with cufault.armed("copy", delay="forever"):
        work.start_download()
        time.sleep(0.05)
        assert RUNTIME.cudaStreamQuery(work.first) != 0
    assert RUNTIME.cudaStreamSynchronize(work.first) == 0
