"""Fails each allocation of a callable in turn, and judges how it copes."""

from __future__ import annotations

import dataclasses
import functools
import gc
import itertools
import time
import traceback
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from cufault import _native
from cufault._holdings import Holdings
from cufault._native import Counter
from cufault._results import Finding, Sweep, SweepFailed
from cufault._rules import ALLOCATIONS, NothingFired, rule_text
from cufault._values import Tolerance, snapshot
from cufault.adapters import Adapter, detect, is_out_of_memory

_NEVER = (2**63, 1)
_TRIGGER_KEYS = {"nth", "times", "probability", "occurrences"}


@dataclasses.dataclass(frozen=True)
class _Outcome:
    """Of one call. It keeps neither the value nor the exception, which may hold device memory."""

    difference: str | None = None
    error: str | None = None
    is_allowed: bool = False


@dataclasses.dataclass
class _Sweeper:
    make_call: Callable[[], Callable[[], object]]
    has_setup: bool
    rule: str
    allowed: tuple[type[BaseException], ...]
    key: Callable[[Any], object]
    tolerance: Tolerance
    adapters: Sequence[Adapter] | None
    result: Sweep = dataclasses.field(default_factory=Sweep)

    def _arm(self, trigger: tuple[int, int]) -> None:
        for adapter in self.adapters or ():
            adapter.empty_cache()
        _native.arm(self.rule, trigger)

    def _learn(self) -> list[Any]:
        """The values of two calls with no fault. Their exceptions are the caller's to see."""
        call = self.make_call()
        first = snapshot(self.key(call()))
        self.adapters = detect() if self.adapters is None else self.adapters
        self._arm(_NEVER)
        try:
            second = call()
        finally:
            _native.lift()
        return [first, snapshot(self.key(second))]

    def prepare(self) -> None:
        __tracebackhide__ = True
        _native.arm(self.rule, _NEVER)
        _native.lift()
        self._expected = self._learn()
        first, second = self._expected
        again = self._learn()[0] if self.has_setup else second
        if difference := self.tolerance.difference(again, first):
            raise ValueError(
                f"with no fault, the function does not repeat its result: {difference}. Give it "
                "fresh state with setup=, say what to compare with key=, or raise rtol="
            )
        self._retry_limit = _native.retry_limit()
        self._misuses = _native.read(Counter.MISUSES)
        del again
        self._holdings = Holdings(self.adapters or ())
        self._allowance = self._measure_state() if self.has_setup else []

    def _measure_state(self) -> list[int]:
        """The most that fresh state holds, before a call or after it."""
        call = self.make_call()
        fresh = self._holdings.growth()
        call()
        gc.collect()
        return list(map(max, fresh, self._holdings.growth()))

    def _attempt(self, call: Callable[[], object], expected: object) -> _Outcome:
        caught: tuple[type[BaseException], ...] = (Exception, *self.allowed)
        try:
            try:
                value = call()
            finally:
                _native.lift()
            return _Outcome(self.tolerance.difference(snapshot(self.key(value)), expected))
        except caught as error:
            is_allowed = isinstance(error, self.allowed) or is_out_of_memory(error)
            stack = error.__traceback__ and error.__traceback__.tb_next
            lines = traceback.format_exception(type(error), error, stack, limit=-3)
            return _Outcome(error="".join(lines).rstrip(), is_allowed=is_allowed)

    def _judge_call(self, call: Callable[[], object], trigger: tuple[int, int]) -> dict[str, str]:
        """The problems, by kind."""
        self._arm(trigger)
        outcome = self._attempt(call, self._expected[0])
        fired = _native.read(Counter.FIRED)
        problems = {"wrong-value": outcome.difference} if outcome.difference else {}
        if outcome.error is not None and not (fired and outcome.is_allowed):
            problems["exception"] = outcome.error
        if fired == self._retry_limit:
            problems["hang"] = f"it was still retrying after {fired} failures, when the fault ended"
        if not fired:
            return problems
        self.result.faults += 1
        self.result.raised += outcome.error is not None
        self.result.absorbed += outcome.error is None
        # What a handler keeps, the next call may let go of.
        if leaks := self._holdings.leaks(self._allowance):
            problems["leak"] = leaks

        # A call that raised must have changed nothing, and one that returned has had its effect.
        again = self._attempt(call, self._expected[outcome.error is None])
        if damage := again.error or again.difference:
            problems["broken"] = f"the same call then failed, with the fault lifted:\n{damage}"
        return problems

    def try_fault(self, nth: int, persistent: bool) -> bool:
        """False when the sweep is over."""
        problems = self._judge_call(self.make_call(), (nth, self._retry_limit if persistent else 1))
        fired = _native.read(Counter.FIRED)
        if leaks := self._holdings.leaks():
            problems.setdefault("leak", leaks)
        # What a handler has given up for good must not hide a later leak.
        self._holdings.accept()
        if (misuses := _native.read(Counter.MISUSES)) > self._misuses:
            problems["misuse"] = "a double free or the like; cufault's report has its place"
            self._misuses = misuses
        for kind, message in problems.items():
            fault = _native.first_fault()
            self.result.findings.append(Finding(kind, message, fired and nth, persistent, fault))
        is_spoilt = "broken" in problems and not self.has_setup
        return bool(fired) and not is_spoilt and "hang" not in problems

    def run(self, numbers: Iterable[int], modes: Sequence[bool]) -> None:
        # No fault should get the blame for what happens anyway.
        self.try_fault(_NEVER[0], persistent=False)
        if self.result.findings:
            return
        started = time.perf_counter()
        all(self.try_fault(nth, persistent) for nth in numbers for persistent in modes)
        self.result.seconds = time.perf_counter() - started


def sweep(
    function: Callable[..., object],
    *,
    setup: Callable[[], object] | None = None,
    allowed: type[BaseException] | Sequence[type[BaseException]] = (),
    key: Callable[[Any], object] = lambda value: value,
    rtol: float = 1e-4,
    atol: float = 1e-6,
    call: str | Sequence[str] = ALLOCATIONS,
    persistent: bool = True,
    only: int | None = None,
    adapters: Sequence[Adapter] | None = None,
    **filters: object,
) -> Sweep:
    """Fails each CUDA allocation of `function()` in turn, once and then persistently.

    Each fault must give the value that the function has with none, or an allowed exception. Then
    the same call must work with the fault lifted, and nothing may be left behind.

    Args:
        setup: makes fresh state before each fault, which `function` gets as its argument.
        allowed: exceptions that a fault may cause, beside those that say "out of memory".
        key: picks what to compare out of a result.
        rtol, atol: the tolerances for floating-point numbers.
        call, filters: which calls to fail and how, with the keys of a plan's rule.
        persistent: False to fail each call only once.
        only: the number of the one call to fail.
        adapters: the pools to look into; by default those of the imported frameworks.

    Raises:
        SweepFailed: for any finding.
        NothingFired: if the function makes no such call.
        NotActive: outside cufault.
        ValueError: for a bad rule, or a function that does not repeat its result.
    """
    __tracebackhide__ = True
    if triggers := sorted(_TRIGGER_KEYS & filters.keys()):
        raise ValueError(f"a sweep decides when calls fail; use only= in place of {triggers[0]}=")
    if only is not None and only < 1:
        raise ValueError(f"only= counts from 1, and cannot be {only}")
    allowed = (allowed,) if isinstance(allowed, type) else tuple(allowed)
    if not all(isinstance(each, type) and issubclass(each, BaseException) for each in allowed):
        raise TypeError(f"allowed= takes exception types, not {allowed!r}")
    sweeper = _Sweeper(
        make_call=lambda: functools.partial(function, setup()) if setup else function,
        has_setup=setup is not None,
        rule=rule_text(call, filters),
        allowed=allowed,
        key=key,
        tolerance=Tolerance(rtol, atol),
        adapters=adapters,
    )
    sweeper.prepare()
    sweeper.run([only] if only else itertools.count(1), [False, True] if persistent else [False])
    if sweeper.result.findings:
        raise SweepFailed(sweeper.result)
    if not sweeper.result.faults:
        matched = _native.read(Counter.MATCHED)
        advice = (
            f"only= cannot be {only}"
            if matched
            else "Small arrays may fit into blocks that a pool already has: use larger ones, or "
            "start cufault with --no-cache"
        )
        raise NothingFired(
            f"nothing was tested: the function made {matched} call(s) that match {sweeper.rule}. "
            + advice
        )
    return sweeper.result
