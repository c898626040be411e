"""Groups what the faults of a sweep have led to by its cause, so that one bug is one finding."""

from __future__ import annotations

import ast
import dataclasses
import functools
import linecache
import os
import re
from collections.abc import Hashable, Iterable, Sequence

from cufault._results import Finding

Line = tuple[str, int]

_INSTALLED = re.compile(r"/(site|dist)-packages/|/lib/python3|^<frozen ")
_PACKAGE = os.path.dirname(__file__)


@dataclasses.dataclass(frozen=True)
class Problem:
    """What one fault has led to. Two problems that have a sign in common have one cause."""

    finding: Finding
    signs: frozenset[Hashable]


def _catches(node: ast.AST) -> bool:
    if isinstance(node, ast.With):
        calls = (item.context_expr for item in node.items)
        return any(
            isinstance(each, ast.Call) and "suppress" in ast.dump(each.func) for each in calls
        )
    return bool(getattr(node, "handlers", None))


@functools.lru_cache(maxsize=64)
def _guarded_lines(source: str) -> list[range]:
    """The body of each statement that catches exceptions, with the inner ones first."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):
        return []
    bodies = [vars(node)["body"] for node in reversed(nodes) if _catches(node)]
    return [range(body[0].lineno, body[-1].end_lineno + 1) for body in bodies]


def is_inside_sweep(stack: Sequence[Line]) -> bool:
    """False for a fault in another thread than the sweep's."""
    return any(
        os.path.dirname(file) == _PACKAGE and "_sweep" in file[len(_PACKAGE) :] for file, _ in stack
    )


def find_handler(stack: Sequence[Line]) -> Line | None:
    """The innermost `try` of the user's around a fault, inside the function that is swept."""
    for file, line in stack:
        if is_inside_sweep([(file, line)]):
            break
        source = "" if _INSTALLED.search(file) else "".join(linecache.getlines(file))
        for body in _guarded_lines(source):
            if line in body:
                return file, body.start
    return None


def signs_of(kind: str, handler: Line | None, places: Iterable[Hashable]) -> frozenset[Hashable]:
    """`places` are the sites of a leak, or where an exception of some type was raised.

    A wrong value, a broken state and a stray exception all show that the code which was to undo a
    failed attempt has not. That code is the handler, or with none the function itself.
    """
    family = "state" if kind in ("wrong-value", "broken", "exception") else kind
    signs: set[Hashable] = {(kind, place) for place in places}
    if handler or not signs:
        signs.add((family, handler))
    return frozenset(signs)


def _fault_of(finding: Finding) -> tuple[bool, bool, int]:
    """In the order from the simplest fault on."""
    return finding.persistent, finding.shortage, finding.nth


def _summarise(findings: list[Finding]) -> Finding:
    simplest = min(findings, key=_fault_of)
    other_kinds = dict.fromkeys(each.kind for each in findings if each.kind != simplest.kind)
    others = len(set(map(_fault_of, findings))) - 1
    return dataclasses.replace(simplest, others=others, other_kinds=tuple(other_kinds))


def group(problems: Sequence[Problem]) -> list[Finding]:
    """One finding for each cause, which is that of its simplest fault."""
    causes: list[tuple[set[Hashable], list[Finding]]] = []
    for problem in problems:
        related = [cause for cause in causes if cause[0] & problem.signs]
        causes = [cause for cause in causes if not cause[0] & problem.signs]
        signs = set(problem.signs).union(*(signs for signs, _ in related))
        earlier = [finding for _, findings in related for finding in findings]
        causes.append((signs, [*earlier, problem.finding]))
    return sorted((_summarise(findings) for _, findings in causes), key=_fault_of)
