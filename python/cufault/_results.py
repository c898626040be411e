"""What a sweep returns or raises."""

from __future__ import annotations

import dataclasses
import textwrap
from typing import Any

_SHOWN_FINDINGS = 10


@dataclasses.dataclass(frozen=True)
class Finding:
    """One cause, with the simplest fault that has led to it.

    `kind` is `wrong-value`, `exception`, `broken`, `leak`, `misuse` or `hang`.
    """

    kind: str
    message: str
    nth: int  # of the call that was failed; 0 if none was
    persistent: bool
    fault: str  # that call and its place
    shortage: bool = False  # from then on there was no more memory than was held then
    others: int = 0  # how many other faults have led to the same cause
    other_kinds: tuple[str, ...] = ()  # what else that cause has shown as

    def __str__(self) -> str:
        lasting = ", and all later ones" if self.persistent else ""
        lasting += ", and memory stayed short" if self.shortage else ""
        when = (
            f"when call {self.nth} failed{lasting}: {self.fault}" if self.nth else "with no fault"
        )
        notes = [f"{self.others} other fault(s) led to it"] if self.others else []
        notes += [f"it also showed as: {', '.join(self.other_kinds)}"] if self.other_kinds else []
        details = "\n".join(filter(None, [self.message, "; ".join(notes)]))
        return f"{self.kind} {when}\n{textwrap.indent(details, '    ')}"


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
        findings = result.findings
        lines = [f"{len(findings)} finding(s) in {result.faults} fault(s)"]
        lines += map(str, findings[:_SHOWN_FINDINGS])
        if findings[0].nth:
            lines.append(f"To repeat just the first, pass only={findings[0].nth}")
        super().__init__("\n".join(lines))
        self.sweep = result

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.sweep,)
