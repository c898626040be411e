"""What a sweep returns or raises."""

from __future__ import annotations

import dataclasses
import itertools
import textwrap
from typing import Any

_SHOWN_FINDINGS = 5


@dataclasses.dataclass(frozen=True)
class Finding:
    """`kind` is `wrong-value`, `exception`, `broken`, `leak`, `misuse` or `hang`."""

    kind: str
    message: str
    nth: int  # of the call that was failed; 0 if none was
    persistent: bool
    fault: str  # that call and its place

    def __str__(self) -> str:
        lasting = ", and all later ones" if self.persistent else ""
        when = (
            f"when call {self.nth} failed{lasting}: {self.fault}" if self.nth else "with no fault"
        )
        return f"{self.kind} {when}\n{textwrap.indent(self.message, '    ')}"


@dataclasses.dataclass
class Sweep:
    """What a sweep did. Each fault is one faulted call of the function."""

    faults: int = 0
    absorbed: int = 0
    raised: int = 0
    seconds: float = 0  # without the first calls, which have no fault
    findings: list[Finding] = dataclasses.field(default_factory=list)


class SweepFailed(AssertionError):
    """A sweep had findings. They are all in `sweep`."""

    def __init__(self, result: Sweep) -> None:
        # The first of each kind comes before the second of any.
        ranks = {kind: itertools.count() for kind in {each.kind for each in result.findings}}
        findings = sorted(result.findings, key=lambda each: next(ranks[each.kind]))
        lines = [f"{len(findings)} finding(s) in {result.faults} fault(s)"]
        lines += map(str, findings[:_SHOWN_FINDINGS])
        if findings[0].nth:
            lines.append(f"To repeat just the first, pass only={findings[0].nth}")
        super().__init__("\n".join(lines))
        self.sweep = result

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.sweep,)
